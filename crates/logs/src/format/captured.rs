//! A model's output as a tracing tool captured it: a reply, a message, a list of parts, or the answer itself.

use probity_domain::Answer;
use probity_provider::Json;

use super::{envelope, langchain, logged, message, reply};
use crate::Unusable;

const REDACTED: &str = "the output was redacted before it was logged";
pub const SHORTENED: &str = "the output was shortened before it was logged";
pub const CACHED: &str = "the answer came from a cache, so it is no fresh sample";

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

/// `output` is JSON in any of the forms, or else the model's own text.
pub fn answer(output: Vec<u8>, ending: Option<String>) -> Result<Answer, Unusable> {
    wrapped(Json::whole(&output), ending.clone()).unwrap_or_else(|| match envelope::sign_in(&output) {
        Some(sign) => Err(unknown_envelope(&sign)),
        None => intact(logged::answer(output, ending)?),
    })
}

/// `None` unless `output` is one of the wrappers that APIs and tools put around an answer. `ending` is a finish
/// reason that the log holds apart from it.
pub fn wrapped(output: Json, ending: Option<String>) -> Option<Result<Answer, Unusable>> {
    let choice = output.get("choices").first();
    let answer = if output.get("object").is("text_completion") {
        logged::answer(choice.get("text").content(), choice.get("finish_reason").text())
    } else if reply::is_one(|name| output.get(name)) {
        reply::answer(output)
    } else if let Some(event) = output.get("gen_ai.event.content").bytes() {
        // Semantic Kernel's choice, as JSON in a string.
        message::read(Json::whole(&event), ending)?
    } else {
        langchain::read(output).or_else(|| message::read(output, ending))?
    };
    Some(answer.and_then(intact))
}

pub fn unknown_envelope(sign: &str) -> Unusable {
    Unusable::unreadable(format!(
        "the output is an envelope of an unknown form, not the answer ({sign}); log the model's own text"
    ))
}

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

pub fn intact(answer: Answer) -> Result<Answer, Unusable> {
    alteration(&answer.text).map_or(Ok(answer), |cause| Err(Unusable::unreadable(cause)))
}
