//! Gate C: holds a conformant document against its case and the campaign's checks.

mod expect;
mod grounding;
mod numerals;
mod placeholder;
mod quote;
mod rule;
mod source;
mod words;
mod wraps;

use jiff::Timestamp;
use probity_domain::{Case, Checks, FieldResult, Gate, Violation, text::one_line};

use crate::{contract::Outline, document::Document, path::Part, rejection::MAX_MESSAGE_CHARS};
use grounding::Grounding;
use rule::Rules;
pub use rule::{FieldUse, Rehearsal};

/// The reasons that a repair may mention. No message of theirs is made from [`Case::expect`].
pub const REPAIRABLE: [&str; 5] = [
    grounding::UNGROUNDED,
    grounding::PLACEHOLDER,
    grounding::NO_QUOTE,
    grounding::QUOTE_NOT_FOUND,
    rule::BROKEN,
];

/// The compiled checks of gate C. The default has none, and judges by `expect` alone.
#[derive(Debug, Default)]
pub struct Truth {
    grounding: Grounding,
    rules: Option<Rules>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct RuleError {
    /// The rule's name, or the path that is at fault in `grounded` or `evidence`.
    pub rule: String,
    pub message: String,
}

impl Truth {
    pub fn compile(checks: &Checks) -> Result<Self, RuleError> {
        let rules = (!checks.rules.is_empty()).then(|| Rules::compile(&checks.rules)).transpose()?;
        Ok(Self { grounding: Grounding::compile(checks)?, rules })
    }

    pub(crate) fn judge(
        &self,
        document: &Document,
        outline: &Outline,
        case: &Case,
        now: Timestamp,
    ) -> (Vec<FieldResult>, Vec<Violation>) {
        let (fields, mut violations) = expect::judge(document, outline, &case.expect);
        violations.extend(self.grounding.violations(document, outline, case));
        violations.extend(self.rules.iter().flat_map(|rules| rules.violations(document, outline, case, now)));
        (fields, violations)
    }
}

/// `statement` completes a sentence that starts with where the part stands.
fn violation(reason: &str, path: String, part: &Part, statement: &str, document: &Document) -> Violation {
    Violation {
        gate: Gate::Truth,
        reason: reason.to_owned(),
        path,
        message: one_line(&format!("{} {statement}", part.field.location()), MAX_MESSAGE_CHARS),
        span: Some(document.nearest(&part.field).1.value),
    }
}
