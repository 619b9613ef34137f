//! Takes in what became of leases: answers, faults, leases given back and leases lost.

use std::{collections::HashMap, sync::Arc};

use probity_domain::{
    Call, CallResult, Checkin, Completion, Fault, FaultKind, Lease, Millis, Outcome, Tally, Trial,
    TrialResult, Usage, WorkerProfile, dealt_case,
};
use probity_quota::{Ending, Reply};
use probity_store::{Findings, Heard, OpenTrial, Result};

use super::{LiveRun, Round, seconds};
use crate::{health, retry};

/// Rows to write once a batch has been taken in.
#[derive(Default)]
pub(super) struct Changes {
    pub waiting: Vec<OpenTrial>,
    /// Trials that are owed no more calls.
    pub closed: Vec<Lease>,
    pub rescued: Vec<Lease>,
    findings: Findings,
    /// Cells that have unmeasured trials and got their first answer, by the positions of their run and cell.
    first_answers: Vec<(usize, usize)>,
}

impl Round<'_> {
    pub async fn record(&mut self, checkins: Vec<(Arc<WorkerProfile>, Checkin)>) -> Result<()> {
        let (mut held, mut returned, mut completions) = (Vec::new(), Vec::new(), Vec::new());
        for (worker, checkin) in checkins {
            held.extend(checkin.held);
            returned.extend(checkin.returned);
            for completion in checkin.completions {
                if let Some(position) = self.position(completion.lease.run).await? {
                    completions.push((position, worker.clone(), completion));
                }
            }
        }
        self.transaction.extend_leases(&held, self.now + Lease::TERM_MS).await?;

        let leases: Vec<_> = completions
            .iter()
            .map(|(.., completion)| completion.lease)
            .chain(returned.iter().copied())
            .collect();
        let open = self.transaction.open_trials(&leases).await?;
        // Keyed by the current lease, so a result under an older one finds no trial to count for.
        let mut open: HashMap<_, _> = open.into_iter().map(|trial| (trial.lease, trial)).collect();
        let calls = completions
            .iter()
            .map(|(.., completion)| call_of(completion, open.get(&completion.lease), self.now));
        let mut new_calls = self.transaction.insert_calls(&calls.collect::<Vec<_>>()).await?;

        let mut changes = Changes::default();
        for (position, worker, completion) in completions {
            if new_calls.remove(&completion.lease) {
                self.runs[position].account_for(&completion, &mut changes);
                if let Some(trial) = open.remove(&completion.lease) {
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
        Ok(())
    }

    async fn complete(
        &mut self,
        position: usize,
        worker: &WorkerProfile,
        mut trial: OpenTrial,
        completion: Completion,
        changes: &mut Changes,
    ) -> Result<()> {
        let (plan, now) = (self.runs[position].plan.clone(), self.now);
        let model = plan.cell(trial.cell as usize).model;
        let planned = plan.endpoint_of(model);
        let endpoint = worker.endpoints.iter().find(|own| own.name == planned.name).unwrap_or(planned);
        if let Some(holder) = &trial.holder {
            let ticket = trial.attempts.ticket;
            let ending = ending_of(&completion.result, ticket.tokens);
            let reply = Reply { ticket, ending, signals: &completion.signals, now: seconds(now) };
            let ceilings = endpoint.ceilings.tightest(planned.ceilings);
            self.ledger(&holder.account).await?.settle(&plan.models[model].id, ceilings, &reply);
        }
        let live = &mut self.runs[position];
        live.release(&mut trial, now);
        match completion.result {
            CallResult::Measured(answer, grade) => {
                health::answered(&mut live.run.progress.health[model]);
                let place = live.position_in_cell(trial.lease.trial);
                let cell = &mut live.cells[trial.cell as usize];
                cell.progress.rejections = 0;
                cell.progress.last_answered = cell.progress.last_answered.max(place);
                if cell.counts.trials == 0 && cell.counts.unmeasured > 0 {
                    changes.first_answers.push((position, trial.cell as usize));
                }
                let latency_ms = completion.facts.latency_ms;
                if trial.repair.is_some() {
                    live.count_repair(&trial, Some((&answer, &grade, latency_ms)), changes);
                } else {
                    let (cells, case) = (live.cells.len(), live.case_of(trial.lease.trial) as u32);
                    let sampled = Findings::is_sampled(&live.run.outline, cells, place, case);
                    let ids_are_unique = !endpoint.reuses_ids && !planned.reuses_ids;
                    let heard =
                        Heard { answer: &answer, latency_ms: Some(latency_ms), ids_are_unique, sampled };
                    live.finish(&trial, TrialResult::Measured(grade.clone()), Some(heard), changes);
                }
                live.repair_or_close(trial, &answer, &grade, changes);
            }
            CallResult::Unmeasured(fault) => {
                live.judge_endpoint(
                    &trial,
                    endpoint,
                    &fault,
                    completion.facts.http_status,
                    &completion.signals,
                    now,
                );
                live.retry_or_give_up(trial, fault, now, changes);
            }
        }
        Ok(())
    }

    /// Takes back the leases of workers that have stopped saying that they hold them.
    pub async fn expire_leases(&mut self) -> Result<()> {
        let mut changes = Changes::default();
        for live in self.runs.iter_mut().filter(|live| live.active && live.in_flight(None) > 0) {
            for mut trial in self.transaction.leased_trials(live.run.id, self.now).await? {
                tracing::warn!(run = %live.run.id, trial = trial.lease.trial, "a lease expired");
                live.release(&mut trial, self.now);
                let fault = Fault::new(FaultKind::WorkerLost, "the worker stopped before it reported");
                live.retry_or_give_up(trial, fault, self.now, &mut changes);
            }
        }
        self.write(changes).await
    }

    /// When a run ends early, the trials that were waiting for a retry are unmeasured, not untried.
    pub(super) async fn give_up_on_waiting_trials(&mut self, position: usize) -> Result<()> {
        let (live, mut changes) = (&mut self.runs[position], Changes::default());
        for cell in 0..live.cells.len() {
            let waiting = live.cells[cell].waiting();
            if waiting == 0 {
                continue;
            }
            for trial in
                self.transaction.waiting_trials(live.run.id, cell as u32, Millis::MAX, waiting).await?
            {
                if let Some(fault) = trial.attempts.latest_fault.clone().filter(|_| trial.repair.is_none()) {
                    live.finish(&trial, TrialResult::Unmeasured(fault), None, &mut changes);
                    changes.closed.push(trial.lease);
                }
            }
        }
        self.write(changes).await
    }

    pub(super) async fn write(&mut self, changes: Changes) -> Result<()> {
        self.transaction.save_open_trials(&changes.waiting).await?;
        self.transaction.remove_open_trials(&changes.closed).await?;
        self.transaction.mark_rescued(&changes.rescued).await?;
        for ((run, cell), repeats) in self.transaction.save_findings(changes.findings).await? {
            let live = self.runs.iter_mut().filter(|live| live.run.id == run);
            live.for_each(|live| live.cells[cell as usize].counts.replayed += repeats);
        }
        Ok(())
    }
}

impl LiveRun {
    /// Trial numbers run through the cells before they go on to the next case.
    fn cell_of(&self, trial: u64) -> usize {
        (trial % self.cells.len() as u64) as usize
    }

    pub(super) fn position_in_cell(&self, trial: u64) -> u64 {
        trial / self.cells.len() as u64
    }

    pub(super) fn case_of(&self, trial: u64) -> usize {
        dealt_case(self.run.outline.seed, self.position_in_cell(trial), self.plan.cases.len())
    }

    /// A call is paid for whether or not its result is still wanted.
    fn account_for(&mut self, completion: &Completion, changes: &mut Changes) {
        let cell = self.cell_of(completion.lease.trial);
        let answer = match &completion.result {
            CallResult::Measured(answer, _) => answer,
            CallResult::Unmeasured(fault) => {
                if fault.kind == FaultKind::Deadline {
                    // The provider may have gone on writing, and may bill for it.
                    let output = self.expected_tokens(&self.cells[cell]);
                    self.cells[cell].progress.spend.guessed += Usage { output, ..Usage::default() };
                }
                return changes.findings.tally(
                    completion.lease,
                    cell as u32,
                    Tally::Fault(fault.kind),
                    || fault.message.clone(),
                );
            }
        };
        if answer.usage.is_none() {
            let case = self.case_of(completion.lease.trial);
            let guess = self.guess_usage(&self.cells[cell], Some(case), answer.text.len());
            self.cells[cell].progress.spend.guessed += guess;
        }
        let progress = &mut self.cells[cell].progress;
        progress.spend.add(answer, self.plan.tariff(progress.model));
    }

    fn release(&mut self, trial: &mut OpenTrial, now: Millis) {
        let leased = &mut self.cells[trial.cell as usize].progress.leased;
        *leased = leased.saturating_sub(trial.holder.take().is_some().into());
        trial.due_at = now;
    }

    fn retry_or_give_up(&mut self, mut trial: OpenTrial, fault: Fault, now: Millis, changes: &mut Changes) {
        let cell = &self.cells[trial.cell as usize];
        // A missed deadline costs its whole wait, so only new trials probe for the end of an outage.
        let outage = self.run.progress.health[cell.progress.model].in_outage()
            && (fault.kind != FaultKind::Deadline || self.can_deal(cell));
        match retry::next_wait(&mut trial.attempts, &fault, outage) {
            Some(wait) => changes.waiting.push(OpenTrial { due_at: now + wait, ..trial }),
            None => self.give_up(&trial, fault, changes),
        }
    }

    fn give_up(&mut self, trial: &OpenTrial, fault: Fault, changes: &mut Changes) {
        match trial.repair {
            Some(_) => self.count_repair(trial, None, changes),
            None => self.finish(trial, self.result_of(trial.cell as usize, fault), None, changes),
        }
        changes.closed.push(trial.lease);
    }

    fn finish(
        &mut self,
        open: &OpenTrial,
        result: TrialResult,
        heard: Option<Heard<'_>>,
        changes: &mut Changes,
    ) {
        let case = self.case_of(open.lease.trial);
        let cell = &mut self.cells[open.cell as usize];
        cell.counts.redrawn += u64::from(result.outcome() == Outcome::Passed && open.attempts.deadlines > 0);
        cell.progress.retried += u64::from(heard.is_some() && open.attempts.met_a_fault());
        let trial = Trial {
            lease: open.lease,
            cell: open.cell,
            case_index: case as u32,
            case_id: self.plan.cases[case].id.clone(),
            time: open.time(),
            result,
            rescued: false,
            logged_case: None,
        };
        self.count(trial, heard, changes);
    }

    pub(super) fn count(&mut self, trial: Trial, heard: Option<Heard<'_>>, changes: &mut Changes) {
        let ordinal = self.position_in_cell(trial.lease.trial);
        let passed = trial.result.fault().is_none().then(|| trial.result.outcome() == Outcome::Passed);
        let cell = &mut self.cells[trial.cell as usize];
        changes.findings.add(&self.run.outline, cell, trial, heard);
        if let (Some(rule), Some(require)) = (&mut cell.progress.stop_rule, self.run.outline.require) {
            rule.record(ordinal, passed, require);
            let finished = cell.counts.finished();
            cell.counts.stopped_early =
                rule.is_decided() && finished == cell.progress.dealt && finished < self.run.outline.trials;
        }
    }
}

/// `trial` is absent where the call's lease has been superseded.
fn call_of(completion: &Completion, trial: Option<&OpenTrial>, finished_at: Millis) -> Call {
    let attempt = trial.map_or(0, OpenTrial::attempt);
    let (reply, grade) = match &completion.result {
        CallResult::Measured(answer, grade) => (Ok(answer.clone()), (attempt > 0).then(|| grade.clone())),
        CallResult::Unmeasured(fault) => (Err(fault.clone()), None),
    };
    Call { lease: completion.lease, finished_at, facts: completion.facts.clone(), reply, attempt, grade }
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
