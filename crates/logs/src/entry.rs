//! What every format is read into.

use jiff::Timestamp;
use probity_domain::{Answer, Fault, FaultKind, RequestGap};
use serde_json::{Map, Value};

use crate::{
    Marks, Origin,
    time::{self, EitherOrder},
};

/// A longer record is a bad line.
pub(crate) const MAX_RECORD_BYTES: usize = 16 << 20;

/// One call in a log.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Where the record starts, from 1.
    pub line: u64,
    pub id: Option<String>,
    pub model: Option<String>,
    /// The prompt version's name.
    pub prompt: Option<String>,
    pub time: Option<Timestamp>,
    pub variables: Map<String, Value>,
    /// By field path, as in a case.
    pub expect: Map<String, Value>,
    /// As the body of a Chat Completions call, without its `model`. See [`Entry::request_gap`] for what it lacks.
    pub request: Option<Box<Map<String, Value>>>,
    pub latency_ms: Option<u32>,
    pub origin: Origin,
    /// Set where the record has an id of its own and a time.
    pub marks: Option<Box<Marks>>,
    /// It was exported from a simulated run.
    pub simulated: bool,
    pub answer: Result<Answer, Unusable>,
    /// The output as it stands, where it was taken for an envelope around the answer. A schema may ask for
    /// that very shape.
    pub unopened: Option<Box<Answer>>,
    /// It is a bad line, and a label is at fault.
    pub has_bad_label: bool,
    /// What is wrong with the request's messages.
    pub(crate) messages_gap: Option<RequestGap>,
    /// The provider's. A span may hold it, and an event the answer.
    pub(crate) fingerprint: Option<String>,
    /// Becomes `time` once the log has shown its order of day and month.
    pub(crate) unsettled_time: Option<Box<EitherOrder>>,
}

/// Why a record holds nothing to grade.
#[derive(Clone, Debug, PartialEq)]
pub struct Unusable {
    pub fault: Fault,
    /// False for a well-formed record of a request that failed, or whose answer the log does not hold intact.
    pub is_bad_line: bool,
}

impl Entry {
    pub(crate) fn of(line: u64, answer: Result<Answer, Unusable>) -> Self {
        Self {
            line,
            id: None,
            model: None,
            prompt: None,
            time: None,
            variables: Map::new(),
            expect: Map::new(),
            request: None,
            latency_ms: None,
            origin: Origin::default(),
            marks: None,
            messages_gap: None,
            fingerprint: None,
            simulated: false,
            answer,
            unopened: None,
            has_bad_label: false,
            unsettled_time: None,
        }
    }

    /// Roughly the bytes that it holds, beyond those of every entry.
    pub(crate) fn size(&self) -> usize {
        let answers = self.answer.iter().chain(self.unopened.as_deref());
        let values = self.variables.values().chain(self.expect.values());
        answers.map(|answer| answer.text.len()).chain(values.map(size_of_value)).sum::<usize>()
            + self.request_size()
            + self.origin.size()
    }

    pub(crate) fn bad(line: u64, cause: impl AsRef<str>) -> Self {
        Self::of(line, Err(Unusable::bad_line(cause)))
    }

    pub(crate) fn too_long(line: u64) -> Self {
        Self::bad(line, format!("the record is over the limit of {} MiB", MAX_RECORD_BYTES >> 20))
    }

    /// With its logged time. One that cannot be read makes it a bad line.
    pub(crate) fn at(self, time: Option<String>) -> Self {
        match time.map(|time| time::parse(&time)).transpose() {
            Ok(time) => Self { time, ..self },
            Err(cause) => self.spoiled_by(Some(cause)),
        }
    }

    /// With the time from its start to this end as its latency.
    pub(crate) fn ending(self, end: Option<Timestamp>) -> Self {
        let micros = self.time.zip(end).map(|(start, end)| end.as_microsecond() - start.as_microsecond());
        // Rounded up, as a latency of 0 stands for none.
        let micros = micros.and_then(|micros| u64::try_from(micros).ok()).filter(|micros| *micros > 0);
        Self { latency_ms: micros.and_then(|micros| micros.div_ceil(1_000).try_into().ok()), ..self }
    }

    /// The entry as a bad line if there is a cause. What could be read of it stays, to place it in its cell.
    pub(crate) fn spoiled_by(self, cause: Option<String>) -> Self {
        match cause {
            Some(cause) => Self { answer: Err(Unusable::bad_line(cause)), unopened: None, ..self },
            None => self,
        }
    }
}

pub(crate) fn size_of_value(value: &Value) -> usize {
    let held = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(size_of_value).sum(),
        Value::Object(members) => members.iter().map(|(name, value)| name.len() + size_of_value(value)).sum(),
        _ => 0,
    };
    size_of::<Value>() + held
}

impl Unusable {
    pub fn bad_line(cause: impl AsRef<str>) -> Self {
        Self { fault: Fault::new(FaultKind::Unreadable, cause), is_bad_line: true }
    }

    /// A well-formed record that does not hold its answer intact.
    pub(crate) fn unreadable(cause: impl AsRef<str>) -> Self {
        Self::unanswered(Fault::new(FaultKind::Unreadable, cause))
    }

    pub(crate) fn unanswered(fault: Fault) -> Self {
        Self { fault, is_bad_line: false }
    }
}
