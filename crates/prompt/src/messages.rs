//! Reads a list of messages as Chat Completions, Responses or Anthropic's Messages write them.

use probity_domain::{Attachment, Content, EarlierCall, Message, Role, text::one_line};
use serde_json::{Value, json};

/// Turns a text, which may be a template, into what it stands for.
pub(crate) type Fill<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<Content>, String>;

/// Whether a value is meant as a conversation, however well it is written.
pub fn is_conversation(value: &Value) -> bool {
    value.as_array().is_some_and(|items| items.iter().any(|item| item.get("role").is_some()))
}

/// A logged conversation, to be shown. It need not be one that could be sent, and its files are only named.
pub fn as_logged(written: &Value) -> Vec<Message> {
    let mut messages = Vec::new();
    for mut message in parts(written).iter().cloned() {
        for part in message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(kind) =
                part["type"].as_str().filter(|kind| !kind.ends_with("text") && !kind.starts_with("tool"))
            {
                *part = format!("({}, not shown)", one_line(kind, 40)).into();
            }
        }
        let as_it_is = &mut |text: &str| Ok(vec![Content::Text(text.to_owned())]);
        if read(&message, as_it_is, &mut messages).is_err() {
            messages.push(Message::of(Role::User, &message.to_string()));
        }
    }
    // Where it is whole, this names the tool of each result.
    let _ = crate::turns::check(&mut messages);
    messages
}

/// Why a conversation could not be sent, if so. Its images and PDFs may still be `data:` URLs.
pub fn check_sendable(written: &Value) -> Result<(), String> {
    let mut messages = Vec::new();
    for mut message in parts(written).iter().cloned() {
        for part in message.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten() {
            let data =
                [&part["image_url"]["url"], &part["file"]["file_data"]].into_iter().find_map(Value::as_str);
            if data.is_some_and(|data| data.starts_with("data:") && data.contains(";base64,")) {
                *part = "a file".into();
            }
        }
        read(&message, &mut |text| Ok(vec![Content::Text(text.to_owned())]), &mut messages)?;
    }
    crate::turns::check(&mut messages)
}

/// As Chat Completions writes it, but with attachments for its files. [`read`] gives it back.
pub fn as_written(message: &Message) -> Value {
    let part = |content: &Content| match content {
        Content::Text(text) => json!({"type": "text", "text": text}),
        Content::File(it) => {
            json!({"type": "image_url", "image_url": {"url": it.file.to_value(), "detail": it.detail}})
        }
    };
    let call = |call: &EarlierCall| json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}});
    let mut written =
        json!({"role": message.role, "content": Value::from_iter(message.content.iter().map(part))});
    if !message.tool_calls.is_empty() {
        written["tool_calls"] = message.tool_calls.iter().map(call).collect();
    }
    if let Some(call) = &message.result_of {
        written["tool_call_id"] = call.id.as_str().into();
    }
    written
}

/// Adds one written message, which may hold several turns.
pub(crate) fn read(written: &Value, fill: Fill, messages: &mut Vec<Message>) -> Result<(), String> {
    let role = match (written["role"].as_str().map(str::to_lowercase).as_deref(), written["type"].as_str()) {
        (Some("system" | "developer"), _) => Role::System,
        (Some("user" | "human"), _) => Role::User,
        (Some("assistant" | "ai" | "model"), _) => Role::Assistant,
        (Some("tool" | "function"), _) | (None, Some("function_call_output")) => {
            messages.push(result(written, fill)?);
            return Ok(());
        }
        (None, Some("function_call")) => {
            let call = call(written, fill)?;
            match messages.last_mut().filter(|last| last.role == Role::Assistant) {
                Some(turn) => turn.tool_calls.push(call),
                None => messages
                    .push(Message { tool_calls: vec![call], ..Message::with(Role::Assistant, Vec::new()) }),
            }
            return Ok(());
        }
        (None, Some("reasoning")) => return Ok(()),
        (Some(other), _) => {
            return Err(format!(
                "`{}` is no role; write `system`, `user`, `assistant` or `tool`",
                one_line(other, 40)
            ));
        }
        (None, _) => return Err("it needs a `role` and a `content`".to_owned()),
    };
    let (mut message, before) = (Message::with(role, Vec::new()), messages.len());
    for part in parts(first_of(written, &["content", "refusal"])) {
        match part["type"].as_str() {
            Some("tool_use") => message.tool_calls.push(call(part, fill)?),
            Some("tool_result") => messages.push(result(part, fill)?),
            // Only the provider that wrote it could take it back.
            Some("thinking" | "redacted_thinking") => {}
            _ => message.content.extend(content(part, fill)?),
        }
    }
    for written in parts(first_of(written, &["tool_calls", "function_call"])) {
        message.tool_calls.push(call(written, fill)?);
    }
    if role != Role::Assistant && !message.tool_calls.is_empty() {
        return Err("only an `assistant` turn can call a tool".to_owned());
    }
    if !message.content.is_empty() || !message.tool_calls.is_empty() {
        messages.push(message);
    } else if messages.len() == before && !written["content"].is_array() {
        return Err("it has no `content`".to_owned());
    }
    Ok(())
}

fn first_of<'a>(holder: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &holder[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

fn parts(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(parts) => parts,
        one => std::slice::from_ref(one),
    }
}

fn content(part: &Value, fill: Fill) -> Result<Vec<Content>, String> {
    if let Some(file) = Attachment::of(part) {
        return Ok(vec![file.into()]);
    } else if let Some(text) = part.as_str() {
        return fill(text);
    }
    match (part["type"].as_str(), first_of(part, &["text", "refusal"])) {
        (Some("image_url" | "input_image" | "image" | "file" | "input_file" | "document"), _) => {
            file(part, fill)
        }
        (Some("text" | "input_text" | "output_text" | "refusal") | None, Value::String(text)) => fill(text),
        (Some(kind), _) if kind.contains(['_', '-']) || kind == "audio" || kind == "video" => Err(format!(
            "a part of the type `{}` cannot be sent; use text, images and PDFs",
            one_line(kind, 40)
        )),
        // An example answer or a tool's result, written as data.
        _ => Ok(vec![Content::Text(json_text(part, fill)?)]),
    }
}

fn file(part: &Value, fill: Fill) -> Result<Vec<Content>, String> {
    let holder = first_of(part, &["image_url", "file", "file_data", "source"]);
    let source = Some(first_of(holder, &["url", "file_data", "data"])).filter(|inner| !inner.is_null());
    let source = source.unwrap_or(holder);
    let mut files = match (Attachment::of(source), source.as_str()) {
        (Some(file), _) => vec![file.into()],
        (None, Some(text)) if holder["type"] == "text" => return fill(text),
        // Other tools want `data:image/png;base64,` before the variable.
        (None, Some(text)) if let Some(start) = text.find("{{") => fill(&text[start..])?,
        _ => vec![Content::Text(String::new())],
    };
    let detail = [holder, part].into_iter().find_map(|holder| holder["detail"].as_str());
    for content in &mut files {
        match content {
            Content::File(file) => file.detail = detail.map(str::to_owned),
            Content::Text(text) if text.contains("{{") => {}
            Content::Text(_) => {
                return Err(
                    "an image or PDF must be a local file or a `data:` URL, as nothing is ever fetched"
                        .to_owned(),
                );
            }
        }
    }
    Ok(files)
}

fn call(written: &Value, fill: Fill) -> Result<EarlierCall, String> {
    let function = written.get("function").unwrap_or(written);
    let name = first_of(function, &["name", "tool"]).as_str().ok_or("a tool call needs a `name`")?;
    let arguments = match first_of(function, &["arguments", "input", "args"]) {
        Value::Null => "{}".to_owned(),
        Value::String(text) => match serde_json::from_str(text) {
            Ok(value) if text.contains("{{") => json_text(&value, fill)?,
            _ => text_of(&fill(text)?)?,
        },
        value => json_text(value, fill)?,
    };
    Ok(EarlierCall { id: id(first_of(written, &["call_id", "id"])), name: name.to_owned(), arguments })
}

fn result(written: &Value, fill: Fill) -> Result<Message, String> {
    let output = first_of(written, &["content", "output"]);
    let is_part =
        |part: &Value| part["type"].is_string() && (part["text"].is_string() || part["type"] == "image");
    let content = match output {
        Value::Array(list) if !list.iter().any(is_part) => vec![Content::Text(json_text(output, fill)?)],
        _ => parts(output).iter().map(|part| content(part, fill)).collect::<Result<Vec<_>, _>>()?.concat(),
    };
    let call = EarlierCall {
        id: id(first_of(written, &["tool_call_id", "tool_use_id", "call_id"])),
        name: written["name"].as_str().unwrap_or_default().to_owned(),
        arguments: String::new(),
    };
    Ok(Message { result_of: Some(call), ..Message::with(Role::Tool, content) })
}

fn id(written: &Value) -> String {
    written
        .as_str()
        .map(str::to_owned)
        .or_else(|| written.as_u64().map(|id| id.to_string()))
        .unwrap_or_default()
}

/// A string as it is, and anything else as JSON whose strings are filled in one by one, so that it stays JSON.
fn json_text(value: &Value, fill: Fill) -> Result<String, String> {
    fn filled(value: &Value, fill: Fill) -> Result<Value, String> {
        match value {
            Value::String(text) => text_of(&fill(text)?).map(Value::from),
            Value::Array(items) => items.iter().map(|item| filled(item, fill)).collect(),
            Value::Object(_) if Attachment::of(value).is_some() => Err(FILE_AS_TEXT.to_owned()),
            Value::Object(members) => {
                members.iter().map(|(key, value)| Ok((key, filled(value, fill)?))).collect()
            }
            other => Ok(other.clone()),
        }
    }
    Ok(match filled(value, fill)? {
        Value::String(text) => text,
        other => other.to_string(),
    })
}

pub(crate) const FILE_AS_TEXT: &str = "an image or PDF can stand only in the `content` of a `user` turn";

fn text_of(content: &[Content]) -> Result<String, String> {
    content.iter().map(|part| part.text().ok_or(FILE_AS_TEXT.to_owned())).collect()
}
