//! Finds `<think>` blocks, passing over tags that are the text of a JSON string.

use super::{next_on_line, previous_on_line};

pub const OPENER: &[u8] = b"<think>";
const CLOSER: &[u8] = b"</think>";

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
        opener: usize,
    },
}

pub fn next_block(text: &[u8], start: usize) -> Option<Reasoning> {
    let mut opener = None;
    let mut after_bracket = false;
    let mut at = start;
    while let Some(&byte) = text.get(at) {
        match byte {
            b'<' if text[at..].starts_with(CLOSER) => {
                let end = at + CLOSER.len();
                return Some(match opener {
                    Some(opener) => Reasoning::Closed { opener, end },
                    None => Reasoning::Unopened { closer: at, end },
                });
            }
            b'<' if opener.is_none() && text[at..].starts_with(OPENER) && !is_mention(&text[start..at]) => {
                opener = Some(at);
            }
            b'{' | b'[' => after_bracket = true,
            b'"' | b'\'' => match string_at(text, at) {
                Quoted::String { closing_quote } => at = closing_quote,
                Quoted::CutOff if after_bracket && opener.is_none() => return None,
                Quoted::CutOff | Quoted::Prose => {}
            },
            _ => {}
        }
        at += 1;
    }
    opener.map(|opener| Reasoning::Unclosed { opener })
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
