//! Live traffic: which contract a call is held to, that it counts once, and what is kept of it.

use probity_domain::{ArrivalResult, DAY_MS, HOUR_MS, KeptSample, Outcome};
use probity_simulator::Script;
use probity_traffic::{Ingest, IngestError};
use serde_json::json;

use crate::{
    database::{Database, on_both_databases},
    live::{Live, NOON, RIGHT, WRONG, export, span, with},
    project::{Project, column},
    recordings::{RECORDINGS, recording},
    site::Site,
};

const CHECKOUT: &str = "name: invoices\nschema: invoice.json\ntraffic: {service: checkout}\n";

on_both_databases! {
    async fn what_real_instrumentations_send_counts_as_in_an_audit_in_any_order_and_however_often(database: Database) {
        let live = Live::start(&database).await;
        let exports = RECORDINGS.iter().filter(|(name, ..)| recording(name).starts_with(r#"{"resource"#));
        assert_eq!(exports.clone().count(), 11);
        for (name, expected, _) in exports {
            let expected = expected.join(" ");
            let count = |is_one: fn(&str) -> bool| expected.split(' ').filter(|outcome| is_one(outcome)).count() as u64;
            let expected = [count(|it| it == "ok"), count(|it| it != "?"), count(|it| it == "?")];
            let requests = Vec::from_iter(recording(name).lines().map(|line| line.as_bytes().to_vec()));
            // As an SDK that sends each record alone, with its traces first or last; and as a collector's one batch.
            let is_of_logs = |request: &&Vec<u8>| request.starts_with(br#"{"resourceLogs"#);
            let (logs, traces): (Vec<_>, Vec<_>) = requests.iter().partition(is_of_logs);
            for (order, requests) in [Vec::from_iter(&requests), [&traces[..], &logs].concat(), [&logs[..], &traces].concat()].iter().enumerate() {
                let campaign = format!("{name}-{order}");
                live.apply(&format!("name: {campaign}\nschema: invoice.json\ntraffic: {{}}")).await;
                for _ in 0..2 {
                    for request in requests {
                        live.ingest.otlp(request.to_vec()).await.unwrap();
                    }
                    live.clock.advance(HOUR_MS);
                    live.ingest.catch_up().await.unwrap();
                    assert_eq!(live.counts(&campaign).await, expected, "{campaign}");
                }
                probity_coordinator::Coordinator::local(live.store.clone()).remove(&campaign).await.unwrap();
            }
        }
        assert_eq!(database.number("SELECT COUNT(*) FROM waiting_parts").await, 0);
    }

    async fn a_call_counts_once_across_servers_edits_and_other_batches(database: Database) {
        let live = Live::start(&database).await;
        live.apply(CHECKOUT).await;
        let calls = |numbers: std::ops::Range<u64>| numbers.map(|n| span(n, NOON - 700 * n as i64, if n % 4 == 0 { WRONG } else { RIGHT }));
        let other = Ingest::new(live.store.clone(), Default::default());
        let (first, second) = tokio::join!(live.send("checkout", calls(0..60)), other.otlp(export("checkout", calls(40..100)).into()));
        assert_eq!(first.counted + second.unwrap().counted, 100);
        live.apply(&format!("{CHECKOUT}grounded: {{vendor: input}}")).await;
        let again = live.send("checkout", calls(0..100)).await;
        assert_eq!((again.counted, again.repeats, live.counts("invoices").await), (0, 100, [75, 100, 0]));
    }

    async fn equal_answers_are_different_calls_unless_their_log_comes_again(database: Database) {
        let live = Live::start(&database).await;
        live.apply(CHECKOUT).await;
        // A loop within one trace, sent a span at a time.
        for number in 0..3 {
            let mut call = span(number, NOON, RIGHT);
            call["traceId"] = "ab".repeat(16).into();
            live.send("checkout", [call]).await;
        }
        assert_eq!(live.counts("invoices").await, [3, 3, 0]);

        let post = async |lines: &[&serde_json::Value]| {
            let log = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
            live.ingest.log(Some("invoices".into()), log.into()).await.unwrap().counted
        };
        let (bare, timed) = (json!({"output": RIGHT}), json!({"output": RIGHT, "time": "2027-01-09T08:00:00Z"}));
        assert_eq!([post(&[&bare, &bare]).await, post(&[&bare, &bare]).await, post(&[&bare, &bare, &bare]).await], [2, 0, 3]);
        live.clock.advance(30 * DAY_MS);
        assert_eq!(post(&[&timed, &timed]).await, 2);
        live.clock.advance(30 * DAY_MS);
        live.ingest.catch_up().await.unwrap();
        assert_eq!(post(&[&timed, &timed, &timed]).await, 1);
        assert!(matches!(live.ingest.log(Some("nobody".into()), bare.to_string().into()).await, Err(IngestError::UnknownCampaign(_))));
        assert!(matches!(live.ingest.log(Some("invoices".into()), b"{\"text\": 1}".into()).await, Err(IngestError::Refused(_))));
    }

    async fn a_late_call_lands_in_its_own_hour_and_one_from_the_future_in_this_one(database: Database) {
        let live = Live::start(&database).await;
        live.apply(CHECKOUT).await;
        for (number, time) in [NOON, NOON - 30 * HOUR_MS, NOON + 400 * DAY_MS, NOON - 30 * HOUR_MS].into_iter().enumerate() {
            live.send("checkout", [span(number as u64, time, RIGHT)]).await;
        }
        let days = Vec::from_iter(live.days("invoices").await.iter().map(|day| day.id));
        let hours = live.store.read().await.unwrap().hours(&days).await.unwrap();
        let hours = Vec::from_iter(hours.iter().map(|hour| (hour.run, hour.hour - NOON / HOUR_MS, hour.counts.trials)));
        assert_eq!(hours, [(days[0], -30, 2), (days[1], 0, 2)]);
    }

    async fn every_failure_and_a_bounded_sample_of_passes_keep_their_text_for_the_stated_time(database: Database) {
        let live = Live::start(&database).await;
        live.apply(&format!("{CHECKOUT}keep: 2d")).await;
        for batch in 0..10 {
            let numbers = batch * 500..(batch + 1) * 500;
            live.send("checkout", numbers.map(|n| span(n, NOON, if n % 10 == 0 { WRONG } else { RIGHT }))).await;
        }
        let day = live.days("invoices").await.remove(0);
        let kept = live.kept(&day).await;
        let has_passed = |record: &&probity_store::TrialRecord| record.trial.result.outcome() == Outcome::Passed;
        let passes = kept.iter().filter(has_passed).count();
        assert!((1_100..1_150).contains(&passes) && kept.len() - passes == 500, "{passes} of {}", kept.len());
        let fair = Vec::from_iter(kept.iter().filter(|it| KeptSample::draw(day.id, it.trial.lease.trial) < KeptSample::DRAWS / 4));
        assert!((0.89..0.91).contains(&(passes as f64 / fair.len() as f64)));
        assert_eq!(kept[0].trial.logged_case.as_ref().unwrap().variable("input").unwrap().as_str(), Some("Birch billed 12."));
        assert_eq!(database.number("SELECT COUNT(*) FROM calls").await, kept.len() as i64);

        live.clock.advance(2 * DAY_MS);
        live.ingest.catch_up().await.unwrap();
        live.send("checkout", [span(9_000, NOON, WRONG)]).await;
        assert_eq!((live.kept(&day).await.len(), live.counts("invoices").await), (0, [4_500, 5_001, 0]));
        assert_eq!(database.number("SELECT COUNT(*) FROM tallies WHERE example LIKE '%Birch%'").await, 0);
    }

    async fn a_replay_and_what_is_made_of_it_lose_their_text_with_the_traffic(database: Database) {
        let live = Live::start(&database).await;
        live.apply(&format!("{CHECKOUT}keep: 2d")).await;
        // Commands read the real clock, so these calls come now.
        let now = jiff::Timestamp::now().as_millisecond();
        live.clock.advance(now - NOON);
        live.send("checkout", [span(0, now, WRONG)]).await;
        live.project.campaign("schema: invoice.json");
        let replay = async |source: &str| {
            let command = format!("replay {source} --model sim:next --campaign campaign.yaml --format json");
            live.project.probity(&command).await.exiting(0).run_id()
        };
        let first = replay("invoices").await;
        replay(&first).await;
        live.project.probity(&format!("regrade {first} --schema invoice.json")).await.exiting(0);
        for (kept, cases) in [(4, 2), (0, 0)] {
            live.clock.advance(DAY_MS);
            live.ingest.catch_up().await.unwrap();
            assert_eq!(database.number("SELECT COUNT(*) FROM calls").await, kept);
            assert_eq!(database.number("SELECT COUNT(*) FROM cases").await, cases);
        }
    }

    async fn applying_keep_counts_deletes_the_text_that_is_there(database: Database) {
        let live = Live::start(&database).await;
        live.apply(CHECKOUT).await;
        live.send("checkout", [span(0, NOON, WRONG)]).await;
        live.apply(&format!("{CHECKOUT}keep: counts")).await;
        live.ingest.catch_up().await.unwrap();
        assert_eq!((database.number("SELECT COUNT(*) FROM calls").await, live.counts("invoices").await), (0, [0, 1, 0]));
    }

    async fn answers_whose_keys_are_data_do_not_grow_a_day_without_end(database: Database) {
        let live = Live::start(&database).await;
        live.apply("name: any\nschema: {type: object}\ntraffic: {}").await;
        for batch in 0..6 {
            let numbers = batch * 1_000..(batch + 1) * 1_000;
            live.send("checkout", numbers.map(|n| span(n, NOON, &format!(r#"{{"order-{n}": null}}"#)))).await;
        }
        let rows = database.number("SELECT COUNT(*) FROM hour_tallies WHERE kind IN ('shape', 'null')").await;
        assert_eq!((rows, live.counts("any").await), (2 * (500 + 1_000), [6_000, 6_000, 0]));
    }
}

#[tokio::test]
async fn keep_counts_writes_no_text_to_the_disk_at_any_time() {
    let database = Database::sqlite();
    let live = Live::start(&database).await;
    live.apply("name: invoices\nschema: invoice.json\ntraffic: {model: [gpt-4o, simulated], keep: counts}")
        .await;
    let answers = [RIGHT, r#"{"vendor": ["Birch"], "total": 1}"#, r#"{"Birch": null}"#, "Birch {"];
    live.send("checkout", (0..).zip(answers).map(|(number, answer)| span(number, NOON, answer))).await;
    // It matches no campaign and carries its own schema, but the campaign could take its service's calls.
    let own = with(span(9, NOON, WRONG), "gen_ai.request.model", "other");
    let own = with(own, "gen_ai.response.model", "other");
    live.send("checkout", [with(own, "gen_ai.request.structured_output_schema", crate::recordings::INVOICE)])
        .await;
    for request in recording("official-old").lines() {
        live.ingest.otlp(request.into()).await.unwrap();
    }
    live.clock.advance(HOUR_MS);
    live.ingest.catch_up().await.unwrap();
    live.project.write(
        "log.jsonl",
        json!({"input": "Birch", "output": answers[1], "time": "2027-01-01"}).to_string(),
    );
    let audit = live
        .project
        .probity("audit log.jsonl --campaign campaign.yaml --format json")
        .await
        .exiting(0)
        .json();

    assert_eq!(audit["cells"][0]["failures"][0]["path"], "vendor");
    assert_eq!((live.counts("invoices").await, live.counts("checkout").await), ([4, 9, 1], [0, 1, 0]));
    for file in [database.location.clone(), format!("{}-wal", database.location)] {
        let bytes = String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
        let found = bytes.find("Birch").or(bytes.find("text good"));
        assert_eq!(
            found.map(|at| String::from_iter(bytes[bytes.floor_char_boundary(at - 200)..].chars().take(400))),
            None
        );
    }
}

#[tokio::test]
async fn a_call_goes_to_each_campaign_that_matches_and_the_others_say_why_not() {
    let database = Database::sqlite();
    let live = Live::start(&database).await;
    let lone = live.send("checkout", [span(0, NOON, RIGHT)]).await;
    assert_eq!(
        lone.warnings,
        ["no applied campaign has `traffic`, and the logged request has no schema or tools"]
    );
    let campaigns = [
        ("by-model", "{model: gpt-4o, span: 'chat *'}", 3),
        ("by-version", "{model: gpt-4o-2024-08-06, service: [cart, checkout]}", 2),
        ("by-attribute", "{service: checkout, tenant: 7, prompt: v2}", 1),
        ("mini", "{model: gpt-4o-mini}", 0),
    ];
    for (name, traffic, _) in campaigns {
        live.apply(&format!("name: {name}\nschema: invoice.json\ntraffic: {traffic}")).await;
    }
    let tagged = with(with(span(1, NOON, RIGHT), "tenant", "7"), "gen_ai.prompt.name", "v2");
    live.send("checkout", [tagged, span(2, NOON, RIGHT), json!({"name": "GET /", "spanId": "01"})]).await;
    live.send("billing", [span(3, NOON, RIGHT)]).await;
    for (name, _, calls) in campaigns {
        assert_eq!(live.counts(name).await, [calls, calls, 0], "{name}");
    }
    let mut renamed = span(4, NOON, RIGHT);
    renamed["name"] = "ChatCompletion".into();
    let unmatched = live.send("billing", [renamed]).await;
    assert_eq!(
        unmatched.warnings,
        ["`by-model` takes the span `chat *`, and this call has `ChatCompletion`"]
    );

    let arrivals = live.project.probity("traffic --format json").await.exiting(0).json();
    let count = |result: ArrivalResult| {
        let rows =
            arrivals["arrivals"].as_array().unwrap().iter().filter(|row| row["result"] == result.name());
        rows.map(|row| row["count"].as_u64().unwrap()).sum::<u64>()
    };
    assert_eq!(
        [ArrivalResult::Graded, ArrivalResult::Unmatched, ArrivalResult::NoModelCall].map(count),
        [6, 2, 1]
    );
    let listed = live.project.probity("traffic").await.exiting(0).stdout;
    assert!(listed.starts_with("Matched nothing") && listed.contains("span `ChatCompletion`"), "{listed}");
}

#[tokio::test]
async fn spans_of_one_call_by_several_instrumentations_count_once_though_they_come_apart() {
    let database = Database::sqlite();
    let (live, mut counts) = (Live::start(&database).await, Vec::new());
    for name in ["three-at-once", "openinference-langchain"] {
        live.apply(&format!("name: {name}\nschema: invoice.json\ntraffic: {{}}")).await;
        for line in recording(name).lines() {
            let receipt = live.ingest.log(Some(name.into()), line.into()).await;
            assert!(receipt.is_ok() || receipt.unwrap_err().to_string().contains("model call"));
        }
        counts.push(live.counts(name).await);
    }
    // A posted log holds its calls whole, so a span with no answer does not wait for its wrapper, and is unmeasured.
    assert_eq!(counts, [[3, 7, 1], [4, 8, 2]]);
}

#[tokio::test]
async fn a_call_with_its_own_schema_needs_no_campaign() {
    let database = Database::sqlite();
    let live = Live::start(&database).await;
    let own = |number, required: &str| {
        let schema = json!({"type": "object", "properties": {}, "required": [required]}).to_string();
        with(span(number, NOON, WRONG), "gen_ai.request.structured_output_schema", &schema)
    };
    let receipt = live.send("checkout", [own(0, "vendor"), own(1, "total"), span(2, NOON, "Hello")]).await;
    assert_eq!((receipt.unmatched, live.counts("checkout").await), (1, [1, 2, 0]));
    live.apply("name: shop\ntraffic: {service: checkout}\nrequire: 0.9").await;
    live.send("checkout", [own(3, "vendor")]).await;
    assert_eq!(
        (live.counts("shop").await, live.days("shop").await[0].outline.require),
        ([1, 1, 0], Some(0.9))
    );
}

#[tokio::test]
async fn checks_read_the_logged_messages_and_attributes() {
    let database = Database::sqlite();
    let live = Live::start(&database).await;
    // A probe's cases would call the text `invoice`.
    live.apply(&format!("{CHECKOUT}grounded: {{vendor: invoice}}\nrules: {{euro: case.currency == 'EUR'}}"))
        .await;
    let invented = r#"{"vendor": "Alder", "total": 12}"#;
    let calls = [(RIGHT, "EUR"), (invented, "EUR"), (RIGHT, "USD"), (RIGHT, "")];
    let spans = (0..)
        .zip(calls)
        .map(|(number, (answer, currency))| with(span(number, NOON, answer), "currency", currency));
    let receipt = live.send("checkout", spans).await;
    assert_eq!(receipt.warnings, ["`currency` is missing or empty, and a check needs it"]);
    let kept = live.kept(&live.days("invoices").await[0]).await;
    let reasons =
        kept.iter().flat_map(|record| record.trial.result.violations()).map(|it| it.reason.as_str());
    assert_eq!(
        (Vec::from_iter(reasons), live.counts("invoices").await),
        (vec!["ungrounded", "rule"], [1, 3, 1])
    );
}

#[tokio::test]
async fn a_failure_that_comes_alone_after_a_restart_joins_the_answers_of_its_model() {
    let database = Database::sqlite();
    let mut live = Live::start(&database).await;
    live.apply(CHECKOUT).await;
    live.send("checkout", [span(0, NOON, RIGHT)]).await;
    live.ingest = Ingest::new(live.store.clone(), Default::default());
    let mut failed = with(span(1, NOON, ""), "error.type", "LengthFinishReasonError");
    failed["attributes"].as_array_mut().unwrap().retain(|it| {
        !["gen_ai.response.model", "gen_ai.output.messages"].contains(&it["key"].as_str().unwrap())
    });
    live.send("checkout", [failed]).await;
    live.clock.advance(HOUR_MS);
    live.ingest.catch_up().await.unwrap();
    assert_eq!(
        (database.number("SELECT COUNT(*) FROM cells").await, live.counts("invoices").await),
        (1, [1, 2, 0])
    );
}

#[tokio::test]
async fn a_campaign_with_only_traffic_is_checked_and_applied_but_never_run() {
    let project = Project::new(Script::default(), "").await;
    project.write("campaign.yaml", "schema: ticket.schema.json\ntraffic: {service: checkout}\nkeep: 30d");
    let checked = project.probity("check campaign.yaml").await.exiting(0).stdout;
    assert!(checked.contains("service checkout") && checked.contains("for 30 days"), "{checked}");
    assert!(project.probity("run campaign.yaml").await.exiting(2).stderr.contains("probity apply"));
    let site = Site::start(&project, "serve").await;
    project.probity(&format!("apply campaign.yaml --server {}", site.url)).await.exiting(0);
    project.probity(&format!("schedules run campaign --server {}", site.url)).await.exiting(2);
    assert_eq!(
        column(&site.json("/api/v1/traffic").await["campaigns"], "traffic"),
        json!(["service checkout"])
    );
    assert!(site.get("/traffic").await.1.contains("No traffic has arrived"));

    let mistakes = [
        ("traffic: checkout", "must be a map"),
        ("traffic: {service: }", "takes a value"),
        ("traffic: {}\nkeep: none", "`counts`, or a time"),
        ("traffic: {}\nschedule: 6h", "there are no `models`"),
    ];
    for (keys, words) in mistakes {
        project.write("campaign.yaml", format!("schema: ticket.schema.json\n{keys}"));
        project.assert_refused(&[words]);
    }
}
