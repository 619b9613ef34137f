//! The text of a case's variable, made ready to be searched.

use std::{cell::OnceCell, collections::HashSet};

use serde_json::Value;

use super::{
    characters::normalised,
    numerals,
    placeholder::is_placeholder,
    words,
    wraps::{Extent, Wrapped},
};
use crate::{contract::decimal, equality::Canonical, path::Part};

#[derive(Default)]
pub struct Source {
    written: String,
    text: OnceCell<String>,
    words: OnceCell<String>,
    wrapped: OnceCell<Wrapped>,
    numbers: OnceCell<HashSet<Canonical<'static>>>,
}

impl Source {
    pub fn of(variable: &Value) -> Self {
        let texts: Vec<_> = Part::root(variable).scalars().map(|part| text_of(part.value)).collect();
        // No quote may run from one text of a list into the next.
        Self { written: texts.join("\0"), ..Self::default() }
    }

    /// Whether it has the value whole: `INV-1042` does not state `INV-10`.
    pub fn states(&self, scalar: &Value) -> bool {
        if let Value::Number(number) = scalar {
            return self.numbers().contains(&Canonical::number(number.as_str()));
        }
        let text = text_of(scalar);
        // A dash would be found almost anywhere.
        if is_placeholder(scalar) && !text.contains(char::is_alphabetic) {
            return false;
        }
        let wanted = in_words(&text);
        let has_words = || self.words.get_or_init(|| in_words(&self.written)).contains(&wanted);
        wanted != in_words("") && (self.has_between_spaces(&text) || has_words())
            || self.wrapped().contains(&text, Extent::WholeWords)
    }

    /// Most values are plain copies, and finding those spares the work of normalising a long source.
    fn has_between_spaces(&self, text: &str) -> bool {
        const TRIED: usize = 8;
        self.written.match_indices(text).take(TRIED).any(|(start, _)| {
            let after = &self.written[start + text.len()..];
            let after = after.strip_prefix(['.', ',', ';', ':', '!', '?']).unwrap_or(after);
            [self.written[..start].bytes().next_back(), after.bytes().next()]
                .into_iter()
                .flatten()
                .all(|byte| byte.is_ascii_whitespace())
        })
    }

    /// Of text that stands for a number.
    pub fn states_decimal(&self, text: &str) -> bool {
        decimal(text).is_some_and(|number| self.numbers().contains(&number))
    }

    pub fn states_in_either_case(&self, text: &str) -> bool {
        [text.to_lowercase(), text.to_uppercase()].into_iter().any(|text| self.states(&text.into()))
    }

    /// A quote that is cut in mid-word is still real. "NA" is no quote from "NATIONAL", though.
    pub fn has_quote(&self, scalar: &Value) -> bool {
        let Some(quote) = scalar.as_str().filter(|_| !is_placeholder(scalar)).map(normalised) else {
            return self.states(scalar);
        };
        !quote.is_empty() && self.text.get_or_init(|| normalised(&self.written)).contains(&quote)
            || self.wrapped().contains(&quote, Extent::Any)
    }

    fn numbers(&self) -> &HashSet<Canonical<'static>> {
        self.numbers.get_or_init(|| numerals::found_in(&self.written))
    }

    fn wrapped(&self) -> &Wrapped {
        self.wrapped.get_or_init(|| Wrapped::of(&self.written))
    }
}

fn in_words(text: &str) -> String {
    words::bordered(&normalised(&words::signs_apart(text)))
}

pub fn text_of(scalar: &Value) -> String {
    scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned)
}
