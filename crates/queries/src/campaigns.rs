//! The applied campaigns, their events, and the traffic that has arrived for them.

use futures_util::{future::try_join_all, try_join};
use probity_domain::{Event, RunKind, text, timestamp};
use probity_report::{AppliedCampaign, Arrivals, EventQuery};
use probity_store::{Applied, Result, Transaction};

use crate::{QueryError, error::check_campaign, overview::latest_runs};

/// By name.
pub async fn applied_campaigns(transaction: &Transaction) -> Result<Vec<AppliedCampaign>> {
    let applied = transaction.all_applied().await?;
    let reads =
        applied.iter().map(|applied| latest_runs(transaction, &applied.name, Some(RunKind::Probe), 1));
    let latest = try_join_all(Vec::from_iter(reads)).await?;
    let listed = applied.into_iter().zip(latest).map(|(Applied { name, timing, .. }, runs)| {
        let last = runs.first();
        let next = timing.tick_at.into_iter().chain(timing.reprobe_at).min();
        AppliedCampaign {
            campaign: name,
            schedule: timing.schedule.map(|schedule| schedule.to_string()),
            watch: timing.watch.map(|watch| format!("every {}", text::duration(watch.as_millis() as u64))),
            keep: timing.traffic.as_ref().map(|_| timing.keep.unwrap_or_default().to_string()),
            traffic: timing.traffic.map(|traffic| traffic.to_string()),
            probes: !timing.is_passive,
            paused: timing.paused,
            simulated: last.is_some_and(|run| run.outline.simulated),
            next_run_at: next.filter(|_| !timing.paused).map(timestamp),
            last_run: last.map(|run| run.id),
            last_run_at: last.map(|run| timestamp(run.started_at)),
        }
    });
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
