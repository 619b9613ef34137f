//! A full disk, a locked database and a closed pipe are each told clearly, and lose nothing that was stored.

use std::io;

use probity_simulator::Script;
use serde_json::json;
use sqlx::Executor;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use crate::{
    database::Database,
    project::{Ended, PATIENCE, Project, project_on, until},
    site::Site,
};

const RUN: &str = "run campaign.yaml --trials 100 --concurrency 4";
/// Room for the tables and a few trials, in blocks of 512 bytes. A write past it then fails with an error.
const SMALL_DISK: &str = "trap '' XFSZ; ulimit -f 1000";
const REFUSED: &str = "disk refused a write";

/// The command, after a shell has run `first`.
fn after(first: &str, project: &Project, arguments: &str) -> Command {
    let mut command = project.command("/bin/sh");
    command.args(["-c", &format!("{first}; exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_probity")]);
    command
}

async fn assert_all_stored(project: &Project) {
    let report = project.probity("report --format json").await.exiting(0).json();
    assert_eq!(json!([report["status"], report["cells"][0]["passed"]]), json!(["complete", 100]));
    assert_eq!(project.probity("export").await.lines().len(), 100);
}

#[tokio::test]
async fn a_run_that_fills_its_disk_stops_calling_and_is_resumed_with_exact_counts() {
    let project = Project::new(Script::default(), "").await;
    // The log tells at once what the run would say when its patience is over.
    let mut child = after(SMALL_DISK, &project, RUN).env("PROBITY_LOG", "warn").spawn().unwrap();
    let mut stderr = BufReader::new(child.stderr.take().unwrap()).lines();
    let told = async { while !stderr.next_line().await.unwrap().unwrap().contains(REFUSED) {} };
    tokio::time::timeout(PATIENCE, told).await.unwrap();
    child.kill().await.unwrap();

    project.probity("resume").await.exiting(0);
    assert_all_stored(&project).await;
    assert!((100..=104).contains(&project.simulator.stats().requests));
}

#[tokio::test]
async fn grading_that_fills_the_disk_is_incomplete_and_harms_no_earlier_run() {
    let project = Project::new(Script::default(), "").await;
    project.probity(RUN).await.exiting(0);
    let exported = project.probity("export").await.stdout;
    project.write("log.jsonl", format!("{}\n", json!({"output": "a".repeat(10_000)})).repeat(200));
    let audit = "audit log.jsonl --schema ticket.schema.json";
    let whole = project.probity(&format!("{audit} --format json")).await.exiting(0).run_id();
    for command in [audit, &format!("regrade {} --schema ticket.schema.json", whole)] {
        let told = Ended::of(after(SMALL_DISK, &project, command).spawn().unwrap()).await.exiting(3).stderr;
        assert!(told.contains(REFUSED), "{command}: {told}");
    }

    let runs = project.probity("runs --campaign campaign --format json").await.json();
    assert_eq!(
        project.probity(&format!("export {}", runs[0]["run"].as_str().unwrap())).await.stdout,
        exported
    );
}

#[tokio::test]
async fn a_run_waits_out_another_programs_lock_and_repeats_no_call() {
    let database = Database::sqlite();
    let project = project_on(&database, Script::default()).await;
    project.simulator.hold_after(40);
    let child = project.spawn(RUN);
    project.simulator.wait_for_requests(44).await;
    let mut holder = database.connect().await;
    holder.execute("BEGIN IMMEDIATE").await.unwrap();
    project.simulator.release();
    assert_eq!(project.probity("runs --format json").await.exiting(0).json()[0]["trials"], 40);
    holder.execute("ROLLBACK").await.unwrap();

    Ended::of(child).await.exiting(0);
    assert_all_stored(&project).await;
    assert_eq!(project.simulator.stats().requests, 100);
}

#[tokio::test]
async fn a_closed_pipe_is_no_error_and_the_run_is_stored() {
    let project = Project::new(Script::default(), "").await;
    let closed = || io::pipe().unwrap().1;
    Ended::of(after(":", &project, RUN).stdout(closed()).stderr(closed()).spawn().unwrap()).await.exiting(0);
    assert_all_stored(&project).await;
    for command in ["export", "export --format csv", "report --format html", "runs"] {
        let child = after(":", &project, command).stdout(closed()).spawn().unwrap();
        assert_eq!(Ended::of(child).await.exiting(0).stderr, "", "{command}");
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn output_to_a_full_disk_is_an_error_and_the_run_is_stored() {
    let project = Project::new(Script::default(), "").await;
    for command in [RUN, "export", "report --format json"] {
        let child = after("exec >/dev/full", &project, command).spawn().unwrap();
        let told = Ended::of(child).await.exiting(3).stderr;
        assert!(told.contains("cannot write the output: No space left on device"), "{told}");
    }
    assert_all_stored(&project).await;
}

#[tokio::test]
async fn a_server_is_not_ready_while_its_rounds_fail() {
    let database = Database::sqlite();
    let project = project_on(&database, Script::default()).await;
    let site = Site::start(&project, "serve --workers 0").await;
    for (from, to, status) in [("campaigns", "away", 503), ("away", "campaigns", 200)] {
        database.execute(&format!("ALTER TABLE {from} RENAME TO {to}")).await;
        until(async || site.get("/readyz").await.0 == status).await;
        assert_eq!(site.get("/healthz").await.0, 200);
    }
}
