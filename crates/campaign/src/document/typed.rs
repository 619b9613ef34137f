//! Reads a part of a document into a serde type, with errors that point at the innermost value at fault.

use std::{fmt::Display, iter};

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, Visitor,
    value::MapAccessDeserializer,
};

use super::{Cursor, tree::Kind};
use crate::{
    error::{CampaignError, Result, quoted, suggest},
    file::refused_key,
};

impl<'a> Cursor<'a> {
    pub(crate) fn read<T: DeserializeOwned>(self) -> Result<T> {
        T::deserialize(self).map_err(|error| self.place().blame(error))
    }

    fn mismatch(self, expected: &str, help: &str) -> CampaignError {
        let subject = self.key.map_or("this".to_owned(), |entry| quoted(&entry.key));
        match self.node.kind {
            Kind::Null => {
                self.error(format!("{subject} has no value"), format!("give it {expected}, or remove it"))
            }
            _ => self.error(format!("{subject} must be {expected}"), help),
        }
    }

    fn number<T: std::str::FromStr>(self) -> Option<T> {
        self.text()?.trim().replace('_', "").parse().ok()
    }

    fn whole_number(self, max: u64) -> Result<u64> {
        let help = format!("write plain digits, up to {max}");
        self.number().filter(|number| *number <= max).ok_or_else(|| self.mismatch("a whole number", &help))
    }
}

impl<'de> Deserializer<'de> for Cursor<'_> {
    type Error = CampaignError;

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 f32 char str string bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct identifier
    }

    /// Gives every scalar as text: a type that wants a number asks for one.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let help = "write one value; text that starts with a bracket or holds `: ` needs quotes";
        visitor.visit_str(self.text().ok_or_else(|| self.mismatch("text", help))?)
    }

    /// An enum is a choice of words, or else like [`TextOr`](crate::file::TextOr), whose variant goes by what is written.
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, variants: &[&str], visitor: V) -> Result<V::Value> {
        if !variants.contains(&"Map") {
            let word = self.text().map(str::to_lowercase).filter(|word| variants.contains(&word.as_str()));
            let word = word.ok_or_else(|| {
                self.mismatch(&format!("one of {}", variants.join(", ")), "write one of them")
            })?;
            return visitor.visit_enum(word.into_deserializer());
        }
        let entries = iter::once((if self.is_map() { "Map" } else { "Text" }, self));
        visitor.visit_enum(MapAccessDeserializer::new(Entries { entries, value: self }))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let flag = self.text().and_then(|text| text.trim().to_lowercase().parse().ok());
        visitor.visit_bool(flag.ok_or_else(|| self.mismatch("true or false", "write `true` or `false`"))?)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u64(self.whole_number(u32::MAX.into())?)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        // The databases hold signed integers.
        visitor.visit_u64(self.whole_number(i64::MAX.unsigned_abs())?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let help = "write digits and a decimal point, with no unit or `%`, such as 0.95";
        let number = self.number().filter(|number: &f64| number.is_finite());
        visitor.visit_f64(number.ok_or_else(|| self.mismatch("a number", help))?)
    }

    /// A key without a value is not an absent key: a blank `require:` must not switch the gate off.
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if !self.is_list() {
            return Err(self.mismatch("a list", "write it as `[first, second]`, or one `- item` to a line"));
        }
        visitor.visit_seq(Items(self.items()))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if !self.is_map() {
            return Err(self.mismatch("a map", "write one `name: value` to a line, with no `-` before it"));
        }
        visitor.visit_map(Entries { entries: self.entries(), value: self })
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value> {
        self.deserialize_map(visitor)
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.node.kind {
            Kind::Null => Err(self.mismatch("a value", "")),
            _ => visitor.visit_unit(),
        }
    }
}

struct Items<I>(I);

impl<'de, 'a, I: Iterator<Item = Cursor<'a>>> de::SeqAccess<'de> for Items<I> {
    type Error = CampaignError;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(item) = self.0.next() else { return Ok(None) };
        seed.deserialize(item).map(Some).map_err(|error| item.place().blame(error))
    }
}

struct Entries<'a, I> {
    entries: I,
    value: Cursor<'a>,
}

impl<'de, 'a, I: Iterator<Item = (&'a str, Cursor<'a>)>> de::MapAccess<'de> for Entries<'a, I> {
    type Error = CampaignError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        self.value = value;
        seed.deserialize(key.into_deserializer()).map(Some).map_err(|error| value.key_place().blame(error))
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(self.value).map_err(|error| self.value.place().blame(error))
    }
}

impl de::Error for CampaignError {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string(), "docs/reference says what belongs here")
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(format!("`{field}` is missing"), format!("add `{field}:` with its value"))
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        refused_key(field, expected)
            .unwrap_or_else(|| Self::new(format!("unknown key {}", quoted(field)), suggest(field, expected)))
    }
}
