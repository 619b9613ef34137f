//! Amazon Bedrock's Converse.

use probity_domain::{Answer, Finish, Mode, Usage};
use serde_json::{Value, json};

use crate::{
    finish,
    json::Json,
    offer::Offer,
    reply::NoAnswer,
    request::{Draft, Move, NAME, Request},
    said::{Said, ToolCall},
    usage,
};

pub const MOVES: &[Move] = &[
    ("temperature", "inferenceConfig", "temperature"),
    ("top_p", "inferenceConfig", "topP"),
    ("max_tokens", "inferenceConfig", "maxTokens"),
    ("stop", "inferenceConfig", "stopSequences"),
    // Converse has no seed. Here it reaches the model, to be taken or refused.
    ("seed", "additionalModelRequestFields", "seed"),
];

/// `None` for a mode that the API lacks.
pub fn draft(request: &Request) -> Option<Draft> {
    let message = |(role, text): (&str, &str)| json!({"role": role, "content": [{"text": text}]});
    let mut body = json!({"messages": Value::from_iter(request.turns("assistant").map(message))});
    if let Some(system) = request.system() {
        body["system"] = json!([{"text": system}]);
    }
    let draft = Draft::new(body);
    Some(match request.model.mode {
        Mode::Prompt => draft,
        Mode::Json => return None,
        Mode::Schema => {
            let structure = json!({"jsonSchema": {"name": NAME, "schema": null}});
            draft
                .with(
                    json!({"outputConfig": {"textFormat": {"type": "json_schema", "structure": structure}}}),
                )
                .with_schema(
                    "/outputConfig/textFormat/structure/jsonSchema/schema",
                    Value::String(request.schema.to_string()),
                )
        }
        Mode::Tool => {
            let mut tool = json!({"toolSpec": {"name": NAME, "inputSchema": {"json": null}}});
            if request.model.has_strict_tools_on_bedrock() {
                tool["toolSpec"]["strict"] = json!(true);
            }
            (draft.with(json!({"toolConfig": {"tools": [tool], "toolChoice": {"tool": {"name": NAME}}}})))
                .with_schema("/toolConfig/tools/0/toolSpec/inputSchema/json", request.schema.clone())
        }
    })
}

pub fn answer<'a>(reply: Json<'a>, offer: Option<&Offer>) -> Result<Answer, NoAnswer<'a>> {
    let finish_reason = reply.get("stopReason").text();
    let finish = finish::read(finish_reason.as_deref())?;
    let content = reply.get("output").get("message").get("content");
    if !content.is_array() && finish == Finish::Stop {
        return Err(NoAnswer::NoCompletion);
    }
    Ok(Answer { finish_reason, usage: usage(reply.get("usage")), ..said(content).answer(offer, finish) })
}

fn said(content: Json) -> Said {
    let mut said = Said { reparsed: true, ..Said::default() };
    for block in content.items() {
        said.text.extend(block.get("text").content());
        said.text.extend(
            block.get("citationsContent").get("content").items().flat_map(|part| part.get("text").content()),
        );
        said.reasoning.extend(block.get("reasoningContent").get("reasoningText").get("text").content());
        let call = block.get("toolUse");
        if call.is_object() && !call.get("type").is("server_tool_use") {
            said.calls.push(ToolCall::new(call.get("name"), call.get("input")));
        }
    }
    said
}

fn usage(usage: Json) -> Option<Usage> {
    let (uncached, output) = (usage.get("inputTokens").count()?, usage.get("outputTokens").count()?);
    let cached = usage.get("cacheReadInputTokens").count().unwrap_or(0);
    let cache_write = usage.get("cacheWriteInputTokens").count().unwrap_or(0);
    let parts = Usage { input: uncached + cached + cache_write, output, cached, cache_write, reasoning: 0 };
    Some(usage::with_total(parts, usage.get("totalTokens")))
}
