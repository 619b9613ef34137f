//! Forms of traces that the recordings in `crates/probity/tests/recorded` do not hold.

use super::*;

const NOON: &str = "2026-03-01T12:00:00Z";
const ARGUMENTS: &str = r#"{"a": 1.50, "a": 2"#;

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub fn with(mut record: Value, more: Value) -> Value {
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

pub fn typed(value: &Value) -> Value {
    match value {
        Value::Null => json!({}),
        Value::Bool(_) => json!({"boolValue": value}),
        Value::Number(number) if number.is_i64() => json!({"intValue": number.to_string()}),
        Value::Number(_) => json!({"doubleValue": value}),
        Value::String(_) => json!({"stringValue": value}),
        Value::Array(items) => json!({"arrayValue": {"values": items.iter().map(typed).collect::<Value>()}}),
        Value::Object(map) => {
            let pairs = map.iter().map(|(key, value)| json!({"key": key, "value": typed(value)}));
            json!({"kvlistValue": {"values": pairs.collect::<Value>()}})
        }
    }
}

fn messages(parts: Value) -> Value {
    json!([{"role": "assistant", "parts": parts, "finish_reason": "stop"}])
}

pub fn saying(text: &str) -> Value {
    messages(json!([{"type": "reasoning", "content": "hm"}, {"type": "text", "content": text}]))
}

fn attributes(operation: &str, output: Value) -> Value {
    json!({"gen_ai.operation.name": operation, "gen_ai.request.model": "alias", "gen_ai.response.model": "m",
        "gen_ai.output.messages": output})
}

pub fn span(id: &str, operation: &str, output: Value) -> Value {
    let attributes = &typed(&attributes(operation, output))["kvlistValue"]["values"];
    json!({"traceId": "t", "spanId": id, "startTimeUnixNano": "1772366400000000000", "attributes": attributes})
}

pub fn spans(spans: &[Value]) -> Value {
    json!({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]})
}

pub fn events(events: &[Value]) -> Value {
    json!({"resourceLogs": [{"scopeLogs": [{"logRecords": events}]}]})
}

pub fn generation(id: &str, output: Value) -> Value {
    json!({"id": id, "traceId": "t", "type": "GENERATION", "startTime": NOON, "model": "m", "output": output})
}

pub fn completion(content: &str) -> Value {
    json!({"choices": [{"finish_reason": "stop", "message": {"role": "assistant", "content": content,
        "reasoning_content": "a... (litellm_truncated skipped 9 chars) ...z"}}]})
}

pub fn payload(response: Value) -> Value {
    json!({"id": "c", "call_type": "acompletion", "status": "success", "startTime": 1_772_366_400.0, "model": "m",
        "model_group": "alias", "cache_hit": null, "response": response})
}

fn flat(attributes: Value) -> Value {
    json!({"span_id": "c", "start_time": NOON, "attributes": with(json!({"gen_ai.request.model": "m"}), attributes)})
}

fn invocation(body: Value) -> Value {
    json!({"schemaType": "ModelInvocationLog", "timestamp": NOON, "requestId": "c", "modelId": "m",
        "output": {"outputContentType": "application/json", "outputBodyJson": body}})
}

#[test]
fn every_form_gives_the_answer_with_its_id_model_and_time() {
    let text = |value: Value| Value::from(value.to_string());
    for record in [
        spans(&[span("c", "generate_content", text(saying("A")))]),
        span("c", "chat", saying("A")),
        with(attributes("chat", saying("A")), json!({"span_id": "c", "timestamp": NOON})),
        generation("c", json!("A")),
        json!({"data": [generation("c", json!({"role": "assistant", "content": "A"}))], "meta": {}}),
        json!({"id": "c", "type": "GENERATION", "start_time": "2026-03-01 12:00:00.000000",
            "provided_model_name": "m", "output": text(completion("A"))}),
        json!({"trace": {"output": "B"}, "observations": [generation("c", json!("A"))]}),
        json!({"id": "t", "projectId": "p", "output": "B", "observations": [generation("c", json!("A"))]}),
        generation("c", json!({"index": 0, "message": {"role": "assistant", "content": "A"}})),
        generation(
            "c",
            json!({"content": {"role": "model", "parts": [{"text": "A"}]}, "usage_metadata": {}}),
        ),
        generation(
            "c",
            json!({"output": {"message": {"role": "assistant", "content": [{"text": "A"}]}}, "stopReason": "end_turn"}),
        ),
        generation(
            "c",
            json!({"gen_ai.event.content": text(json!({"index": 0, "message": {"role": "Assistant", "content": "A"}}))}),
        ),
        span("c", "acompletion", saying("A")),
        span("c", "an_operation_of_tomorrow", saying("A")),
        flat(json!({"gen_ai.completion": text(json!([{"role": "assistant", "content": "A"}]))})),
        flat(
            json!({"gen_ai.completion.0.role": "thinking", "gen_ai.completion.0.content": "hm", "gen_ai.completion.1.content": "A"}),
        ),
        flat(json!({"ai.response.text": "A"})),
        flat(json!({"openinference.span.kind": "LLM", "output.value": "A"})),
        flat(
            json!({"openinference.span.kind": "LLM", "llm.output_messages.0.message.content": "A", "llm.output_messages.1.message.content": "B"}),
        ),
        flat(json!({"llm.output_messages.0.message.contents.0.message_content.text": "A"})),
        invocation(
            json!({"output": {"message": {"role": "assistant", "content": [{"text": "A"}]}}, "stopReason": "end_turn"}),
        ),
        invocation(
            json!({"type": "message", "content": [{"type": "text", "text": "A"}], "stop_reason": "end_turn"}),
        ),
        invocation(json!({"generation": "A", "stop_reason": "stop"})),
        invocation(json!({"outputs": [{"text": "A", "stop_reason": "stop"}]})),
        invocation(json!({"results": [{"outputText": "A", "completionReason": "FINISH"}]})),
        span("c", "chat.completions", saying("A")),
        with(payload(completion("A")), json!({"call_type": "pass_through_endpoint"})),
        with(generation("c", completion("A")), json!({"type": "generation"})),
        payload(json!({"object": "text_completion", "choices": [{"text": "A"}]})),
        json!({"data": [{"request_id": "c", "call_type": "completion", "startTime": NOON, "model": "m",
            "cache_hit": "False", "response": text(completion("A"))}]}),
    ] {
        for log in [record.to_string(), format!("{record:#}"), format!("[{record}]")] {
            let Entry { id, model, time, answer, .. } = only(&log);
            let read = (id.as_deref(), model.as_deref(), time, answer.unwrap().text);
            assert_eq!(read, (Some("c"), Some("m"), NOON.parse().ok(), b"A".to_vec()), "{log}");
        }
    }
}

#[test]
fn tool_arguments_keep_their_raw_text() {
    let call = json!({"type": "function", "function": {"name": "f", "arguments": ARGUMENTS}});
    let item = json!({"type": "function_call", "call_id": "1", "arguments": ARGUMENTS});
    for record in [
        generation(
            "c",
            json!({"role": "assistant", "tool_calls": [{"args": {}}], "additional_kwargs": {"tool_calls": [call]}}),
        ),
        generation("c", json!([{"type": "reasoning", "id": "r", "summary": []}, item])),
        generation("c", item),
        generation("c", json!([{"toolCallId": "1", "toolName": "f", "input": ARGUMENTS}])),
        generation(
            "c",
            json!({"candidates": [{"content": {"parts": [{"function_call": {"args": ARGUMENTS}}]}}]}),
        ),
    ] {
        assert_eq!(outline(record.to_string()), format!("1:{ARGUMENTS}"), "{record}");
    }
    let arguments = r#"{"n":9007199254740993,"x":1.50,"z":[null,true,"7"]}"#;
    let call = json!([{"type": "tool_call", "arguments": arguments.parse::<Value>().unwrap()}]);
    assert_eq!(outline(span("c", "chat", messages(call)).to_string()), format!("1:{arguments}"));
}

#[test]
fn an_answer_that_resembles_a_wrapper_is_graded_as_written() {
    for output in [
        json!({}),
        json!({"choices": ["a", "b"]}),
        json!({"role": "assistant", "name": "Ann"}),
        json!({"type": "text", "text": "a"}),
        json!([{"type": "message", "text": "a"}]),
        json!({"name": "[REDACTED]"}),
        json!({"message": {"role": "assistant", "content": "a"}}),
    ] {
        assert_eq!(outline(generation("c", output.clone()).to_string()), format!("1:{output}"));
    }
    let plain = r#"{"output":"A","type":"event","span_id":"s","startTime":1,"response":2,"data":[],"observations":[],"object":"chat.completion"}"#;
    assert_eq!(outline(plain), "1:A");
}

#[test]
fn what_the_log_does_not_hold_intact_is_unmeasured_with_its_cause() {
    let sound = || payload(completion("A"));
    for (record, words) in [
        (span("c", "chat", messages(json!([{"type": "text"}]))), "without its content"),
        (span("c", "chat", saying("A").to_string()[..50].into()), "shortened"),
        (span("c", "chat", saying("[REDACTED]")), "redacted"),
        (span("c", "chat", saying(r#"{"a": "b... [TRUNCATED]"#)), "shortened"),
        (flat(json!({"gen_ai.completion.0.content": "A", "gen_ai.output.truncated": "true"})), "shortened"),
        (flat(json!({"gen_ai.completion.0.finish_reason": "stop"})), "content capture"),
        (flat(json!({"mlflow.spanType": "\"CHAT_MODEL\""})), "no answer"),
        (
            flat(
                json!({"output.value": r#"{"choices"#, "output.mime_type": "application/json", "llm.output_messages.0.message.content": r#"{"a": "bc"#}),
            ),
            "shortened",
        ),
        (
            with(
                generation("c", json!("A")),
                json!({"metadata": {"attributes": {"anthropic.content.truncated": true}}}),
            ),
            "shortened",
        ),
        (generation("c", json!({"text": "A", "finishReason": "stop"})), "envelope"),
        (invocation(json!([{"type": "message_start"}])), "stream"),
        (invocation(json!({"words": "A"})), "envelope"),
        (with(invocation(Value::Null), json!({"output": {"outputBodyS3Path": "s3://b/k"}})), "S3"),
        (generation("c", Value::Null), "no `output`"),
        (
            generation("c", json!({"role": "assistant", "content": "[]", "finish_reason": "tool_calls"})),
            "without its content",
        ),
        (generation("c", json!("<fully masked due to failed mask function>")), "redacted"),
        (with(generation("c", json!("A")), json!({"metadata": {"cache_hit": true}})), "cache"),
        (payload(completion("redacted-by-litellm")), "redacted"),
        (payload(json!({"text": "redacted-by-litellm"})), "redacted"),
        (payload(completion("{... (litellm_truncated skipped 9 chars) ...}")), "shortened"),
        (
            payload(json!("{'id': ...truncated by litellm, this logger does not support large content")),
            "shortened",
        ),
        (payload(json!("{}")), "store_prompts_in_spend_logs"),
        (with(sound(), json!({"cache_hit": true})), "cache"),
        (with(sound(), json!({"cache_hit": "True"})), "cache"),
        (with(sound(), json!({"status": "failure", "call_type": "", "error_str": "Oops"})), "failed: Oops"),
    ] {
        let entry = only(record.to_string());
        let Unusable { fault, is_bad_line } = entry.answer.unwrap_err();
        assert_eq!(
            (fault.kind, is_bad_line, entry.model.as_deref()),
            (FaultKind::Unreadable, false, Some("m"))
        );
        assert!(fault.message.contains(words), "{record}: {}", fault.message);
    }
}

#[test]
fn a_failed_call_is_unmeasured_under_the_cause_that_it_gives() {
    let failed = |error| with(payload(Value::Null), json!({"status": "failure", "error_str": error}));
    for (record, kind) in [
        (with(invocation(Value::Null), json!({"errorCode": "ThrottlingException"})), FaultKind::RateLimited),
        (failed("429"), FaultKind::RateLimited),
        (
            failed("Error code: 401 - {'error': {'message': 'Your request timed out'}}"),
            FaultKind::Authentication,
        ),
        (failed("Error code: 529 - {}"), FaultKind::ServerError),
        (failed("openai.APITimeoutError: Request timed out."), FaultKind::Deadline),
        (failed("Connection timed out"), FaultKind::Deadline),
        (failed("APIError: something else"), FaultKind::Unreadable),
    ] {
        assert_eq!(only(record.to_string()).answer.unwrap_err().fault.kind, kind, "{record}");
    }
}

#[test]
fn the_models_own_failures_stay_measured() {
    let ended =
        |reason| span("c", "chat", json!([{"role": "assistant", "parts": [], "finish_reason": reason}]));
    let rejected = |error| with(payload(Value::Null), json!({"status": "failure", "error_str": error}));
    let cut_call = json!({"role": "assistant", "content": [{"type": "tool_use", "input": {}}], "stop_reason": "max_tokens"});
    assert_eq!(outline(generation("c", cut_call).to_string()), "1:");
    for (record, finish) in [
        (ended("content_filter"), Finish::Refusal),
        (generation("c", json!({"role": "assistant", "content": null, "refusal": "No"})), Finish::Refusal),
        (ended("RECITATION"), Finish::Refusal),
        (ended("content-filter"), Finish::Refusal),
        (ended("malformed_tool_use"), Finish::GenerationFailed),
        (ended("other"), Finish::Stop),
        (rejected(r#"GroqException - {"code":"json_validate_failed"}"#), Finish::GenerationFailed),
        (rejected("BedrockException - Model produced invalid sequence"), Finish::GenerationFailed),
    ] {
        assert_eq!(only(record.to_string()).answer.unwrap().finish, finish, "{record}");
    }
}

#[test]
fn what_is_no_model_call_is_not_counted() {
    let others = lines(&[
        spans(&[
            span("a", "invoke_agent", saying("A")),
            span("e", "embeddings", Value::Null),
            json!({"name": "GET"}),
        ]),
        json!({"context": {"span_id": "0x1"}, "attributes": {"http.route": "/"}}),
        with(generation("s", json!("A")), json!({"type": "SPAN"})),
        with(generation("p", json!("A")), json!({"name": "triage:ai.generateText"})),
        json!({"id": "t", "projectId": "p", "output": "A", "observations": []}),
        with(payload(json!({"data": []})), json!({"call_type": "aembedding"})),
        with(payload(completion("A")), json!({"call_type": "aget_responses"})),
        json!({"data": [], "meta": {}}),
        flat(json!({"llm.request.type": "embedding"})),
        flat(json!({"openinference.span.kind": "AGENT", "output.value": "A"})),
        with(invocation(json!({"embedding": [1]})), json!({"modelId": "amazon.titan-embed-text-v2:0"})),
    ]);
    assert!(matches!(read(Cursor::new(others.clone())), Err(LogError::NoModelCall)));
    let calls = spans(&[span("b", "chat", saying("B")), span("c", "chat", saying("C"))]);
    assert_eq!(outline(others + &calls.to_string()), "12:B 12:C");
}

#[test]
fn a_call_inside_a_page_has_its_own_line() {
    let (first, second) = (generation("a", json!("A")), generation("b", json!("B")));
    assert_eq!(outline(format!("{{\n\"data\": [\n7,\n{first},\n{second}\n]}}")), "3! 4:A 5:B");
}

#[test]
fn a_generation_whose_name_only_ends_like_a_repeating_step_is_read() {
    let named = with(generation("g", json!("A")), json!({"name": "openai.generateText"}));
    assert_eq!(read(Cursor::new(named.to_string())).unwrap().count(), 1);
}

#[test]
fn a_call_is_held_to_the_tools_of_its_request_where_the_log_has_them() {
    let call = json!({"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": "{}"}}]});
    for (name, expected) in [("f", true), ("g", false)] {
        let tool = json!({"type": "function", "function": {"name": name, "parameters": {}}});
        let converse = json!({"stopReason": "tool_use",
            "output": {"message": {"role": "assistant", "content": [{"toolUse": {"name": "f", "input": {}}}]}}});
        let request = |input: Value| with(generation("c", call.clone()), json!({"input": input}));
        for record in [
            json!({"output": call, "tools": [tool]}),
            json!({"object": "response", "tools": [{"name": name}], "output": [{"type": "function_call", "name": "f", "arguments": "{}"}]}),
            request(json!([{"role": "tool", "content": tool}])),
            request(json!({"config": {"tools": [{"function_declarations": [{"name": name}]}]}})),
            with(
                invocation(converse),
                json!({"input": {"inputBodyJson": {"toolConfig": {"tools": [{"toolSpec": {"name": name}}]}}}}),
            ),
        ] {
            assert_eq!(only(record.to_string()).answer.unwrap().tool_calls[0].offered, expected, "{record}");
        }
        let beside_a_nameless_tool = request(json!({"tools": [tool, {"type": "mcp"}]}));
        assert!(only(beside_a_nameless_tool.to_string()).answer.unwrap().tool_calls[0].offered);
    }
}

#[test]
fn json_that_is_only_in_the_reasoning_is_named_as_such() {
    let draft = r#"{"a": 1}"#;
    for record in [
        span("c", "chat", messages(json!([{"type": "reasoning", "content": draft}]))),
        generation("c", json!({"role": "assistant", "content": "", "reasoning_content": draft})),
        generation(
            "c",
            json!({"type": "ai", "content": "", "additional_kwargs": {"reasoning_content": draft}}),
        ),
        generation("c", json!([{"type": "thinking", "thinking": draft}])),
        json!({"output": "", "reasoning_content": draft}),
    ] {
        assert_eq!(only(record.to_string()).answer.unwrap().finish, Finish::AnswerInReasoning, "{record}");
    }
}

#[test]
fn cached_tokens_are_a_part_of_the_input() {
    let counted = |counts: Value| flat(with(json!({"ai.response.text": "A"}), counts));
    let observed = |usage: Value| with(generation("c", json!("A")), json!({"usageDetails": usage}));
    for record in [
        counted(
            json!({"gen_ai.usage.input_tokens": 10, "gen_ai.usage.cache_read.input_tokens": 8, "gen_ai.usage.output_tokens": 1}),
        ),
        counted(
            json!({"gen_ai.usage.prompt_tokens": 2, "gen_ai.usage.cache_read_input_tokens": 8, "gen_ai.usage.completion_tokens": 1}),
        ),
        counted(
            json!({"llm.token_count.prompt": 10, "llm.token_count.prompt_details.cache_read": 8, "llm.token_count.completion": 1}),
        ),
        observed(json!({"input": 2, "input_cached_tokens": 8, "output": 1, "total": 11})),
        observed(
            json!({"prompt_tokens": 10, "prompt_tokens_details": {"cached_tokens": 8}, "completion_tokens": 1}),
        ),
    ] {
        let usage = only(record.to_string()).answer.unwrap().usage.unwrap();
        assert_eq!([usage.input, usage.cached, usage.output], [10, 8, 1], "{record}");
    }
}
