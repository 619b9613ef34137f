//! Campaigns against replies that are written out, for what the simulator's own models never do.

use std::collections::BTreeMap;

use probity_simulator::{Behaviour, FaultRule, Script, SimulatedFault};
use serde_json::{Value, json};

use crate::project::Project;

pub const OK: &str = r#"{"vendor":"Birch","total":12}"#;

/// Gives this reply to each request whose prompt holds `word`.
pub fn reply(word: &str, status: u16, body: Value) -> FaultRule {
    let kind = SimulatedFault::Status { status, body: body.to_string(), headers: BTreeMap::new() };
    FaultRule { every: 1, prompt_contains: Some(word.to_owned()), kind }
}

pub fn completion(message: Value, finish_reason: &str) -> Value {
    json!({"choices": [{"message": message, "finish_reason": finish_reason}]})
}

pub fn error(message: &str) -> Value {
    json!({"error": {"message": message}})
}

/// `campaign.json` has a case for each of `words`, and the model answers [`OK`] unless a rule says otherwise.
/// The keys of `model` are added to the model's entry.
pub async fn invoices(api: &str, model: Value, words: &[&str], faults: Vec<FaultRule>) -> Project {
    let behaviours = vec![Behaviour { outputs: vec![OK.to_owned()], ..Behaviour::default() }];
    let project = Project::new(Script { behaviours, faults, ..Script::default() }, "").await;
    let is_versioned = matches!(api, "openai" | "responses");
    let base_url = if is_versioned { project.simulator.base_url() } else { project.simulator.origin() };
    let mut entry = json!({"id": "sim:model"});
    entry.as_object_mut().unwrap().extend(model.as_object().unwrap().clone());
    let cases = words.iter().enumerate().map(|(number, word)| json!({"text": format!("{word} {number}")}));
    let campaign = json!({
        "endpoints": {"sim": {"api": api, "base_url": base_url}},
        "models": [entry],
        "schema": {
            "type": "object",
            "properties": {"vendor": {"type": "string"}, "total": {"type": "number"}},
            "required": ["vendor", "total"],
            "additionalProperties": false,
        },
        "prompt": "As JSON: {{ text }}",
        "cases": Value::from_iter(cases),
        "trials": words.len(),
    });
    project.write("campaign.json", campaign.to_string());
    project
}

/// `some` cases of `word` among `all`.
pub fn mixed(word: &str, some: usize, all: usize) -> Vec<&str> {
    [vec![word; some], vec!["plain"; all - some]].concat()
}

/// The first cell's passed, measured and unmeasured trials, and its commonest reason for failing.
pub fn score(report: &Value) -> Value {
    let cell = &report["cells"][0];
    json!([cell["passed"], cell["trials"], cell["unmeasured"], cell["failures"][0]["reason"]])
}
