//! What charts read: the counts of many runs, and never their trials.

use std::collections::HashMap;

use probity_domain::{CaseSet, CellResult, Inputs, Miss, Run, RunId};
use probity_stats::Sample;

use crate::{
    Result, Transaction,
    cells::{read_counts, read_label},
    row::Row,
    runs::NO_EXPERIMENT,
    sql::{args, columns},
};

impl Transaction {
    /// The one that ran last comes first.
    pub async fn campaigns(&self) -> Result<Vec<String>> {
        let sql = "SELECT campaign FROM runs WHERE project = $1 AND kind <> 'canary' GROUP BY campaign ORDER BY MAX(started_at) DESC, campaign";
        self.all(sql, args![self.project()], |row| row.get("campaign")).await
    }

    /// Each model, schema and prompt that has been a cell of the campaign, or of any campaign.
    pub async fn cell_names(&self, campaign: Option<&str>) -> Result<Vec<[String; 3]>> {
        let conditions = self.in_scope().with("campaign = ?", campaign);
        let sql = format!(
            "SELECT DISTINCT model, schema_version, prompt_version FROM runs CROSS JOIN cells
             WHERE run_id = id AND kind <> 'canary' AND {NO_EXPERIMENT} AND {} ORDER BY 1, 2, 3",
            conditions.sql()
        );
        let read =
            |row: &Row| Ok([row.get("model")?, row.get("schema_version")?, row.get("prompt_version")?]);
        self.all(sql, conditions.args, read).await
    }

    /// A cell's measured trials and passes, by the [input](probity_domain::Case::input) of a case of the run's
    /// set or, in a log, by its id.
    pub async fn results_by_case(&self, run: RunId, set: &CaseSet) -> Result<Vec<(u32, String, Sample)>> {
        let sql = "SELECT cell, COALESCE(input, trials.case_id) AS name, COUNT(*) AS measured,
                       COUNT(CASE WHEN outcome = 'passed' THEN 1 END) AS passed
                   FROM trials LEFT JOIN cases ON project = $3 AND set_id = $2 AND position = case_index
                   WHERE run_id = $1 AND outcome <> 'unmeasured' GROUP BY 1, 2";
        self.all(sql, args![run, &set.id, self.project()], |row| {
            Ok((
                row.get("cell")?,
                row.get("name")?,
                Sample { passed: row.get("passed")?, trials: row.get("measured")? },
            ))
        })
        .await
    }

    /// The cells that a run is held against.
    pub async fn baseline_of(&self, run: RunId) -> Result<Vec<CellResult>> {
        let sql = "SELECT cells.* FROM baselines CROSS JOIN cells
                   WHERE baselines.run_id = $1 AND cells.run_id = base_run AND cell = base_cell ORDER BY cell";
        self.all(sql, args![run], read_result).await
    }

    pub fn save_baseline(&self, run: RunId, cells: &[CellResult]) {
        let rows =
            cells.iter().map(|base| columns! { run_id: run, base_run: base.run, base_cell: base.cell });
        self.insert("baselines", rows, "");
    }

    /// In the plan's order within each run.
    pub async fn results_by_run(&self, runs: &[Run]) -> Result<HashMap<RunId, Vec<CellResult>>> {
        let sql = "WITH wanted (id) AS (VALUES {rows})
                   SELECT run_id, cell, model, schema_version, prompt_version, mode, revision, trials, parsed, conformant,
                       passed, unmeasured, redrawn, replayed, method, stopped_early, inputs, input_rate, missed_by_slice,
                       missed_by_field
                   FROM wanted CROSS JOIN cells WHERE run_id = id AND superseded = 0";
        let ids = runs.iter().map(|run| args![run.id]).collect();
        let cells = self.all_for_rows(sql, ids, read_result).await?;
        let mut results: HashMap<_, Vec<_>> = HashMap::new();
        cells.into_iter().for_each(|result| results.entry(result.run).or_default().push(result));
        results.values_mut().for_each(|cells| cells.sort_by_key(|result| result.cell));
        Ok(results)
    }
}

pub(crate) fn read_result(row: &Row) -> Result<CellResult> {
    Ok(CellResult {
        run: row.get("run_id")?,
        cell: row.get("cell")?,
        label: read_label(row)?,
        counts: read_counts(row)?,
        inputs: row
            .optional("inputs")?
            .zip(row.optional("input_rate")?)
            .map(|(cases, rate)| Inputs { cases, rate }),
        partial_miss: (row.optional("missed_by_slice")?.map(Miss::Slice))
            .or(row.optional("missed_by_field")?.map(Miss::Field)),
    })
}
