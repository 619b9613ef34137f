//! Messages as Chat Completions writes them, from the spelling of any API, convention or client library.

use probity_domain::RequestGap;
use serde_json::{Map, Value, json};

use super::take;

#[derive(Default)]
pub struct Conversation {
    pub messages: Vec<Value>,
    /// Langfuse puts LangChain's among the messages.
    pub tools: Vec<Value>,
    pub gap: Option<RequestGap>,
}

/// It has no messages unless every one could be read.
pub fn read(logged: Value) -> Conversation {
    let turns = match logged {
        Value::String(text) if !text.trim().is_empty() => vec![text.into()],
        // LangChain has a list for each prompt of a batch.
        Value::Array(mut lists) if matches!(lists[..], [Value::Array(_)]) => return read(lists.remove(0)),
        Value::Array(turns) => turns,
        _ => Vec::new(),
    };
    let mut conversation = Conversation::default();
    if turns.into_iter().try_for_each(|turn| conversation.add(turn)).is_none() {
        conversation.messages.clear();
    }
    conversation
}

/// From a text, a list of parts, or Gemini's object around one.
pub fn system(mut logged: Value) -> Vec<Value> {
    let content = logged.get_mut("parts").map(Value::take).unwrap_or(logged);
    read(vec![object([("role", "system".into()), ("content", content)])].into()).messages
}

/// As `json!`, which would copy each value.
pub fn object<const N: usize>(members: [(&str, Value); N]) -> Value {
    Value::Object(members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect())
}

/// One message in the making.
#[derive(Default)]
struct Turn {
    parts: Vec<Value>,
    calls: Vec<Value>,
}

impl Conversation {
    fn add(&mut self, logged: Value) -> Option<()> {
        let mut message = match logged {
            Value::String(text) => {
                Map::from_iter([("role".into(), "user".into()), ("content".into(), text.into())])
            }
            Value::Object(mut message) => match take(&mut message, &["kwargs", "data"]) {
                Some(Value::Object(fields)) => fields,
                _ => message,
            },
            _ => return None,
        };
        let word = |key| message.get(key).and_then(Value::as_str).map(str::to_lowercase);
        let role = match word("role").or_else(|| word("type")).as_deref() {
            Some("system" | "developer") => "system",
            Some("user" | "human") => "user",
            // Gemini's default.
            None if message.contains_key("parts") => "user",
            Some("assistant" | "ai" | "model") => "assistant",
            Some("tool" | "function" | "function_call_output") => "tool",
            Some("function_call") => {
                self.add_call(call(message));
                return Some(());
            }
            Some("reasoning") => return Some(()),
            Some("item_reference") => {
                self.gap = Some(RequestGap::EarlierTurns);
                return Some(());
            }
            _ => return None,
        };
        let content = take(&mut message, &["parts", "content", "output"]).unwrap_or_default();
        if role == "tool"
            && (content["function"]["parameters"].is_object() || content["input_schema"].is_object())
        {
            self.tools.push(content);
            return Some(());
        }
        let (mut turn, before) = (Turn::default(), self.messages.len());
        match content {
            Value::Array(parts) if role != "tool" || parts.iter().all(is_part) => {
                parts.into_iter().try_for_each(|part| self.add_part(part, &mut turn))?;
            }
            Value::Null => {}
            data => turn.parts.push(text_part(as_text(data))),
        }
        let calls = items(take(&mut message, &["tool_calls", "function_call"]).unwrap_or_default());
        turn.calls.extend(calls.into_iter().filter_map(into_map).map(call));
        let is_empty = turn.parts.is_empty() && turn.calls.is_empty();
        match role {
            _ if is_empty && self.messages.len() > before => {}
            // Without content capture, some instrumentations still log each message's role.
            "system" | "user" if is_empty => return None,
            "assistant" if is_empty => {}
            "tool" => self.messages.push(result(&mut message, content_of(turn.parts))),
            _ => {
                let mut written = object([("role", role.into()), ("content", content_of(turn.parts))]);
                if !turn.calls.is_empty() {
                    written["tool_calls"] = turn.calls.into();
                }
                self.messages.push(written);
            }
        }
        Some(())
    }

    fn add_call(&mut self, call: Value) {
        match self.messages.last_mut().filter(|last| last["role"] == "assistant") {
            Some(last) => match &mut last["tool_calls"] {
                Value::Array(calls) => calls.push(call),
                none => *none = vec![call].into(),
            },
            None => self.messages.push(json!({"role": "assistant", "content": null, "tool_calls": [call]})),
        }
    }

    fn add_part(&mut self, part: Value, turn: &mut Turn) -> Option<()> {
        let mut part = match part {
            Value::Object(part) => part,
            text => {
                turn.parts.push(text_part(as_text(text)));
                return Some(());
            }
        };
        // Gemini and Bedrock name a part's kind by its only key.
        let kind = match part.get("type").and_then(Value::as_str) {
            Some(kind) => kind.to_owned(),
            None if part.get("thought") == Some(&Value::Bool(true)) => return Some(()),
            None => {
                let (kind, inner) =
                    part.into_iter().find(|(key, value)| !value.is_null() && !key.starts_with("thought"))?;
                part = match inner {
                    Value::Object(inner) => inner,
                    text => Map::from_iter([("text".to_owned(), text)]),
                };
                kind
            }
        };
        match kind.as_str() {
            "text" | "input_text" | "output_text" | "refusal" => {
                turn.parts.push(text_part(as_text(take(&mut part, &["text", "content", "refusal"])?)));
            }
            "tool_call" | "tool-call" | "tool_use" | "toolUse" | "functionCall" | "function_call" => {
                turn.calls.push(call(part));
            }
            "tool_call_response" | "tool-result" | "tool_result" | "toolResult" | "functionResponse"
            | "function_response" => {
                let output =
                    take(&mut part, &["response", "result", "output", "content"]).unwrap_or_default();
                self.messages.push(result(&mut part, result_content(output)));
            }
            "reasoning" | "thinking" | "redacted_thinking" | "reasoningContent" | "cachePoint" => {}
            _ => turn.parts.push(file_part(kind, part)),
        }
        Some(())
    }
}

/// Whether an item of a tool's message is a part, and not the tool's own data.
fn is_part(item: &Value) -> bool {
    let kind = item["type"].as_str().unwrap_or_default();
    kind.starts_with("tool")
        || kind.ends_with("text")
        || kind.contains("image")
        || !item["functionResponse"].is_null()
}

pub fn items(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        one => vec![one],
    }
}

pub fn into_map(value: Value) -> Option<Map<String, Value>> {
    if let Value::Object(members) = value { Some(members) } else { None }
}

fn as_text(value: Value) -> Value {
    if value.is_string() { value } else { value.to_string().into() }
}

fn text_part(text: Value) -> Value {
    object([("type", "text".into()), ("text", text)])
}

fn content_of(mut parts: Vec<Value>) -> Value {
    match &mut parts[..] {
        [] => Value::Null,
        [only] if only["type"] == "text" => only["text"].take(),
        _ => parts.into(),
    }
}

fn call(mut logged: Map<String, Value>) -> Value {
    let id = take(&mut logged, &["call_id", "id", "toolCallId", "toolUseId"]).unwrap_or_default();
    let mut function = take(&mut logged, &["function"]).and_then(into_map).unwrap_or(logged);
    let name = take(&mut function, &["name", "toolName"]).unwrap_or_default();
    let arguments = take(&mut function, &["arguments", "input", "args"]).map_or("{}".into(), as_text);
    let function = object([("name", name), ("arguments", arguments)]);
    object([("id", id), ("type", "function".into()), ("function", function)])
}

fn result(logged: &mut Map<String, Value>, content: Value) -> Value {
    let content = if content.is_null() { "".into() } else { content };
    let mut message = object([("role", "tool".into()), ("content", content)]);
    match take(logged, &["tool_call_id", "tool_use_id", "call_id", "toolCallId", "toolUseId", "id"]) {
        Some(id) => message["tool_call_id"] = id,
        None => take(logged, &["name"]).into_iter().for_each(|name| message["name"] = name),
    }
    message
}

/// Anthropic and Bedrock give a result as parts, and the AI SDK as a typed value.
fn result_content(mut output: Value) -> Value {
    let is_part = |part: &Value| part["text"].is_string() || !part["json"].is_null() || is_part(part);
    let part = |mut part: Value| match ["text", "json"].into_iter().find(|key| !part[*key].is_null()) {
        Some(key) => text_part(as_text(part[key].take())),
        None => part,
    };
    match output {
        Value::Array(parts) if parts.iter().all(is_part) => content_of(parts.into_iter().map(part).collect()),
        _ if output["type"].is_string() && !output["value"].is_null() => as_text(output["value"].take()),
        Value::Null => Value::Null,
        data => as_text(data),
    }
}

/// An image or a document. Chat Completions' own parts stay as they are, and any other keeps only its kind unless
/// it holds the file's data or address.
fn file_part(kind: String, mut part: Map<String, Value>) -> Value {
    if part.get("image_url").is_some_and(Value::is_object) || part.get("file").is_some_and(Value::is_object) {
        return part.into();
    }
    let mut source = take(&mut part, &["source"]).and_then(into_map).unwrap_or_default();
    if source.get("type").is_some_and(|kind| kind == "text") {
        return text_part(as_text(take(&mut source, &["data"]).unwrap_or_default()));
    }
    part.append(&mut source);
    let mut text = |keys: &[&str]| take(&mut part, keys)?.as_str().map(str::to_owned);
    let media_type = text(&["mime_type", "mimeType", "media_type", "mediaType"]).or_else(|| {
        text(&["format"])
            .map(|format| format!("{}/{format}", if format == "pdf" { "application" } else { "image" }))
    });
    let address = text(&["image_url", "url", "uri", "fileUri", "file_data"]);
    let data = text(&["data", "content", "bytes", "image"]);
    let url = match (address, data, media_type) {
        (Some(address), ..) => address,
        (_, Some(data), _) if data.starts_with("data:") || data.starts_with("http") => data,
        (_, Some(data), Some(media_type)) => format!("data:{media_type};base64,{data}"),
        _ => return json!({"type": "file", "file": {"filename": kind}}),
    };
    match url.starts_with("data:application/") {
        true => object([("type", "file".into()), ("file", object([("file_data", url.into())]))]),
        false => object([("type", "image_url".into()), ("image_url", object([("url", url.into())]))]),
    }
}
