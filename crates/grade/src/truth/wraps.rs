//! Finds text across the line breaks that a layout put into it.
//!
//! A break leaves open what was there: `well-⏎known` has a hyphen, and `evalu-⏎ation` has none. So the search
//! leaves out all hyphens and spaces, and then checks each place that it finds.

use super::characters::{is_spaced_letter, is_unspaced, normalised};

/// Stands where a quote may have a hyphen, a space, both or neither.
const BROKEN_WORD: char = '\u{1}';
/// Stands where a quote may have a space or not.
const BREAK: char = '\u{2}';
const SOFT_HYPHEN: char = '\u{ad}';
const HYPHENS: [char; 7] = ['-', '\u{2010}', '\u{2011}', SOFT_HYPHEN, '¬', '⸗', '\u{58a}'];
const NON_JOINER: char = '\u{200c}';
/// How often one search may read the text, so that a repetitive one cannot take quadratic time.
const MAX_PASSES: usize = 32;

pub struct Wrapped {
    /// Normalised, and with marks in place of the breaks.
    text: String,
    /// The same without hyphens, spaces and marks.
    letters: String,
    /// For each byte of `letters`, where its character starts in `text`.
    starts: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    WholeWords,
    Any,
}

impl Wrapped {
    pub fn of(written: &str) -> Self {
        let text = normalised(&marked(written));
        let (mut letters, mut starts) = (String::new(), Vec::new());
        // Without a mark, there is nothing that a plain search would miss.
        if text.contains([BROKEN_WORD, BREAK]) {
            for (start, character) in text.char_indices().filter(|(_, character)| !is_gap(*character)) {
                letters.push(character);
                starts.resize(letters.len(), start);
            }
        }
        Self { text, letters, starts }
    }

    pub fn contains(&self, wanted: &str, extent: Extent) -> bool {
        let wanted = normalised(&wanted.replace(NON_JOINER, ""));
        let body = wanted.trim_start_matches(is_gap);
        let (lead, letters) = (&wanted[..wanted.len() - body.len()], body.replace(is_gap, ""));
        let Some(first) = letters.chars().next() else { return false };
        let mut from = 0;
        for _ in 0..MAX_PASSES * self.text.len() / wanted.len() {
            let Some(offset) = self.letters[from..].find(&letters) else { break };
            let (before, rest) = self.text.split_at(self.starts[from + offset]);
            if let Some(before) = before.trim_end_matches(BREAK).strip_suffix(lead)
                && let Some(after) = strip(rest, body)
                && (extent == Extent::Any
                    || !runs_on(wanted.chars().next(), before.chars().rev())
                        && !runs_on(wanted.chars().next_back(), after.chars()))
            {
                return true;
            }
            from += offset + first.len_utf8();
        }
        false
    }
}

fn marked(written: &str) -> String {
    let (mut marked, mut rest) = (String::with_capacity(written.len()), written);
    let is_space =
        |character: char| character.is_whitespace() || matches!(character, '\u{200b}' | NON_JOINER);
    while let Some(start) = rest.find(is_space) {
        marked.push_str(&rest[..start]);
        let after = rest[start..].trim_start_matches(is_space);
        let gap = &rest[start..rest.len() - after.len()];
        let is_line_break = gap.contains(['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}']);
        let mut behind = marked.chars().rev();
        let (last, second_last) = (behind.next().unwrap_or(' '), behind.next().unwrap_or(' '));
        let next = after.chars().next().unwrap_or(' ');
        // A capital after a small letter starts a new word, as in `Ann-⏎Marie`.
        let is_one_word = (second_last.is_alphabetic()
            || !second_last.is_ascii() && !second_last.is_numeric())
            && next.is_alphabetic()
            && !(second_last.is_lowercase() && next.is_uppercase());
        // Tools that take text out of a PDF often leave a space for the break.
        if last == SOFT_HYPHEN
            || HYPHENS.contains(&last) && is_one_word && (is_line_break || next.is_lowercase())
        {
            marked.pop();
            marked.push(BROKEN_WORD);
        } else if !gap.contains(char::is_whitespace)
            || is_line_break && (is_unspaced(last) || is_unspaced(next) || "-‐‑–—/@_".contains(last))
        {
            marked.push(BREAK);
        } else {
            marked.push(' ');
        }
        rest = after;
    }
    marked + rest
}

/// What follows `wanted`, if the marked text starts with it.
fn strip<'a>(mut text: &'a str, mut wanted: &str) -> Option<&'a str> {
    while !wanted.is_empty() {
        let next = text.chars().next()?;
        text = &text[next.len_utf8()..];
        if next == BROKEN_WORD {
            wanted = wanted.strip_prefix(HYPHENS).unwrap_or(wanted);
        }
        wanted = match next {
            BROKEN_WORD | BREAK => wanted.strip_prefix(' ').unwrap_or(wanted),
            _ => wanted.strip_prefix(next)?,
        };
    }
    Some(text)
}

/// Whether the word or number at one end of a match goes on beyond it.
fn runs_on(end: Option<char>, mut beyond: impl Iterator<Item = char>) -> bool {
    match (end.unwrap_or(' '), beyond.next().unwrap_or(' ')) {
        (end, '.' | ',') if end.is_numeric() => beyond.next().is_some_and(char::is_numeric),
        (end, next) if end.is_numeric() => next.is_numeric(),
        (end, next) => is_spaced_letter(end) && is_spaced_letter(next),
    }
}

fn is_gap(character: char) -> bool {
    matches!(character, ' ' | BROKEN_WORD | BREAK) || HYPHENS.contains(&character)
}
