//! Gate A: finds the one JSON value in an answer, and never repairs it.

mod bracket;
mod fence;
mod reasoning;
mod scan;

use probity_domain::{Answer, Finish, Wrapping};

use crate::{
    contract::Root,
    document::{Document, character_at, span},
    equality::Canonical,
    parser::{Parsed, parse},
    rejection::Rejection,
};
use reasoning::{OPENER, Reasoning};
use scan::{Findings, scan};

type Extracted = Result<(Document, Wrapping), Rejection<'static>>;

pub fn extract(answer: &Answer, root: Root) -> Extracted {
    match answer.finish {
        Finish::Refusal => Err(Rejection::Refusal),
        Finish::GenerationFailed => Err(Rejection::GenerationFailed),
        Finish::NoToolCall => Err(Rejection::NoToolCall),
        Finish::Oversized => Err(Rejection::Oversized),
        _ if answer.text.len() > Answer::MAX_BYTES => Err(Rejection::Oversized),
        Finish::Stop | Finish::Length => find_value(&answer.text, root),
    }
}

fn find_value(text: &[u8], root: Root) -> Extracted {
    let mut start = skip_blank(text, 0);
    let mut first_block = true;
    while start < text.len() {
        if let Ok(parsed) = parse(text, start)
            && skip_blank(text, parsed.end) == text.len()
        {
            return Ok((sound(parsed)?, Wrapping::Bare));
        }
        // Reasoning that follows an answer is not leading, so it is prose like any other.
        let leads = |tag: usize| scan(&text[..tag], start, root).candidates.is_empty();
        start = match reasoning::next_block(text, start) {
            Some(Reasoning::Closed { opener, end }) if leads(opener) => skip_blank(text, end),
            Some(Reasoning::Unopened { closer, end }) if first_block || leads(closer) => {
                skip_blank(text, end)
            }
            Some(Reasoning::Unclosed { opener }) if leads(opener) => {
                return Err(Rejection::UnclosedReasoning { opener: span(opener..opener + OPENER.len()) });
            }
            _ => return choose(text, scan(text, start, root)),
        };
        first_block = false;
    }
    Err(Rejection::Empty)
}

fn choose(text: &[u8], findings: Findings) -> Extracted {
    if let Some(error) = findings.too_deep {
        return Err(Rejection::Syntax(error));
    }
    let mut documents =
        findings.candidates.iter().map(|found| sound(parse(text, found.start).map_err(Rejection::Syntax)?));
    let Some(first) = documents.next().transpose()? else {
        return Err(findings.longest_broken.map_or(Rejection::NoJson, |(_, error)| Rejection::Syntax(error)));
    };
    for other in documents {
        let other = other?;
        if Canonical::of(&first.value) != Canonical::of(&other.value) {
            return Err(Rejection::Ambiguous { second: other.span() });
        }
    }
    // Whoever reads only fences gets this value, wherever else it is repeated.
    let fenced = findings.candidates.iter().any(|found| found.fenced);
    Ok((first, if fenced { Wrapping::Fenced } else { Wrapping::Prose }))
}

fn sound(parsed: Parsed) -> Result<Document, Rejection<'static>> {
    parsed.flaw.map_or(Ok(parsed.document), |flaw| Err(Rejection::Flawed(flaw)))
}

/// The next position that holds neither white space nor a byte order mark.
fn skip_blank(text: &[u8], mut at: usize) -> usize {
    while let Some(blank) =
        character_at(text, at).filter(|found| found.is_whitespace() || *found == '\u{feff}')
    {
        at += blank.len_utf8();
    }
    at
}

/// The last byte before this position that is not a space or a tab. The text's start counts as a line feed.
fn previous_on_line(text: &[u8], at: usize) -> u8 {
    text[..at].iter().copied().rfind(|byte| !matches!(byte, b' ' | b'\t')).unwrap_or(b'\n')
}

/// The first byte from this position that is not a space or a tab. Any end of a line counts as a line feed.
fn next_on_line(text: &[u8], at: usize) -> u8 {
    text[at..].iter().copied().find(|byte| !matches!(byte, b' ' | b'\t' | b'\r')).unwrap_or(b'\n')
}
