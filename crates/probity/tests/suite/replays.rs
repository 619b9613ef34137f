//! `replay`, against the simulator as the candidate.

use probity_domain::KeptSample;
use probity_simulator::Script;
use serde_json::{Value, json};

use crate::{
    database::on_both_databases,
    failed_cases::{answering, sent},
    logged_requests::{ACME, BIRCH, asked, lines, span},
    project::{Project, column, project_on},
    recordings::{INVOICE, recording},
    site::Site,
};

const REPLAY: &str = "--model sim:next --campaign campaign.yaml";

fn prepare(project: &Project, more: &str, log: impl IntoIterator<Item = Value>) {
    project.write("invoice.json", INVOICE);
    project.campaign(&format!("name: bills\nschema: invoice.json\n{more}"));
    project.write("log.jsonl", lines(log));
}

/// Of 40 calls, production failed 20, and named another vendor in 5.
fn log() -> impl Iterator<Item = Value> {
    (0..40).map(|number| {
        let answer = match number % 8 {
            0..4 => "No.",
            4 => ACME,
            _ => r#"{"total": 12.0, "vendor": "Birch"}"#,
        };
        let mut call = span(number, asked(&format!("Bill {number}")), answer);
        call["attributes"]["gen_ai.usage.input_tokens"] = 1_000.into();
        call["attributes"]["gen_ai.usage.output_tokens"] = 100.into();
        call["attributes"]["gen_ai.request.temperature"] = 0.into();
        call
    })
}

#[tokio::test]
async fn a_log_is_replayed_and_compared_request_by_request() {
    let project = Project::new(answering(&[BIRCH]), "").await;
    let models = "models: [{id: 'sim:live', price: {input: 2, output: 10}}, {id: 'sim:next', price: {input: 1, output: 1}}]";
    let unsendable = [
        span(50, asked("Bill [REDACTED]"), BIRCH),
        span(
            51,
            json!([{"role": "user", "content": [{"type": "image_url", "image_url": {"url": "https://example.org/a.png"}}]}]),
            BIRCH,
        ),
        json!({"output": BIRCH}),
    ];
    prepare(&project, models, log().chain(unsendable));
    let dry = project.probity(&format!("replay log.jsonl {REPLAY} --dry-run")).await.exiting(0).stderr;
    assert!(
        dry.contains("Would send 40 requests") && dry.contains("redacted") && sent(&project).is_empty(),
        "{dry}"
    );

    let report = project
        .probity(&format!("replay log.jsonl {REPLAY} --fail-if-worse --format json"))
        .await
        .exiting(0)
        .json();
    let mut asked_for = Vec::from_iter(sent(&project).iter().map(|body| body["messages"].to_string()));
    let mut logged = Vec::from_iter((0..40).map(|number| asked(&format!("Bill {number}")).to_string()));
    asked_for.sort();
    logged.sort();
    assert_eq!(asked_for, logged);

    let (source, found) = (&report["replay"]["source"], &report["replay"]["candidates"][0]);
    assert_eq!((&source["examined"], source["left_out"].as_object().unwrap().len()), (&json!(43), 3));
    assert!(report["notices"].to_string().contains("`temperature: 0`"), "{}", report["notices"]);
    let (old, new) = (&found["production"], &found["candidate"]);
    assert_eq!(
        json!([
            report["kind"],
            found["pairs"],
            old["passed"],
            new["passed"],
            new["passed_alone"],
            found["difference"],
            found["verdict"]
        ]),
        json!(["replay", 40, 20, 40, 20, 0.5, "better"])
    );
    assert_eq!((&old["latency_ms"]["p50"], new["cost_per_answer"].is_number()), (&json!(800), true));
    assert!((old["cost_per_answer"].as_f64().unwrap() - 0.003).abs() < 1e-12);
    let (agreement, fields) = (&found["agreement"], &found["agreement"]["fields"]);
    assert_eq!(
        json!([agreement["compared"], agreement["same"], column(fields, "path"), column(fields, "same")]),
        json!([20, 15, ["vendor", "total"], [15, 20]])
    );
    for format in ["table", "markdown", "html"] {
        let shown = project.probity(&format!("report --format {format}")).await.exiting(0).stdout;
        assert!(
            shown.contains("15 of 20") && shown.contains("$3.00") && !shown.contains("accura"),
            "{shown}"
        );
    }
}

#[tokio::test]
async fn what_cannot_be_replayed_is_refused_before_any_call() {
    let project = Project::new(Script::default(), "").await;
    prepare(&project, "", [json!({"output": BIRCH, "input": "Birch billed 12."})]);
    project.write("good.jsonl", lines(log()));
    for (arguments, cause) in [
        (format!("log.jsonl {REPLAY}"), "logged without its messages (1)"),
        (format!("typo.jsonl {REPLAY}"), "is no file, run or campaign"),
        (format!("good.jsonl {REPLAY} --since 1h"), "no answered call"),
        ("good.jsonl --model next --schema invoice.json".to_owned(), "ENDPOINT:MODEL"),
        ("good.jsonl --model openai:next --schema invoice.json".to_owned(), "OPENAI_API_KEY"),
        ("good.jsonl --model openai:next".to_owned(), "has no schema or tools"),
    ] {
        let told = project.probity(&format!("replay {arguments}")).await.exiting(2).stderr;
        assert!(told.contains(cause), "{arguments}: {told}");
    }
    assert!(sent(&project).is_empty());
}

#[tokio::test]
async fn a_real_instrumentations_requests_are_sent_with_their_own_contracts() {
    let project = Project::new(answering(&[BIRCH]), "").await;
    project.campaign("");
    project.write("log.jsonl", recording("openinference"));
    let report = project.probity(&format!("replay log.jsonl {REPLAY} --format json")).await.exiting(0).json();
    let bodies = sent(&project);
    let names = |pointer| {
        bodies.iter().filter(|body| body.pointer(pointer).is_some_and(|name| name == "Invoice")).count()
    };
    let (tools, schemas) = (names("/tools/0/function/name"), names("/response_format/json_schema/name"));
    assert!(tools > 0 && schemas > 0 && tools + schemas == bodies.len(), "{bodies:?}");
    assert_eq!(report["replay"]["candidates"][0]["candidate"]["passed"], bodies.len());
}

#[tokio::test]
async fn a_probe_is_replayed_with_the_requests_that_it_sent_and_can_be_resumed() {
    let mut outputs = vec![BIRCH; 12];
    outputs.extend([r#"{"vendor": "Birch", "total": null}"#; 12]);
    let project = Project::new(answering(&outputs), "").await;
    let probe = "models: [{id: 'sim:live', mode: schema}]\nprompt: 'Bill {{ n }}'\ncases: [{n: 1, expect: {total: 12}}, {n: 2}]\ntrials: 12";
    prepare(&project, probe, []);
    let id = project.probity("run campaign.yaml --format json").await.exiting(0).run_id();
    project.campaign("budget: {calls: 6}");
    let cut = project
        .probity(&format!("replay {id} --model sim:live --campaign campaign.yaml --format json"))
        .await
        .exiting(3);
    assert!(cut.json()["replay"]["candidates"][0]["verdict"].is_null());
    let report = project.probity("resume --renew-budget --format json").await.exiting(0).json();
    let found = &report["replay"]["candidates"][0];
    assert_eq!(
        json!([found["verdict"], found["agreement"]["fields"][0]["only_production"]]),
        json!(["worse", 12])
    );
    let bodies = sent(&project);
    assert!(bodies.len() == 24 && bodies[12..].iter().all(|body| bodies[..12].contains(body)), "{bodies:?}");
}

on_both_databases! {
    async fn a_servers_replay_of_days_samples_failures_and_passes_alike_and_moves_nothing(database: Database) {
        let project = project_on(&database, answering(&["No."])).await;
        // The day keeps every failure, and half of its passes.
        let calls = 2 * KeptSample::MAX_OTHERS as u32;
        let call = |number: u32| span(number, asked(&format!("Bill {number}")), if number.is_multiple_of(4) { "No." } else { BIRCH });
        prepare(&project, "", (0..calls).map(call));
        project.probity("audit log.jsonl --campaign campaign.yaml").await.exiting(0);
        let site = Site::start(&project, "serve --endpoints campaign.yaml").await;
        let standing = async || {
            let overview = site.get("/metrics").await.1;
            let bounds = Vec::from_iter(overview.lines().filter(|line| line.contains("campaign=")).map(str::to_owned));
            (site.json("/api/v1/trends?campaign=bills").await["series"].clone(), site.json("/api/v1/events").await, bounds)
        };
        let before = standing().await;
        let replay = format!("replay bills --model sim:next --trials 100 --fail-if-worse --format json --server {}", site.url);
        let ended = project.probity(&replay).await.exiting(1);
        let found = &ended.json()["replay"]["candidates"][0];
        // All that is kept would give 60.
        assert!((68..=82).contains(&found["production"]["passed"].as_u64().unwrap()), "{found}");
        assert_eq!((&found["pairs"], standing().await), (&json!(100), before));
        assert!(!site.get("/").await.1.contains("sim:next"));

        let id = ended.run_id();
        let page = site.get(&format!("/runs/{id}")).await.1;
        assert!(page.contains("worse than production") && !page.contains(">Trend<"));
        let trial = site.json(&format!("/api/v1/runs/{id}/trials/0")).await;
        assert_eq!(json!([trial["production"]["model"], trial["variables"]]), json!(["live", {}]));
        let audit = site.json("/api/v1/runs").await[1]["run"].clone();
        let logged = site.get(&format!("/runs/{}/trials/7", audit.as_str().unwrap())).await.1;
        assert!(logged.contains("Bill 7") && logged.contains("System"), "{logged}");

        let again = project.probity(&replay).await.exiting(1).run_id();
        let comparison = site.json(&format!("/api/v1/compare?first={id}&second={again}")).await;
        assert_eq!(comparison["differences"][0]["method"], "paired");
        assert_eq!(database.number("SELECT COUNT(*) FROM cases").await, 200);
        project.probity("prune --older-than 0d").await.exiting(0);
        // What is left is the list of labelled paths, which is empty.
        assert_eq!(database.number("SELECT COUNT(*) FROM contents").await, 1);
        assert!(site.json(&format!("/api/v1/runs/{id}")).await["replay"].is_null());
    }

    async fn a_pruned_replay_takes_the_images_that_nothing_else_uses(database: Database) {
        let project = project_on(&database, answering(&[BIRCH])).await;
        // Each is the start of a PNG file, with a height of its own.
        let images = ["B", "C", "D"].map(|height| format!("data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAIAAAA{height}"));
        let turn = |image: usize| json!([{"role": "user", "content": [{"type": "image_url", "image_url": {"url": images[image]}}]}]);
        prepare(&project, "", (0..3).map(|image| span(image as u32, turn(image), BIRCH)));
        project.probity(&format!("replay log.jsonl {REPLAY}")).await.exiting(0);
        project.write("cases.jsonl", lines([json!({"messages": turn(0)})]));
        project.campaign("schema: invoice.json\nmodels: [sim:next]\ntrials: 1\nrequests: cases.jsonl");
        project.probity("run campaign.yaml").await.exiting(0);
        project.campaign(&format!("schema: invoice.json\nmodels: [sim:next]\ntrials: 1\nprompt: {{messages: {}}}", turn(1)));
        project.probity("run campaign.yaml").await.exiting(0);

        let files = "SELECT COUNT(*) FROM contents WHERE LENGTH(hash) = 64";
        assert_eq!(database.number(files).await, 3);
        project.probity("prune --older-than 0d").await.exiting(0);
        assert_eq!(database.number(files).await, 2);
    }
}
