use serde_json::json;

use super::*;

/// Each violation as `reason|path|marked text|message`, in any order.
fn check(schema: &Value, text: &str, wanted: &[&str]) {
    let line = |found: &Violation| {
        format!("{}|{}|{}|{}", found.reason, found.path, marked(text, found), found.message)
    };
    let mut lines: Vec<_> = graded(text, &contract(schema.clone())).violations.iter().map(line).collect();
    lines.sort();
    assert_eq!(lines, wanted);
}

#[test]
fn every_violation_has_its_keyword_path_place_and_words() {
    let item = json!({"properties": {"sku": {"pattern": "^S"}}, "required": ["sku"]});
    let schema = json!({
        "properties": {"items": {"items": item}, "7": {"properties": {"a/b": {"type": "integer"}}}},
        "additionalProperties": false,
    });
    check(
        &schema,
        r#"É: {"items": [{"sku": "S"}, {"sku": "x"}, {}], "7": {"a/b": "1"}, "y": 0, "z\n": 0}"#,
        &[
            r#"additionalProperties|"z\n"|"z\n"|"z\n" is not allowed, and must be left out"#,
            r#"additionalProperties|y|"y"|y is not allowed, and must be left out"#,
            r#"pattern|items[].sku|"x"|items[1].sku is "x", but must match the pattern ^S"#,
            "required|items[].sku|{}|items[2].sku is missing, but is required",
            r#"type|7.a/b|"1"|7.a/b is "1", but must be an integer"#,
        ],
    );
}

#[test]
fn a_key_at_fault_is_named_whatever_keyword_finds_it() {
    let cases = [
        (json!({"additionalProperties": false}), "additionalProperties", "a"),
        (json!({"unevaluatedProperties": false}), "unevaluatedProperties", "a"),
        (json!({"properties": {"a": false}}), "properties", "a"),
        (json!({"propertyNames": {"minLength": 2}}), "propertyNames", "a"),
        (json!({"dependentRequired": {"a": ["b"]}}), "dependentRequired", "b"),
    ];
    for (schema, reason, path) in cases {
        let violations = graded(r#"{"a": 1}"#, &contract(schema)).violations;
        let found: Vec<_> = violations.iter().map(|found| (&*found.reason, &*found.path)).collect();
        assert_eq!(found, [(reason, path)]);
    }
}

#[test]
fn an_optional_reports_what_is_wrong_inside_it() {
    let model = json!({"type": "object", "properties": {"age": {"minimum": 0}}});
    let schema = json!({"anyOf": [{"$ref": "#/$defs/model"}, {"type": "null"}], "$defs": {"model": model}});
    check(&schema, r#"{"age": -1}"#, &["minimum|age|-1|age is -1, but must be at least 0"]);
    check(&schema, "3", &["type||3|the answer is 3, but must be an object or null"]);
}

#[test]
fn a_union_reports_the_branch_that_was_meant() {
    let pet = |kind, key: &str| json!({"properties": {"kind": {"const": kind}, key: {"type": "integer"}}, "required": ["kind", key]});
    let tagged = json!({"oneOf": [pet("cat", "lives"), pet("dog", "tricks")]});
    let text = r#"{"kind": "dog", "lives": 9}"#;
    check(&tagged, text, &[&format!("required|tricks|{text}|tricks is missing, but is required")]);
    check(&tagged, r#"{"kind": "eel"}"#, &[r#"enum|kind|"eel"|kind is "eel", but must be "cat" or "dog""#]);
    check(&tagged, "{}", &["required|kind|{}|kind is missing, but is required"]);

    let untagged =
        json!({"anyOf": [{"required": ["a"], "properties": {"a": {"maximum": 1}}}, {"required": ["b"]}]});
    check(&untagged, r#"{"a": 2}"#, &["maximum|a|2|a is 2, but must be at most 1"]);
    check(
        &untagged,
        "{}",
        &[r#"anyOf||{}|the answer is an object with 0 keys, but must have the key "a" or have the key "b""#],
    );
}

#[test]
fn a_deep_fault_under_a_recursive_union_still_fails() {
    let operation =
        |name| json!({"properties": {"op": {"const": name}, "of": {"$ref": "#"}}, "type": "object"});
    let contract = contract(json!({"oneOf": [operation("a"), operation("b"), {"type": "number"}]}));
    let reason = |depth| {
        let text = r#"{"op": "a", "of": "#.repeat(depth) + "null" + &"}".repeat(depth);
        graded(text, &contract).violations.remove(0).reason
    };
    assert_eq!([reason(6), reason(100)], ["type", "unexplained"]);
}

#[test]
fn items_are_unique_by_value() {
    let schema = json!({"uniqueItems": true});
    check(&schema, r#"[1, -1, 10, 0.1, "1", true, 1.00000000000000000001, [1, 2], [2, 1]]"#, &[]);
    for text in ["[100, 1e2]", "[0.50, 5E-1]", "[0, -0.0]", r#"[{"a": 1, "b": 2}, {"b": 2.0, "a": 1}]"#] {
        let words =
            "the answer is an array of 2 items, but must have no two equal items; item [1] is a repeat";
        check(&schema, text, &[&format!("uniqueItems||{text}|{words}")]);
    }
}

#[test]
fn the_cap_keeps_distinct_violations_first() {
    let schema = json!({"properties": {"a": {"items": {"type": "string"}}, "z": {"type": "string"}}});
    let violations = graded(json!({"a": vec![0; 500], "z": 0}).to_string(), &contract(schema)).violations;
    assert_eq!((violations.len(), &*violations[0].path, &*violations[1].path), (100, "a[]", "z"));
}

#[test]
fn long_keys_and_values_are_shortened() {
    let text = json!({"k".repeat(5000): "v".repeat(5000)}).to_string();
    let violation = &graded(text, &contract(json!({"additionalProperties": {"maxLength": 9}}))).violations[0];
    assert_eq!(violation.path.chars().count(), 200);
    assert!(violation.message.ends_with("…\" (5,000 characters), but must have at most 9 characters"));
}

#[test]
fn a_pattern_that_backtracks_without_end_fails_under_its_own_reason() {
    let contract = contract(json!({"items": {"pattern": r"^(a|aa)+\1(?!b)$"}}));
    let violation = &graded(format!("[\"{}!\"]", "a".repeat(80)), &contract).violations[0];
    assert_eq!((&*violation.reason, &*violation.path), ("pattern_limit", "[]"));
}
