//! Trials for a page: a list, or one with its prompt.

use probity_domain::{Prompt, Report, Run, RunCell, RunKind};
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
    /// The prompt as the model received it, where this run sent it.
    pub request: Option<Prompt>,
    pub variables: Value,
    pub expect: Value,
    /// The schema that graded the answer.
    pub contract: Value,
}

pub async fn trial_page(transaction: &Transaction, run: &Run, query: &TrialQuery) -> Result<TrialPage> {
    let cells = transaction.cells(run.id).await?;
    let trials = listed(transaction, run, &cells, &query.filter(PAGE)).await?;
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

pub async fn trial_detail(transaction: &Transaction, run: &Run, number: u64) -> Result<Option<TrialDetail>> {
    let Some(record) = transaction.trials(run.id, &only(number)).await?.pop() else { return Ok(None) };
    let (plan, cell) = (
        transaction.plan_of(run).await?,
        transaction.cells(run.id).await?.swap_remove(record.trial.cell as usize),
    );
    let contract = plan.schemas[cell.progress.schema].document.clone();
    let case = match &record.trial.logged_case {
        Some(case) => case.clone(),
        None => transaction.case(&plan.cases, record.trial.case_index).await?.unwrap_or_default(),
    };
    let request = (run.kind == RunKind::Probe).then(|| {
        Template::compile(&plan.prompts[plan.cell(cell.index as usize).prompt])?.render(&contract, &case)
    });
    let request = request.transpose().map_err(|error| StoreError::Unreadable(error.to_string()))?;
    let (trial, variables, expect) =
        (ExportedTrial::of(run, &cell.label, &record), case.variables.into(), case.expect.into());
    Ok(Some(TrialDetail { trial, request, contract, variables, expect }))
}

/// A failed trial for each cell's commonest failures.
pub async fn examples(transaction: &Transaction, run: &Run, report: &Report) -> Result<Vec<ExportedTrial>> {
    let (cells, mut examples) = (transaction.cells(run.id).await?, Vec::new());
    for cell in &report.cells {
        let mut numbers = Vec::new();
        for failure in &cell.failures {
            if numbers.len() < EXAMPLES_PER_CELL && !numbers.contains(&failure.example_trial) {
                numbers.push(failure.example_trial);
                examples.extend(listed(transaction, run, &cells, &only(failure.example_trial)).await?);
            }
        }
    }
    Ok(examples)
}

async fn listed(
    transaction: &Transaction,
    run: &Run,
    cells: &[RunCell],
    filter: &TrialFilter,
) -> Result<Vec<ExportedTrial>> {
    let records = transaction.trials(run.id, filter).await?;
    Ok(records
        .iter()
        .map(|record| ExportedTrial::of(run, &cells[record.trial.cell as usize].label, record))
        .collect())
}

pub(crate) fn only(trial: u64) -> TrialFilter {
    TrialFilter { from: trial, before: Some(trial.saturating_add(1)), limit: 1, ..TrialFilter::default() }
}
