//! What users ask of runs: start, resume, stop.

use probity_domain::{
    Budget, CellLabel, CellProgress, Counts, CutShort, Health, Outline, Plan, Run, RunCell, RunId,
    RunProgress, Status,
};
use probity_store::Transaction;

use crate::{Coordinator, CoordinatorError, Result, round};

impl Coordinator {
    /// Stores a new run of the plan. Its trials are dealt as workers ask for them.
    pub async fn start(&self, plan: &Plan) -> Result<RunId> {
        let cells = cells_of(plan);
        let mut transaction = self.store.write().await?;
        let mut id = RunId::from_random(rand::random());
        while transaction.run(id).await?.is_some() {
            id = RunId::from_random(rand::random());
        }
        let now = transaction.now();
        let run = Run {
            id,
            campaign: plan.name.clone(),
            plan: transaction.save_plan(plan).await?,
            status: Status::Running,
            driver: self.driver.clone(),
            started_at: now,
            finished_at: None,
            outline: Outline::of(plan, rand::random::<u32>().into()),
            progress: RunProgress {
                budget: plan.budget,
                resumed_at: now,
                seen_at: now,
                health: vec![Health::default(); plan.models.len()],
                ..RunProgress::default()
            },
        };
        transaction.insert_run(&run, &cells).await?;
        transaction.commit().await?;
        Ok(id)
    }

    /// Starts a new run of a stored run's plan, if the workers can serve it.
    pub async fn rerun(&self, id: RunId) -> Result<RunId> {
        let mut transaction = self.store.read().await?;
        let run = existing(&mut transaction, id).await?;
        let (plan, workers) = (transaction.plan_of(&run).await?, transaction.workers(self.driver()).await?);
        let alive = workers.iter().filter(|worker| worker.is_alive(transaction.now()));
        let offered: Vec<_> = alive.flat_map(|worker| &worker.profile.endpoints).collect();
        drop(transaction);
        if let Some(unserved) =
            plan.endpoints.iter().find(|planned| !offered.iter().any(|own| own.serves(planned)))
        {
            let difference = offered
                .iter()
                .filter(|own| own.name == unserved.name)
                .find_map(|own| own.difference_from(unserved));
            let endpoint = unserved.name.clone();
            return Err(match difference {
                Some(key) => CoordinatorError::EndpointDiffers { endpoint, key },
                None => CoordinatorError::NoWorker(endpoint),
            });
        }
        self.start(&plan).await
    }

    /// Takes a run over, to finish its missing and unmeasured trials. Its leases are freed at once; if
    /// another process still works on it, that one is granted nothing more.
    ///
    /// What the run has spent still counts against its budget, unless `renew_budget` grants that again.
    pub async fn resume(&self, id: RunId, renew_budget: bool) -> Result<()> {
        let mut transaction = self.store.write().await?;
        let (mut run, now) = (existing(&mut transaction, id).await?, transaction.now());
        let mut cells = transaction.cells(id).await?;
        for cell in &mut cells {
            cell.counts.unmeasured = 0;
            cell.progress = CellProgress { leased: 0, rejections: 0, stopped: None, ..cell.progress };
        }
        let budget = match renew_budget {
            true => sum(run.progress.budget, transaction.plan_of(&run).await?.budget),
            false => run.progress.budget,
        };
        run.progress = RunProgress {
            budget,
            resumed_at: now,
            earlier_ms: run.elapsed_ms(now),
            seen_at: now,
            health: vec![Health::default(); run.progress.health.len()],
            ..RunProgress::default()
        };
        (run.status, run.finished_at, run.driver) = (Status::Running, None, self.driver.clone());
        transaction.reopen_trials(id).await?;
        transaction.save_cells(cells.iter().map(|cell| (id, cell))).await?;
        transaction.update_run(&run).await?;
        Ok(transaction.commit().await?)
    }

    /// Grants no more calls for a run. Answers that are on their way are still kept.
    pub async fn cancel(&self, id: RunId) -> Result<()> {
        let mut transaction = self.store.write().await?;
        let (mut run, now) = (existing(&mut transaction, id).await?, transaction.now());
        if run.status != Status::Running {
            return Err(CoordinatorError::AlreadyOver(id, run.status));
        }
        let ended = if run.status_at(now) == Status::Running { now } else { run.progress.seen_at };
        (run.status, run.finished_at) = (Status::Cancelled, Some(ended));
        transaction.update_run(&run).await?;
        Ok(transaction.commit().await?)
    }

    /// Closes a local run whose process is leaving, unless it has ended or been taken over.
    pub async fn leave(&self, id: RunId) -> Result<()> {
        let mut transaction = self.store.write().await?;
        let mut run = existing(&mut transaction, id).await?;
        if run.status == Status::Running && run.driver == self.driver {
            run.progress.cut_short = Some(CutShort::Interrupted);
            let cells = transaction.cells(id).await?;
            round::close(&mut run, &cells, transaction.now());
            transaction.update_run(&run).await?;
        }
        Ok(transaction.commit().await?)
    }
}

async fn existing(transaction: &mut Transaction, id: RunId) -> Result<Run> {
    transaction.run(id).await?.ok_or(CoordinatorError::UnknownRun(id))
}

fn cells_of(plan: &Plan) -> Vec<RunCell> {
    let cells = (0..).zip(plan.cells()).zip(plan.revisions()).map(|((index, cell), revision)| RunCell {
        index,
        label: CellLabel {
            model: plan.models[cell.model].name.clone(),
            schema: plan.schemas[cell.schema].name.clone(),
            prompt: plan.prompts[cell.prompt].name.clone(),
            mode: plan.models[cell.model].mode,
            revision,
        },
        counts: Counts::default(),
        progress: CellProgress { model: cell.model, ..CellProgress::default() },
    });
    cells.collect()
}

fn sum(left: Budget, right: Budget) -> Budget {
    Budget {
        calls: left.calls.zip(right.calls).map(|(left, right)| left.saturating_add(right)),
        tokens: left.tokens.zip(right.tokens).map(|(left, right)| left.saturating_add(right)),
        cost: left.cost.zip(right.cost).map(|(left, right)| left + right),
        time: left.time.zip(right.time).map(|(left, right)| left.saturating_add(right)),
    }
}
