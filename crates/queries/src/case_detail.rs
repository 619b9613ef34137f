//! One case with each cell's answer to it, and its results in the campaign's other runs.

use std::collections::HashMap;

use futures_util::{future::try_join_all, try_join};
use probity_domain::{Case, Run, RunCell, RunKind, Square, timestamp};
use probity_grade::{Contract, answer_leaves, label_leaves};
use probity_report::{CaseAnswer, CaseDetail, CaseInRun, GridColumn, GridSquare, RunSummary, distinct};
use probity_store::{Result, StoreError, Transaction};

use crate::{calls::case_of, exported::exported, latest_runs::latest_runs, trial_detail, trials::record};

const MAX_CELLS: usize = 24;
const HISTORY_RUNS: u32 = 20;

/// `None` where no trial of a case with this id was measured.
pub async fn case_detail(transaction: &Transaction, run: &Run, id: &str) -> Result<Option<CaseDetail>> {
    let (cells, plan, trials) = try_join!(
        transaction.cells(run.id),
        transaction.plan_of(run),
        transaction.trials_of_case(run.id, id)
    )?;
    let with_trials =
        |column: GridColumn| Some((trials.iter().find(|own| own.cell == column.cell)?, column.title));
    let shown =
        Vec::from_iter(GridColumn::all_of(&cells).into_iter().filter_map(with_trials).take(MAX_CELLS));
    let records =
        try_join_all(Vec::from_iter(shown.iter().map(|(own, _)| record(transaction, run, own.example))))
            .await?;
    let Some(Some(first)) = records.first() else { return Ok(None) };
    let (case, asked) = try_join!(
        case_of(transaction, &plan, first),
        trial_detail(transaction, run, first.trial.lease.trial)
    )?;
    let Some(asked) = asked else { return Ok(None) };

    let contracts = plan.schemas.iter().map(Contract::compile).collect::<std::result::Result<Vec<_>, _>>();
    let contracts = contracts.map_err(|error| StoreError::Unreadable(error.to_string()))?;
    let answers = shown.iter().zip(&records).filter_map(|((own, title), record)| {
        let (record, contract) = (record.as_ref()?, &contracts[cells[own.cell as usize].progress.schema]);
        Some(CaseAnswer {
            title: title.clone(),
            result: GridSquare::of(&Square { case: 0, cell: own.cell, result: own.result, before: None }),
            trial: exported(run, &cells, record),
            leaves: record.answer().and_then(|answer| answer_leaves(answer, contract, &case)),
        })
    });
    let answers = Vec::from_iter(answers);
    let own_cells = Vec::from_iter(answers.iter().map(|answer| &cells[answer.trial.cell as usize]));
    Ok(Some(CaseDetail {
        run: RunSummary::of(run, &cells, transaction.now()),
        label: label_leaves(&case, asked.contract.get("choice").is_some()),
        history: history(transaction, run, &case, &own_cells).await?,
        more_cells: trials.len() - answers.len(),
        asked,
        answers,
    }))
}

async fn history(
    transaction: &Transaction,
    run: &Run,
    case: &Case,
    cells: &[&RunCell],
) -> Result<Vec<CaseInRun>> {
    let mut runs = latest_runs(transaction, &run.campaign, Some(RunKind::Probe), HISTORY_RUNS).await?;
    runs.retain(|run| run.outline.has_cases && !run.progress.pruned);
    let places = distinct(runs.iter().map(|run| run.plan.as_str())).into_iter().map(async |plan| {
        let set = transaction.plan(plan).await?.cases;
        let Some(position) = transaction.position_in(&set, case).await? else { return Ok(None) };
        let facts = transaction.case_facts(&set, &[position], false).await?.remove(&position);
        Result::Ok(facts.map(|facts| (plan, (position, facts.id))))
    });
    let (places, results) =
        try_join!(try_join_all(Vec::from_iter(places)), transaction.results_by_run(&runs))?;
    let places: HashMap<_, _> = places.into_iter().flatten().collect();

    let asked =
        Vec::from_iter(runs.iter().rev().filter_map(|run| Some((run, places.get(run.plan.as_str())?))));
    let reads = Vec::from_iter(
        asked.iter().map(|(run, (position, _))| transaction.squares_of_case(run.id, *position)),
    );
    let history =
        asked.into_iter().zip(try_join_all(reads).await?).filter(|(_, squares)| !squares.is_empty());
    let history = history.map(|((run, (_, id)), squares)| {
        let square = |own: &&RunCell| {
            let same =
                results.get(&run.id)?.iter().find(|result| result.label.names() == own.label.names())?;
            squares.iter().find(|square| square.cell == same.cell).map(GridSquare::of)
        };
        CaseInRun {
            run: run.id,
            time: timestamp(run.started_at),
            id: id.clone(),
            squares: cells.iter().map(square).collect(),
        }
    });
    Ok(history.collect())
}
