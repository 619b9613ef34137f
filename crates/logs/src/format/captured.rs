//! A model's output as a tracing tool captured it: a reply, a message, a list of parts, or the answer itself.

use probity_domain::{Answer, Fault, FaultKind, Finish};
use probity_provider::{Json, read_stored};

use super::plain;
use crate::Unusable;

const REDACTED: &str = "the output was redacted before it was logged";
pub const SHORTENED: &str = "the output was shortened before it was logged";
pub const CACHED: &str = "the answer came from a cache, so it is no fresh sample";
const NO_CONTENT: &str = "the message was logged without its content";

/// What tools write in or over an output.
const MARKS: [(&str, &str); 6] = [
    ("redacted-by-litellm", REDACTED),
    ("redacted by litellm", REDACTED),
    ("<fully masked due to failed mask function>", REDACTED),
    ("litellm_truncated", SHORTENED),
    ("truncated by litellm", SHORTENED),
    ("<truncated due to size exceeding limit>", SHORTENED),
];
const GENERATION_FAILURES: [&str; 2] = ["json_validate_failed", "tool_use_failed"];

pub fn unmeasured(cause: impl AsRef<str>) -> Unusable {
    Unusable::unanswered(Fault::new(FaultKind::Unreadable, cause))
}

/// A call that ended in an error. Only the provider's word that generation failed counts against the model.
pub fn failed(error: Option<String>) -> Result<Answer, Unusable> {
    let Some(error) = error else { return Err(unmeasured("the call failed")) };
    match GENERATION_FAILURES.into_iter().find(|code| error.contains(code)) {
        Some(code) => plain::answer(Vec::new(), Some(code.to_owned())),
        None => Err(unmeasured(format!("the call failed: {error}"))),
    }
}

/// `output` is JSON in any of the forms, or else the model's own text.
pub fn answer(output: Vec<u8>) -> Result<Answer, Unusable> {
    wrapped(Json::whole(&output)).unwrap_or_else(|| intact(plain::answer(output, None)?))
}

/// `None` unless `output` is one of the wrappers that APIs and tools put around an answer.
pub fn wrapped(output: Json) -> Option<Result<Answer, Unusable>> {
    let choice = output.get("choices").first();
    let answer = if output.get("object").is("text_completion") {
        plain::answer(choice.get("text").content(), choice.get("finish_reason").text())
    } else if is_reply(output) {
        read_stored(200, output).map_err(|fault| unmeasured(fault.message))
    } else if let Some(message) = [output].into_iter().chain(output.items()).find(|item| is_message(*item))
        && !output.items().any(is_part)
    {
        let finish_reason = message.get("finish_reason").text().or_else(|| message.get("stop_reason").text());
        Said::of([message].into_iter()).answer(finish_reason)
    } else if output.get("call_id").text().is_some() && is_part(output) || is_reasoning_item(output) {
        Said::of([output].into_iter()).answer(None)
    } else if output.items().next().is_some() && output.items().all(is_part) {
        Said::of(output.items()).answer(None)
    } else {
        return None;
    };
    Some(answer.and_then(intact))
}

/// The cause, if a tool has left its mark on `text`.
pub fn alteration(text: &[u8]) -> Option<&'static str> {
    let word =
        || str::from_utf8(text).unwrap_or_default().trim().trim_matches(['[', ']', '<', '>', '_', '*']);
    let marked = MARKS.iter().find(|(mark, _)| memchr::memmem::find(text, mark.as_bytes()).is_some());
    marked.map(|(_, cause)| *cause).or_else(|| word().eq_ignore_ascii_case("redacted").then_some(REDACTED))
}

fn intact(answer: Answer) -> Result<Answer, Unusable> {
    alteration(&answer.text).map_or(Ok(answer), |cause| Err(unmeasured(cause)))
}

/// An answer may well have a key named `choices` or `candidates`, so one key does not decide.
fn is_reply(output: Json) -> bool {
    let (object, choice) = (output.get("object"), output.get("choices").first());
    object.is("chat.completion")
        || object.is("response")
        || choice.get("message").is_object()
            && (is_message(choice.get("message")) || !choice.get("finish_reason").is_null())
        || output.get("type").is("message") && !output.get("stop_reason").is_null()
        || output.get("candidates").first().get("content").get("parts").is_array()
}

fn is_message(value: Json) -> bool {
    let has_body = |(key, _): (Json, Json)| {
        ["content", "parts", "tool_calls", "function_call", "refusal"].iter().any(|name| key.is(name))
    };
    (value.get("role").is("assistant") || value.get("role").is("model")) && value.members().any(has_body)
}

fn is_reasoning_item(value: Json) -> bool {
    value.get("type").is("reasoning") && value.get("summary").is_array()
}

/// A content block of Anthropic's, an output item of Responses, or a tool call of Chat Completions.
fn is_part(value: Json) -> bool {
    let holder = match value.get("type").text().as_deref() {
        Some("text" | "output_text") => "text",
        Some("message") => return is_message(value),
        Some("tool_use") => "input",
        Some("function_call") => "arguments",
        Some("function") => return !value.get("function").get("arguments").is_null(),
        Some("thinking") => "thinking",
        Some("redacted_thinking") => "data",
        Some("reasoning" | "web_search_call" | "file_search_call" | "code_interpreter_call") => "id",
        _ => return false,
    };
    !value.get(holder).is_null()
}

#[derive(Default)]
struct Said {
    text: Vec<u8>,
    refusal: Vec<u8>,
    calls: Vec<Vec<u8>>,
    lacks_content: bool,
}

impl Said {
    fn of<'a>(items: impl Iterator<Item = Json<'a>>) -> Self {
        let mut said = Self::default();
        for item in items.filter(|item| !item.get("phase").is("commentary")) {
            if is_message(item) { said.add_message(item) } else { said.add_part(item) }
        }
        said
    }

    fn add_message(&mut self, message: Json) {
        let content = first_of(message, &["parts", "content"]);
        if content.is_array() {
            content.items().for_each(|part| self.add_part(part));
        } else {
            self.text.extend(content.content());
        }
        self.refusal.extend(message.get("refusal").content());
        // LangChain gives each call up to three times: as a part, as it came, and parsed.
        let lists = [message.get("additional_kwargs").get("tool_calls"), message.get("tool_calls")];
        for list in lists {
            if self.calls.is_empty() {
                list.items().for_each(|call| self.add_call(call));
            }
        }
        if self.calls.is_empty() && message.get("function_call").is_object() {
            self.add_call(message.get("function_call"));
        }
    }

    fn add_part(&mut self, part: Json) {
        let text = if part.is_object() { first_of(part, &["content", "text", "refusal"]) } else { part };
        match part.get("type").text().as_deref() {
            Some("tool_call" | "tool-call" | "tool_use" | "function_call" | "function") => {
                self.add_call(part)
            }
            Some("refusal") => self.refusal.extend(text.content()),
            None if part.get("thought").raw() == b"true" => {}
            None if first_of(part, &["functionCall", "function_call"]).is_object() => {
                self.add_call(first_of(part, &["functionCall", "function_call"]));
            }
            None | Some("text" | "output_text") => {
                self.lacks_content |= text.is_null();
                self.text.extend(text.content());
            }
            // Reasoning, media and the work of the server's own tools.
            Some(_) => {}
        }
    }

    fn add_call(&mut self, call: Json) {
        let call = Some(call.get("function")).filter(|function| function.is_object()).unwrap_or(call);
        let arguments = first_of(call, &["arguments", "input", "args"]);
        self.lacks_content |= arguments.is_null();
        self.calls.push(arguments.content());
    }

    fn answer(self, finish_reason: Option<String>) -> Result<Answer, Unusable> {
        if self.lacks_content {
            return Err(unmeasured(NO_CONTENT));
        }
        let refused = self.calls.is_empty() && !self.refusal.trim_ascii().is_empty();
        let text = match self {
            Self { calls, .. } if !calls.is_empty() => calls.join(&b'\n'),
            Self { text, refusal, .. } if refused && text.trim_ascii().is_empty() => refusal,
            Self { text, .. } => text,
        };
        let answer =
            plain::answer(text, finish_reason).map_err(|gave_up| unmeasured(gave_up.fault.message))?;
        Ok(if refused { Answer { finish: Finish::Refusal, ..answer } } else { answer })
    }
}

/// The first of these members that is not null.
pub fn first_of<'a>(object: Json<'a>, names: &[&str]) -> Json<'a> {
    names.iter().map(|name| object.get(name)).find(|value| !value.is_null()).unwrap_or_default()
}
