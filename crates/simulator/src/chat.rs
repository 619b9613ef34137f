//! The wire form of OpenAI's Chat Completions.

use std::time::{Duration, UNIX_EPOCH};

use axum::http::{HeaderMap, StatusCode, header::AUTHORIZATION};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Failure,
    api::{Completion, Denial, Question, tokens},
    bucket::{Admission, Verdict},
    output::Intent,
};

pub const OPENING: &str = r#"{"choices":[{"index":0,"message":{"role":"assistant","content":""#;

pub fn key(headers: &HeaderMap) -> Option<&str> {
    headers.get(AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")
}

pub fn question(body: &[u8]) -> Result<Question, Denial> {
    let request: Request =
        serde_json::from_slice(body).map_err(|error| Denial::Malformed(error.to_string()))?;
    let texts = request.messages.iter().flat_map(|message| match &message.content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => Vec::from_iter(content.as_str()),
    });
    Ok(Question {
        prompt: texts.collect::<Vec<_>>().join("\n"),
        is_repair: request.messages.iter().any(|message| message.role == "assistant"),
        model: request.model,
        tool: request.tools.into_iter().next().map(|tool| tool.function.name),
        output_cap: request.max_completion_tokens.or(request.max_tokens),
    })
}

#[derive(Deserialize)]
struct Request {
    model: String,
    messages: Vec<Message>,
    #[serde(default)]
    tools: Vec<Tool>,
    max_completion_tokens: Option<u64>,
    max_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Message {
    #[serde(default)]
    role: String,
    #[serde(default)]
    content: Value,
}

#[derive(Deserialize)]
struct Tool {
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
}

pub fn completion(completion: &Completion) -> Value {
    let Completion { number, question, output, served_model, fingerprint, reply_id } = completion;
    let mut message = json!({"role": "assistant", "content": null, "refusal": null});
    let mut finish_reason = "stop";
    match (output.intent, &question.tool) {
        (Intent::Fail(Failure::Refusal), _) => message["refusal"] = json!(output.text),
        (Intent::Fail(Failure::NoJson), _) | (_, None) => message["content"] = json!(output.text),
        (_, Some(tool)) => {
            let function = json!({"name": tool, "arguments": output.text});
            message["tool_calls"] =
                json!([{"id": format!("call_{number}"), "type": "function", "function": function}]);
            finish_reason = "tool_calls";
        }
    }
    if output.intent == Intent::Fail(Failure::Truncated) {
        finish_reason = "length";
    }
    let (input, output) = (tokens(&question.prompt), tokens(&output.text));
    let created = UNIX_EPOCH.elapsed().unwrap_or_default();
    // The time keeps ids fresh from one simulator to the next.
    let fresh_id = format!("chatcmpl-sim-{:x}-{number}", created.as_micros());
    json!({
        "id": reply_id.unwrap_or(&fresh_id),
        "object": "chat.completion",
        "created": created.as_secs(),
        "model": served_model,
        "system_fingerprint": fingerprint,
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output}
    })
}

pub fn denial(denial: &Denial) -> (StatusCode, Value) {
    let throttle = |message: &str| (StatusCode::TOO_MANY_REQUESTS, "rate_limit_exceeded", message.to_owned());
    let (status, code, message) = match denial {
        Denial::WrongKey(key) => {
            (StatusCode::UNAUTHORIZED, "invalid_api_key", format!("Incorrect API key provided: {key}"))
        }
        Denial::Malformed(cause) => {
            (StatusCode::BAD_REQUEST, "invalid_body", format!("Invalid body: {cause}"))
        }
        Denial::UnknownModel(model) => {
            (StatusCode::NOT_FOUND, "model_not_found", format!("The model `{model}` does not exist"))
        }
        Denial::Throttled => throttle("Rate limit reached"),
        Denial::TooLarge => throttle("Request too large for the limit of tokens per minute"),
    };
    let kind = if status == StatusCode::TOO_MANY_REQUESTS { "requests" } else { "invalid_request_error" };
    (status, json!({"error": {"message": message, "type": kind, "param": null, "code": code}}))
}

pub fn quota_headers(admission: &Admission) -> Vec<(&'static str, String)> {
    let mut headers = vec![
        ("x-ratelimit-limit-requests", admission.requests.limit.to_string()),
        ("x-ratelimit-remaining-requests", admission.requests.remaining.to_string()),
        ("x-ratelimit-reset-requests", go_duration(admission.requests.until_full)),
    ];
    if let Some(tokens) = admission.tokens {
        headers.extend([
            ("x-ratelimit-limit-tokens", tokens.limit.to_string()),
            ("x-ratelimit-remaining-tokens", tokens.remaining.to_string()),
            ("x-ratelimit-reset-tokens", go_duration(tokens.until_full)),
        ]);
    }
    if let Verdict::Wait(wait) = admission.verdict {
        let millis = wait.as_nanos().div_ceil(1_000_000);
        headers.extend([
            ("retry-after-ms", millis.to_string()),
            ("retry-after", millis.div_ceil(1000).to_string()),
        ]);
    }
    headers
}

/// Rounded up to a millisecond.
fn go_duration(duration: Duration) -> String {
    let millis = duration.as_nanos().div_ceil(1_000_000);
    let seconds = (millis % 60_000) as f64 / 1000.0;
    match millis {
        1..1000 => format!("{millis}ms"),
        0 | 1000..60_000 => format!("{seconds}s"),
        _ => format!("{}m{seconds}s", millis / 60_000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn resets_are_written_as_openai_writes_them() {
        let written =
            [0, 19_001, 8_640_000, 360_000_000].map(|micros| go_duration(Duration::from_micros(micros)));
        assert_eq!(written, ["0s", "20ms", "8.64s", "6m0s"]);
    }
}
