//! Audits of logs that hold their calls' requests.

use probity_simulator::Script;
use serde_json::{Value, json};

use crate::{
    project::Project,
    recordings::{INVOICE, outcomes, recording},
};

/// A call as the GenAI conventions log it, a second after the one before.
pub fn span(number: u32, messages: Value, answer: &str) -> Value {
    let start = 1_772_366_400_000 + 1_000 * u64::from(number);
    json!({"traceId": "a1", "spanId": format!("s{number}"), "startTime": start, "endTime": start + 800, "attributes": {
        "gen_ai.operation.name": "chat", "gen_ai.request.model": "live", "gen_ai.input.messages": messages,
        "gen_ai.output.messages": [{"role": "assistant", "parts": [{"type": "text", "content": answer}]}]}})
}

pub fn asked(text: &str) -> Value {
    json!([{"role": "system", "content": "Extract the invoice as JSON, as for Acme."}, {"role": "user", "content": text}])
}

pub fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

pub const BIRCH: &str = r#"{"vendor": "Birch", "total": 12}"#;
pub const ACME: &str = r#"{"vendor": "Acme", "total": 12}"#;

async fn project_with(campaign: &str, log: impl IntoIterator<Item = Value>) -> Project {
    let project = Project::new(Script::default(), "").await;
    project.write("invoice.json", INVOICE);
    project.write("bills.yaml", format!("schema: invoice.json\n{campaign}"));
    project.write("log.jsonl", lines(log));
    project
}

#[tokio::test]
async fn checks_read_the_users_words_and_never_blame_the_model_for_a_cut_log() {
    let log = [
        span(1, asked("Birch billed 12."), BIRCH),
        span(2, asked("Someone billed 12."), ACME),
        span(3, asked("This bill of [truncated]"), BIRCH),
        span(4, asked("Birch billed twelve"), BIRCH),
    ];
    let campaign = "grounded: {vendor: input}\nrules: {stop: case.input.endsWith('.')}";
    let project = project_with(campaign, log).await;
    let audit = project.probity("audit log.jsonl --campaign bills.yaml --format json").await.exiting(3);
    assert_eq!(outcomes(&project).await, "ok ungrounded ? rule");
    assert!(audit.stderr.contains("the request was shortened in the log"), "{}", audit.stderr);
    assert_eq!(audit.json()["cells"][0]["latency_ms"]["p50"], 800);

    project
        .write("log.jsonl", lines([span(1, asked("Birch billed 12."), BIRCH), span(2, asked("12."), ACME)]));
    let run =
        project.probity("audit log.jsonl --schema invoice.json --format json").await.json()["run"].clone();
    project.probity(&format!("regrade {} --campaign bills.yaml", run.as_str().unwrap())).await.exiting(0);
    assert_eq!(outcomes(&project).await, "ok ungrounded");
}

#[tokio::test]
async fn a_traced_call_is_held_to_the_case_with_its_input() {
    let cases = "cases: [{text: Birch billed 21., expect: {total: 21}}, {text: Birch billed 12., expect: {total: 12}}]";
    let log = [span(1, asked("Birch billed 12."), BIRCH), span(2, asked("Birch  billed 21."), BIRCH)];
    let project = project_with(cases, log).await;
    project.probity("audit log.jsonl --campaign bills.yaml").await.exiting(0);
    assert_eq!(outcomes(&project).await, "ok wrong_value");
}

#[tokio::test]
async fn a_call_is_held_to_its_own_contract_only_where_none_is_given() {
    let with_schema = |mut span: Value, total: &str| {
        let schema = json!({"title": "Bill", "properties": {"total": {"type": total}}});
        span["attributes"]["gen_ai.request.structured_output_schema"] = schema.to_string().into();
        span
    };
    let call = |number| span(number, asked("Birch billed 12."), BIRCH);
    let project =
        project_with("", [call(0), with_schema(call(1), "number"), with_schema(call(2), "string")]).await;
    let own = project.probity("audit log.jsonl").await.exiting(0);
    assert_eq!(outcomes(&project).await, "ok type");
    assert!(own.stderr.contains("Left out 1 call with no schema or tools"), "{}", own.stderr);
    project.probity("audit log.jsonl --schema invoice.json").await.exiting(0);
    assert_eq!(outcomes(&project).await, "ok ok ok");

    project.write("log.jsonl", lines([call(0)]));
    let refusal = project.probity("audit log.jsonl").await.exiting(2).stderr;
    assert!(refusal.contains("--schema"), "{refusal}");
}

#[tokio::test]
async fn the_requests_of_real_instrumentations_bring_their_contracts() {
    const TOOLS: &str = "ok invalid_json unknown_tool";
    let table = [
        ("official-spans", TOOLS),
        ("openinference", TOOLS),
        ("openllmetry", TOOLS),
        ("openllmetry-old", TOOLS),
        ("langfuse", TOOLS),
        ("litellm", "ok unknown_tool required"),
        ("openinference-anthropic", "ok"),
    ];
    for (name, start) in table {
        let project = project_with("", []).await;
        project.write("log.jsonl", recording(name));
        project.probity("audit log.jsonl").await;
        let found = outcomes(&project).await;
        assert!(found.starts_with(start), "{name}: {found}");
    }
}
