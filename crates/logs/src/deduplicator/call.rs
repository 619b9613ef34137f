//! A call in the buffer, and how two of its records become one.

use std::mem;

use probity_domain::{Answer, Finish};
use serde_json::{Deserializer, Value};

use crate::{
    Entry,
    item::{Identity, Source, hash},
};

const SECOND: i64 = 1_000_000;
/// How far two machines' clocks, or two wrappers around one call, may be apart.
pub const SLACK: i64 = 2 * SECOND;
/// How long a call may have taken, if its end is not logged.
const UNKNOWN_LENGTH: i64 = 60 * SECOND;

pub struct Call {
    pub entry: Entry,
    pub identity: Identity,
    pub content: Content,
    pub is_traced: bool,
    /// Other calls have its reply's id too.
    pub has_common_reply_id: bool,
    /// Of the records that were merged into it.
    pub merged_spans: Vec<u64>,
    merged_writers: Vec<u64>,
}

/// What a record says of its call, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Content {
    Missing,
    /// An error that is not known to be the model's.
    Outage,
    /// The model failed, and its text is not logged.
    Failure,
    /// A hash of the answer.
    Text(u64),
}

/// In microseconds.
#[derive(Clone, Copy, Default)]
pub struct Period {
    pub start: i64,
    pub end: i64,
}

impl Call {
    pub fn new(entry: Entry, identity: Identity) -> Self {
        let content = match &entry.answer {
            Ok(answer) if answer.text.is_empty() && answer.finish != Finish::Stop => Content::Failure,
            Ok(answer) => Content::Text(fingerprint(answer)),
            Err(_) if identity.failed => Content::Outage,
            Err(_) => Content::Missing,
        };
        Self { identity, content, is_traced: true, ..Self::untraced(entry) }
    }

    /// It matches no other.
    pub fn untraced(entry: Entry) -> Self {
        Self {
            entry,
            identity: Identity::default(),
            content: Content::Missing,
            is_traced: false,
            has_common_reply_id: false,
            merged_spans: Vec::new(),
            merged_writers: Vec::new(),
        }
    }

    /// All time, if it has none.
    pub fn period(&self) -> Period {
        let Some(start) = self.entry.time.map(|time| time.as_microsecond()) else {
            return Period { start: i64::MIN, end: i64::MAX };
        };
        Period { start, end: self.identity.end.map_or(start + UNKNOWN_LENGTH, |end| end.as_microsecond()) }
    }

    pub fn shares_a_writer(&self, other: &Self) -> bool {
        self.writers().any(|writer| other.writers().any(|theirs| theirs == writer))
    }

    /// One may have the name that was asked for, and the other that of the version which answered.
    pub fn may_have_the_model_of(&self, other: &Self) -> bool {
        let names = self.entry.model.as_ref().zip(other.entry.model.as_ref());
        names.is_none_or(|(mine, theirs)| mine.contains(theirs.as_str()) || theirs.contains(mine.as_str()))
    }

    /// Fills in what another record of the same call has logged more fully.
    pub fn absorb(&mut self, other: &mut Self) {
        if other.content > self.content && self.content.text().is_none() {
            mem::swap(&mut self.entry.answer, &mut other.entry.answer);
            self.content = other.content;
            self.identity.failed = other.identity.failed;
            self.entry.model = other.entry.model.take().or(self.entry.model.take());
        }
        self.identity.usage = self.identity.usage.or(other.identity.usage);
        match (&mut self.entry.answer, &mut other.entry.answer) {
            (Ok(mine), Ok(theirs)) => {
                mine.usage = mine.usage.or(theirs.usage).or(self.identity.usage);
                mine.cost = mine.cost.or(theirs.cost);
                mine.fingerprint = mine.fingerprint.take().or_else(|| theirs.fingerprint.take());
                // Only one of them may know the request's tools.
                for call in &mut mine.tool_calls {
                    call.offered &=
                        !theirs.tool_calls.iter().any(|same| same.name == call.name && !same.offered);
                }
                if mine.finish_reason.is_none() && theirs.finish == Finish::Length {
                    (mine.finish, mine.finish_reason) = (theirs.finish, theirs.finish_reason.take());
                }
            }
            (Ok(mine), Err(_)) => mine.usage = mine.usage.or(self.identity.usage),
            // One may have only the error's code.
            (Err(mine), Err(theirs))
                if other.content == Content::Outage
                    && !mine.is_bad_line
                    && theirs.fault.message.len() > mine.fault.message.len() =>
            {
                mem::swap(mine, theirs);
            }
            (Err(_), _) => {}
        }
        self.entry.fingerprint = self.entry.fingerprint.take().or_else(|| other.entry.fingerprint.take());
        if let Ok(answer) = &mut self.entry.answer {
            answer.fingerprint = answer.fingerprint.take().or_else(|| self.entry.fingerprint.clone());
        }
        self.entry.model = self.entry.model.take().or_else(|| other.entry.model.take());
        self.entry.prompt = self.entry.prompt.take().or_else(|| other.entry.prompt.take());
        self.entry.time = self.entry.time.or(other.entry.time);
        self.entry.latency_ms = self.entry.latency_ms.or(other.entry.latency_ms);
        self.entry.origin.absorb(&other.entry.origin);
        self.entry.absorb_request(&mut other.entry);
        if self.entry.expect.is_empty() && self.entry.variables.is_empty() {
            mem::swap(&mut self.entry.expect, &mut other.entry.expect);
            mem::swap(&mut self.entry.variables, &mut other.entry.variables);
        }
        self.identity.failure_is_inferred &= other.identity.failure_is_inferred;
        self.identity.reply = self.identity.reply.or(other.identity.reply);
        self.identity.requested_model = self.identity.requested_model.or(other.identity.requested_model);
        self.identity.input = self.identity.input.or(other.identity.input);
        let spans = other.identity.place.span.iter().chain(&other.merged_spans);
        self.merged_spans.extend(spans.filter(|span| Some(**span) != self.identity.place.span));
        for writer in other.writers() {
            if !self.writers().any(|known| known == writer) {
                self.merged_writers.push(writer);
            }
        }
    }

    /// Whether its failure would be the set-up's, if the model had no answer at all in the log.
    pub fn may_be_a_fault_of_the_set_up(&self) -> bool {
        let is_of_input =
            |answer: &Answer| matches!(answer.finish, Finish::InputTooLong | Finish::InputFiltered);
        self.identity.failure_is_inferred || self.entry.answer.as_ref().is_ok_and(is_of_input)
    }

    pub fn is_event(&self) -> bool {
        self.identity.source == Source::Event
    }

    pub fn writers(&self) -> impl Iterator<Item = u64> {
        self.merged_writers.iter().copied().chain([self.identity.writer])
    }
}

impl Content {
    pub fn text(self) -> Option<u64> {
        match self {
            Self::Text(hash) => Some(hash),
            _ => None,
        }
    }

    pub fn contradicts(self, other: Self) -> bool {
        differ(self.text(), other.text())
    }
}

impl Period {
    pub fn overlaps(self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    pub fn is_near(self, other: Self) -> bool {
        self.overlaps(Self { start: other.start.saturating_sub(SLACK), end: other.end.saturating_add(SLACK) })
    }
}

/// Whether both are known, and are not the same.
pub fn differ<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one != other)
}

/// The same for an answer that a tool has parsed and written again.
fn fingerprint(answer: &Answer) -> u64 {
    let values: Result<Vec<Value>, _> = Deserializer::from_slice(&answer.text).into_iter().collect();
    values.map_or_else(|_| hash(answer.text.trim_ascii()), |values| hash_of(&Value::Array(values)))
}

fn hash_of(value: &Value) -> u64 {
    match value {
        Value::Object(members) => {
            members.iter().map(|(name, value)| hash((name, hash_of(value)))).fold(0, u64::wrapping_add)
        }
        Value::Array(items) => items.iter().fold(1, |before, item| hash((before, hash_of(item)))),
        Value::Number(number) => hash(number.as_f64().map(f64::to_bits)),
        scalar => hash(scalar),
    }
}
