//! A model's message, or its parts, in the spelling of any API or client library.

use probity_domain::Answer;
use probity_provider::{Json, Said, ToolCall};

use crate::Unusable;

const NO_CONTENT: &str = "the message was logged without its content";

/// `None` unless `output` is a message, a list that holds one, a choice around one, or parts of one.
pub fn read(output: Json) -> Option<Result<Answer, Unusable>> {
    let ending = |holder: Json| holder.first_of(&["finish_reason", "stop_reason", "done_reason"]).text();
    let is_one_part = output.get("call_id").text().is_some() && is_part(output) || is_reasoning_item(output);
    Some(
        if let Some(message) = [output].into_iter().chain(output.items()).find(|item| is_message(*item))
            && !output.items().any(is_part)
        {
            Gathered::of([message].into_iter()).answer(ending(message))
        } else if let Some(message) = message_of_choice(output) {
            Gathered::of([message].into_iter()).answer(ending(output))
        } else if is_one_part {
            Gathered::of([output].into_iter()).answer(None)
        } else if output.items().next().is_some() && output.items().all(is_part) {
            Gathered::of(output.items()).answer(None)
        } else {
            return None;
        },
    )
}

/// An answer may well hold a message of its own, so the choice must also have a key that only an API gives it.
fn message_of_choice(choice: Json<'_>) -> Option<Json<'_>> {
    let mark = choice.first_of(&["index", "finish_reason", "done_reason", "usage_metadata"]);
    Some(choice.first_of(&["message", "content"])).filter(|message| !mark.is_null() && is_message(*message))
}

pub fn is_message(value: Json) -> bool {
    let has_body = |(key, _): (Json, Json)| {
        ["content", "parts", "tool_calls", "function_call", "refusal"].iter().any(|name| key.is(name))
    };
    let role = value.get("role").content().to_ascii_lowercase();
    matches!(&role[..], b"assistant" | b"model") && value.members().any(has_body)
}

fn is_reasoning_item(value: Json) -> bool {
    value.get("type").is("reasoning") && value.get("summary").is_array()
}

/// A content block of Anthropic's, an output item of Responses, or a tool call of Chat Completions or the AI SDK.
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
        None | Some("tool-call") => "toolCallId",
        _ => return false,
    };
    !value.get(holder).is_null()
}

#[derive(Default)]
struct Gathered {
    said: Said,
    lacks_content: bool,
}

impl Gathered {
    fn of<'a>(items: impl Iterator<Item = Json<'a>>) -> Self {
        let mut gathered = Self::default();
        for item in items.filter(|item| !item.get("phase").is("commentary")) {
            if is_message(item) { gathered.add_message(item) } else { gathered.add_part(item) }
        }
        gathered
    }

    fn add_message(&mut self, message: Json) {
        let content = message.first_of(&["parts", "content"]);
        if content.is_array() {
            content.items().for_each(|part| self.add_part(part));
        } else {
            self.said.text.extend(content.content());
        }
        self.said.refusal.extend(message.get("refusal").content());
        // LangChain gives each call up to three times: as a part, as it came, and parsed.
        let lists = [message.get("additional_kwargs").get("tool_calls"), message.get("tool_calls")];
        for list in lists {
            if self.said.calls.is_empty() {
                list.items().for_each(|call| self.add_call(call));
            }
        }
        if self.said.calls.is_empty() && message.get("function_call").is_object() {
            self.add_call(message.get("function_call"));
        }
    }

    fn add_part(&mut self, part: Json) {
        let text = if part.is_object() { part.first_of(&["content", "text", "refusal"]) } else { part };
        match part.get("type").text().as_deref() {
            Some("tool_call" | "tool-call" | "tool_use" | "function_call" | "function") => {
                self.add_call(part)
            }
            Some("refusal") => self.said.refusal.extend(text.content()),
            None if !part.get("toolCallId").is_null() => self.add_call(part),
            None if part.get("thought").raw() == b"true" => {}
            None if part.first_of(&["functionCall", "function_call"]).is_object() => {
                self.add_call(part.first_of(&["functionCall", "function_call"]));
            }
            None | Some("text" | "output_text") => {
                self.lacks_content |= text.is_null();
                self.said.text.extend(text.content());
            }
            // Reasoning, media and the work of the server's own tools.
            Some(_) => {}
        }
    }

    fn add_call(&mut self, call: Json) {
        let call = Some(call.get("function")).filter(|function| function.is_object()).unwrap_or(call);
        let arguments = call.first_of(&["arguments", "input", "args"]);
        self.lacks_content |= arguments.is_null();
        self.said.reparsed |= arguments.is_object();
        self.said.calls.push(ToolCall::new(call.first_of(&["name", "toolName"]), arguments));
    }

    fn answer(self, finish_reason: Option<String>) -> Result<Answer, Unusable> {
        let made_a_call = matches!(finish_reason.as_deref(), Some("tool_call" | "tool_calls" | "tool_use"));
        if self.lacks_content || made_a_call && self.said.calls.is_empty() {
            return Err(Unusable::unreadable(NO_CONTENT));
        }
        self.said.logged(finish_reason).map_err(Unusable::unanswered)
    }
}
