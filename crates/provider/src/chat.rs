//! OpenAI's Chat Completions, and the servers that copy it.

use probity_domain::{Answer, Finish, Mode, Usage};
use serde_json::{Map, Value, json};

use crate::{Request, errors, json::Json, reply::NoAnswer, said::Said};

pub const PATH: &str = "chat/completions";

/// The API demands a name for a schema and for a tool.
const NAME: &str = "answer";

pub fn body(request: &Request) -> Map<String, Value> {
    let Request { model, schema, prompt, repairs } = *request;
    let system = prompt.system.iter().map(|system| json!({"role": "system", "content": system}));
    let repairs = repairs.iter().flat_map(|turn| {
        [
            json!({"role": "assistant", "content": turn.answer}),
            json!({"role": "user", "content": turn.feedback}),
        ]
    });
    let messages = system.chain([json!({"role": "user", "content": prompt.user})]).chain(repairs).collect();
    let named = |field: &str| {
        let mut named = json!({"name": NAME, "strict": true});
        named[field] = schema.clone();
        named
    };
    let of_mode = match model.mode {
        Mode::Prompt => vec![],
        Mode::Json => vec![("response_format", json!({"type": "json_object"}))],
        Mode::Schema => {
            vec![("response_format", json!({"type": "json_schema", "json_schema": named("schema")}))]
        }
        Mode::Tool => vec![
            ("tools", json!([{"type": "function", "function": named("parameters")}])),
            ("tool_choice", json!({"type": "function", "function": {"name": NAME}})),
        ],
    };
    let fields = [("model", json!(model.id)), ("messages", messages)].into_iter().chain(of_mode);
    fields.map(|(name, value)| (name.to_owned(), value)).chain(model.params.clone()).collect()
}

pub fn answer(reply: Json<'_>, mode: Option<Mode>) -> Result<Answer, NoAnswer<'_>> {
    let choice = reply.get("choices").first();
    if let Some(holder) = [reply, choice].into_iter().find(|holder| errors::is_reported_in(*holder)) {
        return Err(NoAnswer::Error(holder));
    }
    let finish_reason = choice.get("finish_reason").text();
    let finish = match finish_reason.as_deref().map(str::to_ascii_lowercase).as_deref() {
        Some(reason @ ("error" | "abort" | "aborted" | "insufficient_system_resource")) => {
            return Err(NoAnswer::Abandoned(reason.to_owned()));
        }
        Some("content_filter") => Finish::Refusal,
        Some("length" | "model_length") => Finish::Length,
        _ => Finish::Stop,
    };
    let message = choice.get("message");
    // A filter, or reasoning that spends the whole cap, can leave a choice with no message.
    let withheld = message.is_null() && finish != Finish::Stop;
    if !message.is_object() && !withheld {
        return Err(NoAnswer::NoCompletion);
    }
    let (text, finish) = said(message).ok_or(NoAnswer::NoCompletion)?.answer(mode, finish);
    Ok(Answer {
        text,
        finish,
        finish_reason,
        usage: usage(reply.get("usage")),
        served_model: reply.get("model").text(),
        fingerprint: reply.get("system_fingerprint").text(),
        reply_id: reply.get("id").text(),
    })
}

/// `None` for a form that no server is known to send, which must not count against the model.
fn said(message: Json) -> Option<Said> {
    let functions = message.get("tool_calls").items().map(|call| call.get("function"));
    let functions =
        functions.chain([message.get("function_call")].into_iter().filter(|call| call.is_object()));
    let calls = functions.map(|function| function.get("arguments").content()).collect();
    let mut said = Said { calls, ..Said::default() };
    let content = message.get("content");
    match content.bytes() {
        Some(text) => said.text = text,
        // An object is an answer that the server has parsed already.
        None if content.is_null() || content.is_object() => said.text = content.content(),
        None if content.is_array() => {}
        None => return None,
    }
    for chunk in content.items() {
        match chunk.get("type").text().as_deref() {
            Some("text") => said.text.extend(chunk.get("text").content()),
            Some("refusal") => said.refusal.extend(chunk.get("refusal").content()),
            // Thinking and references.
            Some(_) => {}
            None => said.text.extend(chunk.get("text").bytes()?),
        }
    }
    said.refusal.extend(message.get("refusal").bytes().unwrap_or_default());
    Some(said)
}

fn usage(usage: Json) -> Option<Usage> {
    let (input, output) = (usage.get("prompt_tokens").count()?, usage.get("completion_tokens").count()?);
    let cached = usage.get("prompt_tokens_details").get("cached_tokens").count();
    let reasoning = usage.get("completion_tokens_details").get("reasoning_tokens").count().unwrap_or(0);
    // Some servers count reasoning beside the completion and not in it. Their total shows which.
    let beside = usage.get("total_tokens").count() == Some(input + output + reasoning);
    let output = if beside { output + reasoning } else { output };
    Some(Usage { input, output, cached: cached.unwrap_or(0).min(input), reasoning: reasoning.min(output) })
}
