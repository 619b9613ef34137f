//! Phrases that several parts of a report are made of.

use std::fmt::Display;

use probity_domain::{Gate, Violation, text};

/// Joins those of a cell's model, schema and prompt names that tell it from `all`; the model at least.
pub fn cell_title<'a>(all: impl Iterator<Item = [&'a str; 3]> + Clone, names: [&str; 3]) -> String {
    let differs = |part: &usize| *part == 0 || all.clone().any(|other| other[*part] != names[*part]);
    (0..3).filter(differs).map(|part| names[part]).collect::<Vec<_>>().join(" · ")
}

/// `ticket_id: pattern`, `summary: missing`, `no JSON`.
pub fn failure_label(gate: Gate, reason: &str, path: &str) -> String {
    let reason = match (gate, reason) {
        (_, Violation::SCHEMA_ECHO) => "schema echo".to_owned(),
        (Gate::Contract, "required") => "missing".to_owned(),
        (Gate::Contract, "additionalProperties" | "unevaluatedProperties") => "extra key".to_owned(),
        (Gate::Contract, keyword) => keyword.to_owned(),
        (_, reason) => reason.replace('_', " ").replace("json", "JSON"),
    };
    if path.is_empty() { reason } else { format!("{path}: {reason}") }
}

/// `85% (0.64–0.95)`.
pub fn share(part: u64, whole: u64, lower: f64, upper: f64) -> String {
    format!("{} ({}–{})", text::percent(part, whole), text::rate(lower, &[]), text::rate(upper, &[]))
}

pub(crate) fn listed(parts: impl IntoIterator<Item = (u64, impl Display)>) -> Option<String> {
    let parts = parts.into_iter().filter(|(count, _)| *count > 0);
    parts
        .map(|(count, name)| format!("{} {name}", text::thousands(count)))
        .reduce(|list, part| list + ", " + &part)
}

/// Completes a sentence about `require`, which says nothing of other inputs.
pub(crate) fn on_cases(cases: u64) -> String {
    format!(" on the {}", text::count(cases, "listed case"))
}
