//! Commands on stored runs.

use probity_coordinator::{Coordinator, unpruned};
use probity_domain::{RunId, RunSummary};
use probity_report::{ExportFormat, Exporter, RunQuery, Selection, TrialQuery, to_json};

use super::{Target, on_server};
use crate::{
    arguments::{ListFormat, TrialFormat},
    failure::{Exit, Result},
    terminal,
};

pub async fn runs(target: Target, campaign: Option<String>, limit: u32, format: ListFormat) -> Result {
    let summaries = summaries(&target, &RunQuery { campaign, before: None, limit: Some(limit) }).await?;
    match format {
        ListFormat::Json => terminal::print(&to_json(&summaries, true))?,
        ListFormat::Table if summaries.is_empty() => {
            terminal::note("No runs. Start one with `probity run FILE`.")
        }
        ListFormat::Table => terminal::print(&terminal::run_list(&summaries))?,
    }
    Ok(Exit::Done)
}

pub async fn cancel(target: Target, id: RunId) -> Result {
    let flag = match target {
        Target::Server(remote) => on_server::cancel(&remote, id).await.map(|()| remote.flag())?,
        Target::Database(database) => {
            Coordinator::local(database.find(Some(id)).await?.0).cancel(id).await.map(|()| database.flag())?
        }
    };
    terminal::note(format!("Cancelled run {id}. What it measured is kept: probity report {id}{flag}"));
    Ok(Exit::Done)
}

pub async fn summaries(target: &Target, query: &RunQuery) -> Result<Vec<RunSummary>> {
    match target {
        Target::Server(remote) => remote.runs(query).await,
        Target::Database(database) => match database.open().await? {
            Some(store) => Ok(probity_report::summaries(&mut store.read().await?, query).await?),
            None => Ok(Vec::new()),
        },
    }
}

pub async fn export(
    target: Target,
    id: Option<RunId>,
    outcome: Option<Selection>,
    format: TrialFormat,
) -> Result {
    let format = match format {
        TrialFormat::Jsonl => ExportFormat::Jsonl,
        TrialFormat::Csv => ExportFormat::Csv,
    };
    let query = TrialQuery { outcome, format: Some(format), ..TrialQuery::default() };
    match target {
        Target::Server(remote) => on_server::export(&remote, remote.or_latest(id).await?, &query).await?,
        Target::Database(database) => {
            let (store, run) = database.find(id).await?;
            let mut exporter = Exporter::new(store, unpruned(run)?, query.filter(0), format).await?;
            while let Some(chunk) = exporter.next_chunk().await?
                && terminal::print_bytes(&chunk)?
            {}
        }
    }
    Ok(Exit::Done)
}
