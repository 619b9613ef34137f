use std::str::FromStr;

use serde::{Deserialize, Deserializer, de::Error};

/// Reads a whole number, with errors in plain words.
pub(super) fn number<'de, D: Deserializer<'de>, T: FromStr>(deserializer: D) -> Result<Option<T>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let fault = if is_digits { "that number is too large" } else { "write a whole number, such as 20" };
    text.parse().map(Some).map_err(|_| D::Error::custom(fault))
}

pub(super) fn hour<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u8>, D::Error> {
    let hour = String::deserialize(deserializer)?.parse().ok().filter(|hour| *hour < 24);
    hour.map(Some).ok_or_else(|| D::Error::custom("write an hour in UTC, from 0 to 23"))
}
