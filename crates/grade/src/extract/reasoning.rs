//! Finds blocks of reasoning, passing over marks that are the text of a JSON string.

use std::{borrow::Cow, ops::Range, sync::LazyLock};

use regex::bytes::Regex;

use super::{
    blank::{next_on_line, previous_on_line},
    markup::{Mark, Role, mark_at},
};

pub enum Reasoning {
    Closed {
        opener: usize,
        end: usize,
    },
    /// Some chat templates put the opener in the prompt.
    Unopened {
        closer: usize,
        end: usize,
    },
    Unclosed {
        opener: Range<usize>,
    },
}

pub fn next_block(text: &[u8], start: usize) -> Option<Reasoning> {
    let mut open: Option<(usize, Mark)> = None;
    let mut after_bracket = false;
    let mut at = start;
    while let Some(&byte) = text.get(at) {
        if let Some(mark) = mark_at(text, at) {
            match (open, mark.role) {
                (Some((opener, Mark { family, .. })), Role::Closer | Role::SharedCloser)
                    if family == mark.family =>
                {
                    return Some(Reasoning::Closed { opener, end: mark.end });
                }
                (None, Role::Closer) => return Some(Reasoning::Unopened { closer: at, end: mark.end }),
                (None, Role::OpeningTag) if is_mention(&text[start..at]) => {}
                (None, Role::OpeningTag | Role::Opener) => open = Some((at, mark)),
                _ => {}
            }
            at = mark.end;
            continue;
        }
        match byte {
            b'{' | b'[' => after_bracket = true,
            b'"' | b'\'' => match string_at(text, at) {
                Quoted::String { closing_quote } => at = closing_quote,
                Quoted::CutOff if after_bracket && open.is_none() => return None,
                Quoted::CutOff | Quoted::Prose => {}
            },
            _ => {}
        }
        at += 1;
    }
    // Any model may say these words, and go on to answer without Granite's closer.
    let open = open.filter(|(_, mark)| mark.family != "granite");
    open.map(|(opener, mark)| Reasoning::Unclosed { opener: opener..mark.end })
}

/// The text with spaces in place of the blocks that follow `start`, so that every position stays.
pub fn blanked(text: &[u8], mut start: usize) -> Cow<'_, [u8]> {
    let mut kept = Cow::Borrowed(text);
    while let Some(block) = next_block(text, start) {
        let block = match block {
            Reasoning::Closed { opener, end } => opener..end,
            Reasoning::Unopened { end, .. } => end..end,
            Reasoning::Unclosed { opener } => opener.start..text.len(),
        };
        start = block.end;
        kept.to_mut()[block].fill(b' ');
    }
    kept
}

/// Whether the text around a value is still working toward an answer. Where the opener is in the prompt and the
/// output cap comes before the closer, only its words show that it is reasoning.
pub fn is_deliberating(before: &[u8], after: &[u8]) -> bool {
    static PLANNING: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let words = "let me|let's|the user|we need|i need|we should|i should|wait|hm+|maybe|first try|draft|thought process";
        Regex::new(&format!(r"(?i-u:\b(?:{words})\b)|用户|让我|嗯")).ok()
    });
    static DOUBTING: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let words =
            r"(?:wait|no|actually),|hm+\b|but wait|let me (?:re|check|double|verify|think|try)|let me\s*$";
        Regex::new(&format!(r"(?i-u:\b(?:{words}))|等等|不对")).ok()
    });
    let says = |words: &Option<Regex>, text| words.as_ref().is_some_and(|words| words.is_match(text));
    !before.trim_ascii().is_empty() && says(&PLANNING, before) || says(&DOUBTING, after)
}

/// A tag in mid-sentence is being talked about.
fn is_mention(before: &[u8]) -> bool {
    let previous = previous_on_line(before, before.len());
    previous.is_ascii_alphabetic() || b"`\"'(".contains(&previous)
}

enum Quoted {
    String { closing_quote: usize },
    CutOff,
    Prose,
}

/// Judges a quote by its neighbours alone, since the JSON around a string may be broken, and reasoning is
/// full of quotes that never close.
fn string_at(text: &[u8], start: usize) -> Quoted {
    let before = previous_on_line(text, start);
    if !b"{[,:\n".contains(&before) && !text[..start].ends_with(b"```") {
        return Quoted::Prose;
    }
    let mut at = start + 1;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'\\' => at += 2,
            b'\n' => return Quoted::Prose,
            _ if byte != text[start] => at += 1,
            _ if b",:}]\n`".contains(&next_on_line(text, at + 1)) => {
                return Quoted::String { closing_quote: at };
            }
            _ => return Quoted::Prose,
        }
    }
    if text[start] == b'"' { Quoted::CutOff } else { Quoted::Prose }
}
