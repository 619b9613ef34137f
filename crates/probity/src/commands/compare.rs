use probity_coordinator::CoordinatorError;
use probity_domain::Comparison;
use probity_report::CompareQuery;
use probity_web::links::with_query;

use super::Target;
use crate::{
    arguments::Output,
    failure::{Exit, Result},
    terminal,
};

pub async fn compare(target: &Target, query: CompareQuery, fail_if_worse: bool, output: Output) -> Result {
    let comparison = comparison(target, query).await?;
    terminal::print_comparison(&comparison, output.format)?;
    Ok(if fail_if_worse { Exit::against(&comparison) } else { Exit::Done })
}

pub async fn comparison(target: &Target, query: CompareQuery) -> Result<Comparison> {
    let database = match target {
        Target::Server(remote) => return remote.read(&with_query("/api/v1/compare", &query)).await,
        Target::Database(database) => database,
    };
    let (store, first) = database.find(query.first).await?;
    let transaction = store.read().await?;
    let second = match query.second {
        None => None,
        Some(id) => Some(transaction.run(id).await?.ok_or(CoordinatorError::UnknownRun(id))?),
    };
    Ok(probity_report::compare_runs(&transaction, &first, second.as_ref()).await?)
}
