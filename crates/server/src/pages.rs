//! The dashboard's routes.

use axum::{
    Extension,
    extract::Path,
    http::header,
    response::{IntoResponse, Redirect, Response},
};
use futures_util::try_join;
use jiff::tz::TimeZone;
use probity_coordinator::CoordinatorError;
use probity_domain::{CutShort, Run, RunId, timestamp};
use probity_report::{
    Facets, HourQuery, OverviewQuery, RunPageQuery, RunQuery, Selection, TrendQuery, TrialQuery,
};
use probity_store::Transaction;
use probity_web::links;

use crate::{
    caller::{Caller, Scoped},
    download::download,
    lookup::{self, Filters},
    problem::Result,
    routes::{Need, Routes},
    shown::Shown,
    submission::resume_run,
    viewer::Viewing,
};

type Page = Result<Shown>;

pub(crate) fn routes() -> Routes {
    let pages = Routes::default()
        .get("/", Need::Rates, overview)
        .get("/trends", Need::Rates, trends)
        .get("/fleet", Need::Rates, fleet)
        .get("/runs", Need::Rates, runs)
        .get("/runs/{id}", Need::Rates, run)
        .get("/runs/{id}/report.html", Need::Rates, report_file)
        .get("/runs/{id}/trials", Need::Text, trials)
        .get("/runs/{id}/trials/{number}", Need::Text, trial)
        .post("/runs/{id}/cancel", Need::Run, cancel)
        .post("/runs/{id}/resume", Need::Run, resume)
        .post("/runs/{id}/rerun", Need::Run, rerun);
    probity_web::ASSETS.into_iter().fold(pages, |routes, (name, media_type, content)| {
        let headers = [(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "max-age=60")];
        routes.get(&format!("/assets/{name}"), Need::Nothing, move || async move { (headers, content) })
    })
}

async fn overview(
    Scoped(coordinator): Scoped,
    Viewing(viewer): Viewing,
    Filters(query): Filters<OverviewQuery>,
) -> Page {
    let transaction = coordinator.store().read().await?;
    let overview = probity_queries::overview(&transaction).await?;
    Ok(Shown(probity_web::overview_page(&overview, &query, timestamp(transaction.now()), &viewer)))
}

async fn trends(
    Scoped(coordinator): Scoped,
    Viewing(viewer): Viewing,
    Filters(mut query): Filters<TrendQuery>,
) -> Result<Response> {
    let transaction = coordinator.store().read().await?;
    if query.campaign.is_none() {
        query.campaign = transaction.campaigns().await?.into_iter().next();
    }
    if query.switched {
        query.keep_known(&Facets::new(Vec::new(), transaction.cell_names(query.campaign.as_deref()).await?));
        return Ok(Redirect::to(&links::trends(&query)).into_response());
    }
    // While one date is being typed it may pass the other, and the form must stay.
    let mut read = query.clone();
    read.to = query.to.filter(|to| query.from.is_none_or(|from| from <= *to));
    let (trends, facets) = lookup::trends(&transaction, &read).await?;
    Ok(Shown(probity_web::trends_page(&query, &trends, &facets, &viewer)).into_response())
}

async fn runs(
    Scoped(coordinator): Scoped,
    Viewing(viewer): Viewing,
    Filters(query): Filters<RunQuery>,
) -> Page {
    let transaction = coordinator.store().read().await?;
    let runs = probity_queries::summaries(&transaction, &query).await?;
    let next =
        RunQuery { before: runs.last().map(|run| run.run).or(query.before), limit: Some(1), ..query.clone() };
    let has_older = !probity_queries::summaries(&transaction, &next).await?.is_empty();
    Ok(Shown(probity_web::runs_page(&runs, has_older, &query, &transaction.campaigns().await?, &viewer)))
}

async fn fleet(
    Scoped(coordinator): Scoped,
    Extension(caller): Extension<Caller>,
    Viewing(viewer): Viewing,
) -> Page {
    Ok(Shown(probity_web::fleet_page(
        &lookup::fleet(&coordinator.store().read().await?, &caller).await?,
        &viewer,
    )))
}

async fn run(
    Scoped(coordinator): Scoped,
    Viewing(viewer): Viewing,
    Path(id): Path<String>,
    Filters(query): Filters<RunPageQuery>,
) -> Page {
    let (transaction, run) = lookup::run(&coordinator, &id).await?;
    lookup::check_filters(&transaction, &run, &TrialQuery { cell: query.cell, ..TrialQuery::default() })
        .await?;
    let report = lookup::report(&transaction, &run, HourQuery { hour: query.hour }).await?;
    Ok(Shown(probity_web::run_page(&report, &run.outline, query, &viewer)))
}

async fn report_file(
    Scoped(coordinator): Scoped,
    Path(id): Path<String>,
    Filters(query): Filters<HourQuery>,
) -> Result<impl IntoResponse> {
    let (transaction, run) = lookup::run(&coordinator, &id).await?;
    let report = lookup::report(&transaction, &run, query).await?;
    let examples = probity_queries::examples(&transaction, &run, &report).await?;
    Ok((download(&format!("{}.html", run.id), "text/html"), probity_web::report_file(&report, &examples)))
}

async fn trials(
    Scoped(coordinator): Scoped,
    Viewing(viewer): Viewing,
    Path(id): Path<String>,
    Filters(mut query): Filters<TrialQuery>,
) -> Result<Response> {
    let (transaction, run) = lookup::run(&coordinator, &id).await?;
    lookup::check_filters(&transaction, &run, &query).await?;
    if let Some(audit) = run.outline.source.filter(|_| run.kind.is_day()) {
        return Ok(to_audit(&transaction, &run, audit, query).await?.into_response());
    }
    let run = lookup::with_trials(run)?;
    query.outcome.get_or_insert(if query.reason.is_some() { Selection::All } else { Selection::Failed });
    let page = probity_queries::trial_page(&transaction, &run, &query).await?;
    let report = probity_queries::report_of_period(&transaction, &run, query.hour).await?;
    Ok(Shown(probity_web::trials_page(&report, &run.outline, &query, &page, &viewer)).into_response())
}

/// A day that 0.1.0 audited has its answers in the audit, whose cells have other numbers.
async fn to_audit(transaction: &Transaction, day: &Run, audit: RunId, query: TrialQuery) -> Result<Redirect> {
    let (own, audited) = try_join!(transaction.cells(day.id), transaction.cells(audit))?;
    let chosen = own.iter().find(|cell| Some(cell.index) == query.cell);
    let cell = chosen
        .and_then(|own| audited.iter().find(|cell| cell.label.names() == own.label.names()))
        .map(|cell| cell.index);
    let date = TimeZone::UTC.to_datetime(timestamp(day.started_at)).date();
    Ok(Redirect::to(&links::trials(audit, &TrialQuery { cell, day: Some(date), ..query })))
}

async fn trial(
    Scoped(coordinator): Scoped,
    Viewing(viewer): Viewing,
    Path((id, number)): Path<(String, String)>,
    Filters(query): Filters<HourQuery>,
) -> Page {
    let (transaction, run) = lookup::run_with_trials(&coordinator, &id).await?;
    let detail = lookup::trial(&transaction, &run, &number).await?;
    Ok(Shown(probity_web::trial_page(
        &lookup::report(&transaction, &run, query).await?,
        &run.outline,
        &detail,
        &viewer,
    )))
}

async fn cancel(Scoped(coordinator): Scoped, Path(id): Path<String>) -> Result<Redirect> {
    let id = lookup::run_id(&id)?;
    match coordinator.cancel(id).await {
        // The run may have ended as the button was pressed, and its page says so.
        Ok(()) | Err(CoordinatorError::AlreadyIs(..)) => Ok(Redirect::to(&links::run(id))),
        Err(error) => Err(error.into()),
    }
}

async fn rerun(Scoped(coordinator): Scoped, Path(id): Path<String>) -> Result<Redirect> {
    Ok(Redirect::to(&links::run(coordinator.rerun(lookup::run_id(&id)?).await?)))
}

/// The page has asked whether a budget that ran out may be spent once more.
async fn resume(Scoped(coordinator): Scoped, Path(id): Path<String>) -> Result<Redirect> {
    let (_, run) = lookup::run(&coordinator, &id).await?;
    resume_run(&coordinator, &run, run.progress.cut_short.is_some_and(CutShort::is_budget)).await?;
    Ok(Redirect::to(&links::run(run.id)))
}
