//! Runs, events and applied campaigns, as lists.

use probity_domain::{AppliedCampaign, Event, RunKind, RunSummary, text, timestamp};
use probity_store::{Applied, RunFilter, StoreError, Transaction};

use crate::{EventQuery, QueryError, RunQuery, query::check_campaign, summary};

/// Newest first.
pub async fn summaries(transaction: &Transaction, query: &RunQuery) -> Result<Vec<RunSummary>, QueryError> {
    check_campaign(transaction, query.campaign.as_deref()).await?;
    if let Some(id) = query.before
        && transaction.run(id).await?.is_none()
    {
        return Err(QueryError::Unknown(format!("there is no run {id} to list the runs before")));
    }
    let filter = RunFilter {
        campaign: query.campaign.clone(),
        before: query.before,
        limit: query.page_size(),
        ..RunFilter::default()
    };
    let mut summaries = Vec::new();
    for run in transaction.runs(&filter).await? {
        summaries.push(summary(transaction, &run).await?);
    }
    Ok(summaries)
}

/// Newest first.
pub async fn events(transaction: &Transaction, query: &EventQuery) -> Result<Vec<Event>, QueryError> {
    check_campaign(transaction, query.campaign.as_deref()).await?;
    Ok(transaction.events(query.campaign.as_deref(), query.before, EventQuery::PAGE).await?)
}

pub async fn applied_campaigns(transaction: &Transaction) -> Result<Vec<AppliedCampaign>, StoreError> {
    let mut listed = Vec::new();
    for Applied { name, timing, .. } in transaction.all_applied().await? {
        let latest = RunFilter {
            campaign: Some(name.clone()),
            kind: Some(RunKind::Probe),
            limit: 1,
            ..RunFilter::default()
        };
        let last = transaction.runs(&latest).await?.pop();
        listed.push(AppliedCampaign {
            campaign: name,
            schedule: timing.schedule.map(|schedule| schedule.to_string()),
            watch: timing.watch.map(|watch| format!("every {}", text::duration(watch.as_millis() as u64))),
            paused: timing.paused,
            simulated: last.as_ref().is_some_and(|run| run.outline.simulated),
            next_run_at: timing
                .tick_at
                .into_iter()
                .chain(timing.reprobe_at)
                .min()
                .filter(|_| !timing.paused)
                .map(timestamp),
            last_run: last.as_ref().map(|run| run.id),
            last_run_at: last.map(|run| timestamp(run.started_at)),
        });
    }
    Ok(listed)
}
