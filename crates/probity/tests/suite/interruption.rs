//! A run that is stopped, by any means, keeps what was paid for and can be finished.

use probity_simulator::Script;
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Child,
};

use crate::{
    database::on_both_databases,
    project::{Ended, Project, project_on, signal},
};

/// A run of 100 trials that has 40 answers and 4 calls in flight.
async fn stalled(project: &Project) -> Child {
    project.simulator.hold_after(40);
    let child = project.spawn("run campaign.yaml --trials 100 --concurrency 4 --format json");
    project.simulator.wait_for_requests(44).await;
    child
}

on_both_databases! {
    async fn after_a_kill_resume_repeats_only_the_calls_that_were_in_flight(database: Database) {
        let project = project_on(&database, Script::default()).await;
        stalled(&project).await.kill().await.unwrap();
        project.simulator.release();
        let report = project.probity("resume --format json").await.exiting(0).json();
        assert_eq!(json!([report["status"], report["cells"][0]["trials"]]), json!(["complete", 100]));
        assert_eq!((project.probity("export").await.lines().len(), project.simulator.stats().requests), (100, 104));
    }

    async fn cancel_stops_a_run_in_another_process(database: Database) {
        let project = project_on(&database, Script::default()).await;
        let child = stalled(&project).await;
        let id = project.probity("runs --format json").await.json()[0]["run"].as_str().unwrap().to_owned();
        project.probity(&format!("cancel {id}")).await.exiting(0);
        project.simulator.release();
        let report = Ended::of(child).await.exiting(3).json();
        assert_eq!(json!([report["status"], report["cells"][0]["trials"]]), json!(["cancelled", 44]));
    }
}

#[tokio::test]
async fn ctrl_c_keeps_the_answers_on_their_way_and_says_how_to_resume() {
    let project = Project::new(Script::default(), "").await;
    let mut child = stalled(&project).await;
    signal(&child, "INT").await;
    let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
    while !stderr.next_line().await.unwrap().unwrap().starts_with("Stopping") {}
    project.simulator.release();
    let report = Ended::of(child).await.exiting(3).json();
    assert_eq!(json!([report["status"], report["cells"][0]["trials"]]), json!(["incomplete", 44]));

    let hint = format!("probity resume {}", report["run"].as_str().unwrap());
    while !stderr.next_line().await.unwrap().unwrap().ends_with(&hint) {}
    project.probity(hint.trim_start_matches("probity ")).await.exiting(0);
    assert_eq!(project.simulator.stats().requests, 100);
}

#[tokio::test]
async fn resume_never_sends_todays_key_to_the_runs_old_address() {
    let (mut project, elsewhere) =
        (Project::new(Script::default(), "").await, Project::new(Script::default(), "").await);
    project.campaign("models: [openai:m]\nschema: ticket.schema.json\nprompt: Go\nbudget: {calls: 1}");
    project.env = vec![("OPENAI_API_KEY", "first".into()), ("OPENAI_BASE_URL", project.simulator.base_url())];
    project.probity("run campaign.yaml").await.exiting(3);
    project.env =
        vec![("OPENAI_API_KEY", "second".into()), ("OPENAI_BASE_URL", elsewhere.simulator.base_url())];
    assert!(
        project.probity("resume --renew-budget").await.exiting(2).stderr.contains("Set the address back")
    );
    assert_eq!((project.simulator.stats().requests, elsewhere.simulator.stats().requests), (1, 0));
}

#[tokio::test]
async fn resume_with_no_id_never_reaches_back_past_a_complete_run() {
    let project = Project::new(Script::default(), "").await;
    stalled(&project).await.kill().await.unwrap();
    project.simulator.release();
    project.probity("run campaign.yaml").await.exiting(0);
    assert!(project.probity("resume").await.exiting(0).stderr.contains("nothing to resume"));
    assert_eq!(project.simulator.stats().requests, 44 + 20);
}
