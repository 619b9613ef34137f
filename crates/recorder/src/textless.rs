//! Takes all that a user or a model wrote out of a graded answer, for a run that keeps only counts.

use std::collections::BTreeSet;

use probity_domain::{Answer, Case, Fault, Gate, Grade, Recorded, Shape, TrialResult};

const NOT_KEPT: &str = "its text is not kept";

/// `known_keys` are those of the contract. Any other key is text too, as in an object keyed by e-mail address.
pub fn strip_text(
    reply: &mut Result<Answer, Fault>,
    result: &mut TrialResult,
    case: &Case,
    known_keys: &BTreeSet<String>,
) {
    let own_keys = Recorded::of(case).ok().flatten().and_then(|recorded| Some(recorded.contract?.keys()));
    if let Ok(answer) = reply {
        answer.text.clear();
    }
    match result {
        TrialResult::Measured(grade) => strip_grade(grade, &(known_keys | &own_keys.unwrap_or_default())),
        TrialResult::Unmeasured(fault) => NOT_KEPT.clone_into(&mut fault.message),
    }
}

fn strip_grade(grade: &mut Grade, known_keys: &BTreeSet<String>) {
    for violation in &mut grade.violations {
        violation.message.clear();
        let names_a_rule = violation.gate == Gate::Truth && violation.reason.starts_with("rule");
        if !names_a_rule {
            violation.path = masked(&violation.path, known_keys);
        }
    }
    grade.tool_use.iter_mut().for_each(|tool_use| tool_use.confusions.clear());
    let Some(observation) = &mut grade.observation else { return };
    observation.details.wrong_values.clear();
    if observation.shape != Shape::of_schema_echo() {
        let Shape { paths, open, missing, extra } = &mut observation.shape;
        [paths, open, missing, extra].into_iter().for_each(|paths| mask_all(paths, known_keys));
    }
    mask_all(&mut observation.nulls, known_keys);
}

fn mask_all(paths: &mut Vec<String>, known_keys: &BTreeSet<String>) {
    *paths = BTreeSet::from_iter(paths.iter().map(|path| masked(path, known_keys))).into_iter().collect();
}

/// The path up to its first unknown key, which becomes `*`.
fn masked(path: &str, known_keys: &BTreeSet<String>) -> String {
    let mut kept = Vec::new();
    for step in path.split('.') {
        let key = step.trim_end_matches("[]");
        if !key.is_empty() && !known_keys.contains(key) {
            kept.push("*");
            break;
        }
        kept.push(step);
    }
    kept.join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_the_contract_does_not_name_is_masked() {
        let known = BTreeSet::from(["items", "sku"].map(str::to_owned));
        let paths = ["", "items[].sku", "items[].ann@example.org.sku", "[].card"];
        assert_eq!(paths.map(|path| masked(path, &known)), ["", "items[].sku", "items[].*", "[].*"]);
    }
}
