//! How a check of gate C fails: by its own fault when it is compiled, or by the answer's.

use probity_domain::{Gate, Violation, text::one_line};

use crate::{document::Document, path::Part, rejection::MAX_MESSAGE_CHARS};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct RuleError {
    /// The rule's name, or the path that is at fault in `grounded` or `evidence`.
    pub rule: String,
    pub message: String,
}

/// `statement` completes a sentence that starts with where the part stands.
pub fn violation(reason: &str, path: String, part: &Part, statement: &str, document: &Document) -> Violation {
    Violation {
        gate: Gate::Truth,
        reason: reason.to_owned(),
        path,
        message: one_line(&format!("{} {statement}", part.field.location()), MAX_MESSAGE_CHARS),
        span: Some(document.nearest(&part.field).1.value),
    }
}
