//! Placeholders in the syntax of other tools, which Jinja would send as they are.

const MAX_BYTES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placeholder<'a> {
    /// Such as `{message}`, `${message}` or `%(message)s`.
    pub written: &'a str,
    pub name: &'a str,
    /// It stands in a `raw` block, or has a form that ordinary text has too.
    pub may_be_text: bool,
}

/// Those in the literal text of a template that compiles.
pub fn placeholders(template: &str) -> Vec<Placeholder<'_>> {
    let (mut found, mut rest, mut is_raw) = (Vec::new(), template, false);
    while let Some(start) = rest.find(['{', '$', '%']) {
        rest = &rest[start..];
        let length = match rest.as_bytes() {
            [b'{', b'%', ..] if !is_raw || tag_name(rest) == "endraw" => {
                is_raw = tag_name(rest) == "raw";
                through(rest, "%}")
            }
            [b'{', b'{', ..] if !is_raw => through(rest, "}}"),
            [b'{', b'#', ..] if !is_raw => through(rest, "#}"),
            _ => match placeholder(&rest[..rest.floor_char_boundary(MAX_BYTES)]) {
                Some(it) => {
                    found.push(Placeholder { may_be_text: it.may_be_text || is_raw, ..it });
                    it.written.len()
                }
                None => 1,
            },
        };
        rest = &rest[length..];
    }
    found
}

fn placeholder(text: &str) -> Option<Placeholder<'_>> {
    let forms = [("${", "}"), ("{{", "}}"), ("{", "}"), ("%(", ")s")];
    let Some((open, close)) = forms.into_iter().find(|(open, _)| text.starts_with(open)) else {
        let name = name(text.strip_prefix('$')?, "_");
        return (!name.is_empty()).then(|| Placeholder {
            written: &text[..=name.len()],
            name,
            may_be_text: true,
        });
    };
    let (inside, _) = text[open.len()..].split_once(close)?;
    let name = name(inside.trim_start(), "_- ");
    // Python allows `{order.total}`, `{items[0]}`, `{message!r}` and `{total:.2f}`.
    let is_whole = match &inside.trim().as_bytes()[name.trim_end().len()..] {
        [] | [b'!', _] | [b'[', .., b']'] => true,
        [b'.', path @ ..] => path.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte)),
        [b':', format @ ..] => format.first().is_some_and(|first| b".,<>^".contains(first)),
        _ => false,
    };
    (is_whole && !name.is_empty()).then(|| Placeholder {
        written: &text[..open.len() + inside.len() + close.len()],
        name: name.trim_end(),
        may_be_text: inside.trim() != inside,
    })
}

fn name<'a>(text: &'a str, joiners: &str) -> &'a str {
    text.split(|character: char| !character.is_alphanumeric() && !joiners.contains(character))
        .next()
        .unwrap_or_default()
}

fn tag_name(tag: &str) -> &str {
    name(tag[2..].trim_start_matches(['-', '+']).trim_start(), "")
}

fn through(text: &str, end: &str) -> usize {
    text.find(end).map_or(text.len(), |at| at + end.len())
}
