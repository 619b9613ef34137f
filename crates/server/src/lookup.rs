//! Turns the parts of an address into stored things, or says which part is wrong.

use axum::{Json, extract::FromRequestParts, http::request::Parts};
use futures_util::try_join;
use probity_coordinator::{Coordinator, CoordinatorError};
use probity_domain::{Run, RunId, text};
use probity_queries::check_name;
use probity_report::{Dimension, Facets, RunSummary, TrendQuery, Trends, TrialDetail, TrialQuery};
use probity_store::Transaction;
use serde::de::DeserializeOwned;

use crate::problem::{Problem, Result};

/// A query string. Keys may repeat, and one with no value counts as absent, as forms send them.
pub(crate) struct Filters<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Filters<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = parts.uri.query().unwrap_or_default();
        let mut pairs: Vec<Pair> = serde_html_form::from_str(query).map_err(Problem::bad_filter)?;
        pairs.retain(|(_, value)| !value.is_empty());
        if pairs.iter().any(|(_, value)| value.contains('\0')) {
            return Err(Problem::bad_filter("no name holds a NUL character"));
        }
        read(&pairs).map(Self).map_err(|error| Problem::bad_filter(blame::<T>(&pairs, error)))
    }
}

type Pair = (String, String);

fn read<T: DeserializeOwned>(pairs: &[Pair]) -> std::result::Result<T, String> {
    serde_html_form::from_str(&serde_html_form::to_string(pairs).unwrap_or_default())
        .map_err(|error| error.to_string())
}

/// The error names no key, so this looks for the pair, or the repeated key, that gives it by itself.
fn blame<T: DeserializeOwned>(pairs: &[Pair], error: String) -> String {
    let gives_it = |pairs: &[Pair]| read::<T>(pairs).is_err_and(|own| own == error);
    if let Some([(key, value)]) = pairs.chunks(1).find(|pair| gives_it(pair)) {
        return format!("`{}`: {error}", text::one_line(&format!("{key}={value}"), 80));
    }
    match pairs.iter().find(|pair| gives_it(&[(*pair).clone(), (*pair).clone()])) {
        Some((key, _)) => format!("`{}` takes only one value", text::one_line(key, 80)),
        None => error,
    }
}

pub(crate) fn run_id(id: &str) -> Result<RunId> {
    id.parse().map_err(|cause| Problem::not_found("No such run", cause))
}

/// The run, and the snapshot that it was read from.
pub(crate) async fn run(coordinator: &Coordinator, id: &str) -> Result<(Transaction, Run)> {
    let (id, transaction) = (run_id(id)?, coordinator.store().read().await?);
    let run = run_or_latest(&transaction, Some(id)).await?;
    Ok((transaction, run))
}

pub(crate) async fn run_or_latest(transaction: &Transaction, id: Option<RunId>) -> Result<Run> {
    transaction.run_or_latest(id).await?.ok_or_else(|| match id {
        Some(id) => CoordinatorError::UnknownRun(id).into(),
        None => Problem::not_found("No such run", "there is none yet; `probity run FILE` starts one"),
    })
}

pub(crate) async fn run_with_trials(coordinator: &Coordinator, id: &str) -> Result<(Transaction, Run)> {
    let (transaction, run) = run(coordinator, id).await?;
    Ok((transaction, probity_coordinator::unpruned(run)?))
}

pub(crate) async fn summary(coordinator: &Coordinator, id: RunId) -> Result<Json<RunSummary>> {
    let transaction = coordinator.store().read().await?;
    let run = run_or_latest(&transaction, Some(id)).await?;
    Ok(Json(probity_queries::summary(&transaction, &run).await?))
}

pub(crate) async fn trial(transaction: &Transaction, run: &Run, number: &str) -> Result<TrialDetail> {
    let missing =
        || Problem::not_found("No such trial", format!("run {} has no finished trial `{number}`", run.id));
    probity_queries::trial_detail(transaction, run, number.parse().map_err(|_| missing())?)
        .await?
        .ok_or_else(missing)
}

pub(crate) async fn check_cell(transaction: &Transaction, run: &Run, query: &TrialQuery) -> Result<()> {
    let cells = transaction.cells(run.id).await?.len() as u32;
    match query.cell {
        Some(cell) if cell >= cells => {
            Err(Problem::bad_filter(format!("this run's cells are numbered 0 to {}", cells - 1)))
        }
        _ => Ok(()),
    }
}

pub(crate) async fn trends(transaction: &Transaction, query: &TrendQuery) -> Result<(Trends, Facets)> {
    let (campaigns, cells) =
        try_join!(transaction.campaigns(), transaction.cell_names(query.campaign.as_deref()))?;
    let facets = Facets::new(campaigns, cells);
    query.campaign.iter().try_for_each(|name| check_name("campaign", name, &facets.campaigns))?;
    for dimension in Dimension::ALL {
        query
            .chosen(*dimension)
            .iter()
            .try_for_each(|name| check_name(dimension.name(), name, facets.of(*dimension)))?;
    }
    if query.from.zip(query.to).is_some_and(|(from, to)| from > to) {
        return Err(Problem::bad_filter("the date `from` is after the date `to`"));
    }
    Ok((probity_queries::trends(transaction, query).await?, facets))
}
