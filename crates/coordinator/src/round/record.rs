//! Takes in what became of leases: answers, faults, leases given back and leases lost.

use std::{collections::HashMap, sync::Arc};

use futures_util::{future::try_join_all, try_join};
use probity_domain::{
    Answer, Call, CallResult, Checkin, Completion, Fault, FaultKind, Lease, Millis, ProjectName, Ticket,
    Trial, TrialResult, Usage, WorkerProfile,
};
use probity_quota::{Ending, Reply};
use probity_recorder::{Batch, CellId, Delivery, Finished, Input};
use probity_store::{OpenTrial, Result};

use super::{LiveRun, Round, seconds};
use crate::{health, retry};

/// Rows to write once some results have been taken in.
#[derive(Default)]
pub(super) struct Changes {
    pub waiting: Vec<OpenTrial>,
    /// Trials that are owed no more calls.
    pub closed: Vec<Lease>,
    pub rescued: Vec<Lease>,
    pub batch: Batch,
    /// Cells that have unmeasured trials and got their first answer, by the positions of their run and cell.
    first_answers: Vec<(usize, usize)>,
}

impl Round<'_> {
    /// `open` are the open trials of the leases that the check-ins complete or give back. Returns the project and
    /// the result of each call that is new.
    pub async fn record(
        &mut self,
        checkins: Vec<(Arc<WorkerProfile>, Checkin)>,
        open: Vec<OpenTrial>,
    ) -> Result<Vec<(ProjectName, &'static str)>> {
        // Keyed by the current lease, so a result under an older one finds no trial to count for.
        let mut open: HashMap<_, _> = open.into_iter().map(|trial| (trial.lease, trial)).collect();
        let (mut returned, mut completions) = (Vec::new(), Vec::new());
        for (worker, checkin) in checkins {
            returned.extend(checkin.returned);
            for completion in checkin.completions {
                if let Some(position) = self.position(completion.lease.run).await? {
                    completions.push((position, worker.clone(), completion));
                }
            }
        }
        let leases: Vec<_> = completions.iter().map(|(.., completion)| completion.lease).collect();
        // The result of a lease that is still held cannot have been stored.
        let is_held = |lease: &Lease| open.get(lease).is_some_and(|trial| trial.holder.is_some());
        let doubtful: Vec<_> = leases.iter().copied().filter(|lease| !is_held(lease)).collect();
        let (mut stored, guesses) =
            try_join!(self.transaction.stored_calls(&doubtful), self.transaction.lost_calls(&doubtful))?;
        self.load_cases(&leases).await?;

        let mut changes = Changes::default();
        let mut calls = Vec::new();
        for (position, worker, completion) in completions {
            if stored.insert(completion.lease) {
                let result = match &completion.result {
                    CallResult::Measured(..) => "answered",
                    CallResult::Unmeasured(fault) => fault.kind.name(),
                };
                calls.push((self.runs[position].run.project.clone(), result));
                let trial = open.remove(&completion.lease);
                if let Some(tokens) = guesses.get(&completion.lease) {
                    self.runs[position].take_back_guess(completion.lease, *tokens);
                }
                self.runs[position].account_for(&completion, trial.as_ref(), self.now, &mut changes);
                if let Some(trial) = trial {
                    self.complete(position, &worker, trial, completion, &mut changes).await?;
                }
            }
        }
        for lease in returned {
            let held = open.remove(&lease).filter(|trial| trial.holder.is_some());
            if let (Some(mut trial), Some(position)) = (held, self.position(lease.run).await?) {
                let live = &mut self.runs[position];
                live.release(&mut trial, self.now);
                let calls = &mut live.cells[trial.cell as usize].progress.spend.calls;
                *calls = calls.saturating_sub(1);
                changes.waiting.push(trial);
            }
        }
        let first_answers = std::mem::take(&mut changes.first_answers);
        self.write(changes).await?;
        for (position, cell) in first_answers {
            self.blame_earlier_rejections(position, cell).await?;
        }
        Ok(calls)
    }

    async fn load_cases(&mut self, leases: &[Lease]) -> Result<()> {
        let mut loading = Vec::new();
        for live in self.runs.iter_mut().filter(|live| leases.iter().any(|lease| lease.run == live.run.id)) {
            let trials =
                leases.iter().filter(|lease| lease.run == live.run.id).map(|lease| lease.trial).collect();
            loading.push(live.load_cases(self.transaction, trials));
        }
        try_join_all(loading).await.map(drop)
    }

    async fn complete(
        &mut self,
        position: usize,
        worker: &WorkerProfile,
        mut trial: OpenTrial,
        completion: Completion,
        changes: &mut Changes,
    ) -> Result<()> {
        let plan = self.runs[position].plan.clone();
        let now = self.now;
        let model = plan.cell(trial.cell as usize).model;
        let planned = plan.endpoint_of(model);
        let own = worker.endpoints.iter().find(|own| own.name == planned.name).unwrap_or(planned);
        if let Some(holder) = &trial.holder {
            // A ticket lies in the future only if the clock has been set back since.
            let ticket =
                Ticket { at: trial.attempts.ticket.at.min(seconds(now) + 1.0), ..trial.attempts.ticket };
            let ending = ending_of(&completion.result, ticket.tokens);
            let reply = Reply { ticket, ending, signals: &completion.signals, now: seconds(now) };
            let ceilings = own.ceilings.tightest(planned.ceilings);
            self.ledger(&holder.account).await?.settle(&plan.models[model].id, ceilings, &reply);
        }
        let live = &mut self.runs[position];
        live.release(&mut trial, now);
        if !matches!(&completion.result, CallResult::Unmeasured(fault) if fault.kind == FaultKind::Dropped) {
            live.run.progress.health[model].heard_at = now;
        }
        let (answer, grade) = match completion.result {
            CallResult::Measured(answer, grade) => (answer, grade),
            CallResult::Unmeasured(fault) => {
                let Some(fault) = self.set_aside_if_at_fault(position, model, worker, &fault).await? else {
                    changes.waiting.push(trial);
                    return Ok(());
                };
                let (live, status) = (&mut self.runs[position], completion.facts.http_status);
                live.judge_endpoint(&trial, &own.under(planned), &fault, status, &completion.signals, now);
                live.retry_or_give_up(trial, fault, now, changes);
                return Ok(());
            }
        };
        health::answered(&mut live.run.progress.health[model], completion.facts.latency_ms);
        let place = live.position_in_cell(trial.lease.trial);
        let cell = &mut live.cells[trial.cell as usize];
        cell.progress.rejections = 0;
        cell.progress.last_answered = cell.progress.last_answered.max(place);
        if cell.counts.trials == 0 && cell.counts.unmeasured > 0 {
            changes.first_answers.push((position, trial.cell as usize));
        }
        let latency_ms = completion.facts.latency_ms;
        if trial.follow_up.is_some() {
            live.count_follow_up(&trial, Some((&answer, &grade, latency_ms)), changes);
        } else {
            let delivery = Delivery {
                answer: &answer,
                latency_ms: Some(latency_ms),
                first_token_ms: completion.facts.first_token_ms,
                ids_are_unique: !own.reuses_ids && !planned.reuses_ids,
                after_fault: trial.attempts.met_a_fault(),
                after_deadline: trial.attempts.deadlines + trial.attempts.dropped > 0,
            };
            live.finish(&trial, TrialResult::Measured(grade.clone()), Some(delivery), changes);
            let cell = CellId { run: live.run.id, cell: trial.cell };
            changes.batch.add_skipped(cell, trial.lease.trial, completion.derived.skipped);
        }
        live.follow_up_or_close(trial, Some((&answer, &grade)), completion.derived.perturbations, changes);
        Ok(())
    }

    /// Takes back the leases of workers that have stopped saying that they hold them.
    pub async fn expire_leases(&mut self, expired: Vec<OpenTrial>) -> Result<()> {
        self.load_cases(&Vec::from_iter(expired.iter().map(|trial| trial.lease))).await?;
        let (mut changes, mut guesses) = (Changes::default(), Vec::new());
        for mut trial in expired {
            let Some(live) = self.runs.iter_mut().find(|live| live.run.id == trial.lease.run) else {
                continue;
            };
            tracing::warn!(run = %live.run.id, trial = trial.lease.trial, "a lease expired");
            live.release(&mut trial, self.now);
            // Its call may have been made, and billed.
            let guess = live.guess_unanswered(&live.cells[trial.cell as usize]);
            live.cells[trial.cell as usize].progress.spend.guessed += guess;
            guesses.push((trial.lease, guess.output));
            let fault = Fault::new(FaultKind::WorkerLost, "the worker stopped before it reported");
            live.retry_or_give_up(trial, fault, self.now, &mut changes);
        }
        self.transaction.save_lost_calls(&guesses);
        self.write(changes).await
    }

    /// When a run ends early, the trials that were waiting for a retry are unmeasured, not untried.
    pub(super) async fn give_up_on_waiting_trials(&mut self, position: usize) -> Result<()> {
        let live = &self.runs[position];
        let mut reads = Vec::new();
        for cell in live.cells.iter().filter(|cell| cell.waiting() > 0) {
            reads.push(self.transaction.waiting_trials(live.run.id, cell.index, Millis::MAX, cell.waiting()));
        }
        let waiting: Vec<_> = try_join_all(reads).await?.concat();
        self.load_cases(&Vec::from_iter(waiting.iter().map(|trial| trial.lease))).await?;
        let mut changes = Changes::default();
        for trial in waiting.into_iter().filter(|trial| trial.follow_up.is_none()) {
            if let Some(fault) = trial.attempts.latest_fault.clone() {
                self.runs[position].finish(&trial, TrialResult::Unmeasured(fault), None, &mut changes);
                changes.closed.push(trial.lease);
            }
        }
        self.write(changes).await
    }

    pub(super) async fn write(&mut self, changes: Changes) -> Result<()> {
        self.transaction.save_open_trials(&changes.waiting);
        self.transaction.remove_open_trials(&changes.closed);
        self.transaction.mark_rescued(&changes.rescued);
        for (id, repeats) in self.transaction.save_batch(changes.batch).await? {
            let live = self.runs.iter_mut().filter(|live| live.run.id == id.run);
            live.for_each(|live| live.cells[id.cell as usize].counts.replayed += repeats);
        }
        Ok(())
    }
}

impl LiveRun {
    /// `trial` is absent where the call's lease has been superseded.
    fn account_for(
        &mut self,
        completion: &Completion,
        trial: Option<&OpenTrial>,
        now: Millis,
        changes: &mut Changes,
    ) {
        let Completion { lease, result, facts, .. } = completion;
        let cell = self.cell_of(lease.trial);
        let attempt = trial.map_or(0, OpenTrial::attempt);
        let perturbation = trial.and_then(OpenTrial::perturbation).cloned().map(Box::new);
        let is_follow_up = trial.is_some_and(|trial| trial.follow_up.is_some());
        let (reply, grade) = match result {
            CallResult::Measured(answer, grade) => (Ok(answer.clone()), is_follow_up.then(|| grade.clone())),
            CallResult::Unmeasured(fault) => (Err(fault.clone()), None),
        };
        let guess = match &reply {
            Ok(Answer { usage: None, text, .. }) => {
                self.guess_usage(&self.cells[cell], Some(self.case_of(lease.trial)), text.len())
            }
            // The provider may have gone on writing, and may bill for it.
            Err(fault) if matches!(fault.kind, FaultKind::Deadline | FaultKind::Dropped) => {
                self.guess_unanswered(&self.cells[cell])
            }
            // The model answered, and that is paid for.
            Err(fault) if fault.kind == FaultKind::ValidatorFailed => {
                self.guess_unanswered(&self.cells[cell])
            }
            _ => Usage::default(),
        };
        let cell = &mut self.cells[cell];
        cell.progress.spend.guessed += guess;
        let call = Call {
            lease: *lease,
            finished_at: now,
            facts: facts.clone(),
            reply,
            attempt,
            perturbation,
            grade,
        };
        changes.batch.add_call(&self.run, cell, call, self.plan.tariff(cell.progress.model));
    }

    fn release(&mut self, trial: &mut OpenTrial, now: Millis) {
        if trial.holder.take().is_some() {
            self.count_lease(trial.cell as usize, -1);
        }
        trial.due_at = now;
    }

    fn retry_or_give_up(&mut self, mut trial: OpenTrial, fault: Fault, now: Millis, changes: &mut Changes) {
        let cell = &self.cells[trial.cell as usize];
        // A missed deadline costs its whole wait, so only new trials probe for the end of an outage.
        let outage = self.run.progress.health[cell.progress.model].in_outage()
            && (fault.kind != FaultKind::Deadline || self.can_start(cell));
        if let Some(wait) = retry::next_wait(&mut trial.attempts, &fault, outage) {
            return changes.waiting.push(OpenTrial { due_at: now + wait, ..trial });
        }
        if trial.follow_up.is_some() {
            self.count_follow_up(&trial, None, changes);
            return self.follow_up_or_close(trial, None, Vec::new(), changes);
        }
        self.finish(&trial, self.result_of(trial.cell as usize, fault), None, changes);
        changes.closed.push(trial.lease);
    }

    fn finish(
        &mut self,
        open: &OpenTrial,
        result: TrialResult,
        delivery: Option<Delivery>,
        changes: &mut Changes,
    ) {
        let case_index = self.case_of(open.lease.trial);
        let trial = Trial {
            lease: open.lease,
            cell: open.cell,
            case_index,
            case_id: self.case_facts(case_index).map(|case| case.id.clone()).unwrap_or_default(),
            time: open.time(),
            result,
            rescued: false,
            logged_case: None,
        };
        self.count(trial, delivery, changes);
    }

    pub(super) fn count(&mut self, trial: Trial, delivery: Option<Delivery>, changes: &mut Changes) {
        let cell = trial.cell as usize;
        let traits = self.traits_of(trial.case_index);
        let key = (self.plan.models.len() > 1).then_some(trial.case_index.into());
        let finished = Finished {
            input: Input { traits: &traits, key, is_repeat: false },
            position: self.position_in_cell(trial.lease.trial),
            cells: self.cells.len(),
            trial,
            delivery,
        };
        changes.batch.add_trial(&self.run, &mut self.cells[cell], finished);
    }
}

fn ending_of(result: &CallResult, expected_tokens: u64) -> Ending {
    match result {
        CallResult::Measured(answer, _) => {
            Ending::Answered { tokens: answer.usage.map_or(expected_tokens, |usage| usage.total()) }
        }
        CallResult::Unmeasured(fault) if fault.kind == FaultKind::RateLimited => Ending::Throttled,
        CallResult::Unmeasured(_) => Ending::Failed,
    }
}
