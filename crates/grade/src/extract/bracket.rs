//! Tells brackets that are JSON, even broken JSON, from brackets that belong to prose.

use serde_json::Value;

use super::{
    blank::{previous_on_line, skip_blank},
    fence::{Fence, Run},
};
use crate::{
    contract::Root,
    parser::{Parsed, parse},
};

/// A bracket that is named, as in `starts with "{" and`.
pub fn is_quoted(text: &[u8], at: usize) -> bool {
    matches!(text[at.saturating_sub(1)..], [before @ (b'"' | b'\'' | b'`'), b'{' | b'[' | b'}' | b']', after, next, ..]
        if at > 0 && before == after && b" \r\n),.;:".contains(&next))
}

/// `:-[`, `;}` and the like, as a word of their own.
pub fn is_emoticon(text: &[u8], at: usize) -> bool {
    let before = text[..at].strip_suffix(b"-").unwrap_or(&text[..at]);
    matches!(before, [b':' | b';'] | [.., b' ' | b'\n' | b'>', b':' | b';'])
        && text.get(at + 1).is_none_or(|next| b" \r\n.,!".contains(next))
}

/// Whether a span that parses as an array is really a checkbox, a link, a citation or a subscript.
pub fn is_markup(text: &[u8], start: usize, parsed: &Parsed, root: Root) -> bool {
    let Value::Array(items) = &parsed.document.value else { return false };
    let after = &text[parsed.end..];
    let checkbox = &text[start..parsed.end] == b"[ ]" && b"-*+".contains(&previous_on_line(text, start));
    let citation = items.iter().all(|item| match item {
        Value::Array(inner) => inner.iter().all(Value::is_number),
        other => other.is_number(),
    });
    let subscript = matches!(items[..], [Value::String(_)])
        && text[..start].last().is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_])".contains(byte));
    checkbox || citation && after.starts_with(b"(") || !root.arrays && (citation || subscript)
}

/// Whether an opener whose span does not parse was meant as JSON. Such a span hides all that follows
/// until it closes; any other opener hides nothing unless it closes.
pub fn begins_json(text: &[u8], opener: usize) -> bool {
    let first = skip_blank(text, opener + 1);
    let rest = &text[first..];
    if is_emoticon(text, opener) && !rest.starts_with(b"\"") {
        return parse(text, first).is_ok_and(|item| text.get(skip_blank(text, item.end)) == Some(&b','));
    }
    let marks = ["{", "[", "\"", "'", "\\", "“", "‘", "//", "/*", "#", "..."];
    if rest.is_empty() || marks.iter().any(|mark| rest.starts_with(mark.as_bytes())) {
        return true;
    }
    let after_word = skip_blank(text, word_end(text, first));
    match (text[opener], text.get(after_word)) {
        (b'{', Some(b':' | b'=')) | (_, None) => true,
        (b'[', Some(b',')) => {
            let is_interval = text.get(word_end(text, skip_blank(text, after_word + 1))) == Some(&b')');
            !is_interval
        }
        _ => false,
    }
}

fn word_end(text: &[u8], start: usize) -> usize {
    start + text[start..].iter().take_while(|byte| !b" \t\r\n{}[]():=,".contains(byte)).count()
}

/// Where broken JSON ends: after its closer, or else at the end of its fence or of the text.
pub fn broken_end(text: &[u8], opener: usize, fence: Option<Fence>) -> usize {
    let closer = if text[opener] == b'{' { b'}' } else { b']' };
    let mut depth = 0_usize;
    let mut quote = None;
    let mut at = opener;
    while let Some(&byte) = text.get(at) {
        if let Some(run) = Run::at(text, at) {
            let ends = |fence| {
                run.matches(fence) && run.fills_line(text) || quote.is_none() && run.closes(fence, text)
            };
            if fence.is_some_and(ends) {
                return at;
            }
            at = run.end;
            continue;
        }
        let inside_word = || text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric);
        match (quote, byte) {
            (Some(_), b'\\') => at += 1,
            (Some(b'"'), b'"') => quote = None,
            (Some(b'\''), b'\'') if !inside_word() => quote = None,
            (Some(_), _) => {}
            // An inch mark or an apostrophe opens no string.
            (None, b'"') if !text[at - 1].is_ascii_alphanumeric() => quote = Some(byte),
            (None, b'\'') if b"{[(,:=\n".contains(&previous_on_line(text, at)) => quote = Some(byte),
            (None, _) if byte == text[opener] => depth += 1,
            (None, _) if byte == closer && depth == 1 => return at + 1,
            (None, _) if byte == closer => depth -= 1,
            (None, _) => {}
        }
        at += 1;
    }
    text.len()
}
