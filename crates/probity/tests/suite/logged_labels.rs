//! In an audit or a regrade, a label or a check either applies or stops the run.

use std::{fs::File, ops::RangeInclusive};

use probity_simulator::Script;
use serde_json::{Value, json};

use crate::{
    project::{Ended, Project, column},
    recordings::{INVOICE, outcomes},
    scripts::saying,
};

const AUDIT: &str = "audit log.jsonl --campaign checks.yaml --format json";
/// Every label has another total.
const WRONG: &str = r#"{"vendor": "Birch", "total": 0}"#;

fn lines(numbers: RangeInclusive<u32>, line: impl Fn(u32) -> Value) -> String {
    numbers.map(|number| format!("{}\n", line(number))).collect()
}

fn message(number: u32) -> String {
    format!("Birch billed {number}.")
}

/// With 80 labelled cases, whose ids are 1 to 80 if they have any.
async fn labelled(with_ids: bool) -> Project {
    let project = Project::new(saying(&[WRONG]), "").await;
    project.write("invoice.json", INVOICE);
    project.write("checks.yaml", "schema: invoice.json\ncases: cases.jsonl");
    let case = |number| match with_ids {
        true => json!({"id": number, "message": message(number), "expect": {"total": number}}),
        false => json!({"message": message(number), "expect": {"total": number}}),
    };
    project.write("cases.jsonl", lines(1..=80, case));
    project
}

async fn checking(checks: &str) -> Project {
    let project = Project::new(Script::default(), "").await;
    project.write("invoice.json", INVOICE);
    project.write("checks.yaml", format!("schema: invoice.json\n{checks}"));
    project
}

fn passed_of(ended: &Ended) -> Value {
    let cell = &ended.json()["cells"][0];
    json!([cell["passed"], cell["trials"]])
}

async fn stored_runs(project: &Project) -> usize {
    project.probity("runs --format json").await.json().as_array().unwrap().len()
}

#[tokio::test]
async fn labels_that_match_no_line_stop_an_audit_and_a_regrade() {
    type Id = fn(u32) -> Value;
    let logs: [(bool, Id, &str); 4] = [
        (true, |number| json!(format!("request-{number}")), "80 of 80 labelled cases"),
        (true, |_| Value::Null, "80 of 80 labelled cases"),
        (true, |number| json!(number - 1), "1 of 80 labelled cases"),
        (false, |number| json!(number), "The cases have no ids"),
    ];
    for (with_ids, id, words) in logs {
        let project = labelled(with_ids).await;
        project.write("log.jsonl", lines(1..=80, |number| json!({"id": id(number), "output": WRONG})));
        let run = project.probity("audit log.jsonl --schema invoice.json --format json").await.run_id();
        for command in [AUDIT, &format!("regrade {run} --campaign checks.yaml")] {
            let stderr = project.probity(command).await.exiting(2).stderr;
            assert!(stderr.split_whitespace().collect::<Vec<_>>().join(" ").contains(words), "{stderr}");
        }
        assert_eq!(stored_runs(&project).await, 1);
    }
}

#[tokio::test]
async fn a_line_finds_its_case_by_its_input_whatever_its_id_and_place() {
    for (with_ids, key) in [(true, "message"), (false, "Message"), (false, "input")] {
        let project = labelled(with_ids).await;
        let line = |place: u32| {
            let number = 81 - place;
            let total = if number <= 20 { number } else { 0 };
            let id = if key == "message" { format!("request-{place}") } else { place.to_string() };
            json!({"id": id, key: message(number).replace(' ', "\n"), "output": {"vendor": "Birch", "total": total}})
        };
        project.write("log.jsonl", lines(1..=80, line));
        let run = project.probity("audit log.jsonl --schema invoice.json --format json").await.run_id();
        for command in [AUDIT, &format!("regrade {run} --campaign checks.yaml --format json")] {
            assert_eq!(passed_of(&project.probity(command).await), json!([20, 80]), "{command}");
        }
    }
}

#[tokio::test]
async fn labels_that_cover_a_part_are_accounted_for_also_on_standard_input() {
    let project = labelled(true).await;
    for (last, passed, words) in [(50, 0, "30 of 80 labelled cases"), (100, 20, "20 of 100 answers")] {
        project.write("log.jsonl", lines(1..=last, |number| json!({"id": number, "output": WRONG})));
        let mut command = project.command(env!("CARGO_BIN_EXE_probity"));
        command
            .args(AUDIT.replace("log.jsonl", "-").split(' '))
            .stdin(File::open(project.path("log.jsonl")).unwrap());
        let ended = Ended::of(command.spawn().unwrap()).await;
        assert_eq!(passed_of(&ended), json!([passed, last]));
        assert!(ended.stderr.contains(words), "{}", ended.stderr);
    }
}

#[tokio::test]
async fn a_line_with_a_cases_id_and_another_input_is_not_held_to_its_labels() {
    let project = labelled(true).await;
    project.write(
        "log.jsonl",
        json!({"id": 1, "message": "Birch billed nothing.", "output": WRONG}).to_string(),
    );
    assert!(project.probity(AUDIT).await.exiting(3).stderr.contains("another `message`"));
    assert_eq!(outcomes(&project).await, "?");
}

#[tokio::test]
async fn a_regrade_refuses_cases_that_the_run_never_saw() {
    let project = labelled(true).await;
    project.campaign("models: [sim:model]\nschema: invoice.json\nprompt: 'As JSON: {{ message }}'\ncases: [{id: old, message: Hi}]");
    let run = project.probity("run campaign.yaml --format json").await.run_id();
    let stderr = project.probity(&format!("regrade {run} --campaign checks.yaml")).await.exiting(2).stderr;
    assert!(stderr.contains("80 of 80"), "{stderr}");
}

#[tokio::test]
async fn a_label_on_a_line_applies_under_any_usual_name_and_in_any_format() {
    let project = checking("").await;
    let right = json!({"vendor": "Birch", "total": 12});
    let reply = json!({"choices": [{"finish_reason": "stop", "message": {"content": WRONG}}]});
    let log = [
        json!({"output": WRONG, "expected": right}),
        json!({"output": WRONG, "expected_output": right.to_string()}),
        json!({"output": WRONG, "__expected": right.to_string()}),
        json!({"output": WRONG, "expected_total": 12}),
        json!({"custom_id": "c", "response": {"status_code": 200, "body": reply}, "expected": right}),
        json!({"id": "g", "traceId": "t", "type": "GENERATION", "output": WRONG, "expect": right}),
    ];
    project.write("log.jsonl", log.iter().map(|line| format!("{line}\n")).collect::<String>());
    project.probity(AUDIT).await.exiting(0);
    assert_eq!(outcomes(&project).await, ["wrong_value"; 6].join(" "));

    let cell = |json: &str| json.replace('"', "\"\"");
    project.write(
        "log.csv",
        format!("Output,Expected Output\n\"{}\",\"{}\"\n", cell(WRONG), cell(&right.to_string())),
    );
    project.probity("audit log.csv --schema invoice.json").await.exiting(0);
    assert_eq!(outcomes(&project).await, "wrong_value");
}

#[tokio::test]
async fn one_line_that_cannot_be_checked_leaves_the_run_and_its_regrade_incomplete() {
    let project = checking("grounded: {vendor: message}").await;
    let sound = lines(1..=400, |number| json!({"message": message(number), "output": WRONG}));
    for (odd, exit) in [
        (json!({"message": "Birch", "output": WRONG}), 0),
        (json!({"message": "Birch", "output": WRONG, "expect": {"sum": 1}}), 3),
        (json!({"message": "Birch", "output": WRONG, "expect": "twelve"}), 3),
        (json!({"message": "Birch", "output": WRONG, "expected": "twelve"}), 3),
        (json!({"message": " ", "output": WRONG}), 3),
    ] {
        project.write("log.jsonl", format!("{sound}{odd}"));
        let ended = project.probity(AUDIT).await.exiting(exit);
        assert_eq!(ended.json()["notices"].to_string().contains("line 401"), exit == 3, "{odd}");
        project.probity(&format!("regrade {} --campaign checks.yaml", ended.run_id())).await.exiting(exit);
    }
}

#[tokio::test]
async fn a_log_without_the_variable_of_a_check_stops_with_that_cause() {
    for checks in [
        "grounded: {vendor: letter}",
        "evidence: [{value: total, quote: vendor, source: letter}]",
        "rules: {named: case.letter.contains(output.vendor)}",
    ] {
        let project = checking(checks).await;
        for letter in [json!({}), json!({"letter": null})] {
            let mut line = letter;
            line["output"] = json!(WRONG);
            project.write("log.jsonl", lines(1..=20, |_| line.clone()));
            let run = project.probity("audit log.jsonl --schema invoice.json --format json").await.run_id();
            for command in [AUDIT, &format!("regrade {run} --campaign checks.yaml")] {
                let stderr = project.probity(command).await.exiting(2).stderr;
                assert!(stderr.contains("`letter`"), "{checks}: {stderr}");
            }
        }
        assert_eq!(stored_runs(&project).await, 2);
    }
}

#[tokio::test]
async fn a_rule_that_tests_for_its_variable_does_without_it() {
    let project = checking("rules: {capped: '!has(case.limit) || output.total > case.limit'}").await;
    project.write("log.jsonl", lines(1..=20, |_| json!({"output": WRONG})));
    assert_eq!(passed_of(&project.probity(AUDIT).await.exiting(0)), json!([20, 20]));
}

#[tokio::test]
async fn dates_with_the_year_last_are_read_as_the_log_shows() {
    let project = checking("").await;
    for dates in [["04.03.2026 09:30", "13.03.2026"], ["03/04/2026 9:30 AM", "03/13/2026"]] {
        project.write(
            "log.jsonl",
            lines(0..=1, |place| json!({"time": dates[place as usize], "output": WRONG})),
        );
        project.probity(AUDIT).await.exiting(0);
        let times = column(&json!(project.probity("export").await.lines()), "time");
        assert_eq!(times, json!(["2026-03-04T09:30:00Z", "2026-03-13T00:00:00Z"]));
    }
}
