//! Commands on stored runs.

use probity_coordinator::Coordinator;
use probity_domain::RunId;
use probity_report::{ExportFormat, Exporter, to_json};
use probity_store::{RunFilter, TrialFilter};

use super::database::Database;
use crate::{
    arguments::{ListFormat, Output, TrialFormat},
    failure::{Exit, Result},
    terminal,
};

pub async fn runs(database: &Database, campaign: Option<String>, limit: u32, format: ListFormat) -> Result {
    let mut summaries = Vec::new();
    if let Some(store) = database.open().await? {
        let mut transaction = store.read().await?;
        for run in transaction.runs(&RunFilter { campaign, limit, ..RunFilter::default() }).await? {
            summaries.push(probity_report::summary(&mut transaction, &run).await?);
        }
    }
    match format {
        ListFormat::Json => terminal::print(&to_json(&summaries, true))?,
        ListFormat::Table if summaries.is_empty() => {
            terminal::note("No runs. Start one with `probity run FILE`.")
        }
        ListFormat::Table => terminal::print(&terminal::run_list(&summaries))?,
    }
    Ok(Exit::Done)
}

pub async fn cancel(database: &Database, id: RunId) -> Result {
    let (store, _) = database.find(Some(id)).await?;
    Coordinator::local(store).cancel(id).await?;
    terminal::note(format!(
        "Cancelled run {id}. What it measured is kept: probity report {id}{}",
        database.flag()
    ));
    Ok(Exit::Done)
}

pub async fn report(database: &Database, id: Option<RunId>, output: Output) -> Result {
    let (store, run) = database.find(id).await?;
    let report = probity_report::report(&mut store.read().await?, &run).await?;
    terminal::print_report(&report, output.format)?;
    Ok(Exit::of(&report))
}

pub async fn export(database: &Database, id: Option<RunId>, failed: bool, format: TrialFormat) -> Result {
    let (store, run) = database.find(id).await?;
    let format = match format {
        TrialFormat::Jsonl => ExportFormat::Jsonl,
        TrialFormat::Csv => ExportFormat::Csv,
    };
    let mut exporter =
        Exporter::new(store, run, TrialFilter { failed, ..TrialFilter::default() }, format).await?;
    while let Some(chunk) = exporter.next_chunk().await? {
        if !terminal::print_bytes(&chunk)? {
            break;
        }
    }
    Ok(Exit::Done)
}
