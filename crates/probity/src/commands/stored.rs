//! Commands on stored runs.

use probity_coordinator::Coordinator;
use probity_domain::RunId;
use probity_report::{ExportFormat, Exporter, RunQuery, to_json};
use probity_store::TrialFilter;

use super::{database::Database, run::report_of};
use crate::{
    arguments::{ListFormat, Output, TrialFormat},
    failure::{Exit, Result},
    terminal,
};

pub async fn runs(database: &Database, campaign: Option<String>, limit: u32, format: ListFormat) -> Result {
    let query = RunQuery { campaign, before: None, limit: Some(limit) };
    let summaries = match database.open().await? {
        Some(store) => probity_report::summaries(&mut store.read().await?, &query).await?,
        None => Vec::new(),
    };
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
    let (_, report, examples) = report_of(&store, run.id).await?;
    terminal::print_report(&report, &examples, output.format)?;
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
