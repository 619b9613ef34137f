//! A batch of finished trials, with the counts that they add. Counts are kept up as results arrive, so
//! that a report's cost does not grow with its trials.

use std::collections::BTreeMap;

use probity_domain::{
    Answer, Grade, Lease, Outcome, Outline, RunCell, RunId, ShapeExample, Tally, Trial, TrialResult,
    short_hash,
};

use crate::{
    Result, Transaction,
    sql::{args, json},
};

/// About how many of a run's trials are kept for its repeatability.
const SAMPLED_TRIALS: u64 = 4_000;
const EXAMPLE_BYTES: usize = 400;

type CellKey = (RunId, u32);
type AnswerKey = (CellKey, String, i64);

#[derive(Default)]
pub struct Findings {
    trials: Vec<Trial>,
    /// Each with its count, and its first trial and example.
    tallies: BTreeMap<(CellKey, Tally), (u64, u64, String)>,
    /// Trials and passes, by a case's position and id.
    cases: BTreeMap<(CellKey, u32, String), (u64, u64)>,
    /// A value's hash, a count and a first trial, by a case's id and a text's hash.
    answers: BTreeMap<AnswerKey, (Option<i64>, u64, u64)>,
    replies: Vec<(CellKey, i64)>,
}

/// The answer of a measured trial, and how it came.
pub struct Heard<'a> {
    pub answer: &'a Answer,
    pub latency_ms: Option<u32>,
    /// Whether a repeated id means a repeated reply.
    pub ids_are_unique: bool,
    /// Whether it counts toward repeatability: see [`Findings::is_sampled`].
    pub sampled: bool,
}

impl Findings {
    /// Whether a cell's trial number `ordinal` is in the sample: the early passes over the first cases.
    pub fn is_sampled(outline: &Outline, cells: usize, ordinal: u64, case_index: u32) -> bool {
        let (allowance, passes) =
            ((SAMPLED_TRIALS / cells as u64).max(20), outline.trials.div_ceil(outline.cases.max(1)));
        let cases = outline.cases.min(allowance / passes.clamp(1, 10)).max(1);
        passes > 1 && u64::from(case_index) < cases && ordinal / outline.cases.max(1) < allowance / cases
    }

    /// Counts a trial toward its cell.
    pub fn add(&mut self, outline: &Outline, cell: &mut RunCell, trial: Trial, heard: Option<Heard<'_>>) {
        let (key, outcome) = ((trial.lease.run, trial.cell), trial.result.outcome());
        cell.counts.add(outcome);
        for (reason, example) in trial.result.reasons() {
            self.tally(trial.lease, trial.cell, reason, || example.to_owned());
        }
        if let TrialResult::Measured(grade) = &trial.result {
            if let Some(heard) = heard {
                self.add_answer(&trial, grade, &heard);
            }
            if outline.cases > 1 && outline.trials > outline.cases {
                let (trials, passed) =
                    self.cases.entry((key, trial.case_index, trial.case_id.clone())).or_default();
                (*trials, *passed) = (*trials + 1, *passed + u64::from(outcome == Outcome::Passed));
            }
        }
        self.trials.push(trial);
    }

    fn add_answer(&mut self, trial: &Trial, grade: &Grade, heard: &Heard<'_>) {
        let (key, answer, reading) = ((trial.lease.run, trial.cell), heard.answer, grade.reading.as_deref());
        let mut tallies = vec![Tally::Served {
            model: answer.served_model.clone(),
            fingerprint: answer.fingerprint.clone(),
        }];
        tallies.extend(
            heard.latency_ms.map(Tally::latency).into_iter().chain(grade.wrapping.map(Tally::Wrapping)),
        );
        if let Some(reading) = reading {
            tallies.extend(reading.nulls.iter().cloned().map(Tally::Null));
            tallies.extend(
                reading
                    .fields
                    .iter()
                    .map(|field| Tally::Field { path: field.path.clone(), finding: field.finding }),
            );
            tallies.extend([true, false].into_iter().filter_map(|null| {
                let fields =
                    reading.fields.iter().filter(|field| field.finding.expects_null() == null).count();
                (fields > 0).then_some(Tally::Expecting { null, fields: fields as u32 })
            }));
            self.tally(
                trial.lease,
                trial.cell,
                Tally::Shape(short_hash(&[json(&reading.shape).as_bytes()])),
                || {
                    let text = String::from_utf8_lossy(&answer.text[..answer.text.len().min(EXAMPLE_BYTES)])
                        .into_owned();
                    json(&ShapeExample { shape: reading.shape.clone(), text })
                },
            );
        }
        tallies.into_iter().for_each(|tally| self.tally(trial.lease, trial.cell, tally, String::new));
        if heard.sampled {
            let first = (reading.map(|reading| reading.value_hash.cast_signed()), 0, trial.lease.trial);
            self.answers
                .entry((key, trial.case_id.clone(), short_hash(&[&answer.text])))
                .or_insert(first)
                .1 += 1;
        }
        let id = answer.reply_id.as_ref().filter(|id| heard.ids_are_unique && !id.is_empty());
        self.replies.extend(id.map(|id| (key, short_hash(&[id.as_bytes(), &answer.text]))));
    }

    pub fn tally(&mut self, lease: Lease, cell: u32, tally: Tally, example: impl FnOnce() -> String) {
        self.tallies.entry(((lease.run, cell), tally)).or_insert_with(|| (0, lease.trial, example())).0 += 1;
    }
}

impl Transaction {
    /// Returns how many replies in each cell repeated an earlier one, for the caller to add to its counts.
    pub async fn save_findings(&mut self, findings: Findings) -> Result<BTreeMap<CellKey, u64>> {
        self.insert_trials(&findings.trials).await?;

        let sql = "INSERT INTO tallies (run_id, cell, tally, total, example_trial, example) VALUES {rows}
                   ON CONFLICT (run_id, cell, tally) DO UPDATE SET total = tallies.total + excluded.total";
        let rows = findings.tallies.into_iter().map(|(((run, cell), tally), (total, trial, example))| {
            args![run, cell, json(&tally), total, trial, example]
        });
        self.execute_for_rows(sql, rows.collect()).await?;

        let sql = "INSERT INTO case_counts (run_id, cell, case_index, case_id, trials, passed) VALUES {rows}
                   ON CONFLICT (run_id, cell, case_index) DO UPDATE SET
                       trials = case_counts.trials + excluded.trials, passed = case_counts.passed + excluded.passed";
        let rows = findings
            .cases
            .into_iter()
            .map(|(((run, cell), index, id), (trials, passed))| args![run, cell, index, id, trials, passed]);
        self.execute_for_rows(sql, rows.collect()).await?;

        let sql = "INSERT INTO answer_counts (run_id, cell, case_id, text_hash, value_hash, total, example_trial) VALUES {rows}
                   ON CONFLICT (run_id, cell, case_id, text_hash) DO UPDATE SET total = answer_counts.total + excluded.total";
        let rows = findings.answers.into_iter().map(|(((run, cell), case, text), (value, total, trial))| {
            args![run, cell, case, text, value, total, trial]
        });
        self.execute_for_rows(sql, rows.collect()).await?;

        let mut repeats: BTreeMap<CellKey, u64> = BTreeMap::new();
        findings.replies.iter().for_each(|(key, _)| *repeats.entry(*key).or_default() += 1);
        let sql = "INSERT INTO replies (run_id, cell, hash) VALUES {rows} ON CONFLICT DO NOTHING RETURNING run_id, cell";
        let rows: Vec<_> =
            findings.replies.into_iter().map(|((run, cell), hash)| args![run, cell, hash]).collect();
        for new in self.all_for_rows(sql, rows, |row| Ok((row.take()?, row.take()?))).await? {
            repeats.entry(new).and_modify(|count| *count -= 1);
        }
        Ok(repeats)
    }
}
