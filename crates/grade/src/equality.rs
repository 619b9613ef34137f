//! Equality by value: key order and the spelling of a number do not matter.

use std::collections::BTreeMap;

use serde_json::Value;

/// Equal, with equal hashes, exactly where two values are equal.
#[derive(PartialEq, Eq, Hash)]
pub enum Canonical<'a> {
    Null,
    Bool(bool),
    Number { negative: bool, digits: String, exponent: i64 },
    String(&'a str),
    Array(Vec<Self>),
    Object(BTreeMap<&'a str, Self>),
}

impl<'a> Canonical<'a> {
    pub fn of(value: &'a Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(*value),
            Value::Number(number) => Self::number(number.as_str()),
            Value::String(text) => Self::String(text),
            Value::Array(items) => Self::Array(items.iter().map(Self::of).collect()),
            Value::Object(members) => {
                Self::Object(members.iter().map(|(key, member)| (key.as_str(), Self::of(member))).collect())
            }
        }
    }

    fn number(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let padded = [whole, fraction].concat();
        let digits = padded.trim_start_matches(['-', '0']).trim_end_matches('0').to_owned();
        if digits.is_empty() {
            return Self::Number { negative: false, digits, exponent: 0 };
        }
        let zeros = padded.len() - padded.trim_end_matches('0').len();
        // Gate A has limited the exponent, so it parses.
        let exponent = exponent.parse().unwrap_or(0) + zeros as i64 - fraction.len() as i64;
        Self::Number { negative: text.starts_with('-'), digits, exponent }
    }
}
