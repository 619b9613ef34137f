//! A worker whose link to the coordinator takes long over a large message loses no lease, and pays for no call twice.

use probity_domain::{CallResult, Lease, Plan};
use probity_simulator::{Behaviour, Script};
use serde_json::json;
use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::watch,
};

use crate::{
    database::Database,
    desk::{Desk, fail, plan},
    project::{Ended, project_on, until},
    site::Site,
};

/// More than a run's heartbeats and grants take, and less than one of its answers.
const PASSED_BYTES: u64 = 50_000;

/// Each connection through it stands still after [`PASSED_BYTES`] in either direction, until `is_open`. Returns its URL.
async fn narrow_link(server: &str, is_open: watch::Receiver<bool>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = server.trim_start_matches("http://").to_owned();
    tokio::spawn(async move {
        while let Ok((near, _)) = listener.accept().await {
            let (near, far) = (near.into_split(), TcpStream::connect(&server).await.unwrap().into_split());
            tokio::spawn(relay(near.0, far.1, is_open.clone()));
            tokio::spawn(relay(far.0, near.1, is_open.clone()));
        }
    });
    url
}

async fn relay(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    mut is_open: watch::Receiver<bool>,
) -> io::Result<()> {
    io::copy(&mut (&mut from).take(PASSED_BYTES), &mut to).await?;
    is_open.wait_for(|is_open| *is_open).await.map_err(io::Error::other)?;
    io::copy(&mut from, &mut to).await?;
    to.shutdown().await
}

/// The link stands still for longer than a lease's term.
async fn survives_a_standstill(prompt_bytes: usize, answer_bytes: usize) {
    let answer = json!({"text": "x".repeat(answer_bytes)}).to_string();
    let behaviours = vec![Behaviour { outputs: vec![answer], ..Behaviour::default() }];
    let database = Database::sqlite();
    let mut project = project_on(&database, Script { behaviours, ..Script::default() }).await;
    let prompt = "y".repeat(prompt_bytes);
    project.campaign(&format!(
        "models: [sim:model]\nschema: {{type: object}}\ntrials: 4\nprompt: JSON {prompt}"
    ));
    let site = Site::start(&project, "serve --workers 0").await;
    project.env.push(("PROBITY_SERVER", site.url.clone()));
    let (open, is_open) = watch::channel(false);
    let link = narrow_link(&site.url, is_open).await;
    let _worker = project.spawn(&format!("worker --endpoints campaign.yaml --server {link}"));
    let client = project.spawn("run campaign.yaml --format json");

    let due_at = async || {
        database
            .number("SELECT COALESCE(MAX(due_at), 0) FROM queue WHERE worker IS NOT NULL AND lease = 1")
            .await
    };
    until(async || due_at().await > 0).await;
    let first_end = due_at().await;
    until(async || due_at().await > first_end + Lease::TERM_MS).await;
    open.send_replace(true);

    let report = Ended::of(client).await.exiting(0).json();
    assert_eq!([&report["cells"][0]["passed"], &report["cells"][0]["calls"]], [4, 4]);
    assert_eq!(project.simulator.stats().requests, 4);
}

#[tokio::test]
async fn a_lease_outlasts_the_slow_passage_of_a_large_plan_or_answer() {
    tokio::join!(survives_a_standstill(200_000, 10), survives_a_standstill(10, 200_000));
}

#[tokio::test]
async fn repairs_that_quote_long_answers_are_granted_a_few_at_a_time() {
    let database = Database::sqlite();
    let desk = Desk::start(&database, &Plan { repair: 1, ..plan(40) }).await;
    let mut most_repairs = 0;
    while let grants = desk.lease(8).await
        && !grants.is_empty()
    {
        most_repairs = most_repairs.max(grants.iter().filter(|grant| !grant.repairs.is_empty()).count());
        let mut completions = Vec::from_iter(grants.iter().map(fail));
        for completion in &mut completions {
            if let CallResult::Measured(answer, _) = &mut completion.result {
                answer.text = vec![b'x'; 40_000];
            }
        }
        desk.complete(completions).await;
    }
    assert_eq!((most_repairs, desk.report().await.cells[0].repair.attempted), (2, 40));
}
