//! Takes in what became of leases: answers, faults, leases given back and leases lost.

use std::{collections::HashMap, sync::Arc};

use probity_domain::{
    Answer, Call, CallResult, Checkin, Completion, Endpoint, Fault, FaultKind, Lease, Millis, Outcome,
    RateSignals, Tally, TallyCount, Trial, TrialResult, Usage, WorkerProfile, dealt_case, text, timestamp,
};
use probity_quota::{Ending, LONGEST_WAIT_S, Reply};
use probity_store::{OpenTrial, Result};

use super::{LiveRun, Round, seconds};
use crate::{health, retry};

/// Rejections in a row that stop a cell: so many before any answer, or twice that after one.
const REJECTIONS: u32 = 10;

/// Rows to write once a batch has been taken in.
#[derive(Default)]
struct Changes {
    waiting: Vec<OpenTrial>,
    finished: Vec<Trial>,
    tallies: Vec<TallyCount>,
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

        let calls: Vec<_> =
            completions.iter().map(|(.., completion)| call_of(completion, self.now)).collect();
        let mut new_calls = self.transaction.insert_calls(&calls).await?;
        let leases: Vec<_> = new_calls.iter().chain(&returned).copied().collect();
        let open = self.transaction.open_trials(&leases).await?;
        // Keyed by the current lease, so a result under an older one finds no trial to count for.
        let mut open: HashMap<_, _> = open.into_iter().map(|trial| (trial.lease, trial)).collect();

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
        self.write(changes).await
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
                live.cells[trial.cell as usize].progress.rejections = 0;
                let served = Tally::Served { model: answer.served_model, fingerprint: answer.fingerprint };
                let tallies = [served, Tally::latency(completion.facts.latency_ms)];
                for tally in tallies.into_iter().chain(grade.wrapping.map(Tally::Wrapping)) {
                    changes.tally(trial.lease, trial.cell, tally, "");
                }
                live.finish(&trial, TrialResult::Measured(grade), now, changes);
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
                if let Some(fault) = trial.attempts.latest_fault.clone() {
                    live.finish(&trial, TrialResult::Unmeasured(fault), self.now, &mut changes);
                }
            }
        }
        self.write(changes).await
    }

    async fn write(&mut self, changes: Changes) -> Result<()> {
        self.transaction.save_open_trials(&changes.waiting).await?;
        self.transaction.finish_trials(&changes.finished).await?;
        self.transaction.add_tallies(&changes.tallies).await?;
        let cases_repeat = |trial: &&Trial| {
            let run = self.runs.iter().map(|live| &live.run).find(|run| run.id == trial.lease.run);
            run.is_some_and(|run| run.outline.cases > 1 && run.outline.trials > run.outline.cases)
        };
        let repeated: Vec<_> = changes.finished.iter().filter(cases_repeat).collect();
        self.transaction.add_case_counts(repeated.into_iter()).await
    }
}

impl LiveRun {
    /// Trial numbers run through the cells before they go on to the next case.
    fn cell_of(&self, trial: u64) -> usize {
        (trial % self.cells.len() as u64) as usize
    }

    pub(super) fn case_of(&self, trial: u64) -> usize {
        dealt_case(self.run.outline.seed, trial / self.cells.len() as u64, self.plan.cases.len())
    }

    /// A call is paid for whether or not its result is still wanted.
    fn account_for(&mut self, completion: &Completion, changes: &mut Changes) {
        let cell = self.cell_of(completion.lease.trial);
        let Answer { usage, text, .. } = match &completion.result {
            CallResult::Measured(answer, _) => answer,
            CallResult::Unmeasured(fault) => {
                if fault.kind == FaultKind::Deadline {
                    // The provider may have gone on writing, and may bill for it.
                    let output = self.expected_tokens(&self.cells[cell]);
                    self.cells[cell].progress.spend.guessed += Usage { output, ..Usage::default() };
                }
                return changes.tally(
                    completion.lease,
                    cell as u32,
                    Tally::Fault(fault.kind),
                    &fault.message,
                );
            }
        };
        let guess =
            || self.guess_usage(&self.cells[cell], Some(self.case_of(completion.lease.trial)), text.len());
        let usage = usage.ok_or_else(guess);
        let progress = &mut self.cells[cell].progress;
        progress.spend.answers += 1;
        match usage {
            Ok(usage) => {
                progress.spend.metered += 1;
                progress.spend.usage += usage;
                progress.spend.cost =
                    self.plan.models[progress.model].price.map(|price| price.of(progress.spend.usage));
            }
            Err(guess) => progress.spend.guessed += guess,
        }
    }

    fn release(&mut self, trial: &mut OpenTrial, now: Millis) {
        let leased = &mut self.cells[trial.cell as usize].progress.leased;
        *leased = leased.saturating_sub(trial.holder.take().is_some().into());
        trial.due_at = now;
    }

    /// Stops the cell, the model or the whole endpoint if this fault shows that more calls are futile.
    fn judge_endpoint(
        &mut self,
        trial: &OpenTrial,
        endpoint: &Endpoint,
        fault: &Fault,
        http_status: Option<u16>,
        signals: &RateSignals,
        now: Millis,
    ) {
        let plan = self.plan.clone();
        let model = plan.cell(trial.cell as usize).model;
        let health = &mut self.run.progress.health[model];
        health::faulted(health, fault, trial.attempts.latest_fault.is_none(), now);
        let hopeless =
            health::reason_to_stop(health, endpoint, now).filter(|_| self.in_flight(Some(model)) == 0);
        let long_wait = signals.retry_after_s.filter(|wait| *wait > LONGEST_WAIT_S);
        let same_model = |other: usize| other == model;
        match fault.kind {
            // A 403 may be about this model alone.
            FaultKind::Authentication | FaultKind::Billing if http_status != Some(403) => {
                self.stop_models(fault, |other| plan.models[other].endpoint == plan.models[model].endpoint);
            }
            FaultKind::Rejected | FaultKind::RequestTooLarge => self.count_rejection(trial, fault),
            _ if let Some(wait) = long_wait => self.stop_models(&with_end_time(fault, wait, now), same_model),
            FaultKind::Authentication | FaultKind::Billing | FaultKind::NotFound | FaultKind::DailyQuota => {
                self.stop_models(fault, same_model);
            }
            _ if let Some(reason) = hopeless => self.stop_models(&reason, same_model),
            _ => {}
        }
    }

    /// One case may be too long or be filtered, so it takes several to blame the schema or a parameter.
    fn count_rejection(&mut self, trial: &OpenTrial, fault: &Fault) {
        let (cases, cell) = (self.run.outline.cases, &mut self.cells[trial.cell as usize]);
        let enough =
            if cell.counts.trials == 0 { cases.min(REJECTIONS.into()) as u32 } else { 2 * REJECTIONS };
        // A resume starts with the cases that were rejected before, which says nothing of the others.
        let resumed = trial.lease.number > 1 && cases > REJECTIONS.into();
        cell.progress.rejections += u32::from(!resumed);
        if cell.progress.rejections >= enough {
            cell.progress.stopped.get_or_insert_with(|| fault.clone());
        }
    }

    fn retry_or_give_up(&mut self, mut trial: OpenTrial, fault: Fault, now: Millis, changes: &mut Changes) {
        let outage = self.run.progress.health[self.cells[trial.cell as usize].progress.model].in_outage();
        match retry::next_wait(&mut trial.attempts, &fault, outage) {
            Some(wait) => changes.waiting.push(OpenTrial { due_at: now + wait, ..trial }),
            None => self.finish(&trial, TrialResult::Unmeasured(fault), now, changes),
        }
    }

    fn finish(&mut self, trial: &OpenTrial, result: TrialResult, now: Millis, changes: &mut Changes) {
        let counts = &mut self.cells[trial.cell as usize].counts;
        counts.add(result.outcome());
        counts.redrawn += u64::from(result.outcome() == Outcome::Passed && trial.attempts.deadlines > 0);
        for (reason, example) in result.reasons() {
            changes.tally(trial.lease, trial.cell, reason, example);
        }
        let case = self.case_of(trial.lease.trial);
        changes.finished.push(Trial {
            lease: trial.lease,
            cell: trial.cell,
            case_index: case as u32,
            case_id: self.plan.cases[case].id.clone(),
            finished_at: now,
            result,
        });
    }
}

impl Changes {
    fn tally(&mut self, lease: Lease, cell: u32, tally: Tally, example: &str) {
        let (run, example_trial, example) = (lease.run, lease.trial, example.to_owned());
        self.tallies.push(TallyCount { run, cell, tally, count: 1, example_trial, example });
    }
}

fn call_of(completion: &Completion, finished_at: Millis) -> Call {
    let reply = match &completion.result {
        CallResult::Measured(answer, _) => Ok(answer.clone()),
        CallResult::Unmeasured(fault) => Err(fault.clone()),
    };
    Call { lease: completion.lease, finished_at, facts: completion.facts.clone(), reply }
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

pub(super) fn with_end_time(fault: &Fault, wait_s: f64, now: Millis) -> Fault {
    let wait = (wait_s * 1000.0) as Millis;
    let (end, wait) = (timestamp(now + wait).strftime("%Y-%m-%d %H:%M UTC"), text::duration(wait as u64));
    Fault::new(fault.kind, format!("no call is allowed for {wait}, until {end}: {}", fault.message))
}
