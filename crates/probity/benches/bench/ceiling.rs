//! How many results one coordinator on Postgres can store. Its workers are stand-ins that answer each grant at
//! once, so that the cores go to the coordinator and the database.

use std::{cell::Cell, path::Path, time::Duration};

use futures_util::future::try_join_all;
use probity_domain::{
    Answer, Assignment, CallFacts, CallResult, Completion, Grade, Grant, Observation, RateSignals, Usage,
    WorkerProfile, Wrapping,
};
use probity_proto::{self as proto, work_client::WorkClient};
use probity_simulator::{Script, Simulator};

use crate::{
    Result, pace,
    processes::{postgres, probity, serve, write_campaign},
};

const WORKERS: u32 = 100;
const SLOTS: u32 = 50;
const WARM_UP: Duration = Duration::from_secs(5);
const ANSWER: &str =
    r#"{"ticket_id": "TCK-1042", "severity": "high", "summary": "The export fails with a time-out."}"#;

pub async fn measure() -> Result<String> {
    let (folder, granted) = (tempfile::tempdir()?, Cell::new(0));
    write_campaign(folder.path(), &Simulator::start(Script::default()).await?)?;
    let (_server, url) = serve(folder.path(), &postgres().await?).await?;
    let _run =
        probity(folder.path(), &format!("run campaign.json --trials 10000000 --server {url}")).spawn()?;
    let campaign = folder.path().join("campaign.json");
    tokio::select! {
        pace = pace::after(WARM_UP, || granted.get()) => Ok(format!("{pace:.0} trials a second")),
        Err(error) = try_join_all((0..WORKERS).map(|number| stand_in(&url, &campaign, number, &granted))) => Err(error),
    }
}

async fn stand_in(url: &str, campaign: &Path, number: u32, granted: &Cell<u64>) -> Result {
    let (id, endpoints) =
        (format!("stand-in-{number}"), probity_campaign::worker_endpoints(Some(campaign), false, &|_| None)?);
    let mut coordinator = WorkClient::connect(url.to_owned()).await?;
    let profile = WorkerProfile {
        id: id.clone(),
        name: id.clone(),
        concurrency: SLOTS,
        validators: Vec::new(),
        endpoints,
        plan_version: probity_domain::Plan::VERSION,
    };
    coordinator.join(proto::WorkerProfile::from(profile)).await?;
    let mut completions = Vec::new();
    loop {
        let checkin =
            proto::Checkin { worker: id.clone(), completions, free_slots: SLOTS, ..Default::default() };
        let Assignment { grants, ask_again_ms, .. } =
            coordinator.exchange(checkin).await?.into_inner().try_into()?;
        if grants.is_empty() {
            tokio::time::sleep(Duration::from_millis(ask_again_ms.into())).await;
        }
        granted.set(granted.get() + grants.len() as u64);
        completions = grants.iter().map(|grant| passed(grant).into()).collect();
    }
}

fn passed(grant: &Grant) -> Completion {
    let answer = Answer {
        usage: Some(Usage { input: 10, output: 30, ..Usage::default() }),
        served_model: Some("model".to_owned()),
        reply_id: Some(format!("reply-{}", grant.lease.trial)),
        ..Answer::of(ANSWER)
    };
    let grade = Grade {
        tool_use: None,
        wrapping: Some(Wrapping::Bare),
        violations: Vec::new(),
        observation: Some(Observation::default().into()),
    };
    let facts = CallFacts { http_status: Some(200), ..CallFacts::default() };
    Completion {
        lease: grant.lease,
        result: CallResult::Measured(answer, grade),
        facts,
        signals: RateSignals::default(),
        derived: Default::default(),
    }
}
