//! Digits with their separators, and the ways to read them.

/// Twenty-one digits, which keeps a long row of spaced numbers linear.
const MAX_SPACED_GROUPS: usize = 6;

/// Digits in a text, with what stands around them.
#[derive(Clone, Copy)]
pub struct Numeral<'a> {
    pub before: &'a str,
    pub token: &'a str,
    pub after: &'a str,
}

/// The end of a date or a time is no start of a number: `2025-03-14,310.50` has no 14,310.50.
pub fn token_at(text: &str, start: usize) -> &str {
    let (token, before) = (token(&text[start..]), &text.as_bytes()[..start]);
    let ends_moment = match before {
        [.., b'0'..=b'9', first @ (b'-' | b'/'), b'0'..=b'9', b'0'..=b'9', second] => first == second,
        [.., b'0'..=b'9', b'0'..=b'9', b':'] => true,
        _ => false,
    };
    if ends_moment && token.as_bytes().get(2) == Some(&b',') { &token[..2] } else { token }
}

/// The leading digits, with every separator that has a digit after it.
pub fn token(text: &str) -> &str {
    let bytes = text.as_bytes();
    let is_digit = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let belongs = |at: &usize| is_digit(*at) || b".,'".contains(&bytes[*at]) && is_digit(at + 1);
    &text[..(0..bytes.len()).take_while(belongs).count()]
}

/// The `e-3` of `1e-3`, but nothing of a code such as `1e3f`.
pub fn exponent(text: &str) -> &str {
    let Some(signed) = text.strip_prefix(['e', 'E']) else { return "" };
    let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let rest = digits.trim_start_matches(|character: char| character.is_ascii_digit());
    let is_whole = rest.len() < digits.len() && !rest.starts_with(char::is_alphanumeric);
    if is_whole { &text[..text.len() - rest.len()] } else { "" }
}

/// One number where the token reads as one. Else it is a list or a date, and its parts count.
pub fn values(token: &str) -> Vec<String> {
    match value(token) {
        Some(value) => vec![value],
        None => token.split(separator(token)).flat_map(values).collect(),
    }
}

/// With a decimal point where it can be read so, and else with a decimal comma.
pub fn value(token: &str) -> Option<String> {
    read(token, '.').or_else(|| read(token, ','))
}

/// Of a token that is not one number.
pub fn separator(token: &str) -> &'static str {
    [",", "'"].into_iter().find(|separator| token.contains(separator)).unwrap_or(".")
}

pub fn read(token: &str, point: char) -> Option<String> {
    let (whole, fraction) = token.split_once(point).unwrap_or((token, ""));
    let groups: Vec<_> = whole.split(['.', ',', '\'']).collect();
    let is_number =
        (groups.len() == 1 || are_thousands(&groups)) && fraction.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| format!("{}.{fraction}", groups.concat()))
}

/// Whether these are the groups of one number, as in `1,200,000` or India's `12,00,000`.
pub fn are_thousands(groups: &[&str]) -> bool {
    let [first, middle @ .., last] = groups else { return false };
    let all_have = |digits| middle.iter().all(|group| group.len() == digits);
    first.len() <= 3 && !first.starts_with('0') && last.len() == 3 && (all_have(3) || all_have(2))
}

/// `1 200,50` as one number. It may as well be two, so its parts count too. Each comes with the text after it.
pub fn spaced(text: &str) -> Vec<(String, &str)> {
    let mut joined = token(text).to_owned();
    let mut rest = &text[joined.len()..];
    let mut found = Vec::new();
    while let Some(next) = rest.strip_prefix(' ').filter(|_| found.len() < MAX_SPACED_GROUPS) {
        let group = token(next);
        if group.bytes().take_while(u8::is_ascii_digit).count() != 3 {
            break;
        }
        joined.extend(["'", group]);
        rest = &next[group.len()..];
        let Some(value) = value(&joined) else { break };
        found.push((value, rest));
    }
    found
}
