//! OpenAI's Chat Completions, and the servers that copy it.

use probity_domain::{Answer, Finish, Mode, Provider};
use serde_json::{Value, json};

use crate::{
    errors, finish,
    json::Json,
    offer::Offer,
    reply::NoAnswer,
    request::{Draft, NAME, Request},
    said::{Said, ToolCall},
    usage,
};

pub fn draft(request: &Request, provider: Option<Provider>) -> Draft {
    let draft = Draft::new(json!({"model": request.model.id, "messages": messages(request)}));
    let draft = match request.model.mode {
        Mode::Prompt => draft,
        Mode::Json => draft.with(json!({"response_format": {"type": "json_object"}})),
        Mode::Schema => {
            let named = json!({"name": NAME, "strict": true, "schema": null});
            (draft.with(json!({"response_format": {"type": "json_schema", "json_schema": named}})))
                .with_schema("/response_format/json_schema/schema", request.schema.clone())
        }
        Mode::Tool => {
            let function = json!({"name": NAME, "strict": true, "parameters": null});
            let choice = match provider {
                // It reads only a string, and takes anything else for `auto`.
                Some(Provider::Llamacpp) => json!("required"),
                _ => json!({"type": "function", "function": {"name": NAME}}),
            };
            (draft
                .with(json!({"tools": [{"type": "function", "function": function}], "tool_choice": choice})))
            .with_schema("/tools/0/function/parameters", request.schema.clone())
        }
    };
    routed(draft, request.model.mode, provider)
}

pub fn messages(request: &Request) -> Value {
    let system = request.prompt.system.as_deref().map(|system| ("system", system));
    let turns = system.into_iter().chain(request.turns("assistant"));
    turns.map(|(role, text)| json!({"role": role, "content": text})).collect()
}

/// Unless told otherwise, OpenRouter drops the fields of a mode that its upstream lacks.
pub fn routed(draft: Draft, mode: Mode, provider: Option<Provider>) -> Draft {
    if provider == Some(Provider::Openrouter) && mode != Mode::Prompt {
        return draft.with(json!({"provider": {"require_parameters": true}}));
    }
    draft
}

pub fn answer<'a>(reply: Json<'a>, offer: Option<&Offer>) -> Result<Answer, NoAnswer<'a>> {
    let choice = reply.get("choices").first();
    if errors::is_reported_in(choice) {
        return Err(NoAnswer::Error(choice));
    }
    let finish_reason = choice.get("finish_reason").text();
    let finish = finish::read(finish_reason.as_deref())?;
    let message = choice.get("message");
    // A filter, or reasoning that spends the whole cap, can leave a choice with no message.
    let withheld = message.is_null() && finish != Finish::Stop;
    if !message.is_object() && !withheld {
        return Err(NoAnswer::NoCompletion);
    }
    let said = said(message).ok_or(NoAnswer::NoCompletion)?;
    let usage = reply.get("usage");
    Ok(Answer {
        finish_reason,
        usage: usage::read(usage, "prompt_tokens", "completion_tokens"),
        cost: usage::cost(usage),
        served_model: reply.get("model").text(),
        fingerprint: reply.get("system_fingerprint").text(),
        reply_id: reply.get("id").text(),
        ..said.answer(offer, finish)
    })
}

/// `None` for a form that no server is known to send, which must not count against the model.
fn said(message: Json) -> Option<Said> {
    let mut said = Said {
        reasoning: message.first_of(&["reasoning_content", "reasoning"]).content(),
        ..Said::default()
    };
    let mut calls: Vec<_> =
        message.get("tool_calls").items().map(|call| call.first_of(&["function", "custom"])).collect();
    // Some servers repeat the first call in the older field.
    if calls.is_empty() {
        calls.push(message.get("function_call"));
    }
    for call in calls {
        let arguments = call.first_of(&["arguments", "input"]);
        said.reparsed |= arguments.is_object();
        said.calls.push(ToolCall::new(call.get("name"), arguments));
    }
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
            Some("thinking") => said
                .reasoning
                .extend(chunk.get("thinking").items().flat_map(|part| part.get("text").content())),
            // References and media.
            Some(_) => {}
            None => said.text.extend(chunk.get("text").bytes()?),
        }
    }
    said.refusal.extend(message.get("refusal").bytes().unwrap_or_default());
    Some(said)
}
