//! Tells a real quote from a few characters that any text would hold.

use serde_json::Value;

use super::{
    characters::{is_spaced_letter, is_unspaced},
    source::{Source, text_of},
};

/// The commonest words of English, German, French and Spanish that say nothing alone.
const FILLERS: &str = "a an and are as at be by for from has have in is it its of on or that the this to was were \
    with der die das den dem und ist ein eine von zu mit für im le la les de des du et un une est el los las y en \
    que del";
/// A piece of a word that is this long is seldom found by chance.
const LONG_PIECE: usize = 8;

/// Whether a quote from the source could be evidence, whatever the value.
pub fn has_substance(quote: &Value, source: &Source) -> bool {
    let text = text_of(quote);
    let words = text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_filler = |word: &str| FILLERS.split_whitespace().any(|filler| filler.eq_ignore_ascii_case(word));
    let telling: Vec<_> = words.filter(|word| !is_filler(word)).collect();
    match telling.iter().map(|word| word.chars().count()).sum() {
        0 | 1 => false,
        5.. if telling.len() > 1 => true,
        LONG_PIECE.. => true,
        _ => text.contains(is_unspaced) || source.states(quote) || is_cut_phrase(&text),
    }
}

/// Whether a quote of no substance is still the value itself, as `5`, `A` or `€` can be.
pub fn is_the_value(quote: &Value, value: &Value, source: &Source) -> bool {
    let (text, wanted) = (text_of(quote), text_of(value));
    let text = text.trim();
    let is_whole = || source.states(quote);
    if Source::of(quote).states(value) {
        // Some languages attach endings to a name.
        return wanted.chars().filter(|letter| is_spaced_letter(*letter)).count() > 2 || is_whole();
    }
    let mut characters = text.chars();
    match (characters.next(), characters.next()) {
        (Some(sign), None) if super::numerals::is_currency(sign) => {
            wanted.len() == 3 && wanted.bytes().all(|letter| letter.is_ascii_uppercase())
        }
        // A form's `M` for "male", or its tick.
        (Some(initial), None) if initial.is_uppercase() && !"AI".contains(initial) => {
            (wanted.to_uppercase().starts_with(initial) || value.is_boolean()) && is_whole()
        }
        (Some(mark), None) => value.is_boolean() && "✓✔✗✘☑☒☐".contains(mark),
        _ => false,
    }
}

/// With three words, the middle one is whole.
fn is_cut_phrase(text: &str) -> bool {
    text.split_whitespace().count() > 2
}
