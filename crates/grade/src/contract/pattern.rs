//! Respells a pattern that JavaScript or Python accepts in the strict syntax of ECMA-262's Unicode mode, which
//! is all that the validator takes in every draft.

const SYNTAX: &str = r"^$\.*+?()[]{}|/";
const MAX_BRACED_BYTES: usize = 100;

pub fn strict(pattern: &str) -> String {
    // Python sets flags at the start, and ECMA-262 on a group.
    let flags = pattern.strip_prefix("(?").and_then(|rest| rest.split_once(')'));
    match flags.filter(|(flags, _)| !flags.is_empty() && flags.chars().all(|flag| "ims".contains(flag))) {
        Some((flags, rest)) => format!("(?{flags}:{})", respelt(rest)),
        // Under `(?x)` an escaped space differs from a bare one.
        None if pattern.starts_with("(?x") => pattern.to_owned(),
        None => respelt(pattern),
    }
}

fn respelt(pattern: &str) -> String {
    let (mut strict, mut rest) = (String::new(), pattern);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        rest = match first {
            '\\' => escape(after, false, &mut strict),
            '[' => class(after, &mut strict),
            '(' => group(after, &mut strict),
            '{' => braces(after, &mut strict),
            _ => {
                strict.extend(matches!(first, ']' | '}').then_some('\\').into_iter().chain([first]));
                after
            }
        };
    }
    strict
}

// Each of these reads on from the character that opens its part, and returns what follows that part.

fn escape<'a>(text: &'a str, in_class: bool, strict: &mut String) -> &'a str {
    let Some(first) = text.chars().next() else {
        strict.push('\\');
        return text;
    };
    let after = &text[first.len_utf8()..];
    match (first, after.strip_prefix('{').and_then(braced)) {
        ('p' | 'P' | 'u' | 'x', Some((inside, after))) => {
            strict.push_str(&format!("\\{first}{{{inside}}}"));
            return after;
        }
        ('A', _) if !in_class => strict.push('^'),
        ('Z' | 'z', _) if !in_class => strict.push('$'),
        _ if first.is_ascii_alphanumeric() || SYNTAX.contains(first) || first == '-' && in_class => {
            strict.extend(['\\', first]);
        }
        _ => strict.push(first),
    }
    after
}

fn class<'a>(text: &'a str, strict: &mut String) -> &'a str {
    let mut rest = text.strip_prefix('^').unwrap_or(text);
    let is_negated = rest.len() < text.len();
    // To JavaScript `[^]` is any character. To Python a first `]` is a member, if another closes the class.
    if let Some(after) = rest.strip_prefix(']') {
        let next = after.find(['[', ']']).map(|at| &after[at..]);
        if !next.is_some_and(|next| next.starts_with(']') || after.starts_with("[]")) {
            strict.push_str(if is_negated { r"[\s\S]" } else { r"[^\s\S]" });
            return after;
        }
    }
    strict.push_str(if is_negated { "[^" } else { "[" });
    let is_set = |text: &str| matches!(text.as_bytes(), [b'\\', b'd' | b'D' | b's' | b'S' | b'w' | b'W', ..]);
    let (start, mut follows_set) = (rest.len(), false);
    while let Some(first) = rest.chars().next() {
        let (after, was_set) = (&rest[first.len_utf8()..], follows_set);
        follows_set = is_set(rest);
        match first {
            '\\' => {
                rest = escape(after, true, strict);
                continue;
            }
            ']' if rest.len() < start => {
                strict.push(']');
                return after;
            }
            // A set such as `\w` cannot end a range, so the hyphen of `[\w-.]` is a member.
            '-' if was_set || is_set(after) => strict.push_str(r"\-"),
            ']' => strict.push_str(r"\]"),
            _ => strict.push(first),
        }
        rest = after;
    }
    rest
}

fn group<'a>(text: &'a str, strict: &mut String) -> &'a str {
    if let Some((name, after)) = text.strip_prefix("?P=").and_then(|rest| rest.split_once(')')) {
        strict.push_str(&format!(r"\k<{name}>"));
        return after;
    }
    if let Some((_comment, after)) = text.strip_prefix("?#").and_then(|rest| rest.split_once(')')) {
        return after;
    }
    let named = text.strip_prefix("?P<");
    strict.push_str(if named.is_some() { "(?<" } else { "(" });
    named.unwrap_or(text)
}

/// A count such as `{2,5}` or Python's `{,5}`, and else a plain brace.
fn braces<'a>(text: &'a str, strict: &mut String) -> &'a str {
    let is_count = |inside: &str| {
        let digits = inside.replacen(',', "", 1);
        !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
    };
    let Some((inside, after)) = braced(text).filter(|(inside, _)| is_count(inside)) else {
        strict.push_str(r"\{");
        return text;
    };
    strict.push_str(&format!("{{{}{inside}}}", if inside.starts_with(',') { "0" } else { "" }));
    after
}

/// What stands before the next `}`, and what follows it.
fn braced(text: &str) -> Option<(&str, &str)> {
    let end = text.bytes().take(MAX_BRACED_BYTES).position(|byte| byte == b'}')?;
    Some((&text[..end], &text[end + 1..]))
}
