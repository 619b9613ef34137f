//! Finds the names that a rule reads, so that a slip shows before any call.

/// Each `name` of `object.name` and `object["name"]` in a CEL expression, outside strings and comments.
pub(super) fn members<'a>(expression: &'a str, object: &str) -> Vec<&'a str> {
    let (mut found, mut rest, mut after_dot) = (Vec::new(), expression, false);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' | '\'' => string_length(rest, first),
            '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            _ => word(rest).len().max(first.len_utf8()),
        };
        let (token, after) = rest.split_at(length);
        if token == object && !after_dot {
            found.extend(member(after).filter(|name| !name.is_empty() && !found.contains(name)));
        }
        (rest, after_dot) = (after, first == '.');
    }
    found
}

fn member(text: &str) -> Option<&str> {
    if let Some(selected) = text.strip_prefix('.') {
        let selected = selected.trim_start_matches('?');
        let name = word(selected);
        let is_call = selected[name.len()..].trim_start().starts_with('(');
        return (!is_call).then_some(name);
    }
    let key = text.strip_prefix('[')?.trim_start_matches(['?', ' ']);
    let quote = key.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    let (name, after) = key[1..].split_once(quote)?;
    (after.trim_start().starts_with(']') && !name.contains('\\')).then_some(name)
}

fn word(text: &str) -> &str {
    text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
        .next()
        .unwrap_or_default()
}

fn string_length(text: &str, quote: char) -> usize {
    let mut escaped = false;
    let end = text.char_indices().skip(1).find(|(_, character)| {
        let closes = *character == quote && !escaped;
        escaped = *character == '\\' && !escaped;
        closes
    });
    end.map_or(text.len(), |(position, _)| position + 1)
}
