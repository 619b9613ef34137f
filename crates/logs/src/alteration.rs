//! Tells when a tool has cut or redacted a text before it was logged.

const REDACTED: &str = "the output was redacted before it was logged";

pub const SHORTENED: &str = "the output was shortened before it was logged";

/// What tools write in or over an output.
const MARKS: [(&str, &str); 6] = [
    ("redacted-by-litellm", REDACTED),
    ("redacted by litellm", REDACTED),
    ("<fully masked due to failed mask function>", REDACTED),
    ("litellm_truncated", SHORTENED),
    ("truncated by litellm", SHORTENED),
    ("<truncated due to size exceeding limit>", SHORTENED),
];

/// What others put at the end of a text that they cut.
const CUT_MARKS: [&str; 6] =
    ["[truncated]", "<truncated>", "(truncated)", "...truncated", "…truncated", "[trimmed]"];

/// The cause, if a tool has left its mark on `text`.
pub fn alteration(text: &[u8]) -> Option<&'static str> {
    let text = str::from_utf8(text).ok()?.trim();
    let is_redacted = text.trim_matches(['[', ']', '<', '>', '_', '*']).eq_ignore_ascii_case("redacted");
    let end = text.trim_end_matches(['.', '…']).as_bytes();
    let ends_with =
        |mark: &&str| end[end.len().saturating_sub(mark.len())..].eq_ignore_ascii_case(mark.as_bytes());
    match MARKS.iter().find(|(mark, _)| text.contains(mark)) {
        Some((_, cause)) => Some(cause),
        None if is_redacted => Some(REDACTED),
        None => CUT_MARKS.iter().any(ends_with).then_some(SHORTENED),
    }
}

/// Whether an attribute such as `anthropic.content.truncated` says that the output may not be whole.
pub fn marks_a_cut(name: &[u8], value: impl FnOnce() -> Vec<u8>) -> bool {
    is_cut_mark(name, &["content", "output", "completion", "response"], &["input", "prompt"], value)
}

pub fn marks_a_cut_input(name: &[u8], value: impl FnOnce() -> Vec<u8>) -> bool {
    is_cut_mark(
        name,
        &["content", "input", "prompt", "request"],
        &["output", "completion", "response"],
        value,
    )
}

fn is_cut_mark(name: &[u8], of: &[&str], not_of: &[&str], value: impl FnOnce() -> Vec<u8>) -> bool {
    let has = |words: &[&str]| words.iter().any(|word| memchr::memmem::find(name, word.as_bytes()).is_some());
    name.ends_with(b"truncated")
        && has(of)
        && !has(not_of)
        && matches!(&value().to_ascii_lowercase()[..], b"true" | b"1")
}
