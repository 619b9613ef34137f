//! Trials for a page: a list, or one with its prompt.

use probity_domain::{Prompt, Report, Run};
use probity_prompt::Template;
use probity_store::{Result, StoreError, Transaction, TrialFilter};
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::{ExportedTrial, TrialQuery};

const PAGE: u32 = 50;
const EXAMPLES_PER_CELL: usize = 2;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct TrialPage {
    pub trials: Vec<ExportedTrial>,
    /// Pass it as `before` for the previous page.
    pub before: Option<u64>,
    /// Pass it as `from` for the next page.
    pub next: Option<u64>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct TrialDetail {
    #[serde(flatten)]
    pub trial: ExportedTrial,
    /// The prompt as the model received it.
    pub request: Prompt,
    /// The schema that graded the answer.
    pub contract: Value,
}

pub async fn trial_page(transaction: &mut Transaction, run: &Run, query: &TrialQuery) -> Result<TrialPage> {
    let trials = listed(transaction, run, &query.filter(PAGE)).await?;
    let (first, last) = (trials.first().map(|trial| trial.trial), trials.last().map(|trial| trial.trial));
    let (Some(first), Some(last)) = (first, last) else {
        return Ok(TrialPage { trials, before: None, next: None });
    };
    let earlier =
        transaction.trials(run.id, &TrialFilter { from: 0, before: Some(first), ..query.filter(1) }).await?;
    let later =
        transaction.trials(run.id, &TrialFilter { from: last + 1, before: None, ..query.filter(1) }).await?;
    Ok(TrialPage { trials, before: earlier.first().map(|_| first), next: later.first().map(|_| last + 1) })
}

pub async fn trial_detail(
    transaction: &mut Transaction,
    run: &Run,
    number: u64,
) -> Result<Option<TrialDetail>> {
    let Some(record) = transaction.trials(run.id, &only(number)).await?.pop() else { return Ok(None) };
    let (mut plan, index) = (transaction.plan_of(run).await?, record.trial.cell as usize);
    let (cell, case) = (plan.cell(index), &plan.cases[record.trial.case_index as usize]);
    let contract = plan.schemas[cell.schema].document.take();
    let request =
        Template::compile(&plan.prompts[cell.prompt]).and_then(|template| template.render(&contract, case));
    let request = request.map_err(|error| StoreError::Unreadable(error.to_string()))?;
    let trial = ExportedTrial::of(run, &transaction.cells(run.id).await?[index].label, &record);
    Ok(Some(TrialDetail { trial, request, contract }))
}

/// A failed trial for each cell's commonest failures.
pub async fn examples(
    transaction: &mut Transaction,
    run: &Run,
    report: &Report,
) -> Result<Vec<ExportedTrial>> {
    let (cells, mut examples) = (transaction.cells(run.id).await?, Vec::new());
    for cell in &report.cells {
        let mut numbers = Vec::new();
        for failure in &cell.failures {
            if numbers.len() < EXAMPLES_PER_CELL && !numbers.contains(&failure.example_trial) {
                numbers.push(failure.example_trial);
                let records = transaction.trials(run.id, &only(failure.example_trial)).await?;
                examples.extend(
                    records
                        .iter()
                        .map(|record| ExportedTrial::of(run, &cells[cell.cell as usize].label, record)),
                );
            }
        }
    }
    Ok(examples)
}

async fn listed(
    transaction: &mut Transaction,
    run: &Run,
    filter: &TrialFilter,
) -> Result<Vec<ExportedTrial>> {
    let (cells, records) = (transaction.cells(run.id).await?, transaction.trials(run.id, filter).await?);
    Ok(records
        .iter()
        .map(|record| ExportedTrial::of(run, &cells[record.trial.cell as usize].label, record))
        .collect())
}

fn only(trial: u64) -> TrialFilter {
    TrialFilter { from: trial, before: Some(trial.saturating_add(1)), limit: 1, ..TrialFilter::default() }
}
