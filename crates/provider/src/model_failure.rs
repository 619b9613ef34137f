//! Errors that report what the model did. Each is its answer: a retry would turn a failure into a pass.

use probity_domain::{Answer, Fault, FaultKind, Finish};

use crate::errors::{self, ProviderError};

/// Groq's, Cerebras's and OpenAI's.
const CODES: [&str; 5] = [
    "json_validate_failed",
    "tool_use_failed",
    "output_parse_failed",
    "incomplete_json_output",
    "invalid_model_output",
];

/// Words, in lower case, that providers send with a 4xx. A gateway may pass them on under any status.
const CLIENT_ERROR_WORDS: [(&str, Finish); 11] = [
    // Groq and Cerebras.
    ("failed to generate json", Finish::GenerationFailed),
    ("failed to validate json", Finish::GenerationFailed),
    ("generated json does not match the expected schema", Finish::GenerationFailed),
    ("failed to call a function", Finish::GenerationFailed),
    ("failed to generate tool_calls", Finish::GenerationFailed),
    ("tool call validation failed", Finish::GenerationFailed),
    ("model did not call a tool", Finish::GenerationFailed),
    ("model generated output that could not be parsed", Finish::GenerationFailed),
    // OpenAI.
    ("output limit was reached", Finish::Length),
    ("could not finish the message because max_tokens", Finish::Length),
    // Anthropic.
    ("output blocked by content filtering policy", Finish::Refusal),
];

/// Words that come with a 5xx or a 424. Under a 400 they may be quoted from the request.
const SERVER_ERROR_WORDS: [&str; 15] = [
    // OpenAI.
    "model produced invalid content",
    "model generated invalid unicode",
    // Bedrock.
    "model produced invalid sequence",
    // llama.cpp.
    "model produced output that does not match the expected",
    "failed to parse input at pos ",
    "failed to parse tool call arguments",
    // Ollama.
    "error parsing tool call",
    "tool call parsing failed",
    "xml syntax error on line",
    "expected element type <function>",
    "failed to parse json: unexpected end of json input",
    "failed to parse json: invalid character",
    "token repeat limit reached",
    // The parser of Harmony, in vLLM and others.
    "unexpected tokens remaining in message header",
    "while expecting start token",
];

/// The model's failed answer, if a logged error's text reports one. Gateways and logs put their own words around
/// the provider's.
pub fn failed_generation_in(error: &str) -> Option<Answer> {
    let words = error.to_lowercase();
    let is_coded = CODES.iter().any(|code| words.contains(code));
    match is_coded.then_some(Finish::GenerationFailed).or_else(|| finish_by_words(&words, true)) {
        Some(finish) => Some(Answer { finish, ..Answer::of(quoted_output(error.as_bytes())) }),
        None => of_input(&Fault::new(errors::kind_of_input(&words)?, error)),
    }
}

/// In a log, an input that was too long or filtered is the model's failure. A missed deadline is not: nothing
/// shows that it would recur.
pub(crate) fn of_input(fault: &Fault) -> Option<Answer> {
    Answer::in_place_of(fault).filter(|_| fault.kind != FaultKind::Deadline)
}

pub(crate) fn in_error(error: &ProviderError) -> Option<Answer> {
    let (fields, status) = (error.fields, error.status());
    if matches!(status, 401 | 429) {
        return None;
    }
    let code = fields.get("code").text();
    let generation = fields.get("failed_generation");
    let words = error.message.as_deref().unwrap_or_default().to_lowercase();
    let is_coded = CODES.iter().any(|known| code.as_deref() == Some(known) || words.contains(known))
        || !generation.is_null()
        || matches!(status, 200 | 500)
            && (fields.get("type").is("model_error") || fields.get("code").is("model_error"));
    let is_server_error = matches!(status, 200 | 424 | 500..);
    let finish =
        is_coded.then_some(Finish::GenerationFailed).or_else(|| finish_by_words(&words, is_server_error))?;
    let text = match generation.is_null() {
        true => quoted_output(&fields.first_of(&["message", "error"]).content()).to_vec(),
        false => generation.content(),
    };
    let finish_reason = code.filter(|code| code.parse::<u16>().is_err()).or_else(|| error.amazon_type());
    Some(Answer { finish, finish_reason, ..Answer::of(text) })
}

fn finish_by_words(words: &str, is_server_error: bool) -> Option<Finish> {
    let of_server = SERVER_ERROR_WORDS.map(|sign| (sign, Finish::GenerationFailed));
    let mut signs = CLIENT_ERROR_WORDS.iter().chain(of_server.iter().filter(|_| is_server_error));
    signs.find(|(sign, _)| words.contains(sign)).map(|(_, finish)| *finish)
}

/// What the model wrote, where llama.cpp's or Ollama's message quotes it.
fn quoted_output(message: &[u8]) -> &[u8] {
    let after =
        |mark: &str| memchr::memmem::find(message, mark.as_bytes()).map(|at| &message[at + mark.len()..]);
    if let Some(position_and_text) = after("Failed to parse input at pos ") {
        return position_and_text.splitn(2, |byte| *byte == b' ').nth(1).unwrap_or_default();
    }
    let raw = after("raw='").unwrap_or_default();
    &raw[..memchr::memmem::rfind(raw, b"', err=").unwrap_or(raw.len())]
}
