//! `improve`, against simulated models whose answers depend on the prompt.

use std::{collections::BTreeSet, fs};

use probity_simulator::{Behaviour, Script};
use serde_json::{Value, json};

use crate::{
    database::on_both_databases,
    failed_cases::{answering, sent},
    project::{Project, column, project_on},
};

const IMPROVE: &str = "improve campaign.yaml --budget 300 --format json";

/// The first word that the prompt holds decides its pass rate.
fn heeding(rates: &[(&str, f64)]) -> Script {
    let behaviour = |&(word, pass_rate): &(&str, f64)| Behaviour {
        prompt_contains: Some(word.to_owned()),
        pass_rate,
        ..Behaviour::default()
    };
    Script { behaviours: rates.iter().map(behaviour).collect(), ..Script::default() }
}

fn with_cases(project: &Project, count: usize, more: &str) {
    let cases = Value::from_iter((0..count).map(|number| json!({"text": format!("<{number}>")})));
    project.campaign(&format!("# Mine\nmodels: [sim:model]\nschema: ticket.schema.json\nprompt: 'JSON for {{{{ text }}}}'\ncases: {cases}\n{more}"));
}

on_both_databases! {
    async fn a_gain_is_confirmed_on_cases_that_the_search_never_saw(database: Database) {
        let project = project_on(&database, heeding(&[("exactly these keys", 1.0), ("", 0.2)])).await;
        with_cases(&project, 40, "");
        let original = fs::read(project.path("campaign.yaml")).unwrap();
        let result = project.probity(IMPROVE).await.exiting(0).json();
        let bodies = sent(&project);
        assert_eq!((&result["improved"], &result["file"], &result["calls"]), (&json!(true), &json!("campaign.improved.yaml"), &json!(bodies.len())));
        assert!(bodies.len() <= 300 && result["after"]["lower"].as_f64() > Some(0.9) && result["before"]["upper"].as_f64() < Some(0.5), "{result}");

        let fresh = ["before", "after"].map(|side| result[side]["trials"].as_u64().unwrap() as usize);
        let cases = |bodies: &[Value]| BTreeSet::from_iter((0..40).filter(|number| bodies.iter().any(|body| body.to_string().contains(&format!("<{number}>")))));
        let (searched, confirmed) = bodies.split_at(bodies.len() - fresh[0] - fresh[1]);
        let first_calls: Vec<_> = confirmed.iter().map(|body| body["messages"].as_array().unwrap().last().unwrap().clone()).collect();
        assert!(cases(searched).is_disjoint(&cases(&first_calls)) && cases(&first_calls).len() == 20);

        assert_eq!(fs::read(project.path("campaign.yaml")).unwrap(), original);
        assert!(fs::read_to_string(project.path("campaign.improved.yaml")).unwrap().starts_with("# Mine\n"));
        let runs = project.probity("runs --format json").await.json();
        assert!(column(&runs, "kind").as_array().unwrap().iter().all(|kind| kind == "improve"));
        assert_eq!(project.probity("events --format json").await.json(), json!([]));
        let gate = project.probity("run campaign.yaml --baseline latest --format json").await;
        assert!(!gate.stdout.contains(result["runs"][0].as_str().unwrap()));
        let report = project.probity("run campaign.improved.yaml --format json").await.exiting(0).json();
        assert_eq!(report["cells"][0]["rate"], 1.0);
    }
}

#[tokio::test]
async fn a_search_goes_on_from_any_step_and_writes_over_no_file() {
    let project = Project::new(heeding(&[("exactly these keys", 1.0), ("", 0.0)]), "").await;
    let first = project.probity(&format!("{IMPROVE} --hold mode")).await.exiting(0).json();
    assert!(
        sent(&project)
            .iter()
            .all(|body| body.get("response_format").is_none() && body.get("tools").is_none())
    );
    let runs = first["runs"].as_array().unwrap();
    let (calls, step) = (sent(&project).len(), runs[runs.len() - 2].as_str().unwrap());
    let again = project.probity(&format!("{IMPROVE} --hold mode --resume {step}")).await.exiting(0).json();
    assert_eq!(
        (&again["file"], &again["diff"], &again["calls"]),
        (&json!("campaign.improved-2.yaml"), &first["diff"], &first["calls"])
    );
    assert_eq!(json!((sent(&project).len() - calls) / 2), again["after"]["trials"]);
    let other =
        project.probity(&format!("improve campaign.yaml --budget 900 --resume {step}")).await.exiting(2);
    assert!(other.stderr.contains("differs"), "{other:?}");
}

#[tokio::test]
async fn where_nothing_helps_no_file_is_written() {
    for rate in [0.0, 0.5, 1.0] {
        let project = Project::new(heeding(&[("", rate)]), "").await;
        let result = project.probity(&format!("{IMPROVE} --hold repair")).await.exiting(0).json();
        assert_eq!(
            json!([result["improved"], result["file"], result["after"], result["changes"]]),
            json!([false, null, null, []]),
            "{result}"
        );
        assert!(!project.path("campaign.improved.yaml").exists() && sent(&project).len() <= 300);
    }
}

#[tokio::test]
async fn a_repair_call_is_paid_for_out_of_the_budget() {
    let behaviours = vec![Behaviour { pass_rate: 0.3, repair_rate: Some(1.0), ..Behaviour::default() }];
    let project = Project::new(Script { behaviours, ..Script::default() }, "").await;
    let result = project.probity(&format!("{IMPROVE} --hold prompt,mode,params")).await.exiting(0).json();
    assert_eq!(
        (column(&result["changes"], "change"), &result["before"]["rescued"]),
        (json!(["a repair call"]), &json!(0)),
        "{result}"
    );
    assert!(result["after"]["rescued"].as_u64() > Some(0) && sent(&project).len() <= 300);
}

#[tokio::test]
async fn a_nullable_field_is_offered_and_never_adopted() {
    let project = Project::new(answering(&[r#"{"date": null}"#]), "").await;
    let schema = "schema: {type: object, properties: {date: {type: string}}, required: [date]}";
    project.campaign(&format!(
        "models: [sim:model]\n{schema}\nprompt: 'Date of {{{{ text }}}}'\ncases: [{{text: none}}]"
    ));
    let result = project.probity(IMPROVE).await.exiting(0).json();
    let offer = &result["offers"][0];
    assert_eq!(
        json!([
            result["improved"],
            offer["kind"],
            offer["path"],
            offer["before"]["rate"],
            offer["after"]["rate"],
            offer["is_clear"]
        ]),
        json!([false, "nullable", "date", 0.0, 1.0, true])
    );
}

#[tokio::test]
async fn a_change_that_cannot_be_measured_is_named_with_the_cause() {
    let project = Project::new(answering(&[r#"{"date": 1}"#]), "").await;
    let schema = "schema: {type: object, properties: {date: {type: string}, to: {type: string}}, additionalProperties: false}";
    project.campaign(&format!(
        "models: [sim:model]\n{schema}\nprompt: 'Date of {{{{ text }}}}'\ncases: [{{text: May, expect: {{date: May}}}}]"
    ));
    let notes = project.probity(IMPROVE).await.exiting(0).json()["notes"].to_string();
    assert!(
        notes.contains(
            "drop date. That was not measured, as the campaign would not load: no schema has the field `date`"
        ),
        "{notes}"
    );
}

#[tokio::test]
async fn where_require_is_met_the_cheapest_model_that_meets_it_is_found() {
    let model =
        |name: &str, pass_rate| Behaviour { model: Some(name.to_owned()), pass_rate, ..Behaviour::default() };
    let project = Project::new(
        Script {
            behaviours: vec![model("dear", 1.0), model("fair", 1.0), model("poor", 0.5)],
            ..Script::default()
        },
        "",
    )
    .await;
    let models = [("dear", 10), ("poor", 1), ("fair", 3)].map(
        |(name, price)| json!({"id": format!("sim:{name}"), "price": {"input": price, "output": price}}),
    );
    project.campaign(&format!(
        "models: {}\nschema: ticket.schema.json\nprompt: A ticket as JSON\ntrials: 40\nrequire: 0.85",
        json!(models)
    ));
    let result = project.probity(&format!("{IMPROVE} --hold mode")).await.exiting(0).json();
    assert_eq!(
        (&result["goal"], column(&result["changes"], "change")),
        (&json!("cost"), json!(["the model sim:fair"])),
        "{result}"
    );
}

#[tokio::test]
async fn the_schema_that_is_sent_does_not_grade() {
    let project = Project::new(answering(&[r#"{"total": 1}"#]), "").await;
    let schemas =
        "schema: {properties: {total: {minimum: 5}}}\nsent_schema: {properties: {total: {description: Sum}}}";
    project.campaign(&format!(
        "models: [{{id: 'sim:model', mode: schema}}]\n{schemas}\nprompt: '{{{{ schema }}}}'\ntrials: 1"
    ));
    let report = project.probity("run campaign.yaml --format json").await.exiting(0).json();
    let body = sent(&project)[0].to_string();
    assert_eq!(
        (&report["cells"][0]["failures"][0]["reason"], body.matches("Sum").count(), body.contains("minimum")),
        (&json!("minimum"), 2, false)
    );
}

#[test]
fn a_schema_is_put_in_the_form_that_strict_mode_takes() {
    let schema =
        json!({"type": "object", "properties": {"a": {"oneOf": [{"type": "array", "uniqueItems": true}]}}});
    let endpoint = probity_campaign::built_in_endpoint("openai", &|_| None).unwrap();
    let form = probity_campaign::accepted_form(
        &endpoint,
        "m",
        &probity_domain::SchemaVersion::new("s", schema, Default::default()),
    );
    assert_eq!(
        form,
        Some(
            json!({"type": "object", "properties": {"a": {"anyOf": [{"type": "array"}]}}, "required": ["a"], "additionalProperties": false})
        )
    );
}
