//! `run`, `resume` and `apply` on a server, whose workers make the calls.

use std::{mem, time::Duration};

use probity_campaign::{Campaign, CaseFile, Files};
use probity_domain::{Plan, RunId, Status};
use probity_report::RunSummary;
use probity_server::{Accepted, HASHES_AT_ONCE, MAX_PLAN_BYTES};
use tokio::time::{Instant, sleep};

use super::load::load;
use crate::{
    arguments::CampaignFile,
    failure::{Exit, Failure, Result},
    target::{Request, Target},
    terminal::{self, Interrupts, Progress},
};

const PIECE_BYTES: usize = 512 << 10;
const REFRESH: Duration = Duration::from_millis(250);
/// The run goes on without this process, which waits this long for a server that has stopped answering.
const SERVER_PATIENCE: Duration = Duration::from_secs(300);

pub async fn run(server: &Target, plan: &Plan, cases: &CaseFile, files: &Files) -> Result<RunId> {
    send_files(server, files).await?;
    send_cases(server, cases).await?;
    let interrupts = Interrupts::listen()?;
    let id = submit(server, "/api/v1/runs", plan)
        .await?
        .ok_or_else(|| Failure::bad_input("the server started no run"))?;
    follow(server, id, interrupts).await
}

pub async fn apply(server: &Target, file: &CampaignFile) -> Result {
    let Campaign { plan, cases, files, .. } = load(file, true)?;
    send_files(server, &files).await?;
    send_cases(server, &cases).await?;
    let mut lines = match submit(server, "/api/v1/campaigns", &plan).await? {
        Some(id) => format!("Applied {}, and started run {id}: {server}/runs/{id}\n", plan.name),
        None if plan.models.is_empty() => format!("Applied {}.\n", plan.name),
        None => format!("{} is unchanged.\n", plan.name),
    };
    lines.extend(
        super::check::traffic_rows(&plan).iter().map(|(label, value)| terminal::labelled(label, value)),
    );
    lines.extend(plan.traffic.map(|_| terminal::labelled("arrivals", &format!("{server}/traffic"))));
    terminal::print(&lines)?;
    Ok(Exit::Done)
}

/// Prints the server's warnings, and returns the run that it started.
pub async fn submit(server: &Target, path: &str, plan: &Plan) -> Result<Option<RunId>> {
    let json = serde_json::to_vec(plan).map_err(Failure::bad_input)?;
    if json.len() > MAX_PLAN_BYTES {
        let limit = MAX_PLAN_BYTES >> 20;
        return Err(Failure::bad_input(format!(
            "a server takes schemas and prompts of up to {limit} MiB in all"
        )));
    }
    // The server checks every label against the plan, which takes a while for a large set of cases.
    let accepted: Accepted = server.call(path, Request::Job(json.into())).await?;
    accepted.warnings.iter().for_each(|warning| terminal::warn(warning));
    Ok(accepted.run)
}

pub async fn resume(server: &Target, id: RunId, renew_budget: bool) -> Result<()> {
    let interrupts = Interrupts::listen()?;
    server.post::<RunSummary>(&format!("/api/v1/runs/{id}/resume?renew_budget={renew_budget}")).await?;
    follow(server, id, interrupts).await.map(drop)
}

async fn send_files(server: &Target, files: &Files) -> Result<()> {
    for hashes in files.hashes().chunks(HASHES_AT_ONCE) {
        let question = Request::Post(serde_json::to_vec(hashes).map_err(Failure::bad_input)?);
        for hash in server.call::<Vec<String>>("/api/v1/files/missing", question).await? {
            let bytes = files.bytes(&hash).map_err(Failure::bad_input)?;
            server.call::<usize>("/api/v1/files", Request::Post(bytes)).await?;
        }
    }
    Ok(())
}

/// Sends nothing if the server has them.
async fn send_cases(server: &Target, cases: &CaseFile) -> Result<()> {
    let path = format!("/api/v1/cases/{}", cases.set.id);
    if cases.set.is_implied() || server.get(&path).await? {
        return Ok(());
    }
    let (mut piece, mut from) = (Vec::new(), 0);
    for position in 0..cases.len() {
        piece.extend(cases.line(position).map_err(Failure::bad_input)?);
        if piece.len() >= PIECE_BYTES || position + 1 == cases.len() {
            server
                .call::<usize>(&format!("{path}?from={from}"), Request::Post(mem::take(&mut piece)))
                .await?;
            from = position + 1;
        }
    }
    Ok(())
}

/// Ctrl-C cancels the run, as it stops a local one: nobody expects calls to go on after it.
async fn follow(server: &Target, id: RunId, mut interrupts: Interrupts) -> Result<RunId> {
    let mut progress = Progress::new();
    let watched = tokio::select! {
        watched = watch(server, id, &mut progress) => watched,
        () = interrupts.next() => server.post::<RunSummary>(&format!("/api/v1/runs/{id}/cancel")).await.map(drop),
    };
    progress.clear();
    watched.map_err(|failure| match failure {
        Failure::Unreachable(cause) => Failure::incomplete(format!(
            "{cause}\nThe run goes on. To follow it: probity resume {id}{}",
            server.flag()
        )),
        other => other,
    })?;
    Ok(id)
}

async fn watch(server: &Target, id: RunId, progress: &mut Progress) -> Result<()> {
    let (announce, mut failing_since) = (progress.announcer(), None);
    loop {
        match server.summary(id).await {
            Ok(run) => {
                failing_since = None;
                progress.show(&run);
                if run.status != Status::Running {
                    return Ok(());
                }
            }
            Err(Failure::Unreachable(cause)) if failing_since.is_none() => {
                announce(&format!("Waiting for the server: {cause}"));
                failing_since = Some(Instant::now());
            }
            Err(Failure::Unreachable(_))
                if failing_since.is_some_and(|since| since.elapsed() < SERVER_PATIENCE) => {}
            Err(failure) => return Err(failure),
        }
        sleep(REFRESH).await;
    }
}
