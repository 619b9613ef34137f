//! What a format makes of a record, before calls that were logged twice are merged.

use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use probity_domain::Usage;

use crate::Entry;

pub enum Item {
    /// An entry that is never merged with another.
    Entry(Entry),
    /// A traced call, which the log may hold again.
    Call(Entry, Identity),
    /// A span or an event that is no model call. It may stand between two records of one call.
    Step(Place),
    /// One message of the request of the call that has this span.
    Turn(Place, Turn),
}

#[derive(PartialEq)]
pub struct Turn {
    pub time: Option<Timestamp>,
    pub message: serde_json::Value,
}

/// What tells one traced call from another. Names are kept as hashes, to save memory.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    pub source: Source,
    pub place: Place,
    /// The instrumentation that wrote the record.
    pub writer: u64,
    pub reply: Option<ReplyId>,
    pub requested_model: Option<u64>,
    /// The user's first message.
    pub input: Option<u64>,
    pub end: Option<Timestamp>,
    /// A span may hold it, and an event the answer.
    pub usage: Option<Usage>,
    /// The call ended in an error.
    pub failed: bool,
    /// The error is taken for the model's only because the model's other calls show that the set-up works.
    pub failure_is_inferred: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Source {
    /// A row of a store, which its id alone identifies.
    #[default]
    Row,
    Span,
    Event,
}

/// A span and its parent, each within their trace.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub trace: Option<u64>,
    pub span: Option<u64>,
    pub parent: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ReplyId {
    hash: u64,
    /// Two calls may share a short id by chance: Ollama draws its own from `chatcmpl-0` to `chatcmpl-998`.
    pub is_long: bool,
}

impl From<Entry> for Item {
    fn from(entry: Entry) -> Self {
        Self::Entry(entry)
    }
}

impl Place {
    pub fn of(trace: Option<&str>, span: Option<&str>, parent: Option<&str>) -> Self {
        let within_trace = |id: &str| hash((trace, id));
        Self { trace: trace.map(hash), span: span.map(within_trace), parent: parent.map(within_trace) }
    }
}

impl ReplyId {
    pub fn of(id: &str) -> Self {
        Self { hash: hash(id), is_long: id.len() >= 20 }
    }

    pub fn in_answer(entry: &Entry) -> Option<Self> {
        entry.answer.as_ref().ok()?.reply_id.as_deref().map(Self::of)
    }
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
