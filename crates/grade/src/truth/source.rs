//! The text of a case's variable, made ready to be searched.

use std::{cell::OnceCell, collections::HashSet};

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::{numerals, placeholder::is_placeholder};
use crate::{equality::Canonical, path::Part};

pub struct Source {
    written: String,
    text: String,
    numbers: OnceCell<HashSet<Canonical<'static>>>,
}

impl Source {
    pub fn of(variable: &Value) -> Self {
        let texts: Vec<_> = Part::root(variable).scalars().map(|part| text_of(part.value)).collect();
        // No quote may run from one text of a list into the next.
        let written = texts.join("\0");
        Self { text: normalised(&written), written, numbers: OnceCell::new() }
    }

    pub fn holds(&self, scalar: &Value) -> bool {
        if let Value::Number(number) = scalar {
            let numbers = self.numbers.get_or_init(|| numerals::found_in(&self.written));
            return numbers.contains(&Canonical::number(number.as_str()));
        }
        let text = normalised(&text_of(scalar));
        if !is_placeholder(scalar) {
            return !text.is_empty() && self.text.contains(&text);
        }
        // "-" or "NA" would be found almost anywhere.
        let stands_alone = |(at, _)| {
            !self.text[..at].ends_with(char::is_alphanumeric)
                && !self.text[at + text.len()..].starts_with(char::is_alphanumeric)
        };
        text.contains(char::is_alphabetic) && self.text.match_indices(&text).any(stands_alone)
    }
}

fn text_of(scalar: &Value) -> String {
    scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned)
}

fn normalised(text: &str) -> String {
    // NFKC would split a double prime or an acute accent before it could be read as a quotation mark.
    let plain: String = text.chars().filter_map(plain).nfkc().filter_map(plain).collect();
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The typewriter's form of a character. `None` for one that cannot be seen.
pub fn plain(character: char) -> Option<char> {
    match character {
        '‘' | '’' | '‚' | '‛' | '′' | '‹' | '›' | 'ʼ' | '´' => Some('\''),
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' => Some('"'),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2060}' | '\u{feff}' => None,
        other => Some(other),
    }
}
