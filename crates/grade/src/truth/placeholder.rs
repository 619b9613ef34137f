//! Words that models write in place of a null.

use serde_json::Value;

/// Without spaces and punctuation, so the empty one also stands for `-`, `?` and `...`.
const WORDS: &[&str] = &[
    "",
    "empty",
    "missing",
    "na",
    "nan",
    "nil",
    "nodata",
    "none",
    "noneprovided",
    "nonespecified",
    "notapplicable",
    "notavailable",
    "notfound",
    "notgiven",
    "notknown",
    "notmentioned",
    "notprovided",
    "notset",
    "notspecified",
    "notstated",
    "novalue",
    "null",
    "tba",
    "tbc",
    "tbd",
    "undefined",
    "unknown",
    "unspecified",
];

pub fn is_placeholder(value: &Value) -> bool {
    let is_filler = |character: &char| character.is_whitespace() || "-–—_./?()[]<>".contains(*character);
    value.as_str().is_some_and(|text| {
        let letters = text.chars().filter(|character| !is_filler(character)).take(20);
        WORDS.contains(&letters.collect::<String>().to_ascii_lowercase().as_str())
    })
}
