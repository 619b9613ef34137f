//! Finds the numbers that a text states, as people write them.

mod convention;
mod scale;
mod token;

use std::collections::HashSet;

use bigdecimal::BigDecimal;
use icu_properties::{CodePointMapData, props::GeneralCategory};
use unicode_normalization::UnicodeNormalization;

use self::{
    convention::Convention,
    scale::Scale,
    token::{Numeral, exponent, spaced},
};
pub use self::{
    convention::is_currency,
    token::{are_thousands, separator, token_at, value},
};
use super::characters::{is_unspaced, plain};
use crate::equality::Canonical;

pub fn found_in(text: &str) -> HashSet<Canonical<'static>> {
    let text: String = text.chars().map(as_ascii).nfkc().filter_map(plain).collect();
    let convention = Convention::of(numerals(&text));
    let mut numbers: HashSet<_> = scale::in_ideographs(&text).map(|number| canonical("", &number)).collect();
    // The `2000万` of `1億2000万` is no number of its own.
    let mut unread = text.len();
    for mut numeral in numerals(&text) {
        let from_here = &text[numeral.before.len()..];
        if from_here.len() > unread {
            continue;
        }
        let mut values = convention.values(numeral);
        if let Some(rest) = numeral.before.strip_suffix('.').filter(|rest| !rest.ends_with(ends_word)) {
            (numeral.before, values) = (rest, token::values(&format!("0.{}", numeral.token)));
        }
        let exponent = exponent(numeral.after);
        let written = values.into_iter().map(|value| (value, &numeral.after[exponent.len()..]));
        for (value, after) in written.chain(spaced(from_here)) {
            let scale = Scale::after(&value, Numeral { after, ..numeral }).filter(|_| exponent.is_empty());
            let signs = signs(numeral.before, scale.as_ref().map_or(after, |scale| scale.rest));
            if scale.as_ref().is_none_or(|scale| !scale.is_sure) {
                numbers
                    .extend(signs.iter().map(|sign| Canonical::number(&format!("{sign}{value}{exponent}"))));
            }
            let Some(scale) = scale else { continue };
            for number in &scale.numbers {
                numbers.extend(signs.iter().map(|sign| canonical(sign, number)));
            }
            // The parts of a spaced number count alone too.
            if scale.is_sure && after.len() == numeral.after.len() {
                unread = unread.min(scale.rest.len());
            }
        }
    }
    numbers
}

fn numerals(text: &str) -> impl Iterator<Item = Numeral<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(|character: char| character.is_ascii_digit())?;
        let token = token_at(text, start);
        let after = &text[start + token.len()..];
        end = start + token.len() + exponent(after).len();
        Some(Numeral { before: &text[..start], token, after })
    })
}

fn canonical(sign: &str, number: &BigDecimal) -> Canonical<'static> {
    Canonical::number(&format!("{sign}{}", number.to_plain_string()))
}

/// The digits and separators of any script. Sets other numerals apart, as NFKC would make 102 of 10².
fn as_ascii(character: char) -> char {
    let is_digit = |code: &u32| {
        CodePointMapData::<GeneralCategory>::new().get32(*code) == GeneralCategory::DecimalNumber
    };
    match character {
        '٫' => '.',
        '٬' => '\'',
        _ if character.is_ascii() || character == '〇' || !character.is_numeric() => character,
        // Unicode keeps each script's digits in a row, from 0 to 9.
        _ => match (0..=u32::from(character)).rev().take_while(is_digit).count() {
            0 => '#',
            position => char::from(b'0' + ((position - 1) % 10) as u8),
        },
    }
}

/// The signs that a number between these texts can have.
fn signs(before: &str, after: &str) -> &'static [&'static str] {
    let before = before.trim_end_matches(is_currency);
    match before.strip_suffix('-') {
        // Accountants put a negative amount in brackets, and everybody else an aside.
        None if before.ends_with('(') && after.starts_with(')') => &["", "-"],
        // Where no space comes before a number, a minus looks like a hyphen.
        Some(rest) if rest.ends_with(|last: char| last.is_alphabetic() && is_unspaced(last)) => &["", "-"],
        Some(rest) if !rest.ends_with(ends_word) => &["-"],
        _ => &[""],
    }
}

fn ends_word(character: char) -> bool {
    character.is_alphanumeric() || ".-)%".contains(character)
}
