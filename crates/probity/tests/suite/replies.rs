//! A reply is graded as the user's program would get it.

use serde_json::{Value, json};

use crate::{
    canned::{OK, completion, error, invoices, mixed, reply, score},
    project::column,
};

fn calling(calls: &[(&str, &str)]) -> Value {
    let calls =
        calls.iter().map(|(name, arguments)| json!({"function": {"name": name, "arguments": arguments}}));
    json!({"content": null, "tool_calls": Value::from_iter(calls)})
}

/// Runs a case for each reply, and holds its trial to the reason, or to `passed`, in a run and in a regrade.
async fn check(api: &str, model: Value, table: &[(&str, Value)]) {
    let words: Vec<_> = (0..table.len()).map(|row| format!("row-{row}.")).collect();
    let rules = words.iter().zip(table).map(|(word, (_, body))| reply(word, 200, body.clone()));
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let project = invoices(api, model, &words, rules.collect()).await;
    let run = project.probity("run campaign.json --format json").await.exiting(0).run_id();
    let regrade = project.probity(&format!("regrade {run} --campaign campaign.json --format json")).await;
    for id in [run, regrade.exiting(0).run_id()] {
        let mut trials = project.probity(&format!("export {id}")).await.exiting(0).lines();
        trials.sort_by_key(|trial| trial["case"].as_str().unwrap().parse::<u32>().unwrap());
        let reasons = trials.iter().map(|trial| trial["failures"][0]["reason"].as_str().unwrap_or("passed"));
        assert_eq!(Vec::from_iter(reasons), Vec::from_iter(table.iter().map(|(reason, _)| *reason)));
    }
}

#[tokio::test]
async fn every_tool_call_holds_one_value_and_names_an_offered_tool() {
    let of = |calls: &[(&str, &str)]| completion(calling(calls), "tool_calls");
    let table = [
        ("passed", of(&[("answer", OK)])),
        ("invalid_json", of(&[("answer", &OK.repeat(2))])),
        ("invalid_json", of(&[("answer", &format!("{OK}}}"))])),
        ("invalid_json", of(&[("answer", &format!("{OK}</tool_call>"))])),
        ("unknown_tool", of(&[("search", OK)])),
        ("unknown_tool", of(&[("answer", OK), ("answer<|channel|>", OK)])),
        ("invalid_json", of(&[("answer", OK), ("answer", &OK[..12])])),
        ("truncated", completion(calling(&[("answer", OK), ("answer", &OK[..12])]), "length")),
    ];
    check("openai", json!({"mode": "tool"}), &table).await;

    let input: Value = serde_json::from_str(OK).unwrap();
    let others = [
        ("responses", json!({"output": [{"type": "function_call", "name": "search", "arguments": OK}]})),
        ("anthropic", json!({"content": [{"type": "tool_use", "name": "search", "input": input}]})),
        (
            "gemini",
            json!({"candidates": [{"content": {"parts": [{"functionCall": {"name": "search", "args": input}}]}}]}),
        ),
        (
            "bedrock",
            json!({"output": {"message": {"content": [{"toolUse": {"name": "search", "input": input}}]}}}),
        ),
    ];
    for (api, body) in others {
        check(api, json!({"mode": "tool"}), &[("unknown_tool", body)]).await;
    }
}

#[tokio::test]
async fn an_export_keeps_the_name_of_each_call() {
    let rule = reply("plain", 200, completion(calling(&[("answer", OK), ("search", "{}")]), "tool_calls"));
    let project = invoices("openai", json!({"mode": "tool"}), &["plain"], vec![rule]).await;
    project.probity("run campaign.json").await.exiting(0);
    let calls = &project.probity("export").await.exiting(0).lines()[0]["tool_calls"];
    assert_eq!(
        ["name", "offered", "arguments"].map(|field| column(calls, field)),
        [json!(["answer", "search"]), json!([true, false]), json!([OK, "{}"])]
    );
}

#[tokio::test]
async fn a_draft_is_never_the_answer() {
    let of = |text: &str, finish| completion(json!({"content": text.replace("OK", OK)}), finish);
    let harmony = "<|channel|>analysis<|message|>Say {\"total\": 1}<|end|><|start|>assistant<|channel|>final<|message|>OK";
    let table = [
        ("truncated", of("<thinking>First try: OK. No, let me", "length")),
        ("truncated", of("<|channel|>analysis<|message|>First try: OK. No, let me", "length")),
        ("truncated", of("First try: OK. No, let me", "length")),
        ("unclosed_reasoning", of("[THINK]It could be OK", "stop")),
        ("passed", of("<thinking>Say {\"total\": 1}</thinking>OK", "stop")),
        ("passed", of(harmony, "stop")),
        ("answer_in_reasoning", completion(json!({"content": "", "reasoning_content": OK}), "stop")),
    ];
    check("openai", json!({}), &table).await;
}

#[tokio::test]
async fn an_answer_is_found_wherever_the_request_allowed_it() {
    let filler = json!({"content": OK, "function_call": {"name": "", "arguments": ""}});
    check("openai", json!({}), &[("passed", completion(filler, "stop"))]).await;

    let tools = json!([{"type": "function", "function": {"name": "save", "parameters": {}}}]);
    let [saving, searching] = ["save", "search"].map(|name| completion(calling(&[(name, OK)]), "tool_calls"));
    let message = completion(json!({"content": OK}), "stop");
    let table = [("passed", saving.clone()), ("unknown_tool", searching), ("passed", message.clone())];
    check("openai", json!({"params": {"tools": tools}}), &table).await;
    let forced = json!({"params": {"tools": tools, "tool_choice": "required"}});
    check("openai", forced, &[("passed", saving), ("no_tool_call", message)]).await;

    let cited = json!([{"text": &OK[..11]}, {"citationsContent": {"content": [{"text": &OK[11..]}]}}]);
    check("bedrock", json!({}), &[("passed", json!({"output": {"message": {"content": cited}}}))]).await;
}

#[tokio::test]
async fn a_models_failure_that_arrives_as_an_error_is_never_retried() {
    let limit = "Could not finish the message because max_tokens or model output limit was reached.";
    let table = [
        (500, error("error parsing tool call: raw='{\"vendor\":', err=unexpected end"), "generation_failed"),
        (
            500,
            json!({"error": {"message": "Try another prompt.", "type": "model_error"}}),
            "generation_failed",
        ),
        (400, error(limit), "truncated"),
    ];
    for (status, body, reason) in table {
        let rule = probity_simulator::FaultRule { every: 4, ..reply("plain", status, body) };
        let project = invoices("openai", json!({}), &mixed("plain", 0, 40), vec![rule]).await;
        let report = project.probity("run campaign.json --format json").await.exiting(0).json();
        assert_eq!((score(&report), project.simulator.stats().requests), (json!([30, 40, 0, reason]), 40));
    }
}

#[tokio::test]
async fn bedrock_is_sent_a_strict_tool_only_for_a_model_that_takes_one() {
    let table = [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", json!(true)),
        ("us.anthropic.claude-opus-4-7", Value::Null),
        ("global.anthropic.claude-sonnet-5", Value::Null),
        ("amazon.nova-lite-v1:0", Value::Null),
    ];
    for (id, strict) in table {
        let project =
            invoices("bedrock", json!({"id": format!("sim:{id}"), "mode": "tool"}), &["plain"], vec![]).await;
        project.probity("run campaign.json").await.exiting(0);
        assert_eq!(
            project.simulator.requests()[0].body["toolConfig"]["tools"][0]["toolSpec"]["strict"],
            strict,
            "{id}"
        );
    }
}

#[tokio::test]
async fn check_names_a_parameter_that_would_be_refused() {
    let thinking = json!({"thinking": {"type": "enabled", "budget_tokens": 1024}});
    let table = [
        ("responses", json!({"params": {"max_tokens": 9}}), "write `max_output_tokens`"),
        (
            "openai",
            json!({"id": "sim:o4-mini", "params": {"max_tokens": 9}}),
            "write `max_completion_tokens`",
        ),
        ("anthropic", json!({"mode": "tool", "params": thinking}), "while `thinking` is enabled"),
        (
            "bedrock",
            json!({"mode": "tool", "params": {"additionalModelRequestFields": thinking}}),
            "`thinking`",
        ),
    ];
    for (api, model, fix) in table {
        let project = invoices(api, model, &["plain"], vec![]).await;
        let warnings =
            &project.probity("check campaign.json --format json").await.exiting(0).json()["warnings"];
        assert!(warnings[0].as_str().unwrap().contains(fix), "{warnings}");
    }
}
