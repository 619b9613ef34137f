//! Looks past white space.

use crate::document::character_at;

/// The next position that holds neither white space nor a byte order mark.
pub fn skip_blank(text: &[u8], mut at: usize) -> usize {
    while let Some(blank) =
        character_at(text, at).filter(|found| found.is_whitespace() || *found == '\u{feff}')
    {
        at += blank.len_utf8();
    }
    at
}

/// The last byte before this position that is not a space or a tab. The text's start counts as a line feed.
pub fn previous_on_line(text: &[u8], at: usize) -> u8 {
    text[..at].iter().copied().rfind(|byte| !matches!(byte, b' ' | b'\t')).unwrap_or(b'\n')
}

/// The first byte from this position that is not a space or a tab. Any end of a line counts as a line feed.
pub fn next_on_line(text: &[u8], at: usize) -> u8 {
    text[at..].iter().copied().find(|byte| !matches!(byte, b' ' | b'\t' | b'\r')).unwrap_or(b'\n')
}
