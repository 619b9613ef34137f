//! Hard cases.

use probity_domain::{Answer, Case, Derived, Draft, Outcome, PerturbationKind, SchemaVersion, Wrapping};
use serde_json::{Value, json};

use crate::{Contract, Standard, Truth, derive, grade_perturbed, perturbed};

fn with_standard<T>(case: &Case, act: impl FnOnce(&Standard) -> T) -> T {
    let schema =
        json!({"type": "object", "properties": {"it": {}, "kind": {"enum": ["card", "cash"]}, "list": {}}});
    let contract = Contract::compile(&SchemaVersion::new("default", schema, Draft::default())).unwrap();
    act(&Standard {
        contract: &contract,
        truth: &Truth::default(),
        accept: Wrapping::ALL,
        case,
        now: jiff::Timestamp::UNIX_EPOCH,
    })
}

fn case(text: &str) -> Case {
    Case { variables: json!({"text": text, "unshown": text}).as_object().unwrap().clone(), ..Case::default() }
}

fn derived(case: &Case, answer: Value) -> Derived {
    with_standard(case, |standard| {
        derive(&Answer::of(answer.to_string()), standard, PerturbationKind::ALL, &["text".to_owned()])
    })
}

#[test]
fn a_value_is_taken_out_however_it_is_spelt_and_a_fresh_one_is_found_in_its_place() {
    let date = || json!("2025-03-04");
    let table = [
        (date(), "Paid on 2025-03-04, thanks", "Paid on, thanks"),
        (date(), "Paid 2025-03-04T10:00:00Z by card", "Paid by card"),
        (date(), "am 04.03.2025 bezahlt", "am bezahlt"),
        (date(), "Paid 3/4/25 and due 4/3/26", "Paid and due 4/3/26"),
        (date(), "On Tuesday, March 4th, 2025 we paid", "On Tuesday, we paid"),
        (date(), "the 4th of Mar. 2025, or 04-MAR-25", "the, or"),
        (date(), "am 4. März 2025, le 4 mars, el 4 de marzo de 2025", "am, le, el"),
        (date(), "2025年3月4日に支払", "に支払"),
        (date(), "Paid 4 March 2025, due 18 March 2025", "Paid, due 18 March 2025"),
        (json!(12400), "wired 12,400.00 (12.400,00 or 12 400) on 2025-04-12", "wired ( or) on 2025-04-12"),
        (json!(74.2), "Holzbau: 74,20 am 03.05.2025", "Holzbau: am 03.05.2025"),
        (json!(4), "4 boxes on 4 March 2025, 14 crates", " boxes on 4 March 2025, 14 crates"),
        (json!("PAY-7731"), "ref pay-7731, paid", "ref, paid"),
        (json!("Orchard Supplies"), "From ORCHARD\nSUPPLIES: 3", "From: 3"),
    ];
    for (value, text, without) in table {
        let case = case(text);
        let Derived { perturbations, skipped } = derived(&case, json!({"it": value}));
        let [removal, replacement] = &perturbations[..] else {
            panic!("{text}: {perturbations:?} {skipped:?}")
        };
        assert_eq!(perturbed(&case, removal).variables["text"], without);
        assert_ne!(replacement.expected, value);
        // The fresh value stands in just the same places.
        let replaced = perturbed(&case, replacement);
        let again = derived(&replaced, json!({"it": replacement.expected})).perturbations;
        assert_eq!(perturbed(&replaced, &again[0]).variables["text"], without, "{replaced:?}");
    }
}

#[test]
fn a_value_that_may_be_left_in_another_form_is_skipped() {
    let table = [
        (json!("2025-03-04"), "2025-03-04, the fourth of March"),
        (json!("2025-03-04"), "Sent 2025-03-05. We paid yesterday, 2025-03-04"),
        (json!(65), "65 (sixty-five) euros"),
        (json!(1_200_000), "1,200,000, or 1.2 million"),
        (json!(12_000), "about $12k"),
        (json!("Orchard Supplies"), "Orchard Supplies, from pay@orchard.example"),
        (json!("PAY-7731"), "PAY-7731 (PAY 7731)"),
    ];
    for (value, text) in table {
        let found = derived(&case(text), json!({"it": value}));
        assert_eq!((found.perturbations, found.skipped.len()), (Vec::new(), 2), "{text}");
    }
    let either_order = derived(&case("on 05/05/2025"), json!({"it": "2025-05-05"}));
    assert_eq!(either_order.skipped, [(PerturbationKind::Replace, "it".to_owned())]);
}

#[test]
fn a_label_comes_before_the_answer_and_only_copied_values_count() {
    let mut case = case("Birch paid Acme by card");
    let answer = json!({"it": "Acme", "kind": "card", "list": ["Birch"], "other": "Birch"});
    let values = |case: &Case| {
        Vec::from_iter(derived(case, answer.clone()).perturbations.into_iter().map(|it| it.value))
    };
    assert_eq!(values(&case), ["Acme", "Acme"]);
    for (label, expected) in [(json!("Birch"), 2), (json!("Cedar"), 0), (Value::Null, 0)] {
        case.expect.insert("it".into(), label.clone());
        assert_eq!(values(&case), vec![label; expected]);
    }
}

#[test]
fn only_the_edited_field_is_judged() {
    let case = case("Paid 310.50");
    let [removal, replacement] = &derived(&case, json!({"it": 310.5})).perturbations[..] else { panic!() };
    let table = [
        (removal, json!({"it": null, "kind": 1}), Outcome::Passed),
        (removal, json!({}), Outcome::Passed),
        (removal, json!({"it": 0}), Outcome::RuleFailed),
        (removal, json!({"it": "N/A"}), Outcome::RuleFailed),
        (replacement, json!({"it": replacement.expected}), Outcome::Passed),
        (replacement, json!({"it": 310.5}), Outcome::RuleFailed),
    ];
    for (perturbation, answer, outcome) in table {
        let grade = with_standard(&case, |standard| {
            grade_perturbed(&Answer::of(answer.to_string()), standard, perturbation)
        });
        assert_eq!(grade.outcome(), outcome, "{answer}");
    }
}
