//! Keeps a key that was pasted into a file out of terminals and CI logs. Every function here writes one
//! `*` for each byte that it hides, so positions in the text stay valid.

use std::ops::Range;

const KEY_PREFIXES: &[&str] =
    &["sk-", "sk_", "gsk_", "hf_", "xai-", "pplx-", "nvapi-", "AIza", "AKIA", "ABSK", "csk-"];
const SECRET_ENDINGS: &[&str] =
    &["key", "token", "secret", "password", "authorization", "auth", "bearer", "cookie"];

/// Whether an entry or a query parameter of this name would hold a key.
pub(crate) fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub(crate) fn looks_like_a_key(word: &str) -> bool {
    let random = |run: &str| {
        run.len() >= 24 && run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic)
    };
    has_key_prefix(word) || word.split(['-', '_']).any(random)
}

/// `name` is absent where `text` is only what goes before a variable's value.
pub(crate) fn is_secret_header(name: Option<&str>, text: &str) -> bool {
    // Ids are as random as keys.
    let is_id =
        name.is_some_and(|name| ["-id", "-organization", "-project"].iter().any(|end| name.ends_with(end)));
    let is_key = if is_id { has_key_prefix } else { looks_like_a_key };
    name.is_some_and(names_a_secret)
        || has_credentials(text)
        || runs(text, is_word).any(|word| is_key(&text[word]))
}

/// Stricter than [`looks_like_a_key`], for text in which hashes and ids are common.
pub(crate) fn holds_a_prefixed_key(text: &str) -> bool {
    let is_key = |word: &str| has_key_prefix(word) && word.contains(|c: char| c.is_ascii_digit());
    runs(text, is_word).any(|word| is_key(&text[word]))
}

fn has_key_prefix(word: &str) -> bool {
    word.len() >= 12 && KEY_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}

/// As in `Bearer abc`.
fn has_credentials(value: &str) -> bool {
    let words: Vec<_> = value.trim_matches(['"', '\'']).split_whitespace().take(3).collect();
    matches!(words[..], [scheme, _] if ["bearer", "basic"].contains(&scheme.to_ascii_lowercase().as_str()))
}

pub(crate) fn is_variable_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
        && !looks_like_a_key(text)
}

pub(crate) fn in_message(text: &str) -> String {
    let keys = runs(text, is_word).filter(|word| looks_like_a_key(&text[word.clone()]));
    let logins = runs(text, |character| !character.is_whitespace() && character != '"').filter_map(|run| {
        let word = &text[run.clone()];
        let login = &word[..word.rfind('@')?];
        let start = login.find("://").map(|scheme| scheme + 3).or(login.contains(':').then_some(0))?;
        Some(run.start + start..run.start + login.len())
    });
    blank(text, keys.chain(logins))
}

/// Also hides the value of whatever is named like a key, as in `api_key: …` or `?token=…`.
pub(crate) fn in_line(line: &str) -> String {
    let values = runs(line, is_word).filter_map(|word| {
        let value =
            line[word.end..].trim_start_matches(['"', '\'', ' ']).strip_prefix([':', '='])?.trim_start();
        let start = line.len() - value.len();
        let value = value.split([',', '}']).next()?.trim_end();
        let secret = match &line[word] {
            "key_env" | "url_env" | "env" => !is_variable_name(value),
            name => {
                names_a_secret(name) || name.to_ascii_lowercase().contains("key_") || has_credentials(value)
            }
        };
        (secret && !value.starts_with('{')).then_some(start..start + value.len())
    });
    in_message(&blank(line, values))
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn runs(text: &str, belongs: fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    text.split(move |character| !belongs(character))
        .filter(|run| !run.is_empty())
        .map(|run| (run.as_ptr().addr() - text.as_ptr().addr(), run.len()))
        .map(|(start, length)| start..start + length)
}

fn blank(text: &str, hidden: impl Iterator<Item = Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    hidden.for_each(|range| bytes[range].fill(b'*'));
    String::from_utf8_lossy(&bytes).into_owned()
}
