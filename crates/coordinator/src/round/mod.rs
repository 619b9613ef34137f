//! One transaction of scheduling: record results, expire leases, grant calls, close finished runs.

mod binding;
mod blame;
mod budget;
mod grant;
mod judge;
mod record;
mod repair;

use std::{collections::HashMap, sync::Arc};

use probity_domain::{Fault, Millis, Plan, Run, RunCell, RunId, Status};
use probity_quota::Ledger;
use probity_store::{OpenTrial, Result, Transaction};

use crate::plans::Plans;

/// How often a running run's row shows that someone is working on it.
const SEEN_EVERY_MS: Millis = 2_000;

pub(crate) struct Round<'a> {
    transaction: &'a mut Transaction,
    driver: Option<&'a str>,
    plans: &'a mut Plans,
    now: Millis,
    runs: Vec<LiveRun>,
    /// By account, each with the state that was read, so that an unchanged one is not written.
    ledgers: HashMap<String, (Ledger, Ledger)>,
    granting: grant::Granting,
    leased: Vec<OpenTrial>,
}

struct LiveRun {
    run: Run,
    plan: Arc<Plan>,
    cells: Vec<RunCell>,
    /// Whether this coordinator grants calls for it. If not, it is here only for late results.
    active: bool,
    stored: (Run, Vec<RunCell>),
}

impl<'a> Round<'a> {
    pub async fn open(
        transaction: &'a mut Transaction,
        driver: Option<&'a str>,
        plans: &'a mut Plans,
    ) -> Result<Self> {
        let running = transaction.running(driver).await?;
        plans.keep_only(&running);
        let mut round = Self {
            now: transaction.now(),
            transaction,
            driver,
            plans,
            runs: Vec::new(),
            ledgers: HashMap::new(),
            granting: grant::Granting::default(),
            leased: Vec::new(),
        };
        for run in running {
            round.add(run, true).await?;
        }
        Ok(round)
    }

    async fn add(&mut self, run: Run, active: bool) -> Result<usize> {
        let plan = self.plans.of(&run, self.transaction).await?;
        let cells = self.transaction.cells(run.id).await?;
        self.runs.push(LiveRun { stored: (run.clone(), cells.clone()), run, plan, cells, active });
        Ok(self.runs.len() - 1)
    }

    /// The position of a run in this round. A fleet's worker cannot reach into a local run.
    async fn position(&mut self, id: RunId) -> Result<Option<usize>> {
        if let Some(position) = self.runs.iter().position(|live| live.run.id == id) {
            return Ok(Some(position));
        }
        match self.transaction.run(id).await? {
            Some(run) if self.driver.is_some() || run.driver.is_none() => {
                Ok(Some(self.add(run, false).await?))
            }
            _ => Ok(None),
        }
    }

    async fn ledger(&mut self, account: &str) -> Result<&mut Ledger> {
        if !self.ledgers.contains_key(account) {
            let mut ledger: Ledger = self.transaction.ledger(account).await?.unwrap_or_default();
            ledger.forget_idle_models(seconds(self.now));
            self.ledgers.insert(account.to_owned(), (ledger.clone(), ledger));
        }
        Ok(&mut self.ledgers.entry(account.to_owned()).or_default().0)
    }

    /// Closes the runs that have nothing left to do, and writes all that changed.
    pub async fn finish(mut self) -> Result<()> {
        self.transaction.save_open_trials(&self.leased).await?;
        for position in 0..self.runs.len() {
            if self.runs[position].active && self.runs[position].is_over(self.now) {
                self.give_up_on_waiting_trials(position).await?;
                let LiveRun { run, cells, .. } = &mut self.runs[position];
                run.close(cells, self.now);
                tracing::info!(run = %run.id, campaign = run.campaign, status = %run.status, "a run ended");
            }
        }
        for LiveRun { run, cells, active, stored, .. } in &mut self.runs {
            if *active && self.now - run.progress.seen_at >= SEEN_EVERY_MS {
                run.progress.seen_at = self.now;
            }
            if *run != stored.0 {
                self.transaction.update_run(run).await?;
            }
            let changed = cells.iter().zip(&stored.1).filter(|(cell, stored)| cell != stored);
            self.transaction
                .save_cells(changed.map(|(cell, _)| (run.id, cell)).collect::<Vec<_>>().into_iter())
                .await?;
        }
        for live in self.runs.iter().filter(|live| live.active && live.run.status != Status::Running) {
            probity_watch::review(self.transaction, &live.run).await?;
        }
        for (account, (ledger, stored)) in &self.ledgers {
            if ledger != stored {
                self.transaction.save_ledger(account, ledger).await?;
            }
        }
        Ok(())
    }
}

impl LiveRun {
    fn has_work(&self, cell: &RunCell) -> bool {
        cell.progress.stopped.is_none() && (cell.waiting() > 0 || self.can_deal(cell))
    }

    fn can_deal(&self, cell: &RunCell) -> bool {
        let (outline, progress) = (&self.run.outline, &cell.progress);
        let rule = progress.stop_rule.as_ref().zip(outline.require);
        progress.dealt < outline.trials
            && rule.is_none_or(|(rule, require)| rule.wants_more(progress.dealt, require))
    }

    fn in_flight(&self, model: Option<usize>) -> u64 {
        let cells = self.cells.iter().filter(|cell| model.is_none_or(|model| cell.progress.model == model));
        cells.map(|cell| cell.progress.leased).sum()
    }

    fn in_flight_by_model(&self) -> Vec<u64> {
        let mut counts = vec![0; self.plan.models.len()];
        self.cells.iter().for_each(|cell| counts[cell.progress.model] += cell.progress.leased);
        counts
    }

    /// Calls in flight are always waited for: dropping the slow ones would bias the rate.
    fn is_over(&mut self, now: Millis) -> bool {
        if self.in_flight(None) > 0 {
            return false;
        }
        if !self.cells.iter().any(|cell| self.has_work(cell)) {
            return true;
        }
        self.run.progress.cut_short = self.spent_budget(now);
        self.run.progress.cut_short.is_some()
    }

    fn stop_models(&mut self, fault: &Fault, stopped: impl Fn(usize) -> bool) {
        for cell in self.cells.iter_mut().filter(|cell| stopped(cell.progress.model)) {
            if cell.counts.trials < cell.planned(&self.run.outline) || cell.progress.repairing > 0 {
                cell.progress.stopped.get_or_insert_with(|| fault.clone());
            }
        }
    }
}

fn seconds(time: Millis) -> f64 {
    time as f64 / 1000.0
}
