//! Comparisons, as a page and in the API, and the baseline of a gate.

use axum::{Json, extract::Path};
use futures_util::future::try_join_all;
use probity_domain::{Run, Status};
use probity_queries::{LatestBaseline, QueryError, check_name};
use probity_report::{
    BaselineQuery, CaseGrid, CaseGroup, CaseQuery, ComparePageQuery, CompareQuery, Comparison, GateQuery,
    distinct,
};
use probity_store::{RunFilter, Transaction};
use probity_web::RunChoices;

use crate::{
    caller::Scoped,
    lookup::{self, Filters},
    problem::{Problem, Result},
    routes::{Need, Routes},
    shown::Shown,
    viewer::Viewing,
};

pub(crate) fn routes() -> Routes {
    Routes::default()
        .get("/compare", Need::Rates, page)
        .get("/api/v1/compare", Need::Rates, compare)
        .get("/api/v1/baseline", Need::Rates, baseline)
        .get("/api/v1/runs/{id}/baseline", Need::Rates, gate)
}

/// So many of a campaign's latest runs are offered. Any other is reached from its own page.
const OFFERED_RUNS: u32 = 1_000;

async fn page(
    Scoped(coordinator): Scoped,
    Viewing(viewer): Viewing,
    Filters(query): Filters<ComparePageQuery>,
) -> Result<Shown> {
    let transaction = coordinator.store().read().await?;
    let campaigns = transaction.campaigns().await?;
    query.campaign.iter().try_for_each(|name| check_name("campaign", name, &campaigns))?;
    let mut chosen = Vec::new();
    for id in distinct(query.first.into_iter().chain(query.second)) {
        chosen.push(lookup::run_or_latest(&transaction, Some(id)).await?);
    }
    if chosen.first().zip(query.campaign.as_ref()).is_some_and(|(run, campaign)| run.campaign != *campaign) {
        chosen.clear();
    }
    let campaign = query.campaign.or(chosen.first().map(|run| run.campaign.clone()));
    let latest = |campaign, limit| RunFilter { campaign, limit, ..RunFilter::default() };
    let mut offered = transaction.runs(&latest(campaign, OFFERED_RUNS)).await?;
    // A run in progress has no verdicts to compare.
    let complete = offered.iter().find(|run| run.status == Status::Complete && !run.kind.is_experiment());
    chosen.extend(complete.or(offered.first()).filter(|_| chosen.is_empty()).cloned());
    let Some(first) = chosen.first() else { return Ok(Shown(probity_web::nothing_to_compare())) };
    offered.retain(|run| run.campaign == first.campaign);
    let others = Vec::from_iter(
        campaigns.iter().filter(|name| **name != first.campaign).map(|name| latest(Some(name.clone()), 1)),
    );
    offered.extend(
        try_join_all(Vec::from_iter(others.iter().map(|filter| transaction.runs(filter)))).await?.concat(),
    );

    // Whichever was chosen first, a gain must not read as a fall.
    let mut pair = Vec::from_iter(&chosen);
    pair.sort_by_key(|run| run.started_at);
    let comparison = probity_queries::compare_runs(&transaction, pair[0], pair.get(1).copied()).await?;
    let changes = match pair[..] {
        [earlier, later] if !transaction.scope().hides_text => {
            changed_cases(&transaction, earlier, later).await?
        }
        _ => Vec::new(),
    };
    let choices = RunChoices { chosen: &chosen, offered: &offered, campaigns: &campaigns };
    Ok(Shown(probity_web::compare_page(&comparison, &changes, query.pair, &choices, &viewer)))
}

/// None where a run has no results by case, or the two have measured no case in common.
async fn changed_cases(
    transaction: &Transaction,
    earlier: &Run,
    later: &Run,
) -> Result<Vec<(CaseQuery, CaseGrid)>> {
    let mut changes = Vec::new();
    for group in [CaseGroup::Broke, CaseGroup::Fixed] {
        let query = CaseQuery { against: Some(earlier.id), show: Some(group), ..CaseQuery::default() };
        match probity_queries::case_grid(transaction, later, &query).await {
            Err(QueryError::Unknown(_)) => break,
            grid => changes.push((query, grid?)),
        }
    }
    changes.retain(|(_, grid)| grid.compared > 0);
    Ok(changes)
}

/// Compare a run's cells, or two runs
#[utoipa::path(get, path = "/api/v1/compare", params(CompareQuery), responses(
    (status = 200, description = "What `probity compare --format json` prints", body = Comparison),
    (status = "4XX", description = "No such run", body = Problem),
))]
async fn compare(
    Scoped(coordinator): Scoped,
    Filters(query): Filters<CompareQuery>,
) -> Result<Json<Comparison>> {
    let transaction = &coordinator.store().read().await?;
    let first = lookup::run_or_latest(transaction, query.first).await?;
    let second = match query.second {
        None => None,
        id => Some(lookup::run_or_latest(transaction, id).await?),
    };
    Ok(Json(probity_queries::compare_runs(transaction, &first, second.as_ref()).await?))
}

/// Find a campaign's baseline
#[utoipa::path(get, path = "/api/v1/baseline", params(BaselineQuery), responses(
    (status = 200, description = "What `probity run --baseline latest` is held against", body = LatestBaseline),
    (status = "4XX", description = "No such campaign, or it has no complete run", body = Problem),
))]
async fn baseline(
    Scoped(coordinator): Scoped,
    Filters(query): Filters<BaselineQuery>,
) -> Result<Json<LatestBaseline>> {
    found(probity_queries::latest_baseline(&coordinator.store().read().await?, &query).await)
}

/// Compare a run with its baseline
#[utoipa::path(get, path = "/api/v1/runs/{id}/baseline", params(("id" = String, Path), GateQuery), responses(
    (status = 200, description = "The comparison that `--baseline latest` prints", body = Comparison),
    (status = "4XX", description = "No such run, or it had no baseline", body = Problem),
))]
async fn gate(
    Scoped(coordinator): Scoped,
    Path(id): Path<String>,
    Filters(query): Filters<GateQuery>,
) -> Result<Json<Comparison>> {
    let (transaction, run) = lookup::run(&coordinator, &id).await?;
    found(probity_queries::gate(&transaction, &run, query.since).await)
}

fn found<T>(baseline: std::result::Result<T, QueryError>) -> Result<Json<T>> {
    match baseline {
        Err(QueryError::Unknown(detail)) => Err(Problem::not_found("No baseline", detail)),
        found => Ok(Json(found?)),
    }
}
