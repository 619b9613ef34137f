//! Commands as they act on a server.

use std::time::Duration;

use probity_campaign::Campaign;
use probity_domain::{Plan, RunId, RunSummary, Status};
use probity_report::TrialQuery;
use tokio::time::{Instant, sleep};

use super::load;
use crate::{
    arguments::CampaignFile,
    failure::{Exit, Failure, Result},
    remote::Remote,
    terminal::{self, Interrupts, Progress},
};

const REFRESH: Duration = Duration::from_millis(250);
/// The run goes on without this process, which waits this long for a server that has stopped answering.
const SERVER_PATIENCE: Duration = Duration::from_secs(300);

pub async fn run(remote: &Remote, Campaign { plan, cases, .. }: Campaign) -> Result<RunId> {
    remote.send_cases(&cases).await?;
    drop(cases);
    let interrupts = Interrupts::listen()?;
    let id = submit(remote, "/api/v1/runs", &plan)
        .await?
        .ok_or_else(|| Failure::bad_input("the server started no run"))?;
    follow(remote, id, interrupts).await
}

pub async fn apply(remote: &Remote, file: &CampaignFile) -> Result {
    let Campaign { plan, cases, .. } = load(file, true)?;
    remote.send_cases(&cases).await?;
    terminal::print(&match submit(remote, "/api/v1/campaigns", &plan).await? {
        Some(id) => {
            format!("Applied {}, and started run {id}: {}/runs/{id}\n", plan.name, remote.address.origin())
        }
        None => format!("{} is unchanged.\n", plan.name),
    })?;
    Ok(Exit::Done)
}

/// Prints the server's warnings, and returns the run that it started.
pub async fn submit(remote: &Remote, path: &str, plan: &Plan) -> Result<Option<RunId>> {
    let accepted = remote.submit(path, plan).await?;
    accepted.warnings.iter().for_each(|warning| terminal::warn(warning));
    Ok(accepted.run)
}

pub async fn resume(remote: &Remote, id: Option<RunId>, renew_budget: bool) -> Result<RunId> {
    let (id, interrupts) = (remote.or_latest(id).await?, Interrupts::listen()?);
    remote.post::<RunSummary>(&format!("/api/v1/runs/{id}/resume?renew_budget={renew_budget}")).await?;
    follow(remote, id, interrupts).await
}

/// Ctrl-C cancels the run, as it stops a local one: nobody expects calls to go on after it.
async fn follow(remote: &Remote, id: RunId, mut interrupts: Interrupts) -> Result<RunId> {
    let mut progress = Progress::new();
    let watched = tokio::select! {
        watched = watch(remote, id, &mut progress) => watched,
        () = interrupts.next() => cancel(remote, id).await,
    };
    progress.clear();
    watched.map_err(|failure| match failure {
        Failure::Unreachable(cause) => Failure::incomplete(format!(
            "{cause}\nThe run goes on. To follow it: probity resume {id}{}",
            remote.flag()
        )),
        other => other,
    })?;
    Ok(id)
}

async fn watch(remote: &Remote, id: RunId, progress: &mut Progress) -> Result<()> {
    let (announce, mut failing_since) = (progress.announcer(), None);
    loop {
        match remote.read::<RunSummary>(&format!("/api/v1/runs/{id}/summary")).await {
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

pub async fn cancel(remote: &Remote, id: RunId) -> Result<()> {
    remote.post::<RunSummary>(&format!("/api/v1/runs/{id}/cancel")).await.map(drop)
}

pub async fn export(remote: &Remote, id: RunId, query: &TrialQuery) -> Result<()> {
    let path = probity_web::links::with_query(&format!("/api/v1/runs/{id}/export"), query);
    let mut response = remote.get(&path).await?;
    while let Some(chunk) = response.chunk().await.map_err(|error| remote.unreachable(&error))? {
        if !terminal::print_bytes(&chunk)? {
            break;
        }
    }
    Ok(())
}
