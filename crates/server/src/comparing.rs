//! Comparisons, as a page and in the API, and the baseline of a gate.

use axum::{Json, Router, extract::State, response::Html, routing::get};
use probity_coordinator::Coordinator;
use probity_domain::Status;
use probity_queries::{LatestBaseline, QueryError};
use probity_report::{BaselineQuery, CompareQuery, Comparison, RunQuery};
use probity_store::Transaction;

use crate::{
    lookup::{self, Filters},
    problem::{Problem, Result},
};

pub(crate) fn routes() -> Router<Coordinator> {
    Router::new()
        .route("/compare", get(page))
        .route("/api/v1/compare", get(compare))
        .route("/api/v1/baseline", get(baseline))
}

async fn page(
    State(coordinator): State<Coordinator>,
    Filters(query): Filters<CompareQuery>,
) -> Result<Html<String>> {
    let transaction = coordinator.store().read().await?;
    let runs = probity_queries::summaries(&transaction, &RunQuery::default()).await?;
    // A run in progress has no verdicts to compare.
    let complete = runs.iter().find(|run| run.status == Status::Complete).map(|run| run.run);
    let comparison =
        comparison(&transaction, &CompareQuery { first: query.first.or(complete), ..query }).await?;
    Ok(Html(probity_web::compare_page(&comparison, &runs)))
}

/// Compare a run's cells, or two runs
#[utoipa::path(get, path = "/api/v1/compare", params(CompareQuery), responses(
    (status = 200, description = "What `probity compare --format json` prints", body = Comparison),
    (status = "4XX", description = "No such run", body = Problem),
))]
async fn compare(
    State(coordinator): State<Coordinator>,
    Filters(query): Filters<CompareQuery>,
) -> Result<Json<Comparison>> {
    comparison(&coordinator.store().read().await?, &query).await.map(Json)
}

async fn comparison(transaction: &Transaction, query: &CompareQuery) -> Result<Comparison> {
    let first = lookup::run_or_latest(transaction, query.first).await?;
    let second = match query.second {
        None => None,
        id => Some(lookup::run_or_latest(transaction, id).await?),
    };
    Ok(probity_queries::compare_runs(transaction, &first, second.as_ref()).await?)
}

/// Find a campaign's newest complete run that passed against the baseline before it
#[utoipa::path(get, path = "/api/v1/baseline", params(BaselineQuery), responses(
    (status = 200, description = "What `probity run --baseline latest` is held against", body = LatestBaseline),
    (status = "4XX", description = "No such campaign, or it has no complete run", body = Problem),
))]
async fn baseline(
    State(coordinator): State<Coordinator>,
    Filters(query): Filters<BaselineQuery>,
) -> Result<Json<LatestBaseline>> {
    match probity_queries::latest_baseline(&coordinator.store().read().await?, &query).await {
        Err(QueryError::Unknown(detail)) => Err(Problem::not_found("No baseline", detail)),
        found => Ok(Json(found?)),
    }
}
