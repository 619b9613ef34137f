//! A run's cases, as pages and in the API.

use axum::{
    Json,
    body::Body,
    extract::Path,
    response::{IntoResponse, Response},
};
use probity_domain::text;
use probity_report::{CaseGrid, CaseQuery};
use serde::Deserialize;

use crate::{
    caller::Scoped,
    download::download,
    lookup::{self, Filters},
    problem::{Problem, Result},
    routes::{Need, Routes},
    shown::Shown,
    viewer::Viewing,
};

pub(crate) fn routes() -> Routes {
    Routes::default()
        .get("/runs/{id}/cases", Need::Text, grid_page)
        .get("/runs/{id}/case", Need::Text, case_page)
        .get("/api/v1/runs/{id}/cases", Need::Text, grid)
        .get("/api/v1/runs/{id}/cases/export", Need::Text, export)
}

/// List a run's cases with their results in each cell, 50 at a time
#[utoipa::path(get, path = "/api/v1/runs/{id}/cases", params(("id" = String, Path), CaseQuery), responses(
    (status = 200, description = "A page of the grid", body = CaseGrid),
    (status = "4XX", description = "No such run, or a bad filter", body = Problem),
))]
async fn grid(
    Scoped(coordinator): Scoped,
    Path(id): Path<String>,
    Filters(query): Filters<CaseQuery>,
) -> Result<Json<CaseGrid>> {
    let (transaction, run) = lookup::run_with_trials(&coordinator, &id).await?;
    Ok(Json(probity_queries::case_grid(&transaction, &run, &query).await?))
}

/// Download all of a run's cases that match, as a case file
#[utoipa::path(get, path = "/api/v1/runs/{id}/cases/export", params(("id" = String, Path), CaseQuery), responses(
    (status = 200, description = "A line for each case, with its labels", content((String = "application/jsonl"))),
    (status = "4XX", description = "No such run, or a bad filter", body = Problem),
))]
async fn export(
    Scoped(coordinator): Scoped,
    Path(id): Path<String>,
    Filters(query): Filters<CaseQuery>,
) -> Result<Response> {
    let (_, run) = lookup::run_with_trials(&coordinator, &id).await?;
    let lines = probity_queries::case_file(coordinator.store().clone(), &run, &query).await?;
    Ok((download(&format!("{}-cases.jsonl", run.id), "application/jsonl"), Body::from_stream(lines))
        .into_response())
}

async fn grid_page(
    coordinator: Scoped,
    Viewing(viewer): Viewing,
    id: Path<String>,
    Filters(query): Filters<CaseQuery>,
) -> Result<Shown> {
    let Json(grid) = grid(coordinator, id, Filters(query.clone())).await?;
    Ok(Shown(probity_web::cases_page(&grid, &query, &viewer)))
}

/// In the query, as an id may be any text.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct OneCase {
    id: String,
}

async fn case_page(
    Scoped(coordinator): Scoped,
    Viewing(viewer): Viewing,
    Path(id): Path<String>,
    Filters(case): Filters<OneCase>,
) -> Result<Shown> {
    let (transaction, run) = lookup::run_with_trials(&coordinator, &id).await?;
    let missing = || {
        Problem::not_found(
            "No such case",
            format!("run {} has measured no case `{}`", run.id, text::one_line(&case.id, 80)),
        )
    };
    let detail = probity_queries::case_detail(&transaction, &run, &case.id).await?.ok_or_else(missing)?;
    Ok(Shown(probity_web::case_page(&detail, &viewer)))
}
