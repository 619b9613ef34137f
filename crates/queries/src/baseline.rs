//! The run that `--baseline latest` stands for.

use probity_domain::{Run, RunId, RunKind, Status};
use probity_report::{BaselineQuery, Contender, compare};
use probity_store::{RunFilter, Transaction};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{QueryError, runs::contender};

/// Each is read and compared, so years of history must not all be.
const RUNS_REPLAYED: u32 = 500;

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct LatestBaseline {
    pub run: RunId,
    /// Later complete runs that did not pass against it.
    pub passed_over: u64,
}

/// Replays the gate over a campaign's complete runs, oldest first. Only a run that passes takes the
/// baseline's place, so that a second try of a failed run is not held against the first.
pub async fn latest_baseline(
    transaction: &Transaction,
    query: &BaselineQuery,
) -> Result<LatestBaseline, QueryError> {
    let mut baseline: Option<(LatestBaseline, Contender)> = None;
    for run in candidates(transaction, query).await?.iter().rev() {
        let contender = contender(transaction, run).await?;
        match &mut baseline {
            Some((latest, held)) if !passes(held, &contender) => latest.passed_over += 1,
            // No run could ever pass against one whose replies all look cached.
            None if contender.judged().next().is_none() => {}
            _ => baseline = Some((LatestBaseline { run: run.id, passed_over: 0 }, contender)),
        }
    }
    baseline.map(|(latest, _)| latest).ok_or_else(no_baseline)
}

pub fn no_baseline() -> QueryError {
    QueryError::Unknown(
        "this campaign has no earlier complete run. Run it once without --baseline. In CI, that takes a server or \
         a database that outlives the job; a baseline file takes neither"
            .to_owned(),
    )
}

/// Newest first.
async fn candidates(transaction: &Transaction, query: &BaselineQuery) -> Result<Vec<Run>, QueryError> {
    let campaign = match &query.campaign {
        Some(name) => Some(name.clone()),
        None => transaction.campaigns().await?.into_iter().next(),
    };
    let probes =
        RunFilter { campaign, kind: Some(RunKind::Probe), limit: RUNS_REPLAYED, ..RunFilter::default() };
    let mut runs = transaction.runs(&RunFilter { before: query.before, ..probes.clone() }).await?;
    runs.retain(|run| run.status == Status::Complete);
    let mut accepted = None;
    if let Some(id) = query.since {
        let found = transaction.runs(&RunFilter { id: Some(id), ..probes }).await?.pop();
        let unknown = || QueryError::Unknown(format!("{id} is no complete run of this campaign"));
        let run = found.filter(|run| run.status == Status::Complete).ok_or_else(unknown)?;
        runs.retain(|later| (later.started_at, later.id) > (run.started_at, run.id));
        accepted = Some(run);
    }
    // A smoke test of five trials passes against anything, and anything would pass against it.
    let largest = runs.iter().chain(&accepted).map(|run| run.outline.trials).max().unwrap_or(0);
    let gated = match query.before {
        Some(id) => transaction.run(id).await?.map(|run| run.outline.trials),
        None => query.trials,
    };
    runs.retain(|run| run.outline.trials * 2 > gated.unwrap_or(0).min(largest));
    runs.extend(accepted);
    Ok(runs)
}

fn passes(baseline: &Contender, run: &Contender) -> bool {
    let comparison = compare(baseline, Some(run));
    comparison.is_whole() && !comparison.any_worse()
}
