//! Text is compared by value where the schema says what it stands for.

use probity_domain::{Checks, Grounded, Rule};
use serde_json::json;

use super::*;

fn decimal() -> Value {
    json!({"anyOf": [{"type": "number"}, {"type": "string"}, {"type": "null"}]})
}

fn passes(field: &Value, found: &Value, checks: &Checks, case: &Case) -> bool {
    let contract = &contract(json!({"properties": {"a": field}}));
    let (truth, now) = (&Truth::compile(checks).unwrap(), jiff::Timestamp::UNIX_EPOCH);
    let standard = Standard { contract, truth, accept: Wrapping::ALL, case, now };
    let grade = crate::grade(&Answer::of(json!({"a": found}).to_string()), &standard);
    assert!(grade.violations.iter().all(|it| it.gate == probity_domain::Gate::Truth), "{found}");
    grade.violations.is_empty()
}

#[test]
fn two_spellings_of_one_value_agree_and_two_values_do_not() {
    let format = |name| json!({"type": "string", "format": name});
    let patterned = json!({"type": "string", "pattern": r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$"});
    let uuid = "123e4567-e89b-42d3-a456-426614174000";
    let other_uuid = uuid.replace('1', "2");
    for (field, expected, same, other) in [
        (decimal(), "310.50", "310.5", "310.51"),
        (decimal(), "0.5", "+.50", "-0.5"),
        (decimal(), "7", "7.0", "007"),
        (patterned, "1200", "1200.00", "120"),
        (
            format("date-time"),
            "2026-03-01T09:30:00+00:00",
            "2026-03-01T09:30:00.000Z",
            "2026-03-01T09:30:00+01:00",
        ),
        (
            format("date-time"),
            "2026-03-01T10:30:00+01:00",
            "2026-03-01t09:30:00z",
            "2026-03-01T09:30:00.001Z",
        ),
        (format("time"), "09:30:00Z", "10:30:00.0+01:00", "09:30:01Z"),
        (format("duration"), "PT90M", "PT1H30M", "PT1H"),
        (format("duration"), "P1W", "P7D", "P1M"),
        (format("duration"), "P1Y", "P12M", "P365D"),
        (format("uuid"), &uuid.to_uppercase(), uuid, &other_uuid),
        (format("uuid4"), &uuid.to_uppercase(), uuid, &other_uuid),
        (format("email"), "Ann@Example.com", "Ann@example.com", "ann@example.com"),
        (format("ipv6"), "2001:db8::1", "2001:0DB8:0:0:0:0:0:1", "2001:db8::2"),
        (format("uri"), "https://Example.com", "https://example.com/", "https://example.com/a"),
        (json!({"type": "string"}), "1.10", "1.10", "1.1"),
        (json!({"type": ["integer", "string"]}), "1.10", "1.10", "1.1"),
    ] {
        let listed = json!({"items": {"properties": {"b": field}}});
        type Wrap = fn(&str) -> Value;
        let wraps: [(&Value, Wrap); 2] =
            [(&field, |text| json!(text)), (&listed, |text| json!([{"b": text}]))];
        for (field, wrap) in wraps {
            let case =
                Case { expect: [("a".to_owned(), wrap(expected))].into_iter().collect(), ..Case::default() };
            let verdicts = [same, other].map(|found| passes(field, &wrap(found), &Checks::default(), &case));
            assert_eq!(verdicts, [true, false], "{expected}");
        }
    }
}

#[test]
fn a_decimal_in_quotes_is_a_number_to_rules_and_to_grounding() {
    let case = Case {
        variables: [("text".to_owned(), json!("$1,200.50"))].into_iter().collect(),
        ..Case::default()
    };
    let rules = vec![Rule { name: "r".into(), expression: "output.a > 1000".into() }];
    let grounded = vec![Grounded { field: "a".into(), source: "text".into() }];
    for checks in [Checks { rules, ..Checks::default() }, Checks { grounded, ..Checks::default() }] {
        let verdicts = [json!("1200.5"), json!(1200.5), json!("200.50")]
            .map(|found| passes(&decimal(), &found, &checks, &case));
        assert_eq!(verdicts, [true, true, false]);
    }
}
