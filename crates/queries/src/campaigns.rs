//! All campaigns at once: where each stands, its schedule, and its events.

use std::collections::{HashMap, HashSet};

use futures_util::{future::try_join_all, try_join};
use probity_domain::{CellResult, Event, Millis, Run, RunId, RunKind, Status, text, timestamp};
use probity_report::{AppliedCampaign, CampaignOverview, EventQuery, Measure, RunSummary, series_of};
use probity_store::{Applied, DAY_MS, Result, RunFilter, Transaction};

use crate::{QueryError, error::check_campaign};

const RECENT_RUNS: u32 = 40;
/// Nobody can remove a campaign that was never applied, so it is monitored for this long after its last run.
const UNAPPLIED_KEPT_MS: Millis = 7 * DAY_MS;

/// The campaign that ran last comes first.
pub async fn overview(transaction: &Transaction) -> Result<Vec<CampaignOverview>> {
    let (names, now) = (transaction.campaigns().await?, transaction.now());
    let (latest, mut histories) = try_join!(
        recent_runs(transaction, &names, None, 1),
        recent_runs(transaction, &names, Some(RunKind::Probe), RECENT_RUNS),
    )?;
    for (history, latest) in histories.iter_mut().zip(&latest) {
        // Audits may have read the same lines, so one counts only where there is no probe.
        if history.is_empty() {
            history.clone_from(latest);
        }
    }
    let mut results = HashMap::<RunId, Vec<CellResult>>::new();
    for result in transaction.results_of(&histories.concat()).await? {
        results.entry(result.run).or_default().push(result);
    }
    let judged: Vec<_> = histories.iter().map(|history| judged_run(history, &results)).collect();
    let shown = latest.iter().flatten().chain(judged.iter().flatten().copied()).map(|run| run.id).collect();
    let cells = transaction.cells_of(shown).await?;
    let summary = |run: &Run| RunSummary::of(run, cells.get(&run.id).map_or(&[], Vec::as_slice), now);
    let overviews = latest.iter().zip(judged).zip(&histories).filter_map(|((latest, judged), history)| {
        let own = history.iter().filter_map(|run| results.remove(&run.id)).flatten().collect();
        let series = series_of(history, own, Measure::Passed, now);
        Some(CampaignOverview::new(summary(latest.first()?), judged.map(summary), series))
    });
    Ok(overviews.collect())
}

/// The latest complete run or, failing that, the latest with answers.
fn judged_run<'a>(history: &'a [Run], results: &HashMap<RunId, Vec<CellResult>>) -> Option<&'a Run> {
    let has_answers =
        |run: &&Run| results.get(&run.id).into_iter().flatten().any(|cell| cell.counts.trials > 0);
    history.iter().find(|run| run.status == Status::Complete).or_else(|| history.iter().find(has_answers))
}

/// The campaigns that alerts should speak of: the applied ones, and others while they are still being run.
pub async fn monitored(transaction: &Transaction) -> Result<Vec<CampaignOverview>> {
    let (applied, campaigns) = try_join!(transaction.all_applied(), overview(transaction))?;
    let applied: HashSet<_> = applied.into_iter().map(|applied| applied.name).collect();
    let reads: Vec<_> = campaigns.iter().map(|overview| transaction.removed_at(&overview.campaign)).collect();
    let removals = try_join_all(reads).await?;
    let monitored = campaigns.into_iter().zip(removals).filter(|(overview, removed_at)| {
        let ran_at = overview.latest.started_at.as_millisecond();
        applied.contains(&overview.campaign)
            || transaction.now() - ran_at < UNAPPLIED_KEPT_MS && *removed_at < Some(ran_at)
    });
    Ok(monitored.map(|(overview, _)| overview).collect())
}

/// By name.
pub async fn applied_campaigns(transaction: &Transaction) -> Result<Vec<AppliedCampaign>> {
    let applied = transaction.all_applied().await?;
    let names: Vec<_> = applied.iter().map(|applied| applied.name.clone()).collect();
    let latest = recent_runs(transaction, &names, Some(RunKind::Probe), 1).await?;
    let listed = applied.into_iter().zip(latest).map(|(Applied { name, timing, .. }, runs)| {
        let last = runs.first();
        let next = timing.tick_at.into_iter().chain(timing.reprobe_at).min();
        AppliedCampaign {
            campaign: name,
            schedule: timing.schedule.map(|schedule| schedule.to_string()),
            watch: timing.watch.map(|watch| format!("every {}", text::duration(watch.as_millis() as u64))),
            paused: timing.paused,
            simulated: last.is_some_and(|run| run.outline.simulated),
            next_run_at: next.filter(|_| !timing.paused).map(timestamp),
            last_run: last.map(|run| run.id),
            last_run_at: last.map(|run| timestamp(run.started_at)),
        }
    });
    Ok(listed.collect())
}

/// Each campaign's, newest first. A statement for each uses the index, where one for all would sort every run.
async fn recent_runs(
    transaction: &Transaction,
    campaigns: &[String],
    kind: Option<RunKind>,
    limit: u32,
) -> Result<Vec<Vec<Run>>> {
    let reads = campaigns.iter().map(|name| async move {
        transaction
            .runs(&RunFilter { campaign: Some(name.clone()), kind, limit, ..RunFilter::default() })
            .await
    });
    try_join_all(Vec::from_iter(reads)).await
}

/// Newest first.
pub async fn events(
    transaction: &Transaction,
    query: &EventQuery,
) -> std::result::Result<Vec<Event>, QueryError> {
    check_campaign(transaction, query.campaign.as_deref()).await?;
    Ok(transaction.events(query.campaign.as_deref(), query.before, EventQuery::PAGE).await?)
}
