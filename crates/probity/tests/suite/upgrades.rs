//! A database of 0.1.0 stays readable. The files in `tests/frozen` are never made again: when this fails,
//! the fix is a migration or a default.
//!
//! Both hold simulated answers: `orders`, a probe with repairs; `logged`, an audit with a bad line; and two
//! runs of the applied campaign `nightly`, of which the second fell.

use probity_domain::Plan;
use probity_simulator::Script;
use serde_json::{Value, json};

use crate::{
    database::{Database, on_both_databases},
    desk::{Desk, fail},
    project::{Ended, Project, column, project_on},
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
    if database.location.starts_with("postgres") {
        database.execute(include_str!("../frozen/0.1.0.postgres.sql")).await;
    } else {
        std::fs::write(&database.location, include_bytes!("../frozen/0.1.0.sqlite")).unwrap();
    }
    let project = project_on(database, Script::default()).await;
    let runs = project.probity("runs --format json").await.exiting(0).json();
    (project, runs)
}

async fn on(project: &Project, command: &str, run: &Value) -> Ended {
    project.probity(&format!("{command} {}", run["run"].as_str().unwrap())).await
}
