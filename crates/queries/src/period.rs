//! What the report of a period is made from.

use futures_util::{future::try_join_all, try_join};
use probity_domain::{DAY_MS, RunKind};
use probity_report::{CampaignOverview, Period, PeriodQuery, PeriodReport, TrendQuery, Trends};
use probity_store::{RunFilter, Transaction};

use crate::{QueryError, error::check_campaign, overview::of_campaign, trends::trends_between};

/// With the trends that its charts show.
pub async fn period(
    transaction: &Transaction,
    query: &PeriodQuery,
) -> Result<(PeriodReport, Trends), QueryError> {
    check_campaign(transaction, query.campaign.as_deref()).await?;
    let latest = transaction.campaigns().await?.into_iter().next();
    let campaign = query
        .campaign
        .clone()
        .or(latest)
        .ok_or_else(|| QueryError::Unknown("there is no run yet".to_owned()))?;
    let since = transaction.now().saturating_sub(query.since.map_or(7 * DAY_MS, |age| age.0)).max(0);

    let of_kind = |kind| RunFilter {
        campaign: Some(campaign.clone()),
        kind: Some(kind),
        since: Some(since),
        limit: u32::MAX,
        ..RunFilter::default()
    };
    let filters = [RunKind::Probe, RunKind::Canary, RunKind::Replay, RunKind::Improve].map(of_kind);
    let charted = TrendQuery {
        campaign: Some(campaign.clone()),
        by: Some(Period::Day),
        limit: Some(u32::MAX),
        ..TrendQuery::default()
    };
    let (overview, trends, events, runs) = try_join!(
        of_campaign(transaction, &campaign),
        trends_between(transaction, &charted, Some(since), Some(transaction.now() + 1)),
        transaction.events_since(&campaign, since),
        try_join_all(Vec::from_iter(filters.iter().map(|filter| transaction.runs(filter)))),
    )?;
    if trends.truncated {
        return Err(QueryError::Unknown("a period may have 10,000 runs; choose a shorter one".to_owned()));
    }
    let runs = runs.concat();
    let cells = transaction.cells_of(runs.iter().map(|run| run.id).collect()).await?;
    let overview = overview.unwrap_or_else(|| CampaignOverview::without_runs(campaign));
    Ok((PeriodReport::new(&overview, &trends, events, &runs, &cells), trends))
}
