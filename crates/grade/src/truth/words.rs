//! Marks where words and numbers begin and end, so that one plain search finds only whole ones.

use icu_properties::{CodePointMapData, props::LineBreak};
use unicode_normalization::char::is_combining_mark;

use super::numerals;

const BORDER: &str = "\u{1f}";

/// Sets a border before each sign that NFKC would spell out, making `AcmeTM` of `Acme™` or `102` of `10²`.
pub fn signs_apart(text: &str) -> String {
    let mut apart = String::with_capacity(text.len());
    for character in text.chars() {
        if matches!(character, '™' | '℠') || character.is_numeric() && !is_digit(character) {
            apart.push_str(BORDER);
        }
        apart.push(character);
    }
    apart
}

/// A normalised text with one border around each word, each number and each other character.
pub fn bordered(text: &str) -> String {
    let (mut marked, mut rest) = (BORDER.to_owned(), text);
    while let Some(first) = rest.chars().next() {
        let run = |belongs: fn(char) -> bool| rest.find(|next| !belongs(next)).unwrap_or(rest.len());
        let length = match first {
            '0'..='9' => numerals::token_at(text, text.len() - rest.len()).len(),
            _ if is_digit(first) => run(is_digit),
            _ if is_spaced_letter(first) => run(|next| is_spaced_letter(next) || is_combining_mark(next)),
            _ => first.len_utf8(),
        };
        let (piece, after) = rest.split_at(length);
        if first.is_ascii_digit() {
            push_numbers(piece, &mut marked);
        } else if piece != BORDER {
            marked.extend([piece, BORDER]);
        }
        rest = after;
    }
    marked
}

/// `1,200.50` is one number, while a list or a date has several.
fn push_numbers(token: &str, marked: &mut String) {
    // A reference before a comma is likelier than four places after a decimal one.
    let is_list = token.rsplit_once(',').is_some_and(|(_, last)| last.len() > 3 && !last.contains('.'));
    if numerals::value(token).is_some() && !is_list {
        return marked.extend([token, BORDER]);
    }
    let separator = numerals::separator(token);
    for (position, part) in token.split(separator).enumerate() {
        if position > 0 {
            marked.extend([separator, BORDER]);
        }
        push_numbers(part, marked);
    }
}

/// Of a script that sets its words apart. Unicode lets a line break between the letters of the others,
/// such as Chinese, Japanese, Korean and Thai.
pub fn is_spaced_letter(character: char) -> bool {
    character.is_alphabetic() && matches!(class(character), LineBreak::Alphabetic | LineBreak::HebrewLetter)
}

/// A letter or a stop of a script whose lines break where no space is.
pub fn is_unspaced(character: char) -> bool {
    let is_wide_stop = matches!(character, '\u{3001}'..='\u{303f}' | '・' | '！'..='／' | '：'..='？');
    is_wide_stop
        || class(character) == LineBreak::ComplexContext
        || character.is_alphabetic() && !is_spaced_letter(character) && !is_combining_mark(character)
}

/// Of any script, but not raised, circled or a fraction.
fn is_digit(character: char) -> bool {
    class(character) == LineBreak::Numeric || matches!(character, '０'..='９')
}

fn class(character: char) -> LineBreak {
    CodePointMapData::<LineBreak>::new().get(character)
}
