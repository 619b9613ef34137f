use super::*;

fn openai(status: u16, body: &str) -> Entry {
    only(format!(
        r#"{{"id":"batch_req_1","custom_id":"c","response":{{"status_code":{status},"body":{body}}},"error":null}}"#
    ))
}

fn anthropic(message: &str) -> Entry {
    only(format!(r#"{{"custom_id":"c","result":{{"type":"succeeded","message":{message}}}}}"#))
}

#[test]
fn each_api_gives_its_answer_without_its_reasoning() {
    let chat = r#"{"id":"r","object":"chat.completion","created":1772366400,"model":"m","choices":[{"message":{"reasoning":"no","content":"ab"}}],"usage":{"prompt_tokens":10,"completion_tokens":5,"prompt_tokens_details":{"cached_tokens":4},"completion_tokens_details":{"reasoning_tokens":3}}}"#;
    let responses = r#"{"id":"r","object":"response","created_at":1772366400.0,"model":"m","status":"completed","error":null,"output":[{"type":"reasoning","content":[{"type":"reasoning_text","text":"no"}]},{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"no"}]},{"type":"message","content":[{"type":"output_text","text":"ab"}]}],"usage":{"input_tokens":10,"output_tokens":5,"input_tokens_details":{"cached_tokens":4},"output_tokens_details":{"reasoning_tokens":3}}}"#;
    let message = r#"{"id":"r","type":"message","role":"assistant","model":"m","content":[{"type":"thinking","thinking":"no"},{"type":"text","text":"a"},{"type":"text","text":"b"}],"usage":{"input_tokens":5,"cache_read_input_tokens":4,"cache_creation_input_tokens":1,"output_tokens":5,"output_tokens_details":{"thinking_tokens":3}}}"#;
    for (entry, body, time) in [
        (openai(200, chat), chat, Some(1_772_366_400)),
        (openai(200, responses), responses, Some(1_772_366_400)),
        (anthropic(message), message, None),
    ] {
        assert_eq!((entry.id.as_deref(), entry.model.as_deref()), (Some("c"), Some("m")));
        assert_eq!(entry.time.map(|time| time.as_second()), time);
        assert_eq!(only(body), Entry { id: Some("r".into()), ..entry.clone() });
        let answer = entry.answer.unwrap();
        assert_eq!(
            (answer.text, answer.finish, answer.reply_id),
            (b"ab".into(), Finish::Stop, Some("r".into()))
        );
        let usage = answer.usage.unwrap();
        assert_eq!([usage.input, usage.output, usage.cached, usage.reasoning], [10, 5, 4, 3]);
    }
}

#[test]
fn bodies_of_gemini_and_bedrock_are_not_taken_for_plain_records() {
    for (body, expected) in [
        (r#"{"candidates":[{"content":{"parts":[{"text":"a"}]}}]}"#, "1:a"),
        (r#"{"promptFeedback":{"blockReason":"SAFETY"},"usageMetadata":{}}"#, "1:"),
        (
            r#"{"output":{"message":{"role":"assistant","content":[{"text":"a"}]}},"stopReason":"end_turn"}"#,
            "1:a",
        ),
    ] {
        assert_eq!(outline(body), expected);
    }
}

#[test]
fn tool_calls_refusals_and_cut_answers_are_measured() {
    for (entry, text, finish) in [
        (
            openai(
                200,
                r#"{"choices":[{"message":{"content":"Sure","tool_calls":[{"function":{"arguments":"{}"}}]}}]}"#,
            ),
            "{}",
            Finish::Stop,
        ),
        (
            openai(200, r#"{"choices":[{"message":{"function_call":{"arguments":"{}"}}}]}"#),
            "{}",
            Finish::Stop,
        ),
        (openai(200, r#"{"output":[{"type":"function_call","arguments":"{}"}]}"#), "{}", Finish::Stop),
        (
            openai(200, r#"{"output":[{"type":"message","content":[{"type":"refusal","refusal":"No"}]}]}"#),
            "No",
            Finish::Refusal,
        ),
        (
            openai(
                200,
                r#"{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"output":[]}"#,
            ),
            "",
            Finish::Length,
        ),
        (
            openai(
                200,
                r#"{"status":"incomplete","incomplete_details":{"reason":"content_filter"},"output":[]}"#,
            ),
            "",
            Finish::Refusal,
        ),
        (
            openai(400, r#"{"error":{"code":"json_validate_failed","failed_generation":"{"}}"#),
            "{",
            Finish::GenerationFailed,
        ),
        (
            anthropic(
                r#"{"content":[{"type":"text","text":"Sure"},{"type":"tool_use","input":{"a":1.0, "a":2}}]}"#,
            ),
            r#"{"a":1.0, "a":2}"#,
            Finish::Stop,
        ),
        (anthropic(r#"{"content":[],"stop_reason":"refusal"}"#), "", Finish::Refusal),
        (
            anthropic(r#"{"content":[{"type":"text","text":"{"}],"stop_reason":"max_tokens"}"#),
            "{",
            Finish::Length,
        ),
        (
            anthropic(r#"{"content":[],"stop_reason":"schema_enforcement_failed"}"#),
            "",
            Finish::GenerationFailed,
        ),
    ] {
        assert_eq!(entry.answer.map(|answer| (answer.text, answer.finish)), Ok((text.into(), finish)));
    }
}

#[test]
fn a_request_without_an_answer_is_unmeasured_and_no_bad_line() {
    let record = |fields: &str| only(format!(r#"{{"custom_id":"c",{fields}}}"#));
    for (entry, kind) in [
        (openai(429, r#"{"error":{"message":"Slow down"}}"#), FaultKind::RateLimited),
        (openai(200, r#"{"status":"failed","output":[]}"#), FaultKind::ServerError),
        (anthropic(r#"{"content":[],"stop_reason":"pause_turn"}"#), FaultKind::ServerError),
        (record(r#""response":null,"error":{"code":"batch_expired","message":"Late"}"#), FaultKind::Deadline),
        (
            record(
                r#""result":{"type":"errored","error":{"type":"error","error":{"type":"billing_error"}}}"#,
            ),
            FaultKind::Billing,
        ),
        (record(r#""result":{"type":"expired"}"#), FaultKind::Deadline),
        (record(r#""result":{"type":"canceled"}"#), FaultKind::Rejected),
    ] {
        let unusable = entry.answer.unwrap_err();
        assert_eq!(
            (entry.id.as_deref(), unusable.fault.kind, unusable.is_bad_line),
            (Some("c"), kind, false)
        );
    }
    assert!(cause(r#"{"custom_id":"c","method":"POST","body":{}}"#).contains("output file"));
}
