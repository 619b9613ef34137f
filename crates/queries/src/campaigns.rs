//! The applied campaigns, their events, and the traffic that has arrived for them.

use futures_util::{future::try_join_all, try_join};
use probity_domain::{Event, Run, RunKind, Status, text, timestamp};
use probity_report::{AppliedCampaign, Arrivals, EventQuery, Trouble};
use probity_store::{Applied, Result, Transaction};

use crate::{QueryError, error::check_campaign, latest_runs::latest_runs};

/// By name.
pub async fn applied_campaigns(transaction: &Transaction) -> Result<Vec<AppliedCampaign>> {
    let applied = transaction.all_applied().await?;
    let latest = |kind| {
        try_join_all(Vec::from_iter(
            applied.iter().map(|applied| latest_runs(transaction, &applied.name, Some(kind), 1)),
        ))
    };
    let (probes, canaries) = try_join!(latest(RunKind::Probe), latest(RunKind::Canary))?;
    let unfinished = probes.iter().chain(&canaries).flatten().filter(|run| run.status != Status::Complete);
    let cells = transaction.cells_of(unfinished.map(|run| run.id).collect()).await?;
    let trouble = |run: &Run| Trouble::of(run, cells.get(&run.id)?, transaction.now());

    let listed = applied.into_iter().zip(probes).zip(canaries).map(
        |((Applied { name, timing, .. }, probe), canary)| {
            let last = probe.first();
            // A later probe says more than a canary that has ended.
            let is_news = |canary: &&Run| {
                canary.status == Status::Running || last.is_none_or(|run| run.started_at < canary.started_at)
            };
            let next = timing.tick_at.into_iter().chain(timing.reprobe_at).min();
            AppliedCampaign {
                campaign: name,
                schedule: timing.schedule.map(|schedule| schedule.to_string()),
                watch: timing
                    .watch
                    .map(|watch| format!("every {}", text::duration(watch.as_millis() as u64))),
                keep: timing.traffic.as_ref().map(|_| timing.keep.unwrap_or_default().to_string()),
                traffic: timing.traffic.map(|traffic| traffic.to_string()),
                probes: !timing.is_passive,
                paused: timing.paused,
                simulated: last.is_some_and(|run| run.outline.simulated),
                next_run_at: next.filter(|_| !timing.paused).map(timestamp),
                last_run: last.map(|run| run.id),
                last_run_at: last.map(|run| timestamp(run.started_at)),
                running: last.is_some_and(|run| run.status_at(transaction.now()) == Status::Running),
                trouble: last.and_then(trouble),
                canary_trouble: canary.first().filter(is_news).and_then(trouble),
            }
        },
    );
    Ok(listed.collect())
}

pub async fn arrivals(transaction: &Transaction) -> Result<Arrivals> {
    let (mut campaigns, arrivals, waiting) =
        try_join!(applied_campaigns(transaction), transaction.arrivals(), transaction.waiting_calls())?;
    campaigns.retain(|campaign| campaign.traffic.is_some());
    Ok(Arrivals { now: timestamp(transaction.now()), campaigns, arrivals, waiting })
}

/// Newest first.
pub async fn events(
    transaction: &Transaction,
    query: &EventQuery,
) -> std::result::Result<Vec<Event>, QueryError> {
    check_campaign(transaction, query.campaign.as_deref()).await?;
    Ok(transaction.events(query.campaign.as_deref(), query.before, EventQuery::PAGE).await?)
}
