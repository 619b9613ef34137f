//! A number, however a text groups its digits.

use std::{collections::HashMap, sync::LazyLock};

use regex::Regex;
use serde_json::Value;

use super::{Edit, Stated, dates};
use crate::truth::source::Source;

/// Any of them may be the number again, as in `65 (sixty-five)`.
const WORDS: &str = "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen \
    eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion dozen";

/// Digits with their separators: first with spaces among those, then without.
static TOKENS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let forms = [r"[0-9]{1,3}(?:[ \u{a0}\u{202f}][0-9]{3})+(?:[.,][0-9]+)?\b", "[0-9]+(?:[.,'’][0-9]+)*"];
    forms.iter().filter_map(|form| Regex::new(form).ok()).collect()
});

pub struct Number {
    written: String,
    /// Without its sign, which stays in the text.
    size: Value,
}

impl Number {
    pub fn new(number: &serde_json::Number) -> Option<Self> {
        let written = number.to_string();
        let size = Value::Number(written.trim_start_matches('-').parse().ok()?);
        (!written.contains(['e', 'E']) && !significant(&written).is_empty()).then_some(Self { written, size })
    }
}

fn significant(text: &str) -> String {
    text.replace(|character: char| !character.is_ascii_digit(), "").trim_matches('0').to_owned()
}

/// Each digit but 0 moves on by `step`, so the number keeps its length, and its roundness.
pub fn shifted(text: &str, step: usize) -> String {
    let shift = |character| match character {
        '1'..='9' => char::from(b'1' + (character as u8 - b'1' + step as u8) % 9),
        other => other,
    };
    text.chars().map(shift).collect()
}

/// From 1 to 8.
pub fn steps(seed: usize) -> impl Iterator<Item = usize> {
    (0..8).map(move |step| (seed % 8 + step) % 8 + 1)
}

/// Writes in `text` the digits that `new` has in place of those of `old`.
pub fn with_digits(text: &str, old: &str, new: &str) -> String {
    let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<Vec<_>>();
    let changes: HashMap<_, _> = digits(old).into_iter().zip(digits(new)).collect();
    text.chars().map(|character| *changes.get(&character).unwrap_or(&character)).collect()
}

impl Stated for Number {
    fn fresh(&self, seed: usize) -> Vec<Value> {
        steps(seed).filter_map(|step| shifted(&self.written, step).parse().ok()).map(Value::Number).collect()
    }

    fn edits(&self, text: &str, fresh: &Value) -> Vec<Edit> {
        let (text, digits, mut edits) =
            (dates::blanked(text), significant(&self.written), Vec::<Edit>::new());
        let joins = |sign: char| "-/:".contains(sign);
        let mut tokens: Vec<_> = TOKENS.iter().flat_map(|form| form.find_iter(&text)).collect();
        tokens.sort_by_key(|token| token.start());
        let mut end = 0;
        for token in tokens {
            if token.start() < end {
                continue;
            }
            end = token.end();
            let (before, after) = (&text[..token.start()], &text[end..]);
            let is_in_code =
                before.strip_suffix(joins).is_some_and(|rest| rest.ends_with(char::is_alphanumeric))
                    || after
                        .strip_prefix(joins)
                        .is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()));
            if !is_in_code
                && significant(token.as_str()) == digits
                && Source::of(&token.as_str().into()).states(&self.size)
            {
                edits.push((
                    token.range(),
                    Some(with_digits(token.as_str(), &self.written, &fresh.to_string())),
                ));
            }
        }
        edits
    }

    fn may_remain(&self, text: &str) -> bool {
        let (rest, is_one) = (dates::blanked(text).to_lowercase(), significant(&self.written) == "1");
        let source = Source::of(&rest.as_str().into());
        let negative = format!("-{}", self.size).parse().map(Value::Number);
        let is_number =
            |word: &str| WORDS.split_whitespace().any(|known| known == word) || is_one && word == "one";
        source.states(&self.size)
            || negative.is_ok_and(|negative| source.states(&negative))
            || rest.split(|character: char| !character.is_alphabetic()).any(is_number)
    }
}
