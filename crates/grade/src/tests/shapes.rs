use probity_domain::Observation;
use serde_json::json;

use super::*;

fn observation(text: &str, contract: &Contract) -> Observation {
    *graded(text, contract).observation.unwrap()
}

/// `paths | open | missing | extra`
fn assert_shapes(schema: Value, table: &[(&str, &str)]) {
    let contract = contract(schema);
    for (text, expected) in table {
        let shape = observation(text, &contract).shape;
        let lists = [shape.paths, shape.open, shape.missing, shape.extra].map(|list| list.join(" "));
        assert_eq!(lists.join("|"), *expected, "{text}");
    }
}

fn order() -> Value {
    json!({
        "$defs": {"item": {"properties": {"sku": {"type": "string"}, "n": {"enum": [1, 2, null]}}, "required": ["sku"]}},
        "type": "object",
        "additionalProperties": false,
        "properties": {
            "items": {"type": "array", "items": {"$ref": "#/$defs/item"}},
            "gift": {"anyOf": [{"$ref": "#/$defs/item"}, {"type": "null"}]},
            "tags": {"type": "array", "items": {"type": "string"}},
            "prices": {"type": "object", "additionalProperties": {"allOf": [{"type": "number"}, {"type": ["integer", "null"]}]}},
            "parent": {"$ref": "#"},
            "any": {},
            "never": false,
        },
        "required": ["items"],
    })
}

#[test]
fn a_renamed_field_is_missing_and_extra() {
    assert_shapes(
        json!({"properties": {"customer_email": {"type": "string"}}, "required": ["customer_email"]}),
        &[
            (r#"{"customer_email":"a"}"#, "customer_email|||"),
            (r#"{"customer_email":null}"#, "customer_email|||"),
            (r#"{"customer_email":[]}"#, "customer_email[]|||"),
            (r#"{"customer_email":["a"]}"#, "customer_email[]||customer_email|customer_email[]"),
            (r#"{"email":"a"}"#, "email||customer_email|email"),
            (r#"{"email":null}"#, "email|email|customer_email|email"),
            (r#"{"customer":{"email":"a"}}"#, "customer.email||customer_email|customer.email"),
            (r#"{"customer.email":"a"}"#, r#""customer.email"||customer_email|"customer.email""#),
            ("7", "||customer_email|"),
        ],
    );
}

#[test]
fn a_shape_covers_every_element_and_hides_nothing_behind_a_null() {
    assert_shapes(
        order(),
        &[
            (r#"{"items":[{"sku":"a"},{"n":1}]}"#, "items[].n items[].sku||items[].sku|"),
            (r#"{"items":[]}"#, "items[]|items[]||"),
            (r#"{"items":null}"#, "items|items||"),
            (r#"{"items":[null,{"sku":"a"}]}"#, "items[].sku|||"),
            (r#"{"items":[{}]}"#, "items[]||items[].sku|"),
            (r#"{"items":["a"]}"#, "items[]||items[].sku|items[]"),
            (r#"{"items":{"sku":"a"}}"#, "items.sku||items[].sku|items.sku"),
            (r#"{"gift":null,"tags":[]}"#, "gift tags[]|gift|items[].sku|"),
            (r#"{"items":[],"gift":{"n":1}}"#, "gift.n items[]|items[]|gift.sku|"),
            (r#"{"items":[],"prices":{"a":1,"b":2}}"#, "items[] prices.*|items[]||"),
        ],
    );
    assert_eq!(
        observation(r#"{"items":[null,{"sku":null}]}"#, &contract(order())).nulls,
        ["items[]", "items[].sku"]
    );
}

#[test]
fn unions_conditions_and_patterns_declare_keys() {
    assert_shapes(
        json!({
            "oneOf": [{"required": ["card", "expiry"]}, {"required": ["iban", "bic"]}],
            "if": {"required": ["card"]}, "then": {"properties": {"cvc": {"type": "string"}}},
            "patternProperties": {"^x-": {"type": "string"}},
        }),
        &[
            (r#"{"iban":1,"bic":1,"x-a":"","x-b":""}"#, "* bic iban|||"),
            (r#"{"card":1,"cvc":"1","y":1}"#, "card cvc y||expiry|y"),
        ],
    );
}

#[test]
fn paths_are_limited_and_harmless() {
    let keys = (0..400).map(|index| (format!("\u{1b}{index:03}{}", "k".repeat(300)), Value::Null));
    let observation = observation(&keys.collect::<Value>().to_string(), &contract(json!({})));
    for list in [observation.shape.paths, observation.shape.extra, observation.nulls] {
        assert_eq!(list.len(), 300);
        assert!(list.iter().all(|path| path.chars().count() == 200 && !path.contains('\u{1b}')));
    }
}

#[test]
fn the_hash_follows_the_value_and_never_changes() {
    let contract = contract(json!({}));
    let hash = |text| observation(text, &contract).value_hash;
    let value = hash(r#"{"a":[1.50,null,true],"b":"é"}"#);
    assert_eq!(value, 15_713_448_204_809_591_420);
    assert_eq!(value, hash(r#"{ "b": "\u00e9", "a": [15e-1, null, true] }"#));
    let others =
        ["1", "\"1\"", "-1", "10", "[1]", "[[],1]", "[[1]]", r#"["a","b"]"#, r#"["ab"]"#, r#"{"a":"b"}"#];
    assert_eq!(others.map(hash).into_iter().collect::<std::collections::HashSet<_>>().len(), others.len());
}

#[test]
fn a_contract_tells_what_its_schema_says_of_each_path() {
    let contract = contract(order());
    for (path, expected) in [
        ("items", Some((true, true, false, vec!["array"]))),
        ("items[].sku", Some((true, true, false, vec!["string"]))),
        ("parent.items[0].n", Some((true, false, true, vec!["integer", "null"]))),
        ("gift.sku", Some((true, true, false, vec!["string"]))),
        ("prices.tea", Some((true, false, false, vec!["integer"]))),
        ("any", Some((true, false, true, vec![]))),
        ("gift.other", Some((false, false, true, vec![]))),
        ("other", None),
        ("never", None),
        ("items.sku", None),
        ("tags[].a", None),
        ("gift.sku[]", None),
    ] {
        let facts = contract.field(path).map(|it| (it.declared, it.required, it.nullable, it.types));
        assert_eq!(facts, expected, "{path}");
    }
    assert_eq!(contract.open_objects(), ["items[]", "gift"]);
    assert_eq!(
        contract.leaf_paths().join(" "),
        "items[].sku items[].n gift.sku gift.n tags[] prices.* parent any"
    );
}

#[test]
fn a_schema_of_countless_alternatives_still_declares_its_keys() {
    let union =
        |index| json!({"anyOf": [{"required": [format!("a{index}")]}, {"required": [format!("b{index}")]}]});
    let contract = contract(json!({"allOf": (0..20).map(union).collect::<Vec<_>>()}));
    assert_eq!(contract.leaf_paths().len(), 40);
}

#[test]
fn many_texts_share_one_budget_for_backtracking() {
    let contract = contract(json!({"items": {"pattern": "^(a|aa)+\\1(?=b)"}}));
    let first_reason = |texts: usize| {
        let answer: Vec<_> = ["a".repeat(20)].into_iter().chain(vec!["aab".to_owned(); texts]).collect();
        graded(json!(answer).to_string(), &contract).violations.remove(0).reason
    };
    assert_eq!([first_reason(10), first_reason(20_000)], ["pattern", "pattern_limit"]);
}
