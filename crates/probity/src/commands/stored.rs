//! Commands on stored runs.

use probity_coordinator::{Coordinator, unpruned};
use probity_domain::RunId;
use probity_report::{ExportFormat, Exporter, RunQuery, Selection, TrialQuery};

use super::{Target, on_server};
use crate::{
    arguments::{ListFormat, TrialFormat},
    failure::{Exit, Result},
    terminal,
};

pub async fn runs(target: Target, campaign: Option<String>, limit: u32, format: ListFormat) -> Result {
    let query = RunQuery { campaign, before: None, limit: Some(limit) };
    let runs = match target {
        Target::Server(remote) => remote.runs(&query).await?,
        Target::Database(database) => {
            let read = async |transaction: &_| Ok(probity_report::summaries(transaction, &query).await?);
            database.list(query.campaign.as_deref(), read).await?
        }
    };
    terminal::print_list(&runs, format, terminal::run_list, "No runs. Start one with `probity run FILE`.")?;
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
