use serde_json::{Value, json};

use super::{Project, shown};
use crate::{CampaignError, Grading, Overrides, load_grading, load_schema};

fn schema(document: &Value) -> Result<Grading, CampaignError> {
    let project = Project::new("").file("ticket.schema.json", document.to_string());
    load_schema(&project.folder.path().join("ticket.schema.json"), &Overrides::default())
}

#[test]
fn grading_needs_no_model_prompt_trials_or_cases() {
    let yaml = "schema: {properties: {a: {}}}\ngrounded: {a: text}\nrequire: 0.999";
    for more in ["", "\nmodels: [nowhere:m]\nprompt: '{{ text }}'\ntrials: 1"] {
        let project = Project::new("").file("audit.yaml", format!("{yaml}{more}"));
        let grading = load_grading(&project.folder.path().join("audit.yaml"), &Overrides::default()).unwrap();
        assert_eq!((&*grading.name, grading.require, grading.cases.len()), ("audit", Some(0.999), 0));
        assert_eq!(grading.checks.grounded[0].source, "text");
    }
}

#[test]
fn grading_reads_cases_as_a_run_does() {
    let project =
        Project::new("schema: {properties: {a: {type: number}}}\nprompt: '{{ rawText }}'\ncases: c.csv")
            .file("c.csv", "Raw text;expect.a\nx;1,5");
    let grading = load_grading(&project.folder.path().join("probe.yaml"), &Overrides::default()).unwrap();
    assert_eq!(grading.cases, project.load().plan.cases);
}

#[test]
fn a_lone_schema_that_is_only_doubtful_loads_with_a_warning() {
    for (document, words) in [
        (json!({"default": 1}), "constrains nothing"),
        (json!({"type": "object", "requried": ["a"]}), "did you mean `required`?"),
    ] {
        let grading = schema(&document).unwrap();
        assert_eq!((&*grading.name, &*grading.schemas[0].name), ("ticket", "default"));
        assert!(grading.warnings[0].contains(words), "{:?}", grading.warnings);
    }
}

#[test]
fn a_lone_wrapper_is_refused() {
    let error = schema(&json!({"name": "t", "schema": {"type": "object"}, "strict": true})).unwrap_err();
    assert!(shown(&error).contains("inside `schema`"));
}
