//! Schemas as teams keep them for a provider: inside a request's wrapper, or in Gemini's dialect.

use serde_json::Value;

use super::keywords::{constrains_from, subschemas};
use crate::{document::Cursor, values::among};

/// The keys under which requests and tool definitions hold a schema, or the next wrapper.
const WRAPPERS: &str = "response_format json_schema output_config output_format text format schema function toolSpec \
    parameters input_schema inputSchema json parametersJsonSchema parameters_json_schema generationConfig \
    generation_config responseSchema response_schema responseJsonSchema response_json_schema";
const WRAPPER_TYPES: &str = "json_schema function custom";
const GEMINI_TYPES: &str = "OBJECT ARRAY STRING NUMBER INTEGER BOOLEAN NULL";
/// Google's JSON has 64-bit integers as text.
const COUNTS: &str = "minItems maxItems minLength maxLength minProperties maxProperties";

/// The one schema inside a wrapper. Anything else stays as it is.
pub(super) fn unwrapped(at: Cursor) -> Cursor {
    inside(at).unwrap_or(at)
}

fn inside(at: Cursor) -> Option<Cursor> {
    let is_schema = at.entries().any(|(key, value)| match key {
        "type" => !value.text().is_some_and(|name| among(WRAPPER_TYPES, name)),
        "format" => !value.is_map(),
        _ => constrains_from(key).is_some(),
    });
    if is_schema {
        return Some(at);
    }
    let mut held =
        at.entries().filter(|(key, _)| among(WRAPPERS, key)).filter_map(|(_, value)| inside(value));
    held.next().filter(|_| held.next().is_none())
}

/// Rewrites a schema that has upper-case types as JSON Schema, and tells whether it had any.
pub(crate) fn from_gemini(schema: &mut Value) -> bool {
    let is_gemini = subschemas(schema, "").iter().any(|(_, keywords)| {
        keywords.get("type").and_then(Value::as_str).is_some_and(|name| among(GEMINI_TYPES, name))
    });
    if is_gemini {
        respell(schema);
    }
    is_gemini
}

/// For a schema of a logged request, which is looked through only if its root is in Gemini's dialect.
pub fn spell_as_json_schema(mut schema: Value) -> Value {
    if schema["type"].as_str().is_some_and(|name| among(GEMINI_TYPES, name)) {
        respell(&mut schema);
        probity_grade::spell_out_nullable(&mut schema);
    }
    schema
}

fn respell(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    let is_numeric = keywords.get("type").is_some_and(|name| name == "INTEGER" || name == "NUMBER");
    let as_number = |value: &mut Value| {
        if let Some(number) = value.as_str().and_then(|text| text.parse().ok()) {
            *value = Value::Number(number);
        }
    };
    for (key, mut value) in std::mem::take(keywords) {
        let key = keyword_for(key);
        match (key.as_str(), &mut value) {
            ("const", _) => {}
            // The Python SDK dumps each field that is not set as null.
            (_, Value::Null) => continue,
            ("format", Value::String(name)) if name == "enum" => continue,
            ("type", Value::String(name)) => name.make_ascii_lowercase(),
            ("enum", Value::Array(values)) if is_numeric => values.iter_mut().for_each(as_number),
            ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                named.values_mut().for_each(respell)
            }
            ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(listed)) => {
                listed.iter_mut().for_each(respell)
            }
            ("items" | "additionalProperties", inner) => respell(inner),
            (key, count) if among(COUNTS, key) => as_number(count),
            _ => {}
        }
        keywords.insert(key, value);
    }
}

/// The Python SDK writes `min_items` for `minItems`.
fn keyword_for(key: String) -> String {
    let mut known = COUNTS.split_whitespace().chain(["anyOf", "additionalProperties", "propertyOrdering"]);
    known.find(|keyword| keyword.eq_ignore_ascii_case(&key.replace('_', ""))).map_or(key, str::to_owned)
}
