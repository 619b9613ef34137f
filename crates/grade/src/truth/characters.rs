//! Makes characters comparable, and tells their kinds apart in any script.

use icu_properties::{
    CodePointMapData, CodePointSetData,
    props::{DefaultIgnorableCodePoint, LineBreak},
};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

pub fn normalised(text: &str) -> String {
    let (mut result, mut rest) = (String::with_capacity(text.len()), text);
    // NFKC is slow, and changes an ASCII character only by joining it to a mark that follows.
    while let Some(other) = rest.bytes().position(|byte| !byte.is_ascii()) {
        let end = rest
            .bytes()
            .skip(other)
            .position(|byte| byte.is_ascii())
            .map_or(rest.len(), |length| other + length);
        let start = other.saturating_sub(1);
        result += &rest[..start];
        // It would split a double prime or an acute accent before that could be read as a quotation mark.
        result.extend(rest[start..end].chars().filter_map(plain).nfkc().filter_map(plain));
        rest = &rest[end..];
    }
    (result + rest).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The typewriter's form of a character. `None` for one that cannot be seen.
pub fn plain(character: char) -> Option<char> {
    match character {
        '‘' | '’' | '‚' | '‛' | '′' | '‹' | '›' | 'ʼ' | '´' => Some('\''),
        '“' | '”' | '„' | '‟' | '″' | '«' | '»' => Some('"'),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        // The non-joiner sets the parts of a Persian word apart.
        '\0'..='\u{7f}' | '\u{200c}' => Some(character),
        _ if CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(character) => None,
        other => Some(other),
    }
}

/// Of a script that sets its words apart. Unicode lets a line break between the letters of the others,
/// such as Chinese, Japanese, Korean and Thai.
pub fn is_spaced_letter(character: char) -> bool {
    character.is_ascii_alphabetic()
        || character.is_alphabetic()
            && matches!(class(character), LineBreak::Alphabetic | LineBreak::HebrewLetter)
}

/// A letter or a stop of a script whose lines break where no space is.
pub fn is_unspaced(character: char) -> bool {
    let is_wide_stop = matches!(character, '\u{3001}'..='\u{303f}' | '・' | '！'..='／' | '：'..='？');
    is_wide_stop
        || class(character) == LineBreak::ComplexContext
        || character.is_alphabetic() && !is_spaced_letter(character) && !is_combining_mark(character)
}

/// Of any script, but not raised, circled or a fraction.
pub fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
        || !character.is_ascii() && class(character) == LineBreak::Numeric
        || matches!(character, '０'..='９')
}

fn class(character: char) -> LineBreak {
    CodePointMapData::<LineBreak>::new().get(character)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn normalising_in_pieces_gives_the_same_as_all_at_once(text in "[ae<=1 \n\u{301}\u{338}\u{323}\u{ad}\u{a0}´″ﬁ€²\u{1100}\u{1161}]{0,24}") {
            let whole: String = text.chars().filter_map(plain).nfkc().filter_map(plain).collect();
            prop_assert_eq!(normalised(&text), whole.split_whitespace().collect::<Vec<_>>().join(" "));
        }
    }
}
