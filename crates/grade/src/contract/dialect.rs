//! Tells a schema's draft, and rewrites what OpenAPI and Python write into the JSON Schema that means the same.

use probity_domain::{Draft, SchemaVersion};
use serde_json::{Map, Value, json};

use super::{error::SchemaError, pattern};

/// Keywords that hold data, where a key named like a keyword is none.
const HOLD_DATA: [&str; 5] = ["const", "default", "enum", "example", "examples"];
const HOLD_NAMED_SCHEMAS: [&str; 7] = [
    "properties",
    "patternProperties",
    "dependencies",
    "dependentSchemas",
    "$defs",
    "definitions",
    "schemas",
];
/// Keywords that can turn null down, and have no list to add it to.
const MAY_REFUSE_NULL: [&str; 9] = ["$ref", "allOf", "anyOf", "oneOf", "const", "not", "if", "then", "else"];

/// Replaces each `nullable: true` and `x-nullable: true` by keywords that allow null.
pub fn spell_out_nullable(schema: &mut Value) {
    each_subschema(schema, &mut |keywords| {
        let marks = ["nullable", "x-nullable"];
        if marks.iter().any(|mark| keywords.get(*mark) == Some(&Value::Bool(true))) {
            keywords.retain(|keyword, _| !marks.contains(&keyword.as_str()));
            allow_null(keywords);
        }
    });
}

pub(super) fn respell_patterns(schema: &mut Value) {
    each_subschema(schema, &mut |keywords| {
        if let Some(Value::String(written)) = keywords.get_mut("pattern") {
            *written = pattern::strict(written);
        }
        if let Some(Value::Object(named)) = keywords.get_mut("patternProperties") {
            let written = std::mem::take(named).into_iter();
            *named = written.map(|(written, schema)| (pattern::strict(&written), schema)).collect();
        }
    });
}

fn allow_null(keywords: &mut Map<String, Value>) {
    let add = |list: &mut Vec<Value>, item: Value| {
        if !list.contains(&item) {
            list.push(item);
        }
    };
    match keywords.get_mut("type") {
        Some(Value::Array(types)) => add(types, json!("null")),
        Some(only) if only != "null" => *only = json!([only.take(), "null"]),
        _ => {}
    }
    if let Some(Value::Array(values)) = keywords.get_mut("enum") {
        add(values, Value::Null);
    }
    let refusing: Vec<_> = MAY_REFUSE_NULL.into_iter().filter(|name| keywords.contains_key(*name)).collect();
    match (refusing.as_slice(), keywords.get_mut("anyOf")) {
        ([], _) => {}
        ([_], Some(Value::Array(branches))) => add(branches, json!({"type": "null"})),
        _ => {
            let moved = refusing.iter().filter_map(|name| keywords.shift_remove_entry(*name)).collect();
            let moved = Value::Object(moved);
            // OpenAPI wraps a reference in `allOf` only to mark it, and strict modes refuse `allOf`.
            let branch = match moved["allOf"].as_array().map(Vec::as_slice) {
                Some([only]) if refusing.len() == 1 => only,
                _ => &moved,
            };
            keywords.insert("anyOf".to_owned(), json!([branch, {"type": "null"}]));
        }
    }
}

/// Children first. Goes below unknown keywords too, as a `$ref` may lead to OpenAPI's `components`.
fn each_subschema(schema: &mut Value, change: &mut impl FnMut(&mut Map<String, Value>)) {
    match schema {
        Value::Array(listed) => listed.iter_mut().for_each(|schema| each_subschema(schema, change)),
        Value::Object(keywords) => {
            for (keyword, value) in keywords.iter_mut() {
                match value {
                    Value::Object(named) if HOLD_NAMED_SCHEMAS.contains(&keyword.as_str()) => {
                        named.values_mut().for_each(|schema| each_subschema(schema, change));
                    }
                    _ if HOLD_DATA.contains(&keyword.as_str()) => {}
                    other => each_subschema(other, change),
                }
            }
            change(keywords);
        }
        _ => {}
    }
}

pub(super) fn draft_of(schema: &SchemaVersion) -> Result<jsonschema::Draft, SchemaError> {
    let default = match schema.draft {
        Draft::Draft4 => jsonschema::Draft::Draft4,
        Draft::Draft6 => jsonschema::Draft::Draft6,
        Draft::Draft7 => jsonschema::Draft::Draft7,
        Draft::Draft2019 => jsonschema::Draft::Draft201909,
        Draft::Draft2020 => jsonschema::Draft::Draft202012,
    };
    match default.detect(&schema.document) {
        jsonschema::Draft::Unknown => Err(SchemaError::new(
            "/$schema",
            &format!(
                "{} is no known draft; name one from 4 to 2020-12, such as \
                 \"https://json-schema.org/draft/2020-12/schema\", or leave `$schema` out",
                schema.document["$schema"]
            ),
        )),
        draft => Ok(draft),
    }
}
