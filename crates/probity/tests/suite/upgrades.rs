//! A database of 0.1.0 stays readable. The files in `tests/frozen` are never made again: when this fails,
//! the fix is a migration or a default.
//!
//! All hold simulated answers. `0.1.0` has `orders`, a probe with repairs; `logged`, an audit with a bad line; and two
//! runs of the applied campaign `nightly`, of which the second fell. `0.1.0-labelled` has a probe with labels, repairs,
//! prices and faults, its regrade, an audit, and a run that was killed with a call in flight. Its `.jsonl` files are
//! what 0.1.0 printed of each run.

use probity_domain::Plan;
use probity_simulator::Script;
use probity_store::TrialFilter;
use serde_json::{Value, json};
use sqlx::Executor;

use crate::{
    database::{Database, on_both_databases},
    desk::{Desk, fail, pass},
    project::{Ended, Project, column, project_on, until},
    site::Site,
};

on_both_databases! {
    async fn frozen_runs_give_their_reports_and_exports(database: Database) {
        let (project, runs) = thawed(&database).await;
        assert_eq!(column(&runs, "campaign"), json!(["nightly", "nightly", "logged", "orders"]));
        assert_eq!(json!([column(&runs, "passed"), column(&runs, "trials")]), json!([[5, 20, 2, 6], [20, 20, 3, 10]]));

        let cell = &on(&project, "report --format json", &runs[3]).await.exiting(0).json()["cells"][0];
        assert_eq!(json!([cell["parsed"], cell["passed"], cell["calls"], cell["repair"]["rescued"]]), json!([8, 6, 14, 4]));
        assert_eq!(cell["lower"], probity_stats::wilson(6, 10).lower);
        assert_eq!(cell["wrapping"], json!({"bare": 6, "fenced": 2, "prose": 0}));
        assert_eq!(json!([cell["tokens"]["input"], cell["tokens"]["output"]]), json!([210, 62]));
        assert_eq!(column(&cell["failures"], "reason"), json!(["no_json", "type"]));
        assert_eq!(column(&cell["shapes"], "paths"), json!([["total"]]));
        let failed = json!(on(&project, "export --failed", &runs[3]).await.exiting(0).lines());
        assert_eq!(column(&failed, "output"), json!([r#"{"total": "douze €"}"#, "Sorry."].repeat(2)));
        assert_eq!(failed[0]["calls"][1]["output"], r#"{"total": 12.50}"#);

        let audit = on(&project, "report --format json", &runs[2]).await.exiting(3).json();
        assert_eq!(json!([audit["kind"], audit["cells"][0]["unmeasured"]]), json!(["audit", 1]));
        let lines = json!(on(&project, "export", &runs[2]).await.exiting(0).lines());
        assert_eq!(column(&lines, "outcome"), json!(["passed", "passed", "contract_failed", "unmeasured"]));
        assert_eq!(lines[2]["time"], "2026-03-02T12:00:00Z");
    }

    async fn a_frozen_day_has_no_null_rates_and_leads_to_its_lines_in_the_audit(database: Database) {
        let (project, runs) = thawed(&database).await;
        let (site, audit) = (Site::start(&project, "serve --workers 0").await, runs[2]["run"].as_str().unwrap());
        let series = async |gate: &str| site.json(&format!("/api/v1/trends?campaign=logged&gate={gate}")).await["series"].take();
        assert_eq!([series("nulls").await, series("shapes").await], [json!([]), json!([])]);
        let point = series("passed").await[0]["points"].as_array_mut().unwrap().pop().unwrap();
        let day = point["run"].as_str().unwrap();
        let page = site.get(&format!("/runs/{day}")).await.1;
        assert!(page.contains(audit) && !page.contains("No answer failed"), "{page}");
        let redirect = site.request(reqwest::Method::GET, &format!("/runs/{day}/trials?cell=0")).send().await.unwrap();
        let address = redirect.headers()["location"].to_str().unwrap();
        assert_eq!(address, format!("/runs/{audit}/trials?cell=0&day=2026-03-02"));
        let times = column(&site.json(&format!("/api/v1{address}")).await["trials"], "time");
        assert_eq!(times.as_array().unwrap().len() as u64, point["trials"].as_u64().unwrap(), "{times}");
        assert!(site.get("/").await.1.contains("In the audited logs"));
    }

    async fn a_frozen_campaign_keeps_its_schedule_and_events(database: Database) {
        let (project, runs) = thawed(&database).await;
        let applied = &project.probity("schedules --format json").await.exiting(0).json()[0];
        assert_eq!(json!([applied["campaign"], applied["paused"], applied["last_run"]]), json!(["nightly", false, runs[0]["run"]]));
        assert!(applied["schedule"].as_str().unwrap().starts_with("every 24 h"), "{applied}");
        assert!(applied["next_run_at"].as_str().unwrap().starts_with("2027-01-01T07:45"), "{applied}");

        let events = project.probity("events --format json").await.exiting(0).json();
        assert_eq!(column(&events, "type"), json!(["shape_drift", "regression"]));
        let fall = &events[1]["cells"][0];
        assert_eq!(json!([events[1]["run"], fall["before"]["count"], fall["after"]["count"]]), json!([runs[0]["run"], 20, 5]));
        let in_view = format!("SELECT COUNT(*) FROM probity_events WHERE type = 'regression' AND run = '{}'", runs[0]["run"].as_str().unwrap());
        assert_eq!(database.number(&in_view).await, 1);
    }

    async fn a_frozen_server_comes_up_with_its_environment_as_the_default_project(database: Database) {
        let ((mut project, runs), inbox) = (thawed(&database).await, crate::inbox::Inbox::open().await);
        let tokens = ["PROBITY_ADMIN_TOKEN", "PROBITY_WORKER_TOKEN", "PROBITY_VIEWER_TOKEN"].map(|name| (name, format!("secret of {name}").replace(' ', "-")));
        project.env.extend(tokens.clone().into_iter().chain([("PROBITY_WEBHOOK", inbox.url("all"))]));
        let site = Site::start(&project, "serve --workers 0").await;
        let get = async |path: &str| site.request(reqwest::Method::GET, path).bearer_auth(&tokens[2].1).send().await.unwrap().text().await.unwrap();
        let listed = async |path: &str, field: &str| column(&serde_json::from_str(&get(path).await).unwrap(), field);

        assert_eq!(json!([listed("/api/v1/projects", "name").await, listed("/api/v1/schedules", "campaign").await]), json!([["default"], ["nightly"]]));
        assert_eq!(json!([listed("/api/v1/events", "id").await, listed("/api/v1/events", "project").await]), json!([[2, 1], ["default", "default"]]));
        let page = get(&format!("/runs/{}", runs[0]["run"].as_str().unwrap())).await;
        assert!(page.contains("regression") && !page.contains("project"), "{page}");
        let metrics = get("/metrics").await;
        assert!(metrics.contains("probity_lower_bound{campaign=\"nightly\"") && !metrics.contains("project="), "{metrics}");
        project.env.extend([("PROBITY_SERVER", site.url.clone()), ("PROBITY_TOKEN", tokens[0].1.clone())]);
        project.probity("schedules pause nightly").await.exiting(0);
        project.probity("webhooks test PROBITY_WEBHOOK").await.exiting(0);
        assert_eq!(inbox.bodies("all").last().unwrap()["type"], "test");
    }

    async fn a_change_of_grading_is_no_change_in_the_model(database: Database) {
        let (project, runs) = thawed(&database).await;
        let old = runs[0]["run"].as_str().unwrap();
        let transaction = database.open().await.read().await.unwrap();
        let run = transaction.run(old.parse().unwrap()).await.unwrap().unwrap();
        let plan = Plan { trials: 200, ..transaction.plan_of(&run).await.unwrap() };
        drop(transaction);
        let desk = Desk::start(&database, &plan).await;
        desk.work(|grant, _| fail(grant)).await;

        let events = project.probity("events --format json").await.exiting(0).json();
        assert!(events.as_array().unwrap().iter().all(|event| event["type"] != "regression" || event["run"] == old), "{events}");
        let found = &project.probity(&format!("compare {old} {} --format json", desk.run)).await.json()["differences"][0];
        assert_eq!(json!([found["verdict"], found["changes"][0]]), json!(["worse", "Differs in: grading"]));
    }

    async fn labelled_runs_give_all_that_they_gave_and_a_killed_one_goes_on(database: Database) {
        let printed = restore_labelled(&database).await;
        let project = project_on(&database, Script::default()).await;
        for old in &printed {
            let cells = on(&project, "report --format json", old).await.json()["cells"].take();
            let trials = on(&project, "export", old).await.exiting(0).lines();
            assert_kept(old, &json!({"run": old["run"], "cells": cells, "trials": trials}), "");
        }

        let (id, transaction) = (printed[0]["run"].as_str().unwrap().parse().unwrap(), database.open().await.read().await.unwrap());
        let plan = transaction.plan_of(&transaction.run(id).await.unwrap().unwrap()).await.unwrap();
        let case = transaction.case(&plan.cases, 1).await.unwrap().unwrap();
        assert_eq!(json!([case.id, case.expect]), json!(["pay-2", {"amount": 2.5, "date": "2026-03-02"}]));
        let in_squares: u64 = transaction.squares(id).await.unwrap().iter().map(|square| square.result.trials).sum();
        let in_cells: u64 = transaction.cells(id).await.unwrap().iter().map(|cell| cell.counts.trials).sum();
        assert!(in_cells > 0 && in_squares == in_cells, "{in_squares} of {in_cells}");
        drop(transaction);
        let mut desk = Desk::start(&database, &plan).await;
        desk.run = id;
        desk.resume(false).await;
        desk.work(|grant, _| pass(grant)).await;
        let mut cases = Vec::from_iter(desk.trials(TrialFilter::default()).await.into_iter().map(|record| record.trial.case_id));
        cases.sort();
        assert_eq!(cases, ["pay-1", "pay-2", "pay-3", "pay-4"].map(|id| [id; 3]).concat());
    }

    async fn a_migration_that_is_killed_halfway_loses_nothing(database: Database) {
        let printed = restore_labelled(&database).await;
        let project = project_on(&database, Script::default()).await;
        if database.is_postgres() {
            // The migration comes to this table late, and waits there.
            let mut holder = database.connect().await;
            holder.execute("BEGIN; LOCK TABLE campaigns").await.unwrap();
            let mut child = project.spawn("runs");
            let waiting = "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
            until(async || database.number(waiting).await == 1).await;
            child.kill().await.unwrap();
        } else {
            // A signal kills it when the log of its writes passes this size.
            let mut shell = project.command("/bin/sh");
            shell.args(["-c", "ulimit -c 0; ulimit -f 100; exec \"$0\" runs", env!("CARGO_BIN_EXE_probity")]);
            assert_eq!(Ended::of(shell.spawn().unwrap()).await.code, None);
        }
        assert_eq!(database.number("SELECT MAX(version) FROM _sqlx_migrations").await, 2);
        assert_kept(&printed[3]["trials"], &on(&project, "export", &printed[3]).await.exiting(0).lines().into(), "");
    }

    async fn a_frozen_database_takes_new_runs(database: Database) {
        let (project, runs) = thawed(&database).await;
        project.write("any.schema.json", r#"{"type": "object"}"#);
        let regraded = on(&project, "regrade --schema any.schema.json --format json", &runs[3]).await.exiting(0).json();
        assert_eq!(regraded["cells"][0]["passed"], 8);
        let probed = project.probity("run campaign.yaml --format json").await.exiting(0).json();
        assert_eq!(probed["cells"][0]["passed"], 20);
    }
}

/// A project on a copy of the frozen database, and its runs, newest first.
async fn thawed(database: &Database) -> (Project, Value) {
    restore(database, include_str!("../frozen/0.1.0.postgres.sql"), include_bytes!("../frozen/0.1.0.sqlite"))
        .await;
    let project = project_on(database, Script::default()).await;
    let runs = project.probity("runs --format json").await.exiting(0).json();
    (project, runs)
}

async fn on(project: &Project, command: &str, run: &Value) -> Ended {
    project.probity(&format!("{command} {}", run["run"].as_str().unwrap())).await
}

async fn restore(database: &Database, postgres: &str, sqlite: &[u8]) {
    if database.is_postgres() {
        database.execute(postgres).await
    } else {
        std::fs::write(&database.location, sqlite).unwrap()
    }
}

/// Returns what 0.1.0 printed of each run, newest first.
async fn restore_labelled(database: &Database) -> Vec<Value> {
    let sqlite = include_bytes!("../frozen/0.1.0-labelled.sqlite");
    restore(database, include_str!("../frozen/0.1.0-labelled.postgres.sql"), sqlite).await;
    let printed = match database.is_postgres() {
        true => include_str!("../frozen/0.1.0-labelled.postgres.jsonl"),
        false => include_str!("../frozen/0.1.0-labelled.sqlite.jsonl"),
    };
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// An object may have gained keys, and what is made of the counts may have changed.
fn assert_kept(old: &Value, new: &Value, path: &str) {
    match (old, new) {
        (Value::Object(old), _) => old
            .iter()
            .filter(|(key, _)| !matches!(key.as_str(), "verdict" | "settled" | "advice" | "diagnosis"))
            .for_each(|(key, old)| assert_kept(old, &new[key], &format!("{path}.{key}"))),
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter().zip(new).for_each(|(old, new)| assert_kept(old, new, path));
        }
        (Value::Number(old), Value::Number(new)) => assert_eq!(old.as_f64(), new.as_f64(), "{path}"),
        _ => assert_eq!(old, new, "{path}"),
    }
}
