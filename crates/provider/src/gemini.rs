//! Gemini's `generateContent`.

use probity_domain::{Answer, Finish, Mode, Usage};
use serde_json::{Value, json};

use crate::{
    finish,
    json::Json,
    offer::Offer,
    reply::NoAnswer,
    request::{Draft, Move, NAME, Request, segment},
    said::{Said, ToolCall},
    usage,
};

pub const MOVES: &[Move] = &[
    ("temperature", "generationConfig", "temperature"),
    ("top_p", "generationConfig", "topP"),
    ("max_tokens", "generationConfig", "maxOutputTokens"),
    ("seed", "generationConfig", "seed"),
    ("stop", "generationConfig", "stopSequences"),
];

/// The version is the SDK's default, unless the base address ends in one.
pub fn path(base: &str, model: &str) -> String {
    let versioned = matches!(base.rsplit('/').next(), Some("v1" | "v1beta" | "v1alpha"));
    let version = if versioned { "" } else { "v1/" };
    let (collection, name) = match model.split_once('/') {
        Some(named @ ("models" | "tunedModels", _)) => named,
        _ => ("models", model),
    };
    format!("{version}{collection}/{}:generateContent", segment(name))
}

pub fn draft(request: &Request) -> Draft {
    let content = |(role, text): (&str, &str)| json!({"role": role, "parts": [{"text": text}]});
    let mut body = json!({"contents": Value::from_iter(request.turns("model").map(content))});
    if let Some(system) = request.system() {
        body["systemInstruction"] = content(("user", system));
    }
    let draft = Draft::new(body);
    match request.model.mode {
        Mode::Prompt => draft,
        Mode::Json => draft.with(json!({"generationConfig": {"responseMimeType": "application/json"}})),
        Mode::Schema => {
            let config = json!({"responseMimeType": "application/json", "responseJsonSchema": null});
            (draft.with(json!({"generationConfig": config})))
                .with_schema("/generationConfig/responseJsonSchema", request.schema.clone())
        }
        Mode::Tool => draft
            .with(json!({
                "tools": [{"functionDeclarations": [{"name": NAME, "parametersJsonSchema": null}]}],
                "toolConfig": {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": [NAME]}},
            }))
            .with_schema("/tools/0/functionDeclarations/0/parametersJsonSchema", request.schema.clone()),
    }
}

pub fn answer<'a>(reply: Json<'a>, offer: Option<&Offer>) -> Result<Answer, NoAnswer<'a>> {
    let candidate = reply.get("candidates").first();
    let blocked = reply.get("promptFeedback").get("blockReason").text().filter(|_| candidate.is_null());
    // A reply that the Python SDK has written to a log is in snake case.
    let finish_reason = candidate.first_of(&["finishReason", "finish_reason"]).text();
    let finish = match finish_reason.as_deref() {
        _ if blocked.is_some() => Finish::Refusal,
        None if !candidate.get("content").is_object() => return Err(NoAnswer::NoCompletion),
        reason => finish::read(reason)?,
    };
    let mut said = said(candidate.get("content").get("parts"));
    if finish == Finish::GenerationFailed && said.text.is_empty() {
        // What the model wrote survives only as a quotation here.
        said.text = candidate.get("finishMessage").content();
    }
    Ok(Answer {
        finish_reason: finish_reason.or(blocked),
        usage: usage(reply.get("usageMetadata")),
        served_model: reply.get("modelVersion").text(),
        reply_id: reply.get("responseId").text(),
        ..said.answer(offer, finish)
    })
}

fn said(parts: Json) -> Said {
    let mut said = Said { reparsed: true, ..Said::default() };
    for part in parts.items() {
        if part.get("thought").raw() == b"true" {
            said.reasoning.extend(part.get("text").content());
            continue;
        }
        said.text.extend(part.get("text").content());
        let call = part.first_of(&["functionCall", "function_call"]);
        if call.is_object() {
            // The API leaves out what is empty.
            let arguments = Some(call.get("args")).filter(|arguments| !arguments.is_null());
            said.calls.push(ToolCall::new(call.get("name"), arguments.unwrap_or(Json::whole(b"{}"))));
        }
    }
    said
}

fn usage(usage: Json) -> Option<Usage> {
    let count = |name| usage.get(name).count().unwrap_or(0);
    let input = usage.get("promptTokenCount").count()? + count("toolUsePromptTokenCount");
    let (cached, reasoning) = (count("cachedContentTokenCount"), count("thoughtsTokenCount"));
    let parts =
        Usage { input, output: count("candidatesTokenCount") + reasoning, cached, reasoning, cache_write: 0 };
    Some(usage::with_total(parts, usage.get("totalTokenCount")))
}
