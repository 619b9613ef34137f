//! What depends on the case and would recur is the model's failure. An outage or a wrong set-up never is.

use probity_domain::{FaultKind, Grant, Plan, PromptVersion, Status};
use probity_simulator::FaultRule;
use probity_store::TrialFilter;
use serde_json::json;

use crate::{
    canned::{error, invoices, mixed, reply, score},
    database::on_both_databases,
    desk::{Desk, cases, fault, pass, plan},
};

fn with_cases(count: u32) -> Plan {
    Plan { cases: cases(count.into()), ..plan(count) }
}

#[tokio::test]
async fn a_case_that_a_model_cannot_take_counts_against_it_also_in_a_regrade() {
    let table = [
        (400, json!({"error": {"message": "No", "code": "context_length_exceeded"}}), "input_too_long"),
        (400, error("Input Tokens Exceeded: update the input"), "input_too_long"),
        (400, error("prompt too long"), "input_too_long"),
        (400, json!({"message": "No", "type": "too_many_prompt_tokens"}), "input_too_long"),
        (400, json!({"error": {"message": "No", "code": "content_filter"}}), "input_filtered"),
        (504, error("The upstream timed out"), "missed_deadline"),
    ];
    for (status, body, reason) in table {
        let project =
            invoices("openai", json!({}), &mixed("hard", 2, 20), vec![reply("hard", status, body)]).await;
        let run = project.probity("run campaign.json --format json").await.exiting(0);
        let regrade = format!("regrade {} --campaign campaign.json --format json", run.run_id());
        for report in [run.json(), project.probity(&regrade).await.exiting(0).json()] {
            assert_eq!(score(&report), json!([18, 20, 0, reason]));
        }
    }
}

#[tokio::test]
async fn dropped_cases_cannot_pass_a_baseline() {
    let project = invoices("openai", json!({}), &mixed("hard", 18, 400), vec![]).await;
    let baseline = project.probity("run campaign.json --format json").await.exiting(0).run_id();
    // An error that names no cause stays unmeasured, and leaves the gate undecided.
    for (message, exit) in [("This model's maximum context length is 8 tokens", 1), ("Bad request", 3)] {
        project.simulator.update(|script| script.faults = vec![reply("hard", 400, error(message))]);
        project.probity(&format!("run campaign.json --baseline {baseline}")).await.exiting(exit);
    }
}

#[tokio::test]
async fn a_fault_of_every_case_is_the_set_ups() {
    let wrong_key =
        json!({"code": "Client specified an invalid argument", "error": "Incorrect API key provided"});
    for (body, kind, calls) in
        [(error("prompt too long"), "request_too_large", 10), (wrong_key, "authentication", 1)]
    {
        let project =
            invoices("openai", json!({}), &mixed("hard", 40, 40), vec![reply("hard", 400, body)]).await;
        let cell = &project.probity("run campaign.json --format json").await.exiting(3).json()["cells"][0];
        assert_eq!(json!([cell["trials"], cell["stopped"]["kind"], cell["calls"]]), json!([0, kind, calls]));
    }
}

#[tokio::test]
async fn every_format_says_when_many_trials_needed_a_second_call() {
    let rule = FaultRule { every: 2, ..reply("hard", 503, error("Busy")) };
    let project = invoices("openai", json!({}), &mixed("hard", 4, 20), vec![rule]).await;
    let report = project.probity("run campaign.json --format json").await.exiting(0).json();
    assert_eq!(score(&report), json!([20, 20, 0, null]));
    let retried = report["cells"][0]["retried"].as_u64().unwrap();
    assert!((2..=3).contains(&retried), "{retried}");
    for format in ["table", "json", "markdown", "junit", "html"] {
        let shown = project.probity(&format!("report --format {format}")).await.exiting(0).stdout;
        assert!(
            shown.contains(&format!("{retried} of 20 trials ({}%) needed a second call", retried * 5)),
            "{shown}"
        );
    }
    // Jenkins's schema allows no other attribute there.
    let junit = project.probity("report --format junit").await.stdout;
    let root = junit.lines().find(|line| line.starts_with("<testsuites")).unwrap();
    assert_eq!(root, r#"<testsuites name="probity" tests="1" failures="0" errors="0">"#);
}

on_both_databases! {
    async fn inputs_turned_down_before_the_first_answer_count_once_it_comes(database: Database) {
        let desk = Desk::start(&database, &with_cases(60)).await;
        let kind = |grant: &Grant| if grant.lease.trial.is_multiple_of(2) { FaultKind::RequestTooLarge } else { FaultKind::Filtered };
        let is_answered = |grant: &Grant| grant.lease.trial == 9 || grant.lease.trial >= 50;
        let grants = desk.work(|grant, _| if is_answered(grant) { pass(grant) } else { fault(kind(grant))(grant) }).await;
        assert_eq!((grants.len(), desk.result().await), (60, (Status::Complete, 11, 60, 0)));
        let cell = desk.report().await.cells.remove(0);
        let failures: Vec<_> = cell.failures.iter().map(|failure| (failure.reason.as_str(), failure.count)).collect();
        assert_eq!((failures, cell.unmeasured_by), (vec![("input_too_long", 25), ("input_filtered", 24)], vec![]));
        assert_eq!(desk.trials(TrialFilter { failed: true, ..TrialFilter::default() }).await.len(), 49);
    }

    async fn cases_that_hang_are_no_outage_though_their_calls_end_last(database: Database) {
        let mut plan = with_cases(20);
        plan.prompts = ["a", "b", "c"].map(|name| PromptVersion { name: name.into(), ..plan.prompts[0].clone() }).into();
        let desk = Desk::start(&database, &plan).await;
        let mut hanging = Vec::new();
        for _ in 0..10 {
            let (slow, quick): (Vec<_>, Vec<_>) = desk.lease(64).await.into_iter().partition(|grant| grant.lease.trial / 3 % 5 == 4);
            hanging.extend(slow);
            desk.complete(quick.iter().map(pass)).await;
        }
        desk.complete(hanging.iter().map(fault(FaultKind::Deadline))).await;
        assert_eq!(desk.work(|grant, _| fault(FaultKind::Deadline)(grant)).await.len(), 12);
        let report = desk.report().await;
        let counts: Vec<_> = report.cells.iter().map(|cell| (cell.counts.passed, cell.counts.trials)).collect();
        assert_eq!((report.status, counts), (Status::Complete, vec![(16, 20); 3]));
    }

    async fn an_endpoint_that_hangs_for_every_case_is_not_the_models_failure(database: Database) {
        for (ends_at, answered) in [(20_000, 200), (i64::MAX, 21)] {
            let desk = Desk::start(&database, &with_cases(200)).await;
            // The calls that are under way as it begins hang, though a later one is answered.
            let hangs = |grant: &Grant, millis| grant.lease.trial >= 20 && grant.lease.trial != 25 && millis < ends_at;
            desk.work(|grant, millis| if hangs(grant, millis) { fault(FaultKind::Deadline)(grant) } else { pass(grant) }).await;
            let report = desk.report().await;
            let counts = report.cells[0].counts;
            assert_eq!((counts.passed, counts.trials), (answered, answered), "{report:?}");
        }
    }
}
