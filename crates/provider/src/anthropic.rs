//! Anthropic's Messages.

use probity_domain::{Answer, Finish, Mode, Usage};

use crate::{errors, json::Json, reply::NoAnswer, said::Said};

pub fn answer(reply: Json<'_>, mode: Option<Mode>) -> Result<Answer, NoAnswer<'_>> {
    if errors::is_reported_in(reply) {
        return Err(NoAnswer::Error(reply));
    }
    let finish_reason = reply.get("stop_reason").text();
    let finish = match finish_reason.as_deref() {
        // The server stopped a long turn before the model had finished it.
        Some(reason @ "pause_turn") => return Err(NoAnswer::Abandoned(reason.to_owned())),
        Some("refusal") => Finish::Refusal,
        Some("max_tokens" | "model_context_window_exceeded") => Finish::Length,
        Some("schema_enforcement_failed") => Finish::GenerationFailed,
        _ => Finish::Stop,
    };
    let content = reply.get("content");
    if !content.is_array() {
        return Err(NoAnswer::NoCompletion);
    }
    let (text, finish) = said(content).answer(mode, finish);
    Ok(Answer {
        text,
        finish,
        finish_reason,
        usage: usage(reply.get("usage")),
        served_model: reply.get("model").text(),
        fingerprint: None,
        reply_id: reply.get("id").text(),
    })
}

fn said(content: Json) -> Said {
    let mut said = Said::default();
    for block in content.items() {
        match block.get("type").text().as_deref() {
            Some("text") => said.text.extend(block.get("text").content()),
            Some("tool_use") => said.calls.push(block.get("input").content()),
            // Thinking, and the work of the server's own tools.
            _ => {}
        }
    }
    said
}

fn usage(usage: Json) -> Option<Usage> {
    let (uncached, output) = (usage.get("input_tokens").count()?, usage.get("output_tokens").count()?);
    let cached = usage.get("cache_read_input_tokens").count().unwrap_or(0);
    let written = usage.get("cache_creation_input_tokens").count().unwrap_or(0);
    let reasoning = usage.get("output_tokens_details").get("thinking_tokens").count().unwrap_or(0);
    Some(Usage { input: uncached + cached + written, output, cached, reasoning: reasoning.min(output) })
}
