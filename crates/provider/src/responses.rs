//! OpenAI's Responses.

use probity_domain::{Answer, Finish, Mode, Provider};
use serde_json::json;

use crate::{
    chat,
    finish::Abandoned,
    json::Json,
    offer::Offer,
    reply::NoAnswer,
    request::{Draft, NAME, Request},
    said::{Said, ToolCall},
    usage,
};

pub fn draft(request: &Request, provider: Option<Provider>) -> Draft {
    let input = chat::messages(request);
    let draft = Draft::new(json!({"model": request.model.id, "input": input, "store": false}));
    let draft = match request.model.mode {
        Mode::Prompt => draft,
        Mode::Json => draft.with(json!({"text": {"format": {"type": "json_object"}}})),
        Mode::Schema => {
            let format = json!({"type": "json_schema", "name": NAME, "strict": true, "schema": null});
            (draft.with(json!({"text": {"format": format}})))
                .with_schema("/text/format/schema", request.schema.clone())
        }
        Mode::Tool => {
            let tool = json!({"type": "function", "name": NAME, "strict": true, "parameters": null});
            (draft.with(json!({"tools": [tool], "tool_choice": {"type": "function", "name": NAME}})))
                .with_schema("/tools/0/parameters", request.schema.clone())
        }
    };
    chat::routed(draft, request.model.mode, provider)
}

pub fn answer<'a>(reply: Json<'a>, offer: Option<&Offer>) -> Result<Answer, NoAnswer<'a>> {
    let status = reply.get("status").text();
    let finish_reason = reply.get("incomplete_details").get("reason").text().or(status.clone());
    let finish = match (status.as_deref(), finish_reason.as_deref()) {
        (Some(reason @ ("failed" | "cancelled" | "queued" | "in_progress")), _)
        | (_, Some(reason @ "steered")) => {
            return Err(Abandoned(reason.to_owned()).into());
        }
        (_, Some("content_filter")) => Finish::Refusal,
        (Some("incomplete"), _) => Finish::Length,
        _ => Finish::Stop,
    };
    let output = reply.get("output");
    if !output.is_array() {
        return Err(NoAnswer::NoCompletion);
    }
    let usage = reply.get("usage");
    Ok(Answer {
        finish_reason,
        usage: usage::read(usage, "input_tokens", "output_tokens"),
        cost: usage::cost(usage),
        served_model: reply.get("model").text(),
        reply_id: reply.get("id").text(),
        ..said(output).answer(offer, finish)
    })
}

fn said(output: Json) -> Said {
    let mut said = Said::default();
    for item in output.items() {
        let kind = item.get("type");
        if kind.is("function_call") || kind.is("custom_tool_call") {
            said.calls.push(ToolCall::new(item.get("name"), item.first_of(&["arguments", "input"])));
        } else if kind.is("reasoning") {
            let parts = item.get("content").items().chain(item.get("summary").items());
            said.reasoning.extend(parts.flat_map(|part| part.get("text").content()));
        } else if kind.is("message") && !item.get("phase").is("commentary") {
            for part in item.get("content").items() {
                match part.get("type").text().as_deref() {
                    Some("output_text") => said.text.extend(part.get("text").content()),
                    Some("refusal") => said.refusal.extend(part.get("refusal").content()),
                    _ => {}
                }
            }
        }
    }
    said
}
