//! The request of a call, in each format that holds one.

use probity_domain::RequestGap::{self, *};

use super::*;

fn schema() -> Value {
    json!({"type": "object", "properties": {"total": {"type": "number"}}})
}

/// What every format's spelling of one conversation must come to.
fn conversation() -> Value {
    json!([
        {"role": "system", "content": "Be exact"},
        {"role": "user", "content": "Birch?"},
        {"role": "assistant", "content": null, "tool_calls":
            [{"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{\"n\":1}"}}]},
        {"role": "tool", "content": "12", "tool_call_id": "c1"},
    ])
}

fn span(mut attributes: Value) -> Value {
    attributes["gen_ai.operation.name"] = "chat".into();
    attributes["gen_ai.completion"] = "{}".into();
    json!({"traceId": "t", "spanId": "1", "start_time": "2026-03-01T12:00:00Z", "end_time": "2026-03-01T12:00:01.25Z", "attributes": attributes})
}

fn bedrock(body: Value) -> Value {
    json!({"schemaType": "ModelInvocationLog", "modelId": "m", "input": {"inputBodyJson": body}, "output": {"outputBodyJson": {"generation": "{}"}}})
}

fn event(name: &str, second: u32, body: Value) -> String {
    let time = format!("2026-03-01T12:00:0{second}Z");
    json!({"traceId": "t", "spanId": "1", "eventName": format!("gen_ai.{name}"), "timestamp": time, "body": body}).to_string()
}

#[test]
fn every_spelling_of_a_request_is_read_as_the_same() {
    let (call, chat_tool) =
        (json!({"n": 1}), json!({"type": "function", "function": {"name": "find", "parameters": schema()}}));
    let anthropic = json!({"system": [{"type": "text", "text": "Be exact"}], "temperature": 0, "tool_choice": {"type": "any"},
        "tools": [{"name": "find", "input_schema": schema()}], "messages": [
        {"role": "user", "content": "Birch?"},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "tool_use", "id": "c1", "name": "find", "input": call}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": [{"type": "text", "text": "12"}]}]}]});
    let chat = json!({"model": "m", "messages": conversation(), "tools": [chat_tool], "tool_choice": "required", "temperature": 0});
    let records = [
        span(
            json!({"gen_ai.system_instructions": [{"type": "text", "content": "Be exact"}], "gen_ai.request.temperature": 0,
            "gen_ai.request.tool_choice": "required",
            "gen_ai.tool.definitions": [{"type": "function", "name": "find", "parameters": schema()}], "gen_ai.input.messages": [
            {"role": "user", "parts": [{"type": "text", "content": "Birch?"}]},
            {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "find", "arguments": call}]},
            {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "12"}]}]}),
        ),
        span(
            json!({"gen_ai.prompt.0.role": "system", "gen_ai.prompt.0.content": "Be exact", "gen_ai.prompt.1.role": "user",
            "gen_ai.prompt.1.content": "Birch?", "gen_ai.prompt.2.role": "assistant", "gen_ai.prompt.2.tool_calls.0.id": "c1",
            "gen_ai.prompt.2.tool_calls.0.name": "find", "gen_ai.prompt.2.tool_calls.0.arguments": call.to_string(),
            "gen_ai.prompt.10.role": "tool", "gen_ai.prompt.10.content": "12", "gen_ai.prompt.10.tool_call_id": "c1",
            "llm.request.functions.0.name": "find", "llm.request.functions.0.parameters": schema().to_string(),
            "gen_ai.request.temperature": 0, "llm.request.tool_choice": "required"}),
        ),
        span(
            json!({"llm.input_messages.0.message.role": "system", "llm.input_messages.0.message.content": "Be exact",
            "llm.input_messages.1.message.role": "user", "llm.input_messages.1.message.contents.0.message_content.type": "text",
            "llm.input_messages.1.message.contents.0.message_content.text": "Birch?", "llm.input_messages.2.message.role": "assistant",
            "llm.input_messages.2.message.tool_calls.0.tool_call.id": "c1", "llm.input_messages.2.message.tool_calls.0.tool_call.function.name": "find",
            "llm.input_messages.2.message.tool_calls.0.tool_call.function.arguments": call.to_string(), "llm.input_messages.3.message.role": "tool",
            "llm.input_messages.3.message.content": "12", "llm.input_messages.3.message.tool_call_id": "c1",
            "llm.tools.0.tool.json_schema": chat_tool.to_string(), "llm.invocation_parameters": r#"{"temperature": 0, "tool_choice": "required"}"#}),
        ),
        span(
            json!({"input.value": json!({"model": "m", "instructions": "Be exact", "temperature": 0, "tool_choice": "required",
            "tools": [{"type": "function", "name": "find", "parameters": schema()}], "input": [{"role": "user", "content": [{"type": "input_text", "text": "Birch?"}]},
            {"type": "function_call", "call_id": "c1", "id": "fc", "name": "find", "arguments": call.to_string()},
            {"type": "function_call_output", "call_id": "c1", "output": "12"}]}).to_string()}),
        ),
        span(json!({"gen_ai.request.temperature": 0, "ai.prompt.toolChoice": r#"{"type":"required"}"#,
            "ai.prompt.tools": [json!({"type": "function", "name": "find", "inputSchema": schema()}).to_string()], "ai.prompt.messages": json!([
            {"role": "system", "content": "Be exact"}, {"role": "user", "content": [{"type": "text", "text": "Birch?"}]},
            {"role": "assistant", "content": [{"type": "tool-call", "toolCallId": "c1", "toolName": "find", "input": call}]},
            {"role": "tool", "content": [{"type": "tool-result", "toolCallId": "c1", "output": {"type": "json", "value": 12}}]}]).to_string()})),
        bedrock(anthropic),
        bedrock(json!({"system": [{"text": "Be exact"}], "inferenceConfig": {"temperature": 0},
            "toolConfig": {"tools": [{"toolSpec": {"name": "find", "inputSchema": {"json": schema()}}}], "toolChoice": {"any": {}}}, "messages": [
            {"role": "user", "content": [{"text": "Birch?"}, {"cachePoint": {"type": "default"}}]},
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "c1", "name": "find", "input": call}}]},
            {"role": "user", "content": [{"toolResult": {"toolUseId": "c1", "content": [{"json": 12}]}}]}]})),
        json!({"output": "{}", "request": {"systemInstruction": {"parts": [{"text": "Be exact"}]}, "generationConfig": {"temperature": 0},
            "tools": [{"functionDeclarations": [{"name": "find", "parameters": schema()}]}], "toolConfig": {"functionCallingConfig": {"mode": "ANY"}}, "contents": [
            {"parts": [{"text": "Birch?"}]}, {"role": "model", "parts": [{"functionCall": {"id": "c1", "name": "find", "args": call}}]},
            {"role": "user", "parts": [{"functionResponse": {"id": "c1", "name": "find", "response": 12}}]}]}}),
        json!({"type": "GENERATION", "traceId": "t", "output": "{}", "input": {"messages": conversation(), "tools": [chat_tool]},
            "modelParameters": {"temperature": 0, "max_tokens": "Infinity", "tool_choice": "required"}}),
        json!({"startTime": 1_772_366_400, "response": "{}", "messages": {}, "proxy_server_request": chat}),
        json!({"output": "{}", "request": chat}),
        json!({"output": "{}", "messages": conversation().to_string(), "tools": [chat_tool], "tool_choice": "required", "temperature": 0}),
    ];
    let expected = json!({"messages": conversation(), "tools": [chat_tool], "tool_choice": "required", "temperature": 0});
    for record in records {
        let entry = only(record.to_string());
        assert_eq!(json!(entry.request), expected, "{record}");
        assert_eq!(
            (entry.request_gap(), entry.contract_name().as_deref()),
            (None, Some("tools")),
            "{record}"
        );
    }
}

#[test]
fn messages_that_are_events_join_their_call_in_any_order() {
    let mut records = vec![
        event("system.message", 0, json!({"content": "Be exact"})),
        event("user.message", 1, json!({"content": "Birch?"})),
        event("assistant.message", 2, json!({"tool_calls": conversation()[2]["tool_calls"]})),
        event("tool.message", 3, json!({"id": "c1", "content": "12"})),
        event("choice", 4, json!({"index": 0, "message": {"content": "{}"}})),
        json!({"traceId": "t", "spanId": "1", "start_time": "2026-03-01T12:00:00Z", "end_time": "2026-03-01T12:00:04.5Z",
            "attributes": {"gen_ai.operation.name": "chat", "gen_ai.openai.response.system_fingerprint": "fp_1"}})
        .to_string(),
    ];
    for turn in 0..2 * records.len() {
        if turn == records.len() {
            records.reverse()
        } else {
            records.rotate_left(1)
        }
        let entry = only([records.join("\n"), records.join("\n")].join("\n"));
        assert_eq!(
            (json!(entry.request), entry.latency_ms),
            (json!({"messages": conversation()}), Some(4_500))
        );
        assert_eq!(entry.answer.unwrap().fingerprint.as_deref(), Some("fp_1"));
    }
    let other_call = event("choice", 5, json!({"index": 0, "message": {"content": "[]"}}));
    let without_span = records.into_iter().filter(|record| record.contains("eventName")).chain([other_call]);
    let calls = entries(Vec::from_iter(without_span).join("\n"));
    assert_eq!(Vec::from_iter(calls.iter().map(|call| call.request.is_some())), [false, false]);
}

#[test]
fn what_a_log_lacks_of_a_request_is_named() {
    let user = |text: &str| json!([{"role": "user", "content": text}]);
    let with = |key: &str, value: Value| span(json!({"gen_ai.input.messages": user("Birch"), key: value}));
    let said = |text: &str| with("gen_ai.input.messages", user(text));
    let mut crowded = span(json!({"gen_ai.prompt.7.role": "user", "gen_ai.prompt.7.content": "Birch"}));
    crowded["droppedAttributesCount"] = 3.into();
    let table: [(Value, Option<RequestGap>); 14] = [
        (
            bedrock(
                json!({"prompt": "Birch", "response_format": (0..120).fold(schema(), |inner, _| json!({"items": inner}))}),
            ),
            Some(TooLong),
        ),
        (said("Birch"), None),
        (said("Birch bil… [truncated]"), Some(Shortened)),
        (said("[REDACTED] billed 12"), Some(Redacted)),
        (said(&"a ".repeat(1 << 19)), Some(TooLong)),
        (with("gen_ai.input.messages", r#"[{"role": "user", "parts": [{"cont"#.into()), Some(Shortened)),
        (with("anthropic.input.truncated", true.into()), Some(Shortened)),
        (
            span(
                json!({"gen_ai.input.messages": user("Birch"), "gen_ai.usage.input_tokens": 9_000, "gen_ai.usage.output_tokens": 1}),
            ),
            Some(Shortened),
        ),
        (crowded, Some(Shortened)),
        (span(json!({"input.value": "__REDACTED__"})), Some(Redacted)),
        (bedrock(json!({"input": "And then?", "previous_response_id": "resp_1"})), Some(EarlierTurns)),
        (with("gen_ai.tool.definitions", json!([{"type": "web_search"}])), Some(ProviderTools)),
        (with("gen_ai.tool.definitions", json!([{"type": "function", "name": "find"}])), Some(NoTools)),
        (with("gen_ai.output.type", "json".into()), Some(NoSchema)),
    ];
    for (row, (record, gap)) in table.into_iter().enumerate() {
        assert_eq!(only(record.to_string()).request_gap(), gap, "row {row}");
    }
    assert_eq!(only(r#"{"output": "{}", "input": "Birch billed 12."}"#).request, None);
}

#[test]
fn a_contract_is_named_after_its_schema() {
    let titled = json!({"title": "Invoice", "properties": {}});
    let table = [
        (span(json!({"gen_ai.request.structured_output_schema": titled.to_string()})), Some("Invoice")),
        (span(json!({"langfuse.observation.metadata.response_format": titled.to_string()})), Some("Invoice")),
        (
            bedrock(json!({"text": {"format": {"type": "json_schema", "name": "bill", "schema": titled}}})),
            Some("bill"),
        ),
        (
            bedrock(json!({"output_config": {"format": {"type": "json_schema", "schema": schema()}}})),
            Some("json"),
        ),
        (bedrock(json!({"generationConfig": {"responseMimeType": "application/json"}})), Some("json")),
        (bedrock(json!({"prompt": "Hello", "response_format": {"type": "text"}})), None),
        (span(json!({"gen_ai.tool.definitions": [{"type": "function", "name": "find"}]})), None),
    ];
    for (record, name) in table {
        assert_eq!(only(record.to_string()).contract_name().as_deref(), name, "{record}");
    }
}

#[test]
fn latency_and_cost_are_read_where_they_are_logged() {
    let records = [
        span(json!({"llm.cost.total": 0.25})),
        json!({"startTime": 1_772_366_400, "endTime": 1_772_366_401.25, "response": "[1]", "response_cost": 0.25}),
        json!({"type": "GENERATION", "startTime": "2026-03-01T12:00:00Z", "endTime": "2026-03-01T12:00:01.25Z", "output": "{}", "costDetails": {"total": 0.25}}),
    ];
    for record in records {
        let entry = only(record.to_string());
        assert_eq!((entry.latency_ms, entry.answer.unwrap().cost), (Some(1_250), Some(0.25)), "{record}");
    }
}
