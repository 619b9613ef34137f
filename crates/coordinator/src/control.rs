//! What users ask of runs: start, resume, stop.

use futures_util::try_join;
use probity_domain::{
    ActivityKind, Budget, CellLabel, CellProgress, Counts, CutShort, Endpoint, Health, Method, Outline, Plan,
    Run, RunCell, RunId, RunKind, RunProgress, Status, Subtotals,
};
use probity_stats::StopRule;
use probity_store::Transaction;

use crate::{Coordinator, CoordinatorError, Result, serving::Offered};

impl Coordinator {
    /// Stores a new run of the plan, whose cases must be stored. Its trials start as workers ask for them.
    pub async fn start(&self, plan: &Plan) -> Result<RunId> {
        require_models(plan)?;
        let transaction = self.store.write().await?;
        require_cases(&transaction, plan).await?;
        let run = start_run(&transaction, plan, plan.run_kind(), Starter::Command(self.driver())).await?;
        transaction.record(ActivityKind::Run, &run.title());
        transaction.commit().await?;
        Ok(run.id)
    }

    pub(crate) async fn check_allowed(&self, transaction: &Transaction, plan: &Plan) -> Result<()> {
        let allowance = transaction.allowance().await?.filter(|_| self.driver.is_none());
        match allowance.and_then(|allowance| allowance.objection(plan)) {
            Some(objection) => {
                Err(CoordinatorError::NotAllowed { project: transaction.project().clone(), objection })
            }
            None => Ok(()),
        }
    }

    /// Refuses a plan that its project may not run, or that spells an endpoint differently from the workers. Returns
    /// why some of its trials would have to wait: a worker with their endpoint may yet come.
    pub async fn vet(&self, plan: &Plan) -> Result<Vec<CoordinatorError>> {
        let transaction = self.store.read().await?;
        let (offered, ()) = try_join!(
            async { Ok(Offered::read(&transaction, self.driver()).await?) },
            self.check_allowed(&transaction, plan)
        )?;
        let obstacles = plan.endpoints.iter().filter_map(|endpoint| offered.obstacle(plan, endpoint));
        let may_pass = |obstacle| match obstacle {
            CoordinatorError::NoWorker(_)
            | CoordinatorError::NoValidator(_)
            | CoordinatorError::WorkerPassedOver { .. } => Ok(obstacle),
            _ => Err(obstacle),
        };
        obstacles.map(may_pass).collect()
    }

    /// What the living workers have under the names of the plan's endpoints.
    pub async fn endpoints_serving(&self, plan: &Plan) -> Result<Vec<Endpoint>> {
        let offered = Offered::read(&self.store.read().await?, self.driver()).await?;
        Ok(plan.endpoints.iter().filter_map(|planned| offered.first_serving(planned)).cloned().collect())
    }

    /// Starts a new run of a stored run's plan, if the workers can serve it.
    pub async fn rerun(&self, id: RunId) -> Result<RunId> {
        let transaction = self.store.read().await?;
        let run = probe(&transaction, id).await?;
        let plan = transaction.plan_of(&run).await?;
        drop(transaction);
        match self.vet(&plan).await?.pop() {
            Some(obstacle) => Err(obstacle),
            None => self.start(&plan).await,
        }
    }

    /// Takes a run over, to finish its missing and unmeasured trials. Its leases are freed at once; if
    /// another process still works on it, that one is granted nothing more.
    ///
    /// What the run has spent still counts against its budget, unless `renew_budget` grants that again.
    pub async fn resume(&self, id: RunId, renew_budget: bool) -> Result<()> {
        let transaction = self.store.write().await?;
        let (mut run, now) = (crate::unpruned(probe(&transaction, id).await?)?, transaction.now());
        match (&run.driver, &self.driver) {
            // Whoever submitted it may have named any address and variable, which only a worker checks.
            (None, Some(_)) => return Err(CoordinatorError::BelongsToServer(id)),
            // Its workers have their leases still, and freeing them would repeat their calls.
            (None, None) if run.status == Status::Running => return Ok(()),
            _ => {}
        }
        let mut cells = transaction.cells(id).await?;
        for cell in &mut cells {
            // A cell with no trial to try again gets no call, and so would not stop a second time.
            cell.counts.stopped_early &= cell.counts.unmeasured == 0;
            cell.counts.unmeasured = 0;
            cell.progress.subtotals.forget_all_unmeasured();
            (cell.progress.leased, cell.progress.rejections, cell.progress.stopped) = (0, 0, None);
            cell.progress.last_answered = 0;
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
        transaction.record(ActivityKind::Resume, &run.title());
        transaction.reopen_trials(id);
        transaction.save_cells(cells.iter().map(|cell| (id, cell)));
        transaction.update_run(&run);
        Ok(transaction.commit().await?)
    }

    /// Grants no more calls for a run. Answers that come within [`Run::CANCEL_GRACE_MS`] are still kept.
    pub async fn cancel(&self, id: RunId) -> Result<()> {
        let transaction = self.store.write().await?;
        let (mut run, now) = (existing(&transaction, id).await?, transaction.now());
        if run.status != Status::Running {
            return Err(CoordinatorError::AlreadyIs(id, run.status));
        }
        run.cancel(now);
        transaction.record(ActivityKind::Cancel, &run.title());
        transaction.update_run(&run);
        Ok(transaction.commit().await?)
    }

    /// Closes a local run whose process is leaving, unless it has ended or been taken over.
    pub async fn leave(&self, id: RunId) -> Result<()> {
        let transaction = self.store.write().await?;
        let mut run = existing(&transaction, id).await?;
        if run.status == Status::Running && run.driver == self.driver {
            run.progress.cut_short = Some(CutShort::Interrupted);
            let cells = transaction.cells(id).await?;
            run.close(&cells, transaction.now());
            transaction.update_run(&run);
        }
        Ok(transaction.commit().await?)
    }
}

pub fn require_models(plan: &Plan) -> Result<()> {
    if plan.models.is_empty() { Err(CoordinatorError::NoModels(plan.name.clone())) } else { Ok(()) }
}

pub(crate) async fn require_cases(transaction: &Transaction, plan: &Plan) -> Result<()> {
    if transaction.has_cases(&plan.cases).await? { Ok(()) } else { Err(CoordinatorError::NoCases) }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Starter<'a> {
    /// With the driver of a local run.
    Command(Option<&'a str>),
    AppliedCampaign,
}

pub(crate) async fn start_run(
    transaction: &Transaction,
    plan: &Plan,
    kind: RunKind,
    starter: Starter<'_>,
) -> probity_store::Result<Run> {
    let (id, now) = (transaction.new_run_id().await?, transaction.now());
    let driver = if let Starter::Command(driver) = starter { driver } else { None };
    if kind == RunKind::Probe {
        transaction.save_baseline(id, &probity_queries::next_baseline(transaction, &plan.name, None).await?);
    }
    let run = Run {
        id,
        kind,
        project: transaction.project().clone(),
        author: transaction.scope().author.as_deref().map(str::to_owned),
        campaign: plan.name.clone(),
        plan: transaction.save_plan(plan),
        status: Status::Running,
        driver: driver.map(str::to_owned),
        started_at: now,
        finished_at: None,
        outline: Outline {
            scheduled: plan.schedule.is_some() && driver.is_none(),
            applied: starter == Starter::AppliedCampaign,
            ..Outline::of(plan, rand::random::<u32>().into())
        },
        progress: RunProgress {
            budget: plan.budget,
            resumed_at: now,
            seen_at: now,
            health: vec![Health::default(); plan.models.len()],
            ..RunProgress::default()
        },
    };
    transaction.insert_run(&run, &cells_of(plan));
    tracing::info!(run = %id, project = %run.project, campaign = plan.name, %kind, trials = plan.planned_trials(), "a run started");
    Ok(run)
}

async fn existing(transaction: &Transaction, id: RunId) -> Result<Run> {
    transaction.run(id).await?.ok_or(CoordinatorError::UnknownRun(id))
}

async fn probe(transaction: &Transaction, id: RunId) -> Result<Run> {
    Some(existing(transaction, id).await?)
        .filter(|run| run.kind.is_driven())
        .ok_or(CoordinatorError::MadeNoCalls(id))
}

fn cells_of(plan: &Plan) -> Vec<RunCell> {
    let cells = (0..).zip(plan.cells()).zip(plan.revisions()).map(|((index, cell), revision)| RunCell {
        index,
        label: {
            let [model, schema, prompt] = plan.names_of(cell);
            CellLabel { model, schema, prompt, mode: plan.models[cell.model].mode, revision }
        },
        counts: Counts {
            method: if plan.stop_early { Method::Sequential } else { Method::Wilson },
            ..Counts::default()
        },
        progress: CellProgress {
            model: cell.model,
            schema: cell.schema,
            repair: plan.search.as_ref().map(|step| step.variants[cell.model].repair),
            stop_rule: plan.stop_early.then(StopRule::default),
            subtotals: Subtotals::new(&plan.slicing, plan.require),
            greedy: plan.models[cell.model].is_greedy(),
            model_id: format!("{}:{}", plan.endpoint_of(cell.model).name, plan.models[cell.model].id),
            is_app: plan.endpoint_of(cell.model).app.is_some(),
            ..CellProgress::default()
        },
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
