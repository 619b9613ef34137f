//! Tells what an API or a library put around an answer from the answer itself, also where no reader knows the form.

use probity_domain::text::one_line;
use probity_provider::Json;

use super::reply;

/// Keys that APIs and libraries write, and answers hardly ever do.
const KEYS: [&str; 30] = [
    "ResponseMetadata",
    "additional_kwargs",
    "amazon-bedrock-invocationMetrics",
    "completionReason",
    "contentBlockDelta",
    "done_reason",
    "eval_count",
    "finishReason",
    "finish_reason",
    "generated_text",
    "generationInfo",
    "generation_info",
    "generation_token_count",
    "invalid_tool_calls",
    "lc_kwargs",
    "llmOutput",
    "llm_output",
    "messageStart",
    "outputBodyJson",
    "outputBodyS3Path",
    "outputTokenCount",
    "providerMetadata",
    "raw_responses",
    "response_metadata",
    "stopReason",
    "stop_reason",
    "system_fingerprint",
    "token_usage",
    "usageMetadata",
    "usage_metadata",
];
const OBJECTS: [&str; 4] = ["chat.completion", "chat.completion.chunk", "text_completion", "response"];
const TYPES: [&str; 9] = [
    "AIMessage",
    "AIMessageChunk",
    "ChatGeneration",
    "LLMResult",
    "message_start",
    "content_block_delta",
    "response.created",
    "response.completed",
    "output_text",
];
/// How deep an envelope is looked for, as in `{"result": {"messages": [{…}]}}`.
const DEPTH: usize = 3;

/// How a library's object starts when Python prints it, and what then follows somewhere.
const CLASS_ENDINGS: [&str; 9] =
    ["Message", "Chunk", "Completion", "Response", "Result", "Block", "Choice", "Generation", "Output"];
const PRINTED_FIELDS: [&str; 7] =
    ["additional_kwargs=", "finish_reason=", "stop_reason=", "role=", "usage=", "content=", "type='text'"];
const PRINTED_KEYS: [&str; 4] =
    ["'finish_reason':", "'stop_reason':", "'stopReason':", "'response_metadata':"];

/// What gives it away, if `output` is an envelope: as JSON, or printed.
pub fn sign_in(output: &[u8]) -> Option<String> {
    let json = Json::whole(output);
    if json.is_null() { printed(output.trim_ascii()) } else { sign(json, DEPTH) }
}

fn sign(json: Json, depth: usize) -> Option<String> {
    let deeper = |inner: Json| sign(inner, depth.checked_sub(1)?);
    if json.is_array() {
        // Events of a stream show it at once, and a conversation at its end.
        return json.items().next().into_iter().chain(json.items().skip(1).last()).find_map(deeper);
    }
    json.members().find_map(|(key, value)| {
        let name = key.raw().get(1..key.raw().len().saturating_sub(1)).unwrap_or_default();
        let is_sign = match name {
            b"choices" | b"candidates" => reply::is_one(|name| json.get(name)),
            b"usage" => {
                value.members().any(|(name, _)| name.raw().to_ascii_lowercase().ends_with(b"tokens\""))
            }
            b"object" => OBJECTS.iter().any(|kind| value.is(kind)),
            b"type" => TYPES.iter().any(|kind| value.is(kind)),
            // Without a role, this is what a model writes when it fails to make a real call.
            b"tool_calls" | b"function_call" => !json.get("role").is_null(),
            b"lc" => json.get("id").is_array(),
            b"generations" => value.first().first().is_object(),
            name => KEYS.iter().any(|known| known.as_bytes() == name),
        };
        if is_sign {
            Some(format!("it has `{}`", one_line(&String::from_utf8_lossy(name), 40)))
        } else {
            deeper(value)
        }
    })
}

fn printed(output: &[u8]) -> Option<String> {
    let text = str::from_utf8(output).ok()?;
    let mut events = text.lines().take(2).filter_map(|line| line.strip_prefix("data:"));
    if (text.starts_with("data:") || text.starts_with("event:"))
        && events.any(|event| sign(Json::whole(event.as_bytes()), DEPTH).is_some())
    {
        return Some("it is a stream of events".to_owned());
    }
    let class = text.trim_start_matches('[').split(['(', '[']).next().unwrap_or_default();
    let is_class = class.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && CLASS_ENDINGS.iter().any(|end| class.ends_with(end));
    let has_fields = |fields: &[&str]| fields.iter().any(|field| text.contains(field));
    let is_printed = is_class && has_fields(&PRINTED_FIELDS)
        || text.starts_with("content=") && has_fields(&["additional_kwargs=", "response_metadata="])
        || (text.starts_with("{'") || text.starts_with("[{'")) && has_fields(&PRINTED_KEYS)
        || text.starts_with('<') && text.ends_with('>') && has_fields(&[" object at 0x", "<class '"])
        || text == "[object Object]";
    is_printed.then(|| "it is a printed object".to_owned())
}
