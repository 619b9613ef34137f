//! The API's routes that start work. A plan is what the command line makes of a campaign file. It names a set of
//! cases, which is sent first, in pieces, unless the server has it.

use axum::{
    Extension, Json,
    body::Bytes,
    extract::{Path, rejection::BytesRejection},
    http::StatusCode,
};
use futures_util::future::try_join_all;
use probity_campaign::{
    Fields, check_submitted, check_submitted_case, check_submitted_inputs, check_submitted_labels,
};
use probity_coordinator::Coordinator;
use probity_domain::{Attachment, Case, Plan, Run};
use probity_report::RunSummary;
use probity_store::Transaction;
use probity_traffic::Ingest;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    caller::Scoped,
    lookup::{self, Filters, summary},
    problem::{Problem, Result},
    routes::{Need, Routes},
};

pub const MAX_PLAN_BYTES: usize = 128 << 20;
const CASES_AT_ONCE: usize = 64;

pub(crate) fn routes() -> Routes {
    Routes::default()
        .get("/api/v1/cases/{id}", Need::Text, has_cases)
        .post("/api/v1/cases/{id}", Need::Run, add_cases)
        .post("/api/v1/runs", Need::Run, start)
        .post("/api/v1/campaigns", Need::Run, apply)
        .post("/api/v1/check", Need::Run, check)
        .with_body_limit(MAX_PLAN_BYTES)
        .post("/api/v1/runs/{id}/resume", Need::Run, resume)
}

type Body = std::result::Result<Bytes, BytesRejection>;

/// What became of a plan.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Accepted {
    /// The run that it started, if any.
    pub run: Option<probity_domain::RunId>,
    /// Why some of its trials must wait, or what else has come of it.
    pub warnings: Vec<String>,
}

/// Ask whether a set of cases is stored
#[utoipa::path(get, path = "/api/v1/cases/{id}", params(("id" = String, Path)), responses(
    (status = 200, description = "Whether it is", body = bool),
))]
async fn has_cases(Scoped(coordinator): Scoped, Path(id): Path<String>) -> Result<Json<bool>> {
    Ok(Json(coordinator.store().read().await?.is_sealed(&id).await?))
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Piece {
    /// The position of its first case, from 0.
    #[param(required = false)]
    from: u32,
}

/// Send a piece of a set of cases, one on each line
#[utoipa::path(post, path = "/api/v1/cases/{id}", params(("id" = String, Path), Piece), request_body = String, responses(
    (status = 200, description = "How many cases it had", body = usize),
    (status = "4XX", description = "A bad case", body = Problem),
))]
async fn add_cases(
    Scoped(coordinator): Scoped,
    Path(id): Path<String>,
    Filters(piece): Filters<Piece>,
    body: Body,
) -> Result<Json<usize>> {
    let cases = read(body, |body| {
        let cases: serde_json::Result<Vec<Case>> =
            serde_json::Deserializer::from_slice(body).into_iter().collect();
        let cases = cases.map_err(|error| error.to_string())?;
        cases.iter().try_for_each(check_submitted_case).map(|()| cases)
    });
    let cases = cases.await?;
    let count = cases.len();
    coordinator.store().add_cases(&id, piece.from.into(), cases.into_iter().map(Ok)).await?;
    Ok(Json(count))
}

/// A plan that can run: it is vetted, its cases and files have all come, and their labels are of its schemas' fields.
async fn runnable(coordinator: &Coordinator, body: Body) -> Result<(Plan, Vec<String>)> {
    let (plan, fields, warnings) = vetted(coordinator, body).await?;
    let refuse = |fault| refuse(StatusCode::BAD_REQUEST, fault);
    if !coordinator.store().verify_cases(&plan.cases).await? {
        return Err(refuse("its cases have not all been sent; send it again".to_owned()));
    }
    check_files(&coordinator.store().read().await?, plan.files()).await?;
    let endpoints = coordinator.endpoints_serving(&plan).await?;
    // They came before the plan, perhaps for another, so they are read back.
    for positions in Vec::from_iter(0..plan.cases.count as u32).chunks(CASES_AT_ONCE) {
        let transaction = coordinator.store().read().await?;
        let reads = positions.iter().map(|position| transaction.case(&plan.cases, *position));
        let cases = Vec::from_iter(try_join_all(reads).await?.into_iter().flatten());
        check_submitted_labels(&cases, &fields).map_err(refuse)?;
        check_submitted_inputs(&cases, &plan, &endpoints).map_err(refuse)?;
        check_files(&transaction, Attachment::all_in(cases.iter().flat_map(|case| case.variables.values())))
            .await?;
    }
    Ok((plan, warnings))
}

async fn check_files(transaction: &Transaction, files: Vec<Attachment>) -> Result<()> {
    match transaction.missing_files(files.into_iter().map(|file| file.hash).collect()).await?[..] {
        [] => Ok(()),
        _ => {
            Err(refuse(StatusCode::BAD_REQUEST, "its files have not all been sent; send it again".to_owned()))
        }
    }
}

async fn vetted(coordinator: &Coordinator, body: Body) -> Result<(Plan, Fields, Vec<String>)> {
    let plan = read(body, |body| {
        let plan = serde_json::from_slice(body)
            .map_err(|error| format!("{error}; send it with the server's version of Probity"))?;
        check_submitted(&plan).map(|fields| (plan, fields))
    });
    let (plan, fields) = plan.await?;
    let warnings = coordinator.vet(&plan).await?.iter().map(ToString::to_string).collect();
    Ok((plan, fields, warnings))
}

/// Off the threads that serve, as a large body takes a while.
async fn read<T: Send + 'static>(
    body: Body,
    check: fn(&[u8]) -> std::result::Result<T, String>,
) -> Result<T> {
    let body = body.map_err(|error| {
        refuse(error.status(), format!("{error}; a request may take {} MiB", MAX_PLAN_BYTES >> 20))
    })?;
    let checked = tokio::task::spawn_blocking(move || check(&body)).await;
    checked
        .unwrap_or_else(|panic| Err(panic.to_string()))
        .map_err(|fault| refuse(StatusCode::BAD_REQUEST, fault))
}

fn refuse(status: StatusCode, detail: String) -> Problem {
    Problem::new(status, "The plan cannot be used", detail)
}

/// Start a run, as `probity run --server` does
#[utoipa::path(post, path = "/api/v1/runs", request_body = Object, responses(
    (status = 201, description = "The new run", body = Accepted),
    (status = "4XX", description = "A bad plan, or one whose endpoint differs from the workers'", body = Problem),
))]
async fn start(Scoped(coordinator): Scoped, body: Body) -> Result<(StatusCode, Json<Accepted>)> {
    let (plan, warnings) = runnable(&coordinator, body).await?;
    Ok((StatusCode::CREATED, Json(Accepted { run: Some(coordinator.start(&plan).await?), warnings })))
}

/// Save a campaign, and start a run if it is new or changed
#[utoipa::path(post, path = "/api/v1/campaigns", request_body = Object, responses(
    (status = 200, description = "The campaign is saved", body = Accepted),
    (status = "4XX", description = "A bad plan, or one whose endpoint differs from the workers'", body = Problem),
))]
async fn apply(
    Scoped(coordinator): Scoped,
    ingest: Option<Extension<Ingest>>,
    body: Body,
) -> Result<Json<Accepted>> {
    let (plan, mut warnings) = runnable(&coordinator, body).await?;
    if plan.run_kind().is_experiment() {
        return Err(refuse(
            StatusCode::BAD_REQUEST,
            "an experiment is run once, and cannot be applied".to_owned(),
        ));
    }
    // A command on a local database has no `Ingest`.
    warnings.extend(ingest.filter(|_| plan.traffic.is_some()).and_then(|ingest| ingest.obstacle(&plan)));
    Ok(Json(Accepted { run: coordinator.apply(&plan).await?, warnings }))
}

/// Check a plan against the workers, and start nothing
#[utoipa::path(post, path = "/api/v1/check", request_body = Object, responses(
    (status = 200, description = "It would be accepted", body = Accepted),
    (status = "4XX", description = "Why it would not", body = Problem),
))]
async fn check(Scoped(coordinator): Scoped, body: Body) -> Result<Json<Accepted>> {
    Ok(Json(Accepted { run: None, warnings: vetted(&coordinator, body).await?.2 }))
}

#[derive(Default, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
struct Resumption {
    /// Lets the run spend its campaign's budget once more.
    #[param(required = false)]
    renew_budget: bool,
}

/// Finish a run on the server's workers, unmeasured trials included
#[utoipa::path(post, path = "/api/v1/runs/{id}/resume", params(("id" = String, Path), Resumption), responses(
    (status = 200, description = "The run", body = RunSummary),
    (status = "4XX", description = "No such run, or its endpoint differs from the workers'", body = Problem),
))]
async fn resume(
    Scoped(coordinator): Scoped,
    Path(id): Path<String>,
    Filters(resumption): Filters<Resumption>,
) -> Result<Json<RunSummary>> {
    let (_, run) = lookup::run(&coordinator, &id).await?;
    resume_run(&coordinator, &run, resumption.renew_budget).await?;
    summary(&coordinator, run.id).await
}

/// Does nothing to a run that has no trial left.
pub(crate) async fn resume_run(coordinator: &Coordinator, run: &Run, renew_budget: bool) -> Result<()> {
    let transaction = coordinator.store().read().await?;
    let (plan, before) =
        (transaction.plan_of(run).await?, probity_queries::summary(&transaction, run).await?);
    drop(transaction);
    if before.can_be_resumed() {
        coordinator.vet(&plan).await?;
        coordinator.resume(run.id, renew_budget).await?;
    }
    Ok(())
}
