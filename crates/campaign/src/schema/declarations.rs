//! From a field path to the places in a schema that describe it.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::keywords::child;

type Declaration<'a> = (String, &'a Map<String, Value>);

/// Each subschema that applies to the field, with its JSON pointer, outermost first.
pub(super) fn declarations<'a>(document: &'a Value, path: &str) -> Vec<Declaration<'a>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending = vec![(String::new(), path)];
    while let Some((pointer, rest)) = pending.pop() {
        let Some(Value::Object(keywords)) = document.pointer(&pointer) else { continue };
        if !seen.insert((pointer.clone(), rest)) {
            continue;
        }
        pending.extend(same_value(&pointer, keywords).into_iter().rev().map(|next| (next, rest)));
        if rest.is_empty() {
            found.push((pointer, keywords));
        } else {
            pending.extend(step(&pointer, keywords, rest));
        }
    }
    found
}

/// The subschema for the first step of `path`, and the rest of the path.
fn step<'a>(pointer: &str, keywords: &Map<String, Value>, path: &'a str) -> Option<(String, &'a str)> {
    let (key, rest) = match path.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None if path.starts_with('[') => {
            return Some((child(pointer, "items"), path.split_once(']')?.1.trim_start_matches('.')));
        }
        None => path.split_at(path.find(['.', '[']).unwrap_or(path.len())),
    };
    let next = match keywords.get("properties").and_then(|properties| properties.get(key)) {
        Some(_) => child(&child(pointer, "properties"), key),
        None => child(pointer, "additionalProperties"),
    };
    Some((next, rest.trim_start_matches('.')))
}

/// The subschemas that describe the same value as this one.
fn same_value(pointer: &str, keywords: &Map<String, Value>) -> Vec<String> {
    let target = keywords.get("$ref").and_then(Value::as_str).and_then(|target| target.strip_prefix('#'));
    let target = target.map(|target| percent_decode_str(target).decode_utf8_lossy().into_owned());
    let branches = ["allOf", "anyOf", "oneOf"].into_iter().flat_map(|keyword| {
        let length = keywords.get(keyword).and_then(Value::as_array).map_or(0, Vec::len);
        (0..length).map(move |position| format!("{pointer}/{keyword}/{position}"))
    });
    target
        .into_iter()
        .chain(branches)
        .chain(["then", "else"].map(|keyword| child(pointer, keyword)))
        .collect()
}
