//! Counts that are kept up as results arrive, so that a report's cost does not grow with its trials.

use std::collections::BTreeMap;

use probity_domain::{CaseCount, Outcome, RunId, TallyCount, Trial};

use crate::{
    Result, Transaction,
    sql::{args, json},
};

/// How a cell's measured trials fall over its cases.
#[derive(Clone, Debug, PartialEq)]
pub struct CaseSpread {
    pub cases: u64,
    /// Cases with more than one trial.
    pub repeated: u64,
    /// The mean of the cases' own pass rates.
    pub mean_rate: f64,
    /// Up to five cases that failed, worst first.
    pub worst: Vec<CaseCount>,
}

impl Transaction {
    pub async fn add_tallies(&mut self, counts: &[TallyCount]) -> Result<()> {
        // One statement may not update a row twice.
        let mut merged = BTreeMap::new();
        for count in counts {
            merged.entry((count.run, count.cell, &count.tally)).or_insert((0, count)).0 += count.count;
        }
        let sql = "INSERT INTO tallies (run_id, cell, tally, total, example_trial, example) VALUES {rows}
                   ON CONFLICT (run_id, cell, tally) DO UPDATE SET total = tallies.total + excluded.total";
        let rows = merged.into_values().map(|(total, first)| {
            args![first.run, first.cell, json(&first.tally), total, first.example_trial, &first.example]
        });
        self.execute_for_rows(sql, rows.collect()).await
    }

    pub async fn tallies(&mut self, run: RunId) -> Result<Vec<TallyCount>> {
        let sql = "SELECT cell, tally, total, example_trial, example FROM tallies WHERE run_id = $1";
        self.all(sql, args![run], |row| {
            Ok(TallyCount {
                run,
                cell: row.take()?,
                tally: row.json()?,
                count: row.take()?,
                example_trial: row.take()?,
                example: row.take()?,
            })
        })
        .await
    }

    /// Counts the measured ones among `trials` toward their cases.
    pub async fn add_case_counts<'a>(&mut self, trials: impl Iterator<Item = &'a Trial>) -> Result<()> {
        let mut merged = BTreeMap::new();
        for trial in trials.filter(|trial| trial.result.fault().is_none()) {
            let key = (trial.lease.run, trial.cell, trial.case_index, &trial.case_id);
            let (trials, passed) = merged.entry(key).or_insert((0u64, 0u64));
            *trials += 1;
            *passed += u64::from(trial.result.outcome() == Outcome::Passed);
        }
        let sql = "INSERT INTO case_counts (run_id, cell, case_index, case_id, trials, passed) VALUES {rows}
                   ON CONFLICT (run_id, cell, case_index) DO UPDATE SET
                       trials = case_counts.trials + excluded.trials, passed = case_counts.passed + excluded.passed";
        let rows = merged
            .into_iter()
            .map(|((run, cell, index, id), (trials, passed))| args![run, cell, index, id, trials, passed]);
        self.execute_for_rows(sql, rows.collect()).await
    }

    /// By cell.
    pub async fn case_spreads(&mut self, run: RunId) -> Result<BTreeMap<u32, CaseSpread>> {
        let sql =
            "SELECT cell, COUNT(*), COUNT(NULLIF(trials, 1)), AVG(CAST(passed AS DOUBLE PRECISION) / trials)
                   FROM case_counts WHERE run_id = $1 GROUP BY cell";
        let spreads = self.all(sql, args![run], |row| {
            Ok((
                row.take()?,
                CaseSpread {
                    cases: row.take()?,
                    repeated: row.take()?,
                    mean_rate: row.take()?,
                    worst: Vec::new(),
                },
            ))
        });
        let mut spreads: BTreeMap<u32, _> = spreads.await?.into_iter().collect();
        let sql = "SELECT cell, case_id, trials, passed FROM (
                       SELECT cell, case_id, trials, passed, ROW_NUMBER() OVER (
                           PARTITION BY cell ORDER BY CAST(passed AS DOUBLE PRECISION) / trials, case_index) AS place
                       FROM case_counts WHERE run_id = $1 AND passed < trials) AS ranked
                   WHERE place <= 5 ORDER BY cell, place";
        let worst = self.all(sql, args![run], |row| {
            Ok((
                row.take::<u32>()?,
                CaseCount { case: row.take()?, trials: row.take()?, passed: row.take()? },
            ))
        });
        for (cell, case) in worst.await? {
            spreads.entry(cell).and_modify(|spread| spread.worst.push(case));
        }
        Ok(spreads)
    }
}
