use serde_json::json;

use super::*;

#[test]
fn a_broken_schema_is_refused_with_its_place() {
    let cases = [
        (json!({"properties": {"a": {"type": "text"}}}), "/properties/a/type", "\"string\""),
        (json!({"properties": {"a": {"required": true}}}), "/properties/a/required", "an array"),
        (json!({"items": {"pattern": "("}}), "/items/pattern", "regex"),
        (json!({"$schema": "urn:mine"}), "/$schema", "no known draft"),
        (json!({"items": {"$ref": "#/$defs/a"}}), "/items/$ref", "#/$defs/a"),
        (json!({"items": {"$ref": "other.json"}}), "/items/$ref", "nothing is fetched"),
        (json!({"items": {"$ref": "urn:other#/a"}}), "/items/$ref", "nothing is fetched"),
        (json!({"$ref": "#"}), "", "without end"),
        (json!({"items": {"anyOf": [{"type": "null"}, {"$ref": "#/items"}]}}), "/items", "without end"),
        (json!([]), "", "an object"),
    ];
    for (schema, pointer, words) in cases {
        let error = compile(schema, Draft::default()).unwrap_err();
        assert!(error.pointer == pointer && error.message.contains(words), "{pointer} {words}: {error:?}");
    }
}

#[test]
fn a_chain_of_references_has_a_limit() {
    let chain = |links: usize| {
        let link = |to| if to == links { json!({}) } else { json!({"$ref": format!("#/$defs/{}", to + 1)}) };
        let definitions: Value = (1..=links).map(|index| (index.to_string(), link(index))).collect();
        compile(json!({"$ref": "#/$defs/1", "$defs": definitions}), Draft::default()).is_ok()
    };
    assert_eq!([chain(64), chain(65), chain(5000)], [true, false, false]);
}

#[test]
fn the_schemas_own_draft_beats_the_default() {
    let passes = |schema| graded("1.0", &compile(schema, Draft::Draft4).unwrap()).violations.is_empty();
    assert!(!passes(json!({"type": "integer"})));
    assert!(passes(json!({"$schema": "http://json-schema.org/draft-07/schema#", "type": "integer"})));
}

#[test]
fn formats_are_asserted_in_every_draft() {
    for draft in Draft::ALL {
        for (format, good) in [("date", "2024-02-29"), ("uuid", "123e4567-e89b-12d3-a456-426614174000")] {
            let contract = compile(json!({"format": format}), *draft).unwrap();
            assert_eq!(graded(json!(good).to_string(), &contract).violations, []);
            assert_eq!(graded("\"soon\"", &contract).violations[0].reason, "format", "{draft} {format}");
        }
    }
}

#[test]
fn a_contract_can_be_shared_between_threads() {
    let contract = contract(json!({"type": "null"}));
    let grade = std::thread::scope(|scope| scope.spawn(|| graded("null", &contract)).join().unwrap());
    assert_eq!(grade.violations, []);
}

#[test]
fn patterns_of_javascript_and_python_mean_the_same_in_every_draft() {
    for (pattern, good, bad) in [
        (r"^\[[0-9]+]$", "[12]", "[12"),
        (r"^{[a-z]+}$", "{a}", "a"),
        (r"^a{,2}$", "aa", "aaa"),
        (r"^[\w-.]+$", "a-.", "a,"),
        (r"^[+-\d]+$", "+-1", ","),
        (r"^\<a\>\_\-\ \€$", "<a>_- €", "a_- €"),
        (r"\A\d+\Z", "12", "12a"),
        (r"^(?P<x>a|b)(?P=x)(?#twice)$", "aa", "ab"),
        (r"(?i)^ab$", "AB", "AC"),
        (r"^[^]]+$", "a[", "a]"),
        (r"^[]a]$", "]", "b"),
        (r"^a[^]b$", "a\nb", "ab"),
        (r"^\p{Lu}\d{2}$", "É12", "é12"),
        (r"^(?!x)[a-z]]$", "a]", "x]"),
    ] {
        for draft in Draft::ALL {
            let schema = json!({"pattern": pattern, "patternProperties": {pattern: {}}});
            let contract =
                compile(schema, *draft).map_err(|error| format!("{pattern} {draft}: {error}")).unwrap();
            let passes = |text| graded(json!(text).to_string(), &contract).violations.is_empty();
            assert_eq!((passes(good), passes(bad)), (true, false), "{pattern} {draft}");
        }
    }
}

#[test]
fn nullable_lets_null_through_and_nothing_else() {
    for field in [
        json!({"type": "string", "enum": ["a"]}),
        json!({"const": "a"}),
        json!({"$ref": "#/definitions/a"}),
        json!({"type": "string", "allOf": [{"$ref": "#/definitions/a"}]}),
        json!({"oneOf": [{"enum": ["a"]}, {"type": "number"}]}),
    ] {
        for (mark, draft) in [("nullable", Draft::Draft2020), ("x-nullable", Draft::Draft7)] {
            let mut schema = json!({"properties": {"default": field}, "definitions": {"a": {"enum": ["a"]}}});
            schema["properties"]["default"][mark] = true.into();
            let contract = compile(schema, draft).unwrap();
            let passes =
                |value| graded(json!({"default": value}).to_string(), &contract).violations.is_empty();
            assert_eq!([json!(null), json!("a"), json!("b")].map(passes), [true, true, false], "{field}");
            assert!(contract.field("default").unwrap().nullable);
        }
    }
}
