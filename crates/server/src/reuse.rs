//! The API's routes that turn stored calls back into inputs: failures as cases, and a sample for a replay.

use axum::{
    Json,
    body::Body,
    response::{IntoResponse, Response},
};
use probity_queries::{CallSample, CaseSummary, FailedCases};
use probity_report::CallQuery;

use crate::{
    caller::Scoped,
    download::download,
    lookup::Filters,
    problem::{Problem, Result},
    routes::{Need, Routes},
};

pub(crate) fn routes() -> Routes {
    Routes::default()
        .get("/api/v1/failed-cases", Need::Text, failed_cases)
        .get("/api/v1/failed-cases/summary", Need::Text, case_summary)
        .get("/api/v1/sample", Need::Text, sample)
}

/// Download the failures of a run, or of a campaign's recent traffic, as a case file
#[utoipa::path(get, path = "/api/v1/failed-cases", params(CallQuery), responses(
    (status = 200, description = "What `probity export --as-cases` prints", content((String = "application/jsonl"))),
    (status = "4XX", description = "No such run or campaign, or its text is not kept", body = Problem),
))]
async fn failed_cases(Scoped(coordinator): Scoped, Filters(query): Filters<CallQuery>) -> Result<Response> {
    let cases = FailedCases::open(coordinator.store().clone(), &query).await?;
    Ok((download("cases.jsonl", "application/jsonl"), Body::from_stream(cases.lines())).into_response())
}

/// Count those cases, and the failures that make none
#[utoipa::path(get, path = "/api/v1/failed-cases/summary", params(CallQuery), responses(
    (status = 200, description = "The counts", body = CaseSummary),
    (status = "4XX", description = "No such run or campaign, or its text is not kept", body = Problem),
))]
async fn case_summary(
    Scoped(coordinator): Scoped,
    Filters(query): Filters<CallQuery>,
) -> Result<Json<CaseSummary>> {
    Ok(Json(FailedCases::open(coordinator.store().clone(), &query).await?.summary().await?))
}

/// Draw a fair sample of the calls of a run, or of a campaign's recent traffic
#[utoipa::path(get, path = "/api/v1/sample", params(CallQuery), responses(
    (status = 200, description = "What `probity replay` makes its cases of", body = CallSample),
    (status = "4XX", description = "No such run or campaign, or its text is not kept", body = Problem),
))]
async fn sample(Scoped(coordinator): Scoped, Filters(query): Filters<CallQuery>) -> Result<Json<CallSample>> {
    Ok(Json(probity_queries::sample_of_calls(&coordinator.store().read().await?, &query).await?))
}
