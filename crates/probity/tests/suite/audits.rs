//! Grading logs and stored runs, with no model call.

use probity_domain::{FaultKind, Grant};
use probity_simulator::Script;
use serde_json::{Value, json};

use crate::{
    database::on_both_databases,
    desk::{Desk, fault, pass, plan},
    project::{Project, column, project_on},
    scripts::{GOOD, saying},
    site::Site,
    truth::{PAYMENT, payment},
};

fn log(lines: impl IntoIterator<Item = Value>) -> String {
    lines.into_iter().map(|line| format!("{line}\n")).collect()
}

/// Ten lines a day, two of them the very same, of which `day` fail.
fn days(days: std::ops::Range<u64>) -> String {
    log(days.flat_map(|day| {
        (0..10).map(move |line| json!({"model": "sim:model", "time": format!("2026-03-0{day}T10:00:0{}Z", line.min(8)), "output": if line < day { "No." } else { GOOD }}))
    }))
}

on_both_databases! {
    async fn logged_times_are_charted_apart_from_probes_and_no_line_counts_twice(database: Database) {
        let project = project_on(&database, Script::default()).await;
        project.probity("run campaign.yaml").await.exiting(0);
        for (range, passed) in [(1..3, 17), (1..3, 17), (2..4, 15)] {
            project.write("log.jsonl", days(range));
            let report = project.probity("audit log.jsonl --campaign campaign.yaml --format json").await.exiting(0).json();
            assert_eq!(json!([report["kind"], report["cells"][0]["passed"], report["cells"][0]["trials"]]), json!(["audit", passed, 20]));
        }
        let site = Site::start(&project, "serve").await;
        let series = site.json("/api/v1/trends").await["series"].take();
        assert_eq!((column(&series, "source"), column(&series[0]["points"], "trials")), (json!(["probe", "audit"]), json!([20])));
        let points = &series[1]["points"];
        assert_eq!((column(points, "trials"), column(points, "passed"), &points[0]["time"]), (json!([10, 10, 10]), json!([9, 8, 7]), &json!("2026-03-01T00:00:00Z")));
        for page in ["", "/trials", "/trials/0", "/report.html"] {
            assert_eq!(site.get(&format!("/runs/{}{page}", points[0]["run"].as_str().unwrap())).await.0, 200);
        }
        assert_eq!(project.simulator.stats().requests, 20);
    }

    async fn no_regrade_takes_a_second_draw_for_a_first(database: Database) {
        let desk = Desk::start(&database, &plan(100)).await;
        let runs_away = |grant: &Grant| grant.lease.trial % 10 == 3 && grant.lease.number == 1;
        desk.work(|grant, _| if runs_away(grant) { fault(FaultKind::Deadline)(grant) } else { pass(grant) }).await;
        let project = project_on(&database, Script::default()).await;
        let mut run = desk.run.to_string();
        for (kind, exit, redrawn) in [("object", 3, 10), ("array", 0, 0), ("object", 3, 10)] {
            project.write("any.json", json!({"type": kind}).to_string());
            let regraded = project.probity(&format!("regrade {run} --schema any.json --format json")).await.exiting(exit);
            assert_eq!(json!([regraded.json()["cells"][0]["redrawn"], regraded.json()["cells"][0]["trials"]]), json!([redrawn, 100]));
            run = regraded.run_id();
        }
    }

    async fn a_regrade_applies_new_checks_to_the_stored_answers_and_leaves_the_run_alone(database: Database) {
        let answers = [payment("310.5", "null", "PAY-7731"), payment("310.5", "null", "PAY")];
        let project = project_on(&database, saying(&answers.each_ref().map(String::as_str))).await;
        project.campaign(PAYMENT);
        let before = project.probity("run campaign.yaml --format json").await.json();
        let regrade = format!("regrade {} --campaign campaign.yaml --format json", before["run"].as_str().unwrap());
        let same = project.probity(&regrade).await.exiting(0).json();
        for field in ["passed", "lower", "nulls", "fields", "latency_ms", "tokens"] {
            assert_eq!(same["cells"][0][field], before["cells"][0][field], "{field}");
        }
        project.campaign(&format!("{PAYMENT}rules: {{whole-reference: size(output.reference) > 3}}"));
        let stricter = project.probity(&regrade).await.exiting(0).json();
        assert_eq!(json!([stricter["source"], stricter["cells"][0]["passed"], stricter["cells"][0]["failures"][0]["path"]]), json!([before["run"], 10, "whole-reference"]));

        project.campaign(&PAYMENT.replace("Payment of", "Refund of"));
        assert!(project.probity(&regrade).await.exiting(2).stderr.contains("`no-date` has changed"));
        assert_eq!(project.probity(&format!("report {} --format json", before["run"].as_str().unwrap())).await.json(), before);
        assert_eq!((project.simulator.stats().requests, project.probity("resume").await.code), (20, Some(2)));
    }
}

#[tokio::test]
async fn a_regrade_does_not_say_why_another_grading_stopped_early() {
    let project = Project::new(Script::default(), "").await;
    project.campaign("models: [sim:model]\nschema: ticket.schema.json\nprompt: Hi\nstop_early: true\nrequire: 0.8\ntrials: 500");
    let run = project.probity("run campaign.yaml --format json").await.exiting(0).run_id();
    for (require, exit) in [("", 0), (" --require 0.99", 1)] {
        let regrade = format!("regrade {run} --schema ticket.schema.json --format json{require}");
        let advice = project.probity(&regrade).await.exiting(exit).json()["cells"][0]["advice"].take();
        assert!(advice.as_str().unwrap().contains("Its run could stop early"), "{advice}");
    }
}

#[tokio::test]
async fn an_answer_with_many_expected_nulls_narrows_no_bound() {
    let project = Project::new(Script::default(), "").await;
    project.write("any.json", r#"{"type": "object"}"#);
    let line = |fields: u32, value: Value| {
        let all =
            |value: Value| (0..fields).map(|field| (format!("f{field}"), value.clone())).collect::<Value>();
        json!({"expect": all(Value::Null), "output": all(value).to_string()})
    };
    let kinds = [(line(1, Value::Null), 80), (line(8, Value::Null), 11), (line(8, json!("made up")), 9)];
    project.write(
        "log.jsonl",
        log(kinds.into_iter().flat_map(|(line, times)| std::iter::repeat_n(line, times))),
    );
    let invented = project.probity("audit log.jsonl --schema any.json --format json").await.json()["cells"]
        [0]["invented"]
        .take();
    assert_eq!(json!([invented["count"], invented["chances"]]), json!([72, 240]));
    // 240² ÷ (80 × 1² + 20 × 8²) is 42 answers.
    assert_eq!(invented["lower"], probity_stats::wilson_of_rate(0.3, 42).lower);
}

#[tokio::test]
async fn a_bad_line_is_named_by_number_and_is_unmeasured() {
    let project = Project::new(Script::default(), "").await;
    let good = |model: &str| log(std::iter::repeat_n(json!({"id": "x", "model": model, "output": GOOD}), 20));
    project.write("log.jsonl", format!("{}{{broken\n{}", good("a"), good("b")));
    let ended = project.probity("audit log.jsonl --schema ticket.schema.json --format json").await.exiting(0);
    let cells = &ended.json()["cells"];
    assert_eq!(
        [column(cells, "model"), column(cells, "trials"), column(cells, "unmeasured")],
        [json!(["a", "b"]), json!([20, 20]), json!([1, 0])]
    );
    assert!(ended.stderr.contains("log.jsonl: line 21:"), "{}", ended.stderr);
    assert_eq!(project.probity("export").await.lines()[0]["case"], "x");

    project.write("log.jsonl", "{\"text\": 1}\n");
    assert!(
        project
            .probity("audit log.jsonl --schema ticket.schema.json")
            .await
            .exiting(2)
            .stderr
            .contains("line 1")
    );
    assert_eq!(project.probity("runs --format json").await.json().as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_logged_line_is_judged_by_its_own_time_variables_and_expectations() {
    let project = Project::new(Script::default(), "").await;
    project.write("checks.yaml", "schema: {type: object}\ngrounded: {reference: message}\nrules: {not-in-the-future: date(output.date) <= now}");
    let line = |time: &str, message: &str, amount: f64| json!({"time": time, "message": message, "expect": {"amount": amount}, "output": payment("5.0", "\"2026-03-02\"", "R1")});
    project.write(
        "log.jsonl",
        log([
            line("2026-03-03", "R1", 5.0),
            line("2026-03-01", "R1", 5.0),
            line("2026-03-03", "R2", 5.0),
            line("2026-03-03", "R1", 6.0),
        ]),
    );
    let id = project.probity("audit log.jsonl --campaign checks.yaml --format json").await.exiting(0).json()
        ["run"]
        .take();
    for _ in 0..2 {
        let reasons: Vec<_> = project
            .probity("export")
            .await
            .lines()
            .iter()
            .map(|trial| trial["failures"][0]["reason"].clone())
            .collect();
        assert_eq!(json!(reasons), json!([null, "rule", "ungrounded", "wrong_value"]));
        project.probity(&format!("regrade {} --campaign checks.yaml", id.as_str().unwrap())).await.exiting(0);
    }
}

#[tokio::test]
async fn a_spreadsheets_expectations_are_read_as_meant_or_named_as_bad() {
    let project = Project::new(Script::default(), "").await;
    project.campaign(PAYMENT);
    let answer = payment("310.5", "null", "R1").replace('"', "\"\"");
    let rows = ["310,50", "1.200"].map(|amount| format!("\"{answer}\";R1;{amount};null\r\n")).concat();
    project.write("log.csv", format!("Output;MESSAGE;expect.amount;expect.date\r\n{rows}"));
    assert!(
        project
            .probity("audit log.csv --campaign campaign.yaml")
            .await
            .exiting(3)
            .stderr
            .contains("line 3: `1.200`")
    );
    assert_eq!(
        column(&json!(project.probity("export").await.lines()), "outcome"),
        json!(["passed", "unmeasured"])
    );
}

#[tokio::test]
async fn an_export_audits_to_the_same_counts() {
    let project = Project::new(crate::scripts::seventeen_of_twenty(), "").await;
    let run = project.probity("run campaign.yaml --format json").await.json();
    project.write("export.jsonl", project.probity("export").await.stdout);
    let audit = project
        .probity("audit export.jsonl --schema ticket.schema.json --format json")
        .await
        .exiting(0)
        .json();
    for field in ["model", "trials", "parsed", "passed", "wrapping", "tokens"] {
        assert_eq!(audit["cells"][0][field], run["cells"][0][field], "{field}");
    }
}
