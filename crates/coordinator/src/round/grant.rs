//! Chooses the calls that a worker makes next, and charges them to quota and budget.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap, HashMap, VecDeque, hash_map::Entry},
};

use probity_domain::{
    Assignment, Endpoint, Fault, FaultKind, Grant, Hold, Lease, Millis, RunCell, WorkerProfile,
};
use probity_quota::{LONGEST_WAIT_S, Opening};
use probity_store::{Attempts, Holder, OpenTrial, Result};

use super::{Round, judge::with_end_time, seconds};
use crate::health;

/// Calls are booked this far ahead: enough to hide a round trip, too little to act on stale limits.
const HORIZON_MS: Millis = 200;
const ASK_AGAIN_MS: (Millis, Millis) = (20, 200);
const ASK_AGAIN_IDLE_MS: Millis = 400;
const MAX_GRANTS: u32 = 1024;
/// A worker keeps a lease alive only once the whole reply that grants it has come, and repairs quote their answers.
const MAX_QUOTED_BYTES: usize = 64 << 10;
const SUSPECT_AFTER_LOSSES: u32 = 2;

/// What a round remembers from one grant to the next.
#[derive(Default)]
pub(super) struct Granting {
    /// Trials that are due for another call, by the positions of their run and cell.
    due: HashMap<(usize, usize), VecDeque<OpenTrial>>,
    /// Calls in flight before this round, for each account with a concurrency ceiling.
    earlier_calls: HashMap<String, u64>,
    /// Calls granted in this round, by account.
    new_calls: HashMap<String, u64>,
}

/// A model of a run that the worker could call, with the cells that have work for it.
struct Candidate<'a> {
    run: usize,
    model: usize,
    /// The one that is furthest behind is on top: its trials so far, and its position.
    cells: BinaryHeap<Reverse<(u64, usize)>>,
    /// The worker's, with the campaign's limits.
    endpoint: Endpoint,
    /// The worker's own ceiling on calls in flight, which holds for all projects together.
    shared_ceiling: Option<u32>,
    account: &'a str,
}

enum Offer {
    Granted(Grant),
    /// This cell has no call to make now, though the model's others may.
    NotThisCell,
    /// The model has none before this time, if one is known.
    Later(Option<Millis>),
}

impl Round<'_> {
    pub async fn grant(&mut self, worker: &WorkerProfile, free_slots: u32) -> Result<Assignment> {
        if free_slots == 0 || worker.version_mismatch().is_some() {
            return Ok(Assignment { ask_again_ms: ASK_AGAIN_IDLE_MS as u32, ..Assignment::default() });
        }
        self.bind_endpoints(worker);
        let accounts: Vec<_> = worker.endpoints.iter().map(Endpoint::account).collect();
        let mut candidates = self.candidates(worker, &accounts);
        if !candidates.iter().all(|candidate| self.is_silent(candidate)) {
            candidates.retain(|candidate| !self.is_silent(candidate));
        }
        let mut ask_again = if candidates.is_empty() { ASK_AGAIN_IDLE_MS } else { ASK_AGAIN_MS.1 };
        let mut grants = Vec::new();
        let mut quoted_bytes = 0;
        while grants.len() < free_slots.min(MAX_GRANTS) as usize && quoted_bytes < MAX_QUOTED_BYTES {
            let Some(next) = self.most_deserving(&candidates) else { break };
            let candidate = &mut candidates[next];
            let Some(Reverse((_, cell))) = candidate.cells.pop() else { break };
            match self.offer(candidate, cell, worker, free_slots).await? {
                Offer::Granted(grant) => {
                    quoted_bytes += grant.repairs.iter().map(|turn| turn.answer.len()).sum::<usize>();
                    grants.push(grant);
                    candidate.cells.push(rank(&self.runs[candidate.run].cells[cell]));
                }
                Offer::NotThisCell => {}
                Offer::Later(time) => {
                    ask_again =
                        ask_again.min(time.map_or(ask_again, |time| time - self.now - HORIZON_MS / 2));
                    candidate.cells.clear();
                }
            }
            if candidate.cells.is_empty() {
                candidates.remove(next);
            }
        }
        Ok(Assignment { grants, dropped: Vec::new(), ask_again_ms: ask_again.max(ASK_AGAIN_MS.0) as u32 })
    }

    pub(super) fn has_work_that_would_be_answered(&self, worker: &WorkerProfile) -> bool {
        let accounts: Vec<_> = worker.endpoints.iter().map(Endpoint::account).collect();
        self.candidates(worker, &accounts).iter().any(|candidate| !self.is_silent(candidate))
    }

    fn is_silent(&self, candidate: &Candidate<'_>) -> bool {
        self.runs[candidate.run].is_silent(candidate.model, self.now)
    }

    fn candidates<'w>(&self, worker: &'w WorkerProfile, accounts: &'w [String]) -> Vec<Candidate<'w>> {
        let mut candidates = Vec::new();
        let runs = self.runs.iter().enumerate();
        for (run, live) in runs.filter(|(_, live)| live.is_active() && worker.lacks(&live.plan).is_none()) {
            for cells in live.cells.chunk_by(|one, next| one.progress.model == next.progress.model) {
                let model = cells[0].progress.model;
                if live.run.progress.health[model].sets_aside(&worker.id, self.now) {
                    continue;
                }
                let mut own = worker.endpoints.iter().zip(accounts);
                let Some((endpoint, account)) = own.find(|(own, _)| own.serves(live.plan.endpoint_of(model)))
                else {
                    continue;
                };
                let cells: BinaryHeap<_> =
                    cells.iter().filter(|cell| live.has_work(cell)).map(rank).collect();
                if !cells.is_empty() {
                    let shared_ceiling = endpoint.ceilings.concurrency;
                    let endpoint = endpoint.under(live.plan.endpoint_of(model));
                    candidates.push(Candidate { run, model, cells, endpoint, shared_ceiling, account });
                }
            }
        }
        candidates
    }

    /// Projects share workers and quota evenly, and so do the runs of each. Within a run, the cell that is furthest
    /// behind goes next, so that all cells are measured at the same time of day. But a model with under half of an
    /// even share of the calls in flight goes before it, so that one that hangs cannot take every slot.
    fn most_deserving(&self, candidates: &[Candidate<'_>]) -> Option<usize> {
        let totals: Vec<u64> = self.runs.iter().map(|live| live.in_flight().iter().sum()).collect();
        let mut projects = BTreeMap::<_, (u64, Millis)>::new();
        for (live, calls) in self.runs.iter().zip(&totals) {
            let (in_flight, served_at) = projects.entry(&live.run.project).or_default();
            *in_flight += calls;
            *served_at = live.run.progress.served_at.max(*served_at);
        }
        (0..candidates.len()).min_by_key(|position| {
            let Candidate { run, model, ref cells, .. } = candidates[*position];
            let live = &self.runs[run];
            let is_starved = 2 * live.in_flight()[model] * (live.in_flight().len() as u64) < totals[run];
            (
                projects[&live.run.project],
                totals[run],
                live.run.progress.served_at,
                run,
                !is_starved,
                cells.peek().map(|cell| cell.0),
            )
        })
    }

    async fn offer(
        &mut self,
        candidate: &Candidate<'_>,
        cell: usize,
        worker: &WorkerProfile,
        free_slots: u32,
    ) -> Result<Offer> {
        let Candidate { run, model, ref endpoint, account, .. } = *candidate;
        let plan = self.runs[run].plan.clone();
        let now = self.now;
        let model_id = &plan.models[model].id;
        let tokens = self.runs[run].expected_tokens(&self.runs[run].cells[cell]);
        let ceilings = endpoint.ceilings;
        let untried =
            self.runs[run].in_flight()[model] == 0 && self.runs[run].run.progress.health[model].is_untried();
        let ledger = self.ledger(account).await?;
        // The key or the plan may have changed since another run was told to wait so long.
        if untried
            && ledger.opening(model_id, ceilings, tokens, seconds(now)).at > seconds(now) + LONGEST_WAIT_S
        {
            ledger.forget(model_id);
        }
        let (opening, pace_is_known) =
            (ledger.opening(model_id, ceilings, tokens, seconds(now)), ledger.knows_pace(model_id));
        let start = (opening.at * 1000.0).round() as Millis;

        let live = &self.runs[run];
        let progress = &live.run.progress;
        let window = health::window(
            &progress.health[model],
            endpoint,
            pace_is_known,
            worker.concurrency,
            now - progress.resumed_at,
            now,
        );
        let may_call = live.in_flight()[model] < window && self.bar_to(live).is_none();
        let is_ready = live.has_work(&live.cells[cell]) && !self.awaits_first_price(live, &live.cells[cell]);
        if !may_call || !self.is_below_ceilings(candidate).await? {
            return Ok(Offer::Later(None));
        }
        if !is_ready {
            return Ok(Offer::NotThisCell);
        }
        if start > now + HORIZON_MS {
            if opening.at > seconds(now) + LONGEST_WAIT_S {
                self.ledger(account).await?.note_block(model_id, opening.at);
            }
            self.hold(run, model, opening, start);
            return Ok(Offer::Later(Some(start)));
        }
        let Some(mut trial) = self.next_trial(run, cell, &worker.id, free_slots).await? else {
            return Ok(Offer::NotThisCell);
        };

        trial.attempts.ticket = self.ledger(account).await?.charge(model_id, ceilings, tokens, opening.at);
        trial.lease.number += 1;
        trial.holder = Some(Holder { worker: worker.id.clone(), account: account.to_owned() });
        trial.due_at = now + Lease::TERM_MS;
        *self.granting.new_calls.entry(account.to_owned()).or_default() += 1;
        let served_at = self.runs.iter().map(|live| live.run.progress.served_at + 1).fold(now, Millis::max);
        let live = &mut self.runs[run];
        live.run.progress.served_at = served_at;
        if live.in_flight()[model] == 0 {
            live.run.progress.health[model].heard_at = now;
        }
        live.count_lease(cell, 1);
        live.cells[cell].progress.spend.calls += 1;
        let grant = Grant {
            lease: trial.lease,
            plan: live.run.plan.clone(),
            cell: trial.cell,
            case: live.case_of(trial.lease.trial),
            time: trial.time(),
            repairs: trial.follow_up.as_ref().map(|next| next.turns.clone()).unwrap_or_default(),
            perturbation: trial.perturbation().cloned().map(Box::new),
            delay_ms: (start - now).max(0) as u32,
        };
        self.leased.push(trial);
        Ok(Offer::Granted(grant))
    }

    /// A campaign's ceiling counts only its own project's calls, or a busy project would keep it from ever calling.
    async fn is_below_ceilings(&mut self, candidate: &Candidate<'_>) -> Result<bool> {
        let Candidate { run, ref endpoint, shared_ceiling, account, .. } = *candidate;
        let Some(ceiling) = endpoint.ceilings.concurrency else { return Ok(true) };
        let earlier = match self.granting.earlier_calls.entry(account.to_owned()) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(unknown) => *unknown.insert(self.transaction.calls_in_flight(account).await?),
        };
        let all = earlier + self.granting.new_calls.get(account).unwrap_or(&0);
        let others = self.runs.iter().filter(|live| live.run.project != self.runs[run].run.project);
        let of_others = others.flat_map(|live| {
            let calls = live.in_flight().iter().enumerate().filter(|(_, calls)| **calls > 0);
            calls
                .filter(|(model, _)| live.plan.endpoint_of(*model).account() == account)
                .map(|(_, calls)| calls)
        });
        Ok(shared_ceiling.is_none_or(|shared| all < shared.into())
            && all.saturating_sub(of_others.sum()) < ceiling.into())
    }

    /// Notes for the user that quota is holding a model back, or stops the model if the wait is too long.
    fn hold(&mut self, run: usize, model: usize, opening: Opening, until: Millis) {
        let (live, wait) = (&mut self.runs[run], opening.at - seconds(self.now));
        if wait > LONGEST_WAIT_S {
            let cause = if opening.by_ceiling {
                "the endpoint's own `rpm` or `tpm` is that low"
            } else {
                "the provider's quota is used up"
            };
            let spent = Fault::new(FaultKind::DailyQuota, cause);
            live.stop_models(&with_end_time(&spent, wait, self.now), |other| other == model);
        } else {
            let per_minute = opening.per_minute.map(|pace| pace.round().max(1.0) as u32);
            live.run.progress.health[model].hold = Some(Hold { until, per_minute });
        }
    }

    /// A trial that is due for another call, else a new one. During an outage, or after a missed deadline
    /// that may be the start of one, new ones go first: if the failing trials are themselves the trouble, a new
    /// one will show it.
    async fn next_trial(
        &mut self,
        run: usize,
        cell: usize,
        worker: &str,
        wanted: u32,
    ) -> Result<Option<OpenTrial>> {
        let (live, state) = (&self.runs[run], &self.runs[run].cells[cell]);
        let can_start = live.can_start(state);
        let health = &live.run.progress.health[state.progress.model];
        let probing = health.in_outage() || health.was_late;
        if state.waiting() > 0
            && !(probing && can_start)
            && let Some(trial) = self.due_trial(run, cell, worker, wanted).await?
        {
            return Ok(Some(trial));
        }
        let live = &mut self.runs[run];
        let trial = live.cells[cell].progress.started * live.cells.len() as u64 + cell as u64;
        let lease = Lease { run: live.run.id, trial, number: 0 };
        if can_start {
            live.cells[cell].progress.started += 1;
        }
        Ok(can_start.then(|| OpenTrial {
            lease,
            cell: cell as u32,
            holder: None,
            due_at: self.now,
            attempts: Attempts::default(),
            follow_up: None,
        }))
    }

    /// A worker holds one suspect at a time, so that a trial that kills workers takes no other with it
    /// to the end of its retries.
    async fn due_trial(
        &mut self,
        run: usize,
        cell: usize,
        worker: &str,
        wanted: u32,
    ) -> Result<Option<OpenTrial>> {
        let due = match self.granting.due.entry((run, cell)) {
            Entry::Occupied(due) => due.into_mut(),
            Entry::Vacant(due) => due.insert(
                self.transaction
                    .waiting_trials(self.runs[run].run.id, cell as u32, self.now, wanted.into())
                    .await?
                    .into(),
            ),
        };
        let is_suspect = |trial: &OpenTrial| trial.attempts.lost_leases >= SUSPECT_AFTER_LOSSES;
        if !due.front().is_some_and(is_suspect) {
            return Ok(due.pop_front());
        }
        let granted = self
            .leased
            .iter()
            .filter(|trial| trial.holder.as_ref().is_some_and(|holder| holder.worker == worker));
        let holds_one = self.transaction.trials_held_by(worker).await?.iter().chain(granted).any(is_suspect);
        Ok(due
            .iter()
            .position(|trial| !holds_one || !is_suspect(trial))
            .and_then(|position| due.remove(position)))
    }
}

/// Orders cells by how far they are, in a heap that gives the least first.
fn rank(cell: &RunCell) -> Reverse<(u64, usize)> {
    Reverse((cell.progress.started.saturating_sub(cell.waiting()), cell.index as usize))
}
