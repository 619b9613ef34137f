//! The wire form of OpenAI's Responses.

use axum::{http::StatusCode, response::Response};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Api, Completion, Denial, Incoming, Named, Question, json_reply, openai, prompt, tokens};
use crate::{Failure, bucket::Admission};

pub struct Responses;

impl Api for Responses {
    fn serves(&self, path: &str) -> bool {
        path == "/v1/responses"
    }

    fn question(&self, request: &Incoming) -> Result<Question, Denial> {
        let request: Request = request.json()?;
        let items = request.input.as_array().map_or(&[][..], Vec::as_slice);
        let contents = items.iter().map(|item| &item["content"]);
        let prompt = prompt([&request.instructions, &request.input].into_iter().chain(contents));
        Ok(Question {
            charge: tokens(&prompt).max(request.max_output_tokens.unwrap_or(0)),
            prompt,
            is_repair: items.iter().any(|item| item["role"] == "assistant"),
            model: request.model,
            tool: request.tools.into_iter().next().map(|tool| tool.name),
        })
    }

    fn completion(&self, completion: &Completion) -> Response {
        if completion.fails_by(Failure::GenerationFailed) {
            return openai::failed_generation(completion);
        }
        let truncated = completion.fails_by(Failure::Truncated);
        let status = if truncated { "incomplete" } else { "completed" };
        let reasoning = completion.reasoning.map(|text| {
            let summary = json!([{"type": "summary_text", "text": text}]);
            json!({"type": "reasoning", "id": format!("rs_{}", completion.number), "summary": summary})
        });
        let pieces = completion.pieces(
            |text| message(completion, status, json!({"type": "output_text", "text": text, "annotations": []})),
            |id, name, arguments| json!({"type": "function_call", "call_id": id, "status": status, "name": name, "arguments": arguments.to_string()}),
        );
        let items = pieces.unwrap_or_else(|| vec![answer(completion, status)]);
        let usage = completion.usage();
        let body = json!({
            "id": completion.id("resp_"),
            "object": "response",
            "created_at": Timestamp::now().as_second(),
            "status": status,
            "error": null,
            "incomplete_details": truncated.then(|| json!({"reason": "max_output_tokens"})),
            "model": completion.served_model,
            "output": Value::from_iter(reasoning.into_iter().chain(items)),
            "parallel_tool_calls": true,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": usage.input,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": usage.output,
                "output_tokens_details": {"reasoning_tokens": usage.reasoning},
                "total_tokens": usage.total,
            },
        });
        json_reply(StatusCode::OK, body.to_string())
    }

    fn denial(&self, denial: &Denial) -> Response {
        openai::denial(denial)
    }

    fn quota_headers(&self, admission: &Admission) -> Vec<(String, String)> {
        openai::quota_headers(admission)
    }

    fn request_id_header(&self) -> Option<&'static str> {
        Some("x-request-id")
    }

    fn opening(&self) -> &'static str {
        r#"{"object":"response","output":[{"type":"message","content":[{"type":"output_text","text":""#
    }
}

#[derive(Deserialize)]
struct Request {
    model: String,
    #[serde(default)]
    instructions: Value,
    input: Value,
    #[serde(default)]
    tools: Vec<Named>,
    max_output_tokens: Option<u64>,
}

fn answer(completion: &Completion, status: &str) -> Value {
    let (number, text) = (completion.number, &completion.output.text);
    if let Some(tool) = completion.tool() {
        let id = format!("call_{number}");
        return json!({"type": "function_call", "call_id": id, "status": status, "name": tool, "arguments": text});
    }
    let part = match completion.fails_by(Failure::Refusal) {
        true => json!({"type": "refusal", "refusal": text}),
        false => json!({"type": "output_text", "text": text, "annotations": []}),
    };
    message(completion, status, part)
}

fn message(completion: &Completion, status: &str, part: Value) -> Value {
    let id = format!("msg_{}", completion.number);
    json!({"type": "message", "id": id, "status": status, "role": "assistant", "content": [part]})
}
