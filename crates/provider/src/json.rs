//! A view of JSON that keeps its bytes.
//!
//! `Value` and `RawValue` refuse invalid UTF-8 and cut-off text, and `Value` also refuses lone surrogates
//! and merges duplicate keys. In an answer all of these are evidence. serde_json does the scanning here too,
//! without recursion, and only the fields that are asked for are decoded.

use std::{fmt, iter};

use serde::de::{Deserializer as _, IgnoredAny, Visitor};
use serde_json::{Deserializer, value::RawValue};

/// One value, which may be cut off. What is absent is an empty view, so lookups chain.
#[derive(Clone, Copy, Debug, Default)]
pub struct Json<'a>(&'a [u8]);

impl<'a> Json<'a> {
    /// Absent unless `bytes` is exactly one value.
    pub fn whole(bytes: &'a [u8]) -> Self {
        serde_json::from_slice::<IgnoredAny>(bytes).map_or(Self::default(), |_| Self(bytes.trim_ascii()))
    }

    /// A value that serde_json has checked.
    pub fn trusted(raw: &'a RawValue) -> Self {
        Self(raw.get().as_bytes())
    }

    /// The value that `bytes` begins with, as far as it goes.
    pub fn beginning(bytes: &'a [u8]) -> Self {
        split_value(bytes).map_or(Self::default(), |(value, _)| value)
    }

    pub fn raw(self) -> &'a [u8] {
        self.0
    }

    /// Null or absent.
    pub fn is_null(self) -> bool {
        matches!(self.0, b"" | b"null")
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with(b"{")
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with(b"[")
    }

    pub fn get(self, name: &str) -> Self {
        self.members().find(|(key, _)| key.is(name)).map_or(Self::default(), |(_, value)| value)
    }

    /// The first of these members that is not null.
    pub fn first_of(self, names: &[&str]) -> Self {
        names.iter().map(|name| self.get(name)).find(|value| !value.is_null()).unwrap_or_default()
    }

    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let mut parts = self.parts(b"{");
        iter::from_fn(move || Some((parts.next()?, parts.next()?)))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.parts(b"[")
    }

    pub fn first(self) -> Self {
        self.items().next().unwrap_or_default()
    }

    /// Whether this is the string `text`.
    pub fn is(self, text: &str) -> bool {
        match self.0 {
            // Every key of a reply comes through here, and hardly any needs decoding.
            [b'"', plain @ .., b'"'] if !plain.contains(&b'\\') => plain == text.as_bytes(),
            _ => self.bytes().is_some_and(|bytes| bytes == text.as_bytes()),
        }
    }

    /// A string's content, with lone surrogates in WTF-8 and invalid UTF-8 as it came.
    pub fn bytes(self) -> Option<Vec<u8>> {
        if !self.0.starts_with(b"\"") {
            return None;
        }
        let decode = |string: &[u8]| Deserializer::from_slice(string).deserialize_bytes(Bytes).ok();
        // A string that was cut off is closed, before any half of an escape at its end.
        let mut ends = (1..=self.0.len()).rev().take(r"\u0000".len());
        decode(self.0).or_else(|| ends.find_map(|end| decode(&[&self.0[..end], b"\""].concat())))
    }

    /// A string's content, or any other value as it was written. Null is empty.
    pub fn content(self) -> Vec<u8> {
        self.bytes().unwrap_or_else(|| if self.is_null() { Vec::new() } else { self.0.to_vec() })
    }

    /// A string that is not blank, or a number.
    pub fn text(self) -> Option<String> {
        let scalar = matches!(self.0.first()?, b'"' | b'-' | b'0'..=b'9');
        scalar
            .then(|| String::from_utf8_lossy(&self.content()).trim().to_owned())
            .filter(|text| !text.is_empty())
    }

    /// A whole number, also if written `12.0` or `"12"`.
    pub fn count(self) -> Option<u64> {
        let number: f64 = self.text()?.parse().ok()?;
        (number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(&number)).then_some(number as u64)
    }

    /// The items of an array, or the keys and values of an object in turn.
    fn parts(self, opener: &[u8]) -> impl Iterator<Item = Self> + use<'a> {
        let mut rest = self.0.strip_prefix(opener).unwrap_or_default();
        iter::from_fn(move || {
            let (value, after) = split_value(rest)?;
            rest = match after.trim_ascii_start() {
                [b',' | b':', more @ ..] => more,
                _ => &[],
            };
            Some(value)
        })
    }
}

fn split_value(bytes: &[u8]) -> Option<(Json<'_>, &[u8])> {
    let bytes = bytes.trim_ascii_start();
    let mut values = Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    let end = match values.next()? {
        Ok(_) => values.byte_offset(),
        Err(error) if error.is_eof() => bytes.len(),
        // A number cut after its sign, point or `e` is reported as invalid, at the very end.
        Err(_) if matches!(bytes.last(), Some(b'-' | b'+' | b'.' | b'e' | b'E')) => {
            let stem = bytes.iter().rposition(|byte| !b"-+.eE".contains(byte))?;
            return split_value(&bytes[..=stem]);
        }
        Err(_) => return None,
    };
    Some((Json(&bytes[..end]), &bytes[end..]))
}

struct Bytes;

impl Visitor<'_> for Bytes {
    type Value = Vec<u8>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Ok(bytes.to_vec())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_cut_anywhere_gives_what_came_before_the_cut() {
        let document = br#"{"n": [-1.5e+3, true, {}], "a": {"b": "x\n\\\"\u00e9y"}, "z": [-2.5E-1, null]}"#;
        let whole = Json::whole(document).get("a").get("b").content();
        assert_eq!(whole, "x\n\\\"éy".as_bytes());
        let mut length = 0;
        for end in 1..=document.len() {
            let json = Json::beginning(&document[..end]);
            let part = json.get("a").get("b").content();
            assert!(json.is_object() && whole.starts_with(&part) && part.len() >= length, "cut at {end}");
            assert_eq!(Json::whole(&document[..end]).is_null(), end < document.len());
            length = part.len();
        }
        assert_eq!(length, whole.len());
    }

    #[test]
    fn only_sane_whole_numbers_are_counts() {
        let counts =
            Json::whole(br#"[7, 7.0, "7", -1, 0.5, 1e999, "NaN", null, [7], true]"#).items().map(Json::count);
        assert_eq!(counts.flatten().collect::<Vec<_>>(), [7, 7, 7]);
    }
}
