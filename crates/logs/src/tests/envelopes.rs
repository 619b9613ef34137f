//! What programs log as `output` in place of the model's text.

use super::{traces::completion, *};

fn outline_of(output: &Value) -> String {
    outline(json!({"output": output}).to_string())
}

#[test]
fn a_known_envelope_is_opened_as_an_object_and_in_a_string() {
    let call = json!({"name": "f", "args": "A"});
    for output in [
        completion("A"),
        json!({"type": "message", "content": [{"type": "text", "text": "A"}], "stop_reason": "end_turn"}),
        json!({"object": "response", "output": [{"type": "message", "content": [{"type": "output_text", "text": "A"}]}]}),
        json!({"candidates": [{"content": {"parts": [{"text": "A"}]}}]}),
        json!({"output": {"message": {"role": "assistant", "content": [{"text": "A"}]}}, "stopReason": "end_turn"}),
        json!({"message": {"role": "assistant", "content": "A"}, "done_reason": "stop"}),
        json!({"role": "assistant", "content": "A", "function_call": {"name": "", "arguments": ""}}),
        json!({"type": "AIMessageChunk", "content": "A"}),
        json!({"role": "AIMessageChunk", "content": "A", "additional_kwargs": {}}),
        json!({"content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "A"}], "response_metadata": {}}),
        json!({"lc": 1, "id": ["langchain_core", "messages", "AIMessageChunk"], "kwargs": {"content": "A"}}),
        json!({"type": "AIMessageChunk", "content": "", "tool_calls": [{"name": "f", "args": {}}], "tool_call_chunks": [call]}),
        json!({"generations": [[{"text": "A"}]]}),
    ] {
        assert_eq!([outline_of(&output), outline_of(&output.to_string().into())], ["1:A"; 2], "{output}");
    }
}

#[test]
fn an_unknown_envelope_is_unmeasured() {
    for output in [
        json!({"outputContentType": "application/json", "outputBodyJson": {"generation": "A"}}),
        json!({"result": completion("A")}),
        json!({"messages": [{"type": "human", "content": "Hi"}, {"type": "ai", "content": "A", "additional_kwargs": {}}]}),
        json!({"response": "A", "done": true, "eval_count": 3}),
        json!({"text": "A", "usage": {"totalTokens": 3}}),
        json!([{"generated_text": "A"}]),
        json!([{"object": "chat.completion.chunk", "choices": [{"delta": {"content": "A"}}]}]),
        json!({"type": "AIMessageChunk", "content": "{", "chunk_position": null}),
        json!(r#"{"role": "assistant", "content": "A"}"#),
        json!("ChatCompletion(id='c', choices=[Choice(finish_reason='stop', message='{}')])"),
        json!("[TextBlock(text='{}', type='text')]"),
        json!("{'choices': [{'finish_reason': 'stop', 'message': {'content': '{}'}}]}"),
        json!("data: {\"object\": \"chat.completion.chunk\"}\n\ndata: [DONE]"),
        json!("<openai.Stream object at 0x7f>"),
        json!("[object Object]"),
    ] {
        assert_eq!(outline_of(&output), "1?", "{output}");
    }
}

#[test]
fn what_a_model_may_write_is_graded_as_written() {
    for text in [
        r#"{"type": "function", "function": {"name": "f", "arguments": "{}"}}"#,
        r#"{"tool_calls": [{"name": "f", "arguments": {}}]}"#,
        r#"[{"type": "text", "text": "A"}]"#,
        r#"{"choices": ["a", "b"], "usage": {"kwh": 3}, "role": "nurse", "content": "A"}"#,
        r#"{"type": "ai", "content": "A"}"#,
        "{'vendor': 'Birch'}",
        "Result(vendor='Birch')",
        "data: {}",
    ] {
        assert_eq!(outline_of(&text.into()), format!("1:{text}"));
    }
}

#[test]
fn a_message_object_is_opened_and_also_kept_as_it_stands() {
    let message = json!({"role": "assistant", "content": "A"});
    let entry = only(json!({"output": message}).to_string());
    assert_eq!(
        [entry.answer.unwrap().text, entry.unopened.unwrap().text],
        [b"A".into(), message.to_string().into_bytes()]
    );
}

#[test]
fn a_record_without_text_is_graded_by_its_tool_calls() {
    let calls = json!([{"function": {"name": "f", "arguments": "A"}}]);
    assert_eq!(outline(json!({"output": "", "tool_calls": calls}).to_string()), "1:A");
}
