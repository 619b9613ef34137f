//! Grades answers and writes them to a new run, a batch at a time.

use std::{collections::HashMap, mem};

use probity_campaign::{CaseFile, Grading};
use probity_domain::{
    ActivityKind, Answer, Call, CallFacts, Case, CaseSet, CaseTraits, CellLabel, CellProgress, Counts,
    CutShort, Fault, Keep, Lease, Millis, Outline, Plan, Run, RunCell, RunId, RunKind, RunProgress, Status,
    Subtotals, Tariff, Trial, TrialResult, fingerprint, graded_revision, short_hash,
};
use probity_recorder::{Batch, Delivery, Finished, Input, LoggedCall, strip_text};
use probity_store::Store;

use crate::{
    AuditError, Result,
    days::AuditedDays,
    grader::Grader,
    inputs::{SeenInputs, input_key},
    untimed::UntimedLines,
};

const MAX_CELLS: usize = 1_000;
/// A batch is written at this many trials or bytes, which keeps memory flat and the write lock short.
const BATCH: (usize, usize) = (1_024, 2 << 20);
pub(crate) struct RunWriter {
    store: Store,
    pub run: Run,
    /// Only what grades: it has no endpoint, model or prompt.
    pub plan: Plan,
    pub grader: Grader,
    cells: Vec<RunCell>,
    positions: HashMap<[String; 3], usize>,
    trials: u64,
    batch: Batch,
    /// Of the answers and cases in the batch.
    bytes: usize,
    days: AuditedDays,
    untimed: UntimedLines,
    seen: SeenInputs,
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
    /// The position of its case among the campaign's, if it has one.
    pub listed: Option<usize>,
    /// The plan does not hold the case, so the trial must.
    pub keeps_case: bool,
    pub time: Millis,
    /// Where its time places it on the trend of logs: what tells it from other lines with the same time and answer.
    pub charted_as: Option<&'a [u8]>,
    pub requested_model: Option<&'a str>,
    pub ids_are_unique: bool,
    /// Among the trials of its cell in the first run, and how many cells that run had.
    pub place: (u64, usize),
}

/// How far the answers have been read when a batch is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Partway,
    Finished,
    BrokenOff,
}

impl RunWriter {
    /// `cases` are those that the trials refer to. `outline` may change the outline that the grading alone gives.
    pub async fn start(
        store: &Store,
        kind: RunKind,
        grading: Grading,
        cases: &CaseFile,
        grader: Grader,
        outline: impl FnOnce(Outline) -> Outline,
    ) -> Result<Self> {
        let Grading { name, schemas, accept, checks, require, mut slicing, keep, .. } = grading;
        // Any other `keep` is for live calls.
        let keep = keep.filter(|keep| kind == RunKind::Audit && *keep == Keep::Counts);
        if cases.is_empty() {
            // A log is held to the slices that it has, and not to those of the campaign's cases.
            slicing.each.values_mut().for_each(Vec::clear);
        }
        store.save_cases(&cases.set, cases.iter()).await?;
        let plan = Plan {
            cases: cases.set.clone(),
            require,
            slicing,
            keep,
            ..Plan::grading(&name, schemas, accept, checks)
        };
        let transaction = store.write().await?;
        let (id, now) = (transaction.new_run_id().await?, transaction.now());
        let run = Run {
            id,
            kind,
            project: transaction.project().clone(),
            author: transaction.scope().author.as_deref().map(str::to_owned),
            campaign: plan.name.clone(),
            plan: transaction.save_plan(&plan),
            status: Status::Running,
            driver: Some(id.to_string()),
            started_at: now,
            finished_at: None,
            outline: outline(Outline::of(&plan, 0)),
            progress: RunProgress {
                resumed_at: now,
                seen_at: now,
                pruned: keep.is_some(),
                ..RunProgress::default()
            },
        };
        transaction.insert_run(&run, &[]);
        transaction.record(ActivityKind::Audit, &run.title());
        transaction.commit().await?;
        let (cells, positions, trials, batch, bytes, days, untimed, seen) = Default::default();
        let store = store.clone();
        Ok(Self { store, run, plan, grader, cells, positions, trials, batch, bytes, days, untimed, seen })
    }

    /// The position of the cell with this label's names, which is made if there is none. `label` comes with the
    /// revision of where the answers are from, and gets that of their grading here, with the labels of `cases`.
    pub fn cell(
        &mut self,
        mut label: CellLabel,
        counts: Counts,
        progress: CellProgress,
        cases: &CaseSet,
    ) -> Result<usize> {
        let names = [&label.model, &label.schema, &label.prompt].map(String::clone);
        if let Some(position) = self.positions.get(&names) {
            return Ok(*position);
        }
        if self.cells.len() == MAX_CELLS {
            return Err(AuditError::Refused(format!(
                "there are over {MAX_CELLS} combinations of model, schema and prompt. `prompt` is the name of a prompt's \
                 version; if it holds the prompt's text, rename it"
            )));
        }
        let Plan { schemas, accept, checks, .. } = &self.plan;
        label.revision =
            graded_revision(&label.revision, &schemas[progress.schema], &cases.fingerprint, accept, checks);
        self.positions.insert(names, self.cells.len());
        let progress =
            CellProgress { subtotals: Subtotals::new(&self.plan.slicing, self.plan.require), ..progress };
        self.cells.push(RunCell { index: self.cells.len() as u32, label, counts, progress });
        Ok(self.cells.len() - 1)
    }

    pub async fn add(&mut self, position: usize, item: Item<'_>) -> Result<()> {
        let Item { mut answer, facts, case, time, .. } = item;
        let lease = Lease { run: self.run.id, trial: self.trials, number: 1 };
        let cell = &mut self.cells[position];
        let mut result = match &answer {
            Ok(answer) => self
                .grader
                .grade(answer, cell.progress.schema, case, time)
                .map_or_else(TrialResult::Unmeasured, TrialResult::Measured),
            Err(fault) => TrialResult::Unmeasured(fault.clone()),
        };
        let text = answer.as_ref().map_or(&[][..], |answer| &answer.text);
        if let Some(identity) = item.charted_as {
            self.run.progress.dated_lines += 1;
            let CellLabel { model, prompt, .. } = cell.label.clone();
            let (facts, reply, case) = (facts.clone().unwrap_or_default(), answer.clone(), case.clone());
            let requested_model = item.requested_model.map(str::to_owned);
            let call = LoggedCall {
                model,
                requested_model,
                prompt,
                time,
                facts,
                reply,
                result: result.clone(),
                case,
            };
            self.days.add(&self.plan, cell, call, short_hash(&[text, identity]));
        }
        self.bytes += text.len() + serde_json::to_vec(case).map_or(0, |json| json.len());
        let is_untimed =
            item.charted_as.is_none() && self.run.kind == RunKind::Audit && !self.run.outline.simulated;
        let untimed_hash = is_untimed.then(|| short_hash(&[text, case.id.as_bytes()]));
        let keeps_text = !self.run.progress.pruned;
        if !keeps_text {
            strip_text(&mut answer, &mut result, case, &self.grader.property_names);
        }
        if item.is_unchecked && cell.progress.stopped.is_none() {
            cell.progress.stopped = result.fault().cloned();
        }
        if let Some(hash) = untimed_hash {
            self.untimed.add(&self.plan, &self.run, cell, (answer.as_ref().ok(), &result), hash);
        }
        let is_measured = result.fault().is_none();
        let trial = Trial {
            lease,
            cell: cell.index,
            case_index: item.case_index,
            case_id: case.id.clone(),
            time,
            result,
            rescued: false,
            logged_case: item.keeps_case.then(|| case.clone()),
        };
        let delivery = answer.as_ref().ok().filter(|_| is_measured).map(|answer| Delivery {
            answer,
            latency_ms: facts.as_ref().map(|facts| facts.latency_ms),
            first_token_ms: facts.as_ref().and_then(|facts| facts.first_token_ms),
            ids_are_unique: item.ids_are_unique && keeps_text,
            after_fault: false,
            after_deadline: item.missed_deadline.is_some(),
        });
        let (position, cells) = item.place;
        let labelled = if self.plan.slicing.fields.is_empty() { Vec::new() } else { case.labelled_paths() };
        let mut traits = CaseTraits { slices: case.slices(), labelled };
        traits.slices.retain(|(name, _)| keeps_text || self.plan.slicing.by.contains(name));
        let is_logged = self.run.outline.cases == 0;
        let key = if is_logged { input_key(case, item.listed) } else { Some(item.case_index.into()) };
        let input = Input {
            traits: &traits,
            key: key
                .filter(|_| !case.expect.is_empty() && keeps_text)
                .map(|key| short_hash(&[&key.to_le_bytes(), fingerprint(&case.expect).as_bytes()])),
            is_repeat: is_logged
                && delivery.is_some()
                && key.is_some_and(|key| self.seen.is_repeat(cell.index, key)),
        };
        self.batch.add_trial(&self.run, cell, Finished { trial, position, cells, delivery, input });

        let missed =
            item.missed_deadline.map(|call| Call { lease: Lease { number: 0, ..lease }, ..call.clone() });
        let facts = facts.unwrap_or_default();
        let call = Call {
            lease,
            finished_at: time,
            facts,
            reply: answer,
            attempt: 0,
            perturbation: None,
            grade: None,
        };
        let tariff = Tariff { price: None, currency: &self.run.outline.currency };
        missed.into_iter().chain([call]).for_each(|call| self.batch.add_call(&self.run, cell, call, tariff));
        self.trials += 1;
        if self.batch.calls.len() >= BATCH.0 || self.bytes >= BATCH.1 {
            self.write(Stage::Partway).await?;
        }
        Ok(())
    }

    /// Closes the run, also where `reading` failed: what was read is kept, and shown as incomplete.
    pub async fn finish(mut self, reading: Result<()>) -> Result<RunId> {
        if !matches!(reading, Err(AuditError::Store(_))) {
            self.write(Stage::Partway).await?;
            self.days.finish(&self.store, &self.run.campaign, &self.cells).await?;
            mem::take(&mut self.untimed).queue(&self.store, &self.run.campaign).await?;
            self.write(if reading.is_ok() { Stage::Finished } else { Stage::BrokenOff }).await?;
        }
        reading.map(|()| self.run.id)
    }

    async fn write(&mut self, stage: Stage) -> Result<()> {
        let (transaction, id) = (self.store.write().await?, self.run.id);
        if transaction.run(id).await?.is_some_and(|stored| stored.status == Status::Cancelled) {
            return Err(AuditError::Cancelled(id));
        }
        self.days.write(&transaction, id).await?;
        if self.run.progress.pruned {
            (self.batch.trials, self.batch.calls) = Default::default();
        }
        for (of, repeats) in transaction.save_batch(mem::take(&mut self.batch)).await? {
            self.cells[of.cell as usize].counts.replayed += repeats;
        }
        transaction.save_cells(self.cells.iter().map(|cell| (id, cell)));
        (self.bytes, self.run.progress.seen_at) = (0, transaction.now());
        if stage != Stage::Partway {
            self.run.progress.cut_short = (stage == Stage::BrokenOff).then_some(CutShort::Interrupted);
            self.run.close(&self.cells, transaction.now());
            // However few they are, the unchecked answers may be the very ones that the labels were for.
            if self.cells.iter().any(|cell| cell.progress.stopped.is_some()) {
                self.run.status = Status::Incomplete;
            }
        }
        transaction.update_run(&self.run);
        Ok(transaction.commit().await?)
    }
}
