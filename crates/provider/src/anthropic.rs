//! Anthropic's Messages.

use probity_domain::{Answer, Mode, Usage};
use serde_json::{Value, json};

use crate::{
    finish,
    json::Json,
    offer::Offer,
    reply::NoAnswer,
    request::{Draft, NAME, Request},
    said::{Said, ToolCall},
};

/// The version that takes the key as a bearer token.
pub const VERSION: &str = "2026-10-21";
/// The API demands a cap. Only the tokens used count toward its limits, so a large one costs nothing.
const DEFAULT_MAX_TOKENS: u64 = 16_384;

/// `None` for a mode that the API lacks.
pub fn draft(request: &Request) -> Option<Draft> {
    let model = request.model;
    let turns = request.turns("assistant").map(|(role, text)| json!({"role": role, "content": text}));
    // The cap includes thinking, and must be above its budget.
    let budget = model.params.get("thinking").and_then(|thinking| thinking["budget_tokens"].as_u64());
    let max_tokens = DEFAULT_MAX_TOKENS.saturating_add(budget.unwrap_or(0));
    let mut body = json!({"model": model.id, "max_tokens": max_tokens, "messages": Value::from_iter(turns)});
    if let Some(system) = request.system() {
        body["system"] = json!(system);
    }
    let draft = Draft::new(body);
    Some(match model.mode {
        Mode::Prompt => draft,
        Mode::Json => return None,
        Mode::Schema => draft
            .with(json!({"output_config": {"format": {"type": "json_schema", "schema": null}}}))
            .with_schema("/output_config/format/schema", request.schema.clone()),
        Mode::Tool => {
            let tool = json!({"name": NAME, "strict": true, "input_schema": null});
            (draft.with(json!({"tools": [tool], "tool_choice": {"type": "tool", "name": NAME}})))
                .with_schema("/tools/0/input_schema", request.schema.clone())
        }
    })
}

pub fn answer<'a>(reply: Json<'a>, offer: Option<&Offer>) -> Result<Answer, NoAnswer<'a>> {
    let finish_reason = reply.get("stop_reason").text();
    let finish = finish::read(finish_reason.as_deref())?;
    let content = reply.get("content");
    if !content.is_array() {
        return Err(NoAnswer::NoCompletion);
    }
    Ok(Answer {
        finish_reason,
        usage: usage(reply.get("usage")),
        cost: crate::usage::cost(reply.get("usage")),
        served_model: reply.get("model").text(),
        reply_id: reply.get("id").text(),
        ..said(content).answer(offer, finish)
    })
}

fn said(content: Json) -> Said {
    let mut said = Said { reparsed: true, ..Said::default() };
    for block in content.items() {
        match block.get("type").text().as_deref() {
            Some("text") => said.text.extend(block.get("text").content()),
            Some("tool_use") => said.calls.push(ToolCall::new(block.get("name"), block.get("input"))),
            Some("thinking") => said.reasoning.extend(block.get("thinking").content()),
            // The work of the server's own tools.
            _ => {}
        }
    }
    said
}

/// The top-level counts leave out some `iterations`, such as a compaction, which are charged all the same.
fn usage(usage: Json) -> Option<Usage> {
    let top = counts(usage)?;
    let (mut sum, mut holds_answer) = (Usage::default(), false);
    for iteration in usage.get("iterations").items() {
        sum += counts(iteration).unwrap_or_default();
        holds_answer |=
            !matches!(iteration.get("type").text().as_deref(), Some("compaction" | "advisor_message"));
    }
    if !holds_answer {
        sum += top;
    }
    Some(if sum.total() > top.total() {
        Usage { reasoning: sum.reasoning.max(top.reasoning), ..sum }
    } else {
        top
    })
}

fn counts(usage: Json) -> Option<Usage> {
    let (uncached, output) = (usage.get("input_tokens").count()?, usage.get("output_tokens").count()?);
    let cached = usage.get("cache_read_input_tokens").count().unwrap_or(0);
    let cache_write = usage.get("cache_creation_input_tokens").count().unwrap_or(0);
    let reasoning = usage.get("output_tokens_details").get("thinking_tokens").count().unwrap_or(0);
    Some(Usage {
        input: uncached + cached + cache_write,
        output,
        cached,
        cache_write,
        reasoning: reasoning.min(output),
    })
}
