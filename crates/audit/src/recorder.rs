//! Grades answers and writes them to a new run, a batch at a time.

use std::{
    collections::{BTreeSet, HashMap},
    mem,
};

use probity_campaign::Grading;
use probity_domain::{
    Answer, Budget, Call, CallFacts, Case, CellLabel, CellProgress, Counts, CutShort, Fault, Lease, Millis,
    Outcome, Outline, Plan, Run, RunCell, RunId, RunKind, RunProgress, Status, Trial, TrialResult,
    short_hash,
};
use probity_store::{DAY_MS, Findings, Heard, LoggedLine, Store};

use crate::{AuditError, Result, grader::Grader};

const MAX_CELLS: usize = 1_000;
/// A batch is written at this many trials or bytes, which keeps memory flat and the write lock short.
const BATCH: (usize, usize) = (2_048, 4 << 20);

pub(crate) struct Recorder {
    store: Store,
    pub run: Run,
    /// Only what grades: it has no endpoint, model or prompt.
    pub plan: Plan,
    pub grader: Grader,
    cells: Vec<RunCell>,
    positions: HashMap<[String; 3], usize>,
    trials: u64,
    batch: Batch,
    /// The cells and days that lines with a time have fallen on.
    days: BTreeSet<(usize, i64)>,
}

#[derive(Default)]
struct Batch {
    findings: Findings,
    calls: Vec<Call>,
    logged: Vec<(LoggedLine, Outcome)>,
    bytes: usize,
}

/// One answer, or the lack of one.
pub(crate) struct Item<'a> {
    pub answer: std::result::Result<Answer, Fault>,
    /// There was an answer, but a label or a check could not apply to it. The fault says why.
    pub is_unchecked: bool,
    pub facts: Option<CallFacts>,
    /// Stored beside the answer, so that no regrade takes a second draw for a first.
    pub missed_deadline: Option<&'a Call>,
    pub case: &'a Case,
    pub case_index: u32,
    /// The plan does not hold the case, so the trial must.
    pub keeps_case: bool,
    pub time: Millis,
    /// Its time places it on the trend of logs.
    pub charted: bool,
    pub ids_are_unique: bool,
    pub sampled: bool,
}

impl Recorder {
    /// `outline` may change the outline that the grading alone gives.
    pub async fn start(
        store: &Store,
        kind: RunKind,
        grading: Grading,
        grader: Grader,
        outline: impl FnOnce(Outline) -> Outline,
    ) -> Result<Self> {
        let Grading { name, schemas, cases, accept, checks, require, .. } = grading;
        let (endpoints, models, prompts, budget) = (Vec::new(), Vec::new(), Vec::new(), Budget::default());
        let plan = Plan {
            name,
            endpoints,
            models,
            schemas,
            prompts,
            cases,
            accept,
            checks,
            trials: 0,
            repair: 0,
            require,
            stop_early: false,
            schedule: None,
            watch: None,
            budget,
            simulated: false,
        };

        let mut transaction = store.write().await?;
        let (id, now) = (transaction.new_run_id().await?, transaction.now());
        let run = Run {
            id,
            kind,
            campaign: plan.name.clone(),
            plan: transaction.save_plan(&plan).await?,
            status: Status::Running,
            driver: Some(id.to_string()),
            started_at: now,
            finished_at: None,
            outline: outline(Outline::of(&plan, 0)),
            progress: RunProgress { resumed_at: now, seen_at: now, ..RunProgress::default() },
        };
        transaction.insert_run(&run, &[]).await?;
        transaction.commit().await?;
        let (cells, positions, batch, days) = Default::default();
        Ok(Self { store: store.clone(), run, plan, grader, cells, positions, trials: 0, batch, days })
    }

    /// The position of the cell with these names, which is made from `new` if there is none.
    pub fn cell(
        &mut self,
        names: [String; 3],
        new: impl FnOnce(&Plan, [String; 3]) -> (CellLabel, Counts, CellProgress),
    ) -> Result<usize> {
        if let Some(position) = self.positions.get(&names) {
            return Ok(*position);
        }
        if self.cells.len() == MAX_CELLS {
            return Err(AuditError::Refused(format!(
                "there are over {MAX_CELLS} combinations of model, schema and prompt. `prompt` is the name of a prompt's \
                 version; if it holds the prompt's text, rename it"
            )));
        }
        let (label, counts, progress) = new(&self.plan, names.clone());
        self.positions.insert(names, self.cells.len());
        self.cells.push(RunCell { index: self.cells.len() as u32, label, counts, progress });
        Ok(self.cells.len() - 1)
    }

    pub async fn add(&mut self, position: usize, item: Item<'_>) -> Result<()> {
        let Item { answer, facts, case, time, .. } = item;
        let (lease, series) = (
            Lease { run: self.run.id, trial: self.trials, number: 1 },
            item.charted.then(|| self.series(position)),
        );
        let cell = &mut self.cells[position];
        let result = match &answer {
            Ok(answer) => TrialResult::Measured(self.grader.grade(answer, cell.progress.schema, case, time)),
            Err(fault) => TrialResult::Unmeasured(fault.clone()),
        };
        if item.is_unchecked && cell.progress.stopped.is_none() {
            cell.progress.stopped = result.fault().cloned();
        }
        let (text, inputs) = (
            answer.as_ref().map_or(&[][..], |answer| &answer.text),
            serde_json::to_vec(case).unwrap_or_default(),
        );
        if let Some(series) = series {
            self.batch
                .logged
                .push((LoggedLine { series, time, hash: short_hash(&[text, &inputs]) }, result.outcome()));
            self.days.insert((position, time.div_euclid(DAY_MS)));
        }
        self.batch.bytes += text.len() + inputs.len();
        if let Some(usage) = answer.as_ref().ok().map(|answer| answer.usage) {
            cell.progress.spend.answers += 1;
            cell.progress.spend.metered += u64::from(usage.is_some());
            cell.progress.spend.usage += usage.unwrap_or_default();
        }
        if let Some(missed) = item.missed_deadline {
            cell.counts.redrawn += u64::from(result.outcome() == Outcome::Passed);
            self.batch.calls.push(Call { lease: Lease { number: 0, ..lease }, ..missed.clone() });
        }
        let logged_case = item.keeps_case.then(|| case.clone());
        let trial = Trial {
            lease,
            cell: cell.index,
            case_index: item.case_index,
            case_id: case.id.clone(),
            time,
            result,
            rescued: false,
            logged_case,
        };
        let (latency_ms, ids_are_unique, sampled) =
            (facts.as_ref().map(|facts| facts.latency_ms), item.ids_are_unique, item.sampled);
        let heard = answer.as_ref().ok().map(|answer| Heard { answer, latency_ms, ids_are_unique, sampled });
        self.batch.findings.add(&self.run.outline, cell, trial, heard);
        self.batch.calls.push(Call {
            lease,
            finished_at: time,
            facts: facts.unwrap_or_default(),
            reply: answer,
            attempt: 0,
            grade: None,
        });
        self.trials += 1;
        if self.batch.calls.len() >= BATCH.0 || self.batch.bytes >= BATCH.1 {
            self.write(None).await
        } else {
            Ok(())
        }
    }

    fn series(&self, position: usize) -> i64 {
        let CellLabel { model, schema, prompt, revision, .. } = &self.cells[position].label;
        short_hash(&[&self.run.campaign, model, schema, prompt, revision].map(String::as_bytes))
    }

    /// Closes the run, also where `reading` failed: what was read is kept, and shown as incomplete.
    pub async fn finish(mut self, reading: Result<()>) -> Result<RunId> {
        if !matches!(reading, Err(AuditError::Store(_))) {
            self.write(Some(reading.is_ok())).await?;
        }
        reading.map(|()| self.run.id)
    }

    /// `end` says, on the last batch, whether everything was read.
    async fn write(&mut self, end: Option<bool>) -> Result<()> {
        let (batch, id) = (mem::take(&mut self.batch), self.run.id);
        let mut transaction = self.store.write().await?;
        if transaction.run(id).await?.is_some_and(|stored| stored.status == Status::Cancelled) {
            return Err(AuditError::Cancelled(id));
        }
        transaction.insert_calls(&batch.calls).await?;
        transaction.add_logged(id, &batch.logged).await?;
        for ((_, cell), repeats) in transaction.save_findings(batch.findings).await? {
            self.cells[cell as usize].counts.replayed += repeats;
        }
        transaction.save_cells(self.cells.iter().map(|cell| (id, cell))).await?;
        self.run.progress.seen_at = transaction.now();
        if let Some(whole) = end {
            for (cell, day) in &self.days {
                transaction.recount_logged_day(self.series(*cell), *day, id, *cell as u32).await?;
            }
            self.run.progress.cut_short = (!whole).then_some(CutShort::Interrupted);
            self.run.close(&self.cells, transaction.now());
            // However few they are, the unchecked answers may be the very ones that the labels were for.
            if self.cells.iter().any(|cell| cell.progress.stopped.is_some()) {
                self.run.status = Status::Incomplete;
            }
        }
        transaction.update_run(&self.run).await?;
        Ok(transaction.commit().await?)
    }
}
