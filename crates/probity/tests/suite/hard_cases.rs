//! `perturb`.

use serde_json::{Value, json};

use crate::{
    database::on_both_databases,
    failed_cases::{answering, sent},
    project::{Project, project_on},
};

const CAMPAIGN: &str = "models: [{id: 'sim:model', price: {input: 0, output: 1000000}}]
schema: {properties: {date: {type: [string, 'null']}}}
prompt: 'Date of: {{ text }}'
perturb: [replace, remove]
cases:
  - text: Paid on 2025-03-04.
  - text: Paid on 4 March 2025.
  - text: Paid on 04.03.2025, early in March.
  - text: Paid.
";

on_both_databases! {
    async fn a_model_that_always_gives_one_date_passes_and_is_caught_by_the_hard_cases(database: Database) {
        let project = project_on(&database, answering(&[r#"{"date": "2025-03-04"}"#])).await;
        project.campaign(&format!("{CAMPAIGN}trials: 8"));
        let report = project.probity("run campaign.yaml --format json").await.exiting(0).json();
        let cell = &report["cells"][0];
        let rows = cell["perturbed"].as_array().unwrap().iter().map(|row| json!([row["kind"], row["path"], row["count"], row["chances"], row["skipped"], row["upper"]]));
        assert_eq!(Value::from_iter(rows), json!([["remove", "date", 2, 2, 1, 1.0], ["replace", "date", 2, 2, 1, 1.0]]));
        assert!(cell["perturbed"][0]["example"].as_str().unwrap().starts_with("“Paid on.”: date is"));
        assert_eq!(json!([cell["passed"], cell["trials"], cell["calls"], cell["invented"]["count"]]), json!([8, 8, 12, 0]));
        assert_eq!(cell["cost_per_pass"].as_f64().map(|cost| cost * 12.0), cell["cost"].as_f64());
        assert_eq!(sent(&project).iter().filter(|body| body["messages"][0]["content"] == "Date of: Paid on.").count(), 2);
        let trials = project.probity("export").await.lines();
        assert_eq!(trials.iter().flat_map(|trial| trial["calls"].as_array().unwrap()).filter(|call| call["perturbation"].is_object()).count(), 4);
    }
}

#[tokio::test]
async fn hard_cases_follow_a_repair_and_wait_for_a_budget() {
    let project = Project::new(answering(&[r#"{"date": 1}"#]), "").await;
    let labelled = CAMPAIGN.split("cases:").next().unwrap().to_owned()
        + "cases: [{text: On 2025-03-04., expect: {date: '2025-03-04'}}]";
    project.campaign(&format!("{labelled}\ntrials: 1\nrepair: 1\nbudget: {{calls: 3}}"));
    project.probity("run campaign.yaml").await.exiting(3);
    let cell = &project.probity("resume --renew-budget --format json").await.exiting(0).json()["cells"][0];
    assert_eq!(
        json!([
            cell["calls"],
            cell["repair"]["attempted"],
            cell["perturbed"][0]["chances"],
            cell["perturbed"][1]["chances"]
        ]),
        json!([4, 1, 1, 1])
    );
}

#[tokio::test]
async fn there_must_be_cases_to_edit() {
    Project::new(Default::default(), "perturb: [remove]").await.assert_refused(&["`perturb` needs"]);
}
