use serde_json::{Map, Value, json};

use super::Project;
use crate::Campaign;

fn closed(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn load(endpoint: &str, mode: &str, schema: &Value) -> Campaign {
    let yaml = format!(
        "endpoints: {{e: {{base_url: 'http://e', {endpoint}}}}}\nschema: s.json\nprompt: JSON\n\
         models: [{{id: 'e:m', mode: {mode}}}, {{id: 'e:n', mode: {mode}}}]"
    );
    let campaign = Project::new(&yaml).file("s.json", format!("{schema:#}")).load();
    assert_eq!(&campaign.plan.schemas[0].document, schema);
    campaign
}

/// Those about the schema, from the provider's name on.
fn findings(provider: &str, schema: &Value) -> Vec<String> {
    let lints = load(&format!("provider: {provider}"), "schema", schema).lints;
    lints
        .iter()
        .filter_map(|lint| Some(lint.split_once(&format!("`default`: {provider} "))?.1.to_owned()))
        .collect()
}

#[test]
#[rustfmt::skip]
fn each_keyword_is_named_with_its_place_and_effect() {
    let nested = (0..10).fold(json!({"type": "string"}), |inner, _| closed(json!({"a": inner})));
    let wide: Map<_, _> = (0..100).map(|number| (format!("p{number}"), json!({"type": "string"}))).collect();
    for (provider, field, expected) in [
        ("openai", json!({"type": "string", "pattern": "a", "format": "date"}), &[][..]),
        ("openai", closed(json!({"not": {"const": {"oneOf": 1}}, "allOf": {"$ref": "#"}})), &[]),
        ("openai", json!({"not": {"type": "null"}}), &["rejects `not` at `#/properties/a`;"]),
        ("openai", json!({"oneOf": [{"type": "null"}]}), &["rejects `oneOf` at `#/properties/a` (unverified)"]),
        ("openai", json!({"format": "uri"}), &["rejects `format` `uri`"]),
        ("openai", json!({"properties": {"b": {}}}), &["leaves out `b`", "without `additionalProperties: false`"]),
        ("openai", json!({"enum": Vec::from_iter(0..1000)}), &[]),
        ("openai", json!({"enum": Vec::from_iter(0..1001)}), &["over 1000 `enum` values"]),
        ("openai", nested["properties"]["a"].clone(), &[]),
        ("openai", nested.clone(), &["over 10 levels of objects, and there are 11"]),
        ("azure", closed(wide.into()), &["over 100 properties, and there are 101 at `#` (unverified)"]),
        ("anthropic", json!({"minItems": 1, "items": {"pattern": r"\(?=[(?!]"}}), &[]),
        ("anthropic", json!({"minItems": 2, "items": {"minimum": 0}}), &["`minimum` at `#/properties/a/items`", "`minItems` above 1"]),
        ("anthropic", json!({"pattern": "^(?!a)"}), &["rejects `pattern` with a lookaround"]),
        ("anthropic", json!({"enum": ["low"]}), &["letter case of `enum`"]),
        ("anthropic", json!({"items": {"$ref": "#"}}), &["recursion by `$ref` at `#/properties/a/items`"]),
        ("gemini", json!({"pattern": "a", "minimum": 1, "description": "b"}), &["ignores `pattern`"]),
        ("gemini", json!({"properties": {"b": {"$ref": "#"}}}), &[]),
        ("gemini", json!({"$ref": "#"}), &["with no optional property"]),
        ("bedrock", json!({"maxLength": 3, "maxItems": 3}), &["rejects `maxItems`"]),
        ("groq", json!({"type": "object"}), &["rejects an object without"]),
        ("cerebras", json!({"minItems": 1}), &["rejects `minItems` at `#/properties/a` (unverified)"]),
        ("vllm", json!({"pattern": "a", "maxLength": 3}), &["`pattern` beside a length"]),
        ("llamacpp", json!({"type": "integer", "minimum": 1, "pattern": r"^\\d$"}), &[]),
        ("llamacpp", json!({"multipleOf": 5, "format": "email"}), &["ignores `multipleOf`", "ignores `format`"]),
        ("llamacpp", json!({"type": "number", "minimum": 1, "uniqueItems": true}), &["ignores `uniqueItems`", "ignores `minimum`"]),
        ("llamacpp", json!({"pattern": r"\d+"}), &["rejects `pattern` without anchors", r"drops the whole schema for `pattern` with `\d`"]),
        ("mistral", json!({"pattern": "a"}), &["may reject or ignore `pattern` at `#/properties/a` (unverified)"]),
    ] {
        let found = findings(provider, &closed(json!({"a": field})));
        let matches = found.iter().zip(expected).all(|(found, words)| found.contains(words));
        assert!(matches && found.len() == expected.len(), "{provider}: {found:#?}");
    }
}

#[test]
fn references_are_followed_and_only_a_cycle_is_recursion() {
    let mut schema =
        closed(json!({"a": {"$ref": "#/$defs/b"}, "b": {"$ref": "#b"}, "c": {"$ref": "#/x-own/c"}}));
    schema["$defs"] = json!({"b": {"$anchor": "b", "type": "array"}});
    schema["x-own"] = json!({"c": {"minimum": 1}});
    assert!(
        matches!(&findings("anthropic", &schema)[..], [only] if only.contains("`minimum` at `#/x-own/c`"))
    );
    schema["$defs"]["b"]["items"] = json!({"$ref": "#b"});
    assert!(findings("anthropic", &schema)[0].contains("recursion by `$ref` at `#/$defs/b/items`"));
}

#[test]
fn a_definition_that_nothing_uses_is_linted_as_it_is_sent() {
    let mut schema = closed(json!({}));
    schema["$defs"] = json!({"a": {"items": {"$ref": "#/$defs/a"}, "minimum": 1}});
    let found = findings("anthropic", &schema);
    assert!(found[0].contains("`$ref` at `#/$defs/a/items`") && found[1].contains("`minimum`"), "{found:#?}");
}

#[test]
fn a_rejection_is_one_lint_and_one_warning_for_each_model() {
    let schema = json!({"type": "array", "minItems": 2});
    let Campaign { lints, warnings, .. } = load("api: anthropic", "tool", &schema);
    assert!(
        lints.len() == 2 && lints[0].contains("s.json:3") && lints[1].contains("not `object`"),
        "{lints:#?}"
    );
    assert!(
        warnings.len() == 2 && warnings[1].contains("`e:n`") && warnings[1].contains("`minItems`"),
        "{warnings:#?}"
    );
    for (endpoint, mode) in [("api: openai", "schema"), ("api: responses", "json"), ("api: gemini", "schema")]
    {
        let Campaign { lints, warnings, .. } = load(endpoint, mode, &schema);
        assert_eq!([lints, warnings].concat(), [""; 0]);
    }
}

#[test]
fn a_tool_that_is_sent_without_strict_has_no_limits() {
    let schema = closed(json!({"a": {"maxItems": 3}}));
    assert_eq!(load("provider: bedrock", "tool", &schema).warnings, [""; 0]);
    assert_eq!(load("provider: bedrock", "schema", &schema).warnings.len(), 2);
}

#[test]
fn a_keyword_in_many_places_does_not_crowd_out_another() {
    let mut fields: Map<_, _> = (0..30).map(|number| (format!("p{number}"), json!({"maximum": 1}))).collect();
    fields.insert("last".into(), json!({"minimum": 1}));
    let found = findings("anthropic", &closed(fields.into()));
    assert!(found.len() == 21 && found[19].contains("10 other places") && found[20].contains("`minimum`"));
}

#[test]
fn a_mode_that_the_provider_lacks_is_named() {
    for (model, words, warnings) in [
        ("'deepseek:m', mode: schema", "no such mode", 1),
        ("'deepseek:deepseek-reasoner', mode: tool", "refuse a forced tool", 1),
        ("'anthropic:claude-opus-5-5', mode: tool", "cannot be forced", 1),
        ("'ollama:m', mode: tool", "cannot force a tool call", 0),
        ("'openrouter:m', mode: schema", "require_parameters", 0),
    ] {
        let yaml =
            format!("models: [{{id: {model}}}]\nschema: {{type: object, additionalProperties: false}}");
        let campaign = Project::new(&yaml).load();
        assert!(matches!(&campaign.lints[..], [only] if only.contains(words)), "{campaign:?}");
        assert_eq!(campaign.warnings.len(), warnings);
    }
}
