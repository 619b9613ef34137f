//! Takes all that a user or a model wrote out of a graded call, for a day that keeps only counts.

use std::collections::BTreeSet;

use probity_domain::{Case, Gate, Grade, Recorded, Shape, TrialResult};

use crate::LoggedCall;

const NOT_KEPT: &str = "its text is not kept";

/// `known_keys` are those of the contract. Any other key is text too, as in an object keyed by e-mail address.
pub fn strip(call: &mut LoggedCall, known_keys: &BTreeSet<String>) {
    let own = Recorded::of(&call.case).ok().flatten().and_then(|recorded| recorded.contract);
    let own_keys = own.map(|contract| &contract.keys() | known_keys);
    call.case = Case::default();
    if let Ok(answer) = &mut call.reply {
        answer.text.clear();
    }
    match &mut call.result {
        TrialResult::Measured(grade) => strip_grade(grade, own_keys.as_ref().unwrap_or(known_keys)),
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
