//! Turns the parts of an address into stored things, or says which part is wrong.

use axum::{extract::FromRequestParts, http::request::Parts};
use probity_coordinator::{Coordinator, CoordinatorError};
use probity_domain::{Run, RunId, text};
use probity_report::{Dimension, Facets, TrendQuery, Trends, TrialDetail, TrialQuery};
use probity_store::Transaction;
use serde::de::DeserializeOwned;

use crate::problem::{Problem, Result};

/// A query string. Keys may repeat, and one with no value counts as absent, as forms send them.
pub(crate) struct Filters<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Filters<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        let query = parts.uri.query().unwrap_or_default();
        let mut pairs: Vec<(String, String)> =
            serde_html_form::from_str(query).map_err(Problem::bad_filter)?;
        pairs.retain(|(_, value)| !value.is_empty());
        if pairs.iter().any(|(_, value)| value.contains('\0')) {
            return Err(Problem::bad_filter("no name holds a NUL character"));
        }
        let read = |pairs: &[(String, String)]| {
            serde_html_form::from_str::<T>(&serde_html_form::to_string(pairs).unwrap_or_default())
        };
        read(&pairs).map(Self).map_err(|error| match pairs.chunks(1).find(|pair| read(pair).is_err()) {
            Some([(key, value)]) => {
                Problem::bad_filter(format!("`{}`: {error}", text::one_line(&format!("{key}={value}"), 80)))
            }
            _ => Problem::bad_filter(error),
        })
    }
}

pub(crate) fn run_id(id: &str) -> Result<RunId> {
    id.parse().map_err(|cause| Problem::not_found("No such run", cause))
}

/// The run, and the snapshot that it was read from.
pub(crate) async fn run(coordinator: &Coordinator, id: &str) -> Result<(Transaction, Run)> {
    let (id, mut transaction) = (run_id(id)?, coordinator.store().read().await?);
    let run = transaction.run(id).await?.ok_or(CoordinatorError::UnknownRun(id))?;
    Ok((transaction, run))
}

pub(crate) async fn run_with_trials(coordinator: &Coordinator, id: &str) -> Result<(Transaction, Run)> {
    let (transaction, run) = run(coordinator, id).await?;
    Ok((transaction, probity_coordinator::unpruned(run)?))
}

pub(crate) async fn trial(transaction: &mut Transaction, run: &Run, number: &str) -> Result<TrialDetail> {
    let missing =
        || Problem::not_found("No such trial", format!("run {} has no finished trial `{number}`", run.id));
    probity_report::trial_detail(transaction, run, number.parse().map_err(|_| missing())?)
        .await?
        .ok_or_else(missing)
}

pub(crate) async fn check_cell(transaction: &mut Transaction, run: &Run, query: &TrialQuery) -> Result<()> {
    let cells = transaction.cells(run.id).await?.len() as u32;
    match query.cell {
        Some(cell) if cell >= cells => {
            Err(Problem::bad_filter(format!("this run's cells are numbered 0 to {}", cells - 1)))
        }
        _ => Ok(()),
    }
}

pub(crate) fn check_name(kind: &str, name: &str, known: &[String]) -> Result<()> {
    if known.iter().any(|known| known == name) {
        return Ok(());
    }
    let choices: Vec<_> = known.iter().take(12).map(|known| format!("`{known}`")).collect();
    let choices = if choices.is_empty() {
        "There are no runs yet".to_owned()
    } else {
        format!("Try {}", choices.join(", "))
    };
    Err(Problem::bad_filter(format!("there is no {kind} `{}`. {choices}", text::one_line(name, 80))))
}

pub(crate) async fn trends(transaction: &mut Transaction, query: &TrendQuery) -> Result<(Trends, Facets)> {
    let facets = Facets::read(transaction, query.campaign.as_deref()).await?;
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
    Ok((probity_report::trends(transaction, query).await?, facets))
}
