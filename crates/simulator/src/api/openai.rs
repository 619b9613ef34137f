//! The errors and limits that OpenAI's two APIs share.

use std::time::Duration;

use axum::{http::StatusCode, response::Response};
use serde_json::json;

use super::{Completion, Denial, json_reply};
use crate::bucket::{Admission, Verdict};

pub fn denial(denial: &Denial) -> Response {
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
        Denial::Throttled(_) => throttle("Rate limit reached"),
        Denial::TooLarge => throttle("Request too large for the limit of tokens per minute"),
    };
    let kind = if status == StatusCode::TOO_MANY_REQUESTS { "requests" } else { "invalid_request_error" };
    let error = json!({"message": message, "type": kind, "param": null, "code": code});
    json_reply(status, json!({"error": error}).to_string())
}

/// OpenAI has no such report. This is Groq's.
pub fn failed_generation(completion: &Completion) -> Response {
    let error = json!({
        "message": "The model did not produce the requested form.",
        "type": "invalid_request_error",
        "code": if completion.tool().is_some() { "tool_use_failed" } else { "json_validate_failed" },
        "failed_generation": completion.output.text,
    });
    json_reply(StatusCode::BAD_REQUEST, json!({"error": error}).to_string())
}

pub fn quota_headers(admission: &Admission) -> Vec<(String, String)> {
    let mut headers = Vec::new();
    for (name, reading) in [("requests", Some(admission.requests)), ("tokens", admission.tokens)] {
        let Some(reading) = reading else { continue };
        headers.extend([
            (format!("x-ratelimit-limit-{name}"), reading.limit.to_string()),
            (format!("x-ratelimit-remaining-{name}"), reading.remaining.to_string()),
            (format!("x-ratelimit-reset-{name}"), go_duration(reading.until_full)),
        ]);
    }
    if let Verdict::Wait(wait) = admission.verdict {
        let millis = wait.as_nanos().div_ceil(1_000_000);
        headers.extend([
            ("retry-after-ms".into(), millis.to_string()),
            ("retry-after".into(), millis.div_ceil(1000).to_string()),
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
