//! The REST API. The first line of each handler's comment is its summary in the OpenAPI document.

use axum::{
    Extension, Json,
    body::Body,
    extract::Path,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use probity_report::{
    DataFormat, ExportFormat, ExportedTrial, Fleet, HourQuery, Report, RunQuery, RunSummary, TrendQuery,
    Trends, TrialDetail, TrialPage, TrialQuery,
};
use utoipa::OpenApi;

use crate::{
    arrivals,
    caller::{Caller, Scoped},
    campaigns, cases, comparing,
    download::download,
    files, ingest, jobs,
    lookup::{self, Filters, summary},
    problem::{Problem, Result},
    projects, reuse,
    routes::{Need, Routes},
    submission, tokens, watching, webhooks,
};

#[derive(OpenApi)]
#[openapi(
    info(
        title = "Probity",
        description = "Runs, their reports and trials, and bounds over time. A server with tokens takes one as a bearer token, whose role decides what it may do. A token of one project acts in that project. For any other, `/p/NAME` before a path picks one, and the default is `default`."
    ),
    paths(
        runs,
        run,
        progress,
        trials,
        trial,
        examples,
        export,
        cancel,
        rerun,
        trends,
        fleet,
        health,
        files::missing,
        files::add,
        files::file,
        submission::has_cases,
        submission::add_cases,
        submission::start,
        submission::apply,
        submission::check,
        submission::resume,
        watching::schedules,
        watching::order,
        watching::events,
        arrivals::arrivals,
        comparing::compare,
        comparing::baseline,
        comparing::gate,
        cases::grid,
        cases::export,
        campaigns::period,
        ingest::log,
        jobs::audit,
        jobs::regrade,
        jobs::prune,
        reuse::failed_cases,
        reuse::case_summary,
        reuse::sample,
        projects::list,
        projects::add,
        projects::set,
        tokens::list,
        tokens::add,
        tokens::expire,
        tokens::revoke,
        tokens::activity,
        webhooks::list,
        webhooks::test,
    )
)]
struct Document;

pub(crate) fn routes() -> Routes {
    Routes::default()
        .get("/api/v1/runs", Need::Rates, runs)
        .get("/api/v1/runs/{id}", Need::Rates, run)
        .get("/api/v1/runs/{id}/summary", Need::Rates, progress)
        .get("/api/v1/fleet", Need::Rates, fleet)
        .get("/api/v1/runs/{id}/trials", Need::Text, trials)
        .get("/api/v1/runs/{id}/trials/{number}", Need::Text, trial)
        .get("/api/v1/runs/{id}/examples", Need::Rates, examples)
        .get("/api/v1/runs/{id}/export", Need::Text, export)
        .post("/api/v1/runs/{id}/cancel", Need::Run, cancel)
        .post("/api/v1/runs/{id}/rerun", Need::Run, rerun)
        .get("/api/v1/trends", Need::Rates, trends)
        .get("/api/v1/openapi.json", Need::Rates, async || Json(Document::openapi()))
        .get("/healthz", Need::Nothing, health)
}

/// List runs, newest first
#[utoipa::path(get, path = "/api/v1/runs", params(RunQuery), responses(
    (status = 200, description = "The runs", body = Vec<RunSummary>),
    (status = "4XX", description = "A bad filter", body = Problem),
))]
async fn runs(
    Scoped(coordinator): Scoped,
    Filters(query): Filters<RunQuery>,
) -> Result<Json<Vec<RunSummary>>> {
    Ok(Json(probity_queries::summaries(&coordinator.store().read().await?, &query).await?))
}

/// Get a run's report
#[utoipa::path(get, path = "/api/v1/runs/{id}", params(("id" = String, Path), HourQuery), responses(
    (status = 200, description = "What `probity report --format json` prints", body = Report),
    (status = "4XX", description = "No such run", body = Problem),
))]
async fn run(
    Scoped(coordinator): Scoped,
    Path(id): Path<String>,
    Filters(query): Filters<HourQuery>,
) -> Result<Json<Report>> {
    let (transaction, run) = lookup::run(&coordinator, &id).await?;
    Ok(Json(lookup::report(&transaction, &run, query).await?))
}

/// Get a run's progress
#[utoipa::path(get, path = "/api/v1/runs/{id}/summary", params(("id" = String, Path)), responses(
    (status = 200, description = "The run at a glance", body = RunSummary),
    (status = "4XX", description = "No such run", body = Problem),
))]
async fn progress(Scoped(coordinator): Scoped, Path(id): Path<String>) -> Result<Json<RunSummary>> {
    summary(&coordinator, lookup::run_id(&id)?).await
}

/// List a run's trials, 50 at a time
#[utoipa::path(get, path = "/api/v1/runs/{id}/trials", params(("id" = String, Path), TrialQuery), responses(
    (status = 200, description = "A page of trials", body = TrialPage),
    (status = "4XX", description = "No such run, or a bad filter", body = Problem),
))]
async fn trials(
    Scoped(coordinator): Scoped,
    Path(id): Path<String>,
    Filters(query): Filters<TrialQuery>,
) -> Result<Json<TrialPage>> {
    let (transaction, run) = lookup::run_with_trials(&coordinator, &id).await?;
    lookup::check_filters(&transaction, &run, &query).await?;
    Ok(Json(probity_queries::trial_page(&transaction, &run, &query).await?))
}

/// Get a trial with its prompt and schema
#[utoipa::path(get, path = "/api/v1/runs/{id}/trials/{number}", params(("id" = String, Path), ("number" = u64, Path)), responses(
    (status = 200, description = "The trial", body = TrialDetail),
    (status = "4XX", description = "No such run or trial", body = Problem),
))]
async fn trial(
    Scoped(coordinator): Scoped,
    Path((id, number)): Path<(String, String)>,
) -> Result<Json<TrialDetail>> {
    let (transaction, run) = lookup::run_with_trials(&coordinator, &id).await?;
    Ok(Json(lookup::trial(&transaction, &run, &number).await?))
}

/// Get a failed trial for each cell's commonest failures
#[utoipa::path(get, path = "/api/v1/runs/{id}/examples", params(("id" = String, Path), HourQuery), responses(
    (status = 200, description = "The trials that the HTML report shows", body = Vec<ExportedTrial>),
    (status = "4XX", description = "No such run", body = Problem),
))]
async fn examples(
    Scoped(coordinator): Scoped,
    Path(id): Path<String>,
    Filters(query): Filters<HourQuery>,
) -> Result<Json<Vec<ExportedTrial>>> {
    let (transaction, run) = lookup::run(&coordinator, &id).await?;
    let report = lookup::report(&transaction, &run, query).await?;
    Ok(Json(probity_queries::examples(&transaction, &run, &report).await?))
}

/// Download all of a run's trials that match
#[utoipa::path(get, path = "/api/v1/runs/{id}/export", params(("id" = String, Path), TrialQuery), responses(
    (status = 200, description = "What `probity export` prints", content((String = "application/jsonl"), (String = "text/csv"))),
    (status = "4XX", description = "No such run, or a bad filter", body = Problem),
))]
async fn export(
    Scoped(coordinator): Scoped,
    Path(id): Path<String>,
    Filters(query): Filters<TrialQuery>,
) -> Result<Response> {
    let (transaction, run) = lookup::run_with_trials(&coordinator, &id).await?;
    lookup::check_filters(&transaction, &run, &query).await?;
    drop(transaction);
    if query.before.is_some() {
        return Err(Problem::bad_filter("an export is not paged, so it takes no `before`"));
    }
    let format = query.format.unwrap_or_default();
    let headers = download(
        &format!("{}.{format}", run.id),
        if format == ExportFormat::Csv { "text/csv" } else { "application/jsonl" },
    );
    let chunks = probity_queries::export(coordinator.store().clone(), run, &query, format).await?;
    Ok((headers, Body::from_stream(chunks)).into_response())
}

/// Cancel a run, keeping what it has measured
#[utoipa::path(post, path = "/api/v1/runs/{id}/cancel", params(("id" = String, Path)), responses(
    (status = 200, description = "The cancelled run", body = RunSummary),
    (status = "4XX", description = "No such run, or it has ended", body = Problem),
))]
async fn cancel(Scoped(coordinator): Scoped, Path(id): Path<String>) -> Result<Json<RunSummary>> {
    let id = lookup::run_id(&id)?;
    coordinator.cancel(id).await?;
    summary(&coordinator, id).await
}

/// Start a new run of the same plan
#[utoipa::path(post, path = "/api/v1/runs/{id}/rerun", params(("id" = String, Path)), responses(
    (status = 201, description = "The new run", body = RunSummary),
    (status = "4XX", description = "No such run, or no worker can serve it", body = Problem),
))]
async fn rerun(
    Scoped(coordinator): Scoped,
    Path(id): Path<String>,
) -> Result<(StatusCode, Json<RunSummary>)> {
    let new = coordinator.rerun(lookup::run_id(&id)?).await?;
    Ok((StatusCode::CREATED, summary(&coordinator, new).await?))
}

/// Get each cell's bounds over time
#[utoipa::path(get, path = "/api/v1/trends", params(TrendQuery), responses(
    (status = 200, description = "The series", content((Trends = "application/json"), (String = "text/csv"))),
    (status = "4XX", description = "A bad filter", body = Problem),
))]
async fn trends(Scoped(coordinator): Scoped, Filters(query): Filters<TrendQuery>) -> Result<Response> {
    let (trends, _) = lookup::trends(&coordinator.store().read().await?, &query).await?;
    Ok(match query.format {
        Some(DataFormat::Csv) => (download("trends.csv", "text/csv"), trends.to_csv()).into_response(),
        Some(DataFormat::Json) | None => Json(trends).into_response(),
    })
}

/// Get the workers, the queue and the quotas
#[utoipa::path(get, path = "/api/v1/fleet", responses((status = 200, description = "The fleet now", body = Fleet)))]
async fn fleet(Scoped(coordinator): Scoped, Extension(caller): Extension<Caller>) -> Result<Json<Fleet>> {
    Ok(Json(lookup::fleet(&coordinator.store().read().await?, &caller).await?))
}

/// Check that the process is up
#[utoipa::path(get, path = "/healthz", responses((status = 200, description = "It is", body = String)))]
async fn health() -> &'static str {
    "ok\n"
}
