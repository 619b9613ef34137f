//! A span's attributes, as a plain map or as OTLP's list of typed values.

use probity_domain::text;
use probity_provider::Json;

use super::Members;

const MAX_DEPTH: usize = 127;

pub struct Attributes<'a> {
    values: Vec<(Vec<u8>, Json<'a>)>,
    are_typed: bool,
}

impl<'a> Attributes<'a> {
    /// A span without `attributes` has them among its own keys.
    pub fn of(span: &Members<'a>) -> Self {
        let attributes = span.find("attributes").unwrap_or(span.whole);
        let typed = attributes.items().map(|pair| (pair.get("key"), pair.get("value")));
        let values = typed.chain(attributes.members()).map(|(key, value)| (key.content(), value)).collect();
        Self { values, are_typed: attributes.is_array() }
    }

    pub fn are_of_gen_ai(&self) -> bool {
        self.values.iter().any(|(key, _)| key.starts_with(b"gen_ai."))
    }

    /// Text that is safe to store and show.
    pub fn name(&self, key: &str) -> Option<String> {
        let name = text::harmless(String::from_utf8_lossy(&self.content(key)?).trim());
        Some(name).filter(|name| !name.is_empty())
    }

    /// A string's content, or any other value as JSON. Empty if it is absent, and `None` if nested too deeply.
    pub fn content(&self, key: &str) -> Option<Vec<u8>> {
        let found = self.values.iter().find(|(name, _)| name == key.as_bytes());
        let value = found.map_or(Json::default(), |(_, value)| *value);
        if !self.are_typed {
            return Some(value.content());
        }
        let mut json = Vec::new();
        write_untyped(value, 0, &mut json)?;
        Some(Json::beginning(&json).content())
    }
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
