//! A span's attributes, as a plain map or as OTLP's list of typed values.

use std::collections::{BTreeMap, BTreeSet};

use probity_domain::text;
use probity_provider::Json;
use serde_json::{Map, Value};

use crate::{
    Origin,
    alteration::{marks_a_cut, marks_a_cut_input},
    format::Members,
};

const MAX_DEPTH: usize = 127;
/// A value of 200 bytes, with the JSON around it.
const MAX_SHORT_BYTES: usize = 256;
/// Of one flattened list. Each is looked up among all attributes.
const MAX_ITEMS: usize = 1_024;
/// Of a name within such a list, which bounds how deeply it nests.
const MAX_PATH_BYTES: usize = 200;
/// OpenInference puts one of these before each name of an item.
const WRAPPERS: [&str; 5] = ["message", "message_content", "tool_call", "tool", "image"];

pub struct Attributes<'a> {
    values: Vec<(Vec<u8>, Json<'a>)>,
    are_typed: bool,
}

impl<'a> Attributes<'a> {
    /// A span without `attributes` has them among its own keys.
    pub fn of(span: &Members<'a>) -> Self {
        Self::listed(span.find("attributes").unwrap_or(span.whole))
    }

    pub fn listed(attributes: Json<'a>) -> Self {
        let typed = attributes.items().map(|pair| (pair.get("key"), pair.get("value")));
        let values = typed.chain(attributes.members()).map(|(key, value)| (key.content(), value)).collect();
        Self { values, are_typed: attributes.is_array() }
    }

    /// Those that a campaign could know a call by.
    pub fn add_short_ones_to(&self, origin: &mut Origin) {
        for (key, value) in self.values.iter().filter(|(_, value)| value.raw().len() <= MAX_SHORT_BYTES) {
            let content = self.decode(*value).unwrap_or_default();
            origin.add(&String::from_utf8_lossy(key), &String::from_utf8_lossy(&content));
        }
    }

    pub fn has_any_under(&self, prefix: &str) -> bool {
        self.values.iter().any(|(key, _)| key.starts_with(prefix.as_bytes()))
    }

    /// The prefix of each item of a flattened list: `a.0.` and `a.1.`, for `a.0.name` and `a.1.name`.
    pub fn items_under(&self, list: &str) -> Vec<String> {
        let index = |key: &[u8]| {
            let rest = key.strip_prefix(list.as_bytes())?.strip_prefix(b".")?;
            str::from_utf8(rest).ok()?.split_once('.')?.0.parse::<u32>().ok()
        };
        let indices: BTreeSet<_> = self.values.iter().filter_map(|(key, _)| index(key)).collect();
        indices.into_iter().take(MAX_ITEMS).map(|index| format!("{list}.{index}.")).collect()
    }

    /// The rest of each name that starts with `prefix`, and a way to its content.
    pub fn under(&self, prefix: &str) -> impl Iterator<Item = (&str, impl Fn() -> Option<Vec<u8>>)> {
        self.values.iter().filter_map(move |(key, value)| {
            Some((str::from_utf8(key.strip_prefix(prefix.as_bytes())?).ok()?, || self.decode(*value)))
        })
    }

    /// The items of a flattened list, whose values are all text: `[{"b": {"c": …}}]` for `a.0.b.c`.
    pub fn unflattened(&self, list: &str) -> Vec<Value> {
        let mut root = Node::default();
        for (name, content) in self.under(list) {
            let Some(path) = name.strip_prefix('.').filter(|path| path.len() < MAX_PATH_BYTES) else {
                continue;
            };
            let steps = path.split('.').filter(|step| !WRAPPERS.contains(step));
            let leaf = steps.fold(&mut root, |node, step| match step.parse() {
                Ok(index) => node.items.entry(index).or_default(),
                Err(_) => node.members.entry(step).or_default(),
            });
            leaf.text = content().map(|text| String::from_utf8_lossy(&text).into_owned());
        }
        root.items.into_values().map(Node::into_value).filter(Value::is_object).collect()
    }

    /// Whether an attribute such as `anthropic.content.truncated` says that the input may not be whole.
    pub fn mark_a_cut_input(&self) -> bool {
        let mut values = self.values.iter();
        values.any(|(key, value)| marks_a_cut_input(key, || self.decode(*value).unwrap_or_default()))
    }

    pub fn mark_a_cut(&self) -> bool {
        let mut values = self.values.iter();
        values.any(|(key, value)| marks_a_cut(key, || self.decode(*value).unwrap_or_default()))
    }

    /// `None` if it has no content.
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        self.content(key).filter(|content| !content.is_empty())
    }

    /// The content of the first of these that has any.
    pub fn first_of(&self, keys: &[&str]) -> Option<Vec<u8>> {
        keys.iter().find_map(|key| self.get(key))
    }

    pub fn text(&self, keys: &[&str]) -> Option<String> {
        self.first_of(keys).map(|content| String::from_utf8_lossy(&content).into_owned())
    }

    /// Text that is safe to store and show.
    pub fn name(&self, key: &str) -> Option<String> {
        let name = text::harmless(String::from_utf8_lossy(&self.content(key)?).trim());
        Some(name).filter(|name| !name.is_empty())
    }

    pub fn first_name(&self, keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| self.name(key))
    }

    /// A string's content, or any other value as JSON. Empty if it is absent, and `None` if nested too deeply.
    pub fn content(&self, key: &str) -> Option<Vec<u8>> {
        let found = self.values.iter().find(|(name, _)| name == key.as_bytes());
        found.map_or(Some(Vec::new()), |(_, value)| self.decode(*value))
    }

    fn decode(&self, value: Json) -> Option<Vec<u8>> {
        if self.are_typed { untyped(value) } else { Some(value.content()) }
    }
}

#[derive(Default)]
struct Node<'a> {
    text: Option<String>,
    items: BTreeMap<u32, Self>,
    members: BTreeMap<&'a str, Self>,
}

impl Node<'_> {
    fn into_value(self) -> Value {
        // OpenInference's name for a message's parts.
        let name = |name: &str| if name == "contents" { "parts" } else { name }.to_owned();
        match self.text {
            Some(text) => text.into(),
            None if self.members.is_empty() => self.items.into_values().map(Self::into_value).collect(),
            None => {
                Map::from_iter(self.members.into_iter().map(|(key, node)| (name(key), node.into_value())))
                    .into()
            }
        }
    }
}

/// The content of OTLP's `AnyValue`.
pub fn untyped(value: Json) -> Option<Vec<u8>> {
    let mut json = Vec::new();
    write_untyped(value, 0, &mut json)?;
    Some(Json::beginning(&json).content())
}

/// Writes OTLP's `AnyValue` as the JSON that it stands for, with strings and numbers spelt as they came.
fn write_untyped(value: Json, depth: usize, json: &mut Vec<u8>) -> Option<()> {
    let (kind, inner) = value.members().next().unwrap_or_default();
    match &kind.content()[..] {
        b"arrayValue" | b"kvlistValue" if depth == MAX_DEPTH => return None,
        kind @ (b"arrayValue" | b"kvlistValue") => {
            let is_map = kind == b"kvlistValue";
            json.push(if is_map { b'{' } else { b'[' });
            for (position, item) in inner.get("values").items().enumerate() {
                json.extend((position > 0).then_some(b','));
                if is_map {
                    let key = item.get("key");
                    // Protobuf's JSON leaves out an empty string.
                    json.extend(if key.is_null() { b"\"\"" } else { key.raw() });
                    json.push(b':');
                }
                write_untyped(if is_map { item.get("value") } else { item }, depth + 1, json)?;
            }
            json.push(if is_map { b'}' } else { b']' });
        }
        // 64-bit integers come as strings.
        b"intValue" if inner.text().is_some_and(|digits| digits.parse::<i64>().is_ok()) => {
            json.extend(inner.content())
        }
        _ if inner.is_null() => json.extend(b"null"),
        _ => json.extend(inner.raw()),
    }
    Some(())
}
