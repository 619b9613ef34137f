//! Marks where words and numbers begin and end, so that one plain search finds only whole ones.

use unicode_normalization::char::is_combining_mark;

use super::{
    characters::{is_digit, is_spaced_letter},
    numerals,
};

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
