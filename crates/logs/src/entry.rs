//! What every format is read into.

use jiff::Timestamp;
use probity_domain::{Answer, Fault};
use serde_json::{Map, Value};

/// One record of a log.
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
    pub answer: Result<Answer, Unusable>,
}

/// Why a record holds nothing to grade.
#[derive(Clone, Debug, PartialEq)]
pub struct Unusable {
    pub fault: Fault,
    /// False for a well-formed record of a request that failed, expired or was cancelled.
    pub is_bad_line: bool,
}
