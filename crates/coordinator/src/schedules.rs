//! Applied campaigns: their ticks, their canaries, and what users ask of them.
//!
//! All of it happens under the write lock, so each tick fires once however many coordinators run.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use probity_domain::{ActivityKind, Millis, Plan, Run, RunId, RunKind, Status};
use probity_store::{Applied, StoreError, Timing, Transaction};

use crate::{
    Coordinator, CoordinatorError, Result,
    control::{Starter, require_cases, require_models, start_run},
};

impl Coordinator {
    /// Saves the plan under its name. Returns the run that it starts if it is new or changed, and has models;
    /// a run of the plan that it replaces is cancelled.
    pub async fn apply(&self, plan: &Plan) -> Result<Option<RunId>> {
        let (id, transaction) = (plan.id(), self.store.write().await?);
        let (old, now) = (transaction.applied(&plan.name).await?, transaction.now());
        if old.as_ref().is_some_and(|old| old.plan == id) {
            return Ok(None);
        }
        require_cases(&transaction, plan).await?;
        if old.is_some() {
            cancel_running(&transaction, &plan.name).await?;
        }
        let run = match plan.models.is_empty() {
            true => None,
            false => Some(start_run(&transaction, plan, RunKind::Probe, Starter::AppliedCampaign).await?.id),
        };
        let timing = Timing {
            schedule: plan.schedule.clone(),
            watch: plan.watch,
            traffic: plan.traffic.clone(),
            keep: plan.keep,
            is_passive: run.is_none(),
            paused: old.is_some_and(|old| old.timing.paused),
            ..Timing::default()
        };
        let timing = rescheduled(timing, now);
        transaction.save_plan(plan);
        transaction.limit_text(&plan.name, plan.keep.unwrap_or_default());
        transaction.record(ActivityKind::Apply, &plan.name);
        transaction.save_applied(&Applied {
            project: transaction.project().clone(),
            name: plan.name.clone(),
            plan: id,
            timing,
        });
        transaction.commit().await?;
        Ok(run)
    }

    /// Ticks that pass during a pause are not made up for.
    pub async fn set_paused(&self, campaign: &str, paused: bool) -> Result<()> {
        let (transaction, mut applied) = self.applied(campaign).await?;
        if applied.timing.paused != paused {
            applied.timing = rescheduled(Timing { paused, ..applied.timing }, transaction.now());
            transaction.save_applied(&applied);
            transaction
                .record(if paused { ActivityKind::Pause } else { ActivityKind::Unpause }, &applied.name);
        }
        Ok(transaction.commit().await?)
    }

    pub async fn run_now(&self, campaign: &str) -> Result<RunId> {
        let (transaction, applied) = self.applied(campaign).await?;
        if let Some(run) =
            running(&transaction, campaign).await?.iter().find(|run| run.kind == RunKind::Probe)
        {
            return Err(CoordinatorError::AlreadyIs(run.id, Status::Running));
        }
        let plan = transaction.plan(&applied.plan).await?;
        require_models(&plan)?;
        self.check_allowed(&transaction, &plan).await?;
        let run = start_run(&transaction, &plan, RunKind::Probe, Starter::AppliedCampaign).await?;
        transaction.record(ActivityKind::Run, &run.title());
        transaction.commit().await?;
        Ok(run.id)
    }

    /// Its runs and events stay. Returns the run of its own that was in progress, and is now cancelled.
    pub async fn remove(&self, campaign: &str) -> Result<Option<RunId>> {
        let (transaction, _) = self.applied(campaign).await?;
        let cancelled = cancel_running(&transaction, campaign).await?;
        transaction.remove_applied(campaign);
        transaction.record(ActivityKind::Remove, campaign);
        transaction.commit().await?;
        Ok(cancelled)
    }

    async fn applied(&self, campaign: &str) -> Result<(Transaction, Applied)> {
        let (name, transaction) = (probity_domain::text::one_line(campaign, 200), self.store.write().await?);
        let applied = transaction.applied(&name).await?.ok_or(CoordinatorError::UnknownCampaign(name))?;
        Ok((transaction, applied))
    }
}

/// With its next tick and canary counted from `now`.
fn rescheduled(timing: Timing, now: Millis) -> Timing {
    let tick_at = timing.schedule.as_ref().and_then(|schedule| schedule.next(now, now).ok());
    Timing { tick_at, canary_at: timing.watch.map(|watch| now + watch.as_millis() as Millis), ..timing }
}

/// Someone's `probity run` of the same name is not the applied campaign's to wait for, or to cancel.
fn is_run_of(run: &Run, campaign: &str) -> bool {
    run.outline.applied && run.campaign == campaign
}

async fn running(transaction: &Transaction, campaign: &str) -> probity_store::Result<Vec<Run>> {
    Ok(transaction.running(None).await?.into_iter().filter(|run| is_run_of(run, campaign)).collect())
}

/// Returns the one that is no canary.
async fn cancel_running(transaction: &Transaction, campaign: &str) -> probity_store::Result<Option<RunId>> {
    let mut runs = running(transaction, campaign).await?;
    for run in &mut runs {
        run.cancel(transaction.now());
        transaction.update_run(run);
    }
    Ok(runs.iter().find(|run| run.kind == RunKind::Probe).map(|run| run.id))
}

/// Starts what is due. A tick that finds its campaign running is passed over, and so are all but one of
/// those that were missed while no coordinator was up.
pub(crate) async fn start_due(transaction: &Transaction, due: Vec<Applied>) -> probity_store::Result<()> {
    let mut by_project = BTreeMap::<_, Vec<_>>::new();
    due.into_iter().for_each(|applied| by_project.entry(applied.project.clone()).or_default().push(applied));
    let projects =
        by_project.into_iter().map(|(project, due)| start_in_project(transaction.in_project(&project), due));
    try_join_all(Vec::from_iter(projects)).await.map(drop)
}

async fn start_in_project(transaction: Transaction, due: Vec<Applied>) -> probity_store::Result<()> {
    let running = transaction.running(None).await?;
    let mut starts = Vec::new();
    for applied in due {
        let busy = running.iter().filter(|run| is_run_of(run, &applied.name)).map(|run| run.kind).collect();
        starts.push(start_one(&transaction, applied, busy));
    }
    try_join_all(starts).await.map(drop)
}

/// `busy` are the kinds of the campaign's running runs.
async fn start_one(
    transaction: &Transaction,
    mut applied: Applied,
    busy: Vec<RunKind>,
) -> probity_store::Result<()> {
    let now = transaction.now();
    let timing = &mut applied.timing;
    let [tick, reprobe, canary] =
        [timing.tick_at, timing.reprobe_at, timing.canary_at].map(|time| time.filter(|time| *time <= now));
    if let (Some(last), Some(schedule)) = (tick, &timing.schedule) {
        timing.tick_at = schedule.next(last, now).ok();
    }
    if canary.is_some() {
        timing.canary_at = timing.watch.map(|watch| now + watch.as_millis() as Millis);
    }
    let kind = if tick.or(reprobe).is_some() && !busy.contains(&RunKind::Probe) {
        timing.reprobed_at = timing.reprobe_at.take().map(|_| now).or(timing.reprobed_at);
        Some(RunKind::Probe)
    } else {
        (canary.is_some() && busy.is_empty()).then_some(RunKind::Canary)
    };
    transaction.save_applied(&applied);
    let Some(kind) = kind.filter(|_| !applied.timing.is_passive) else { return Ok(()) };
    let plan = match transaction.plan(&applied.plan).await {
        Err(StoreError::Unreadable(cause)) => {
            tracing::error!(
                campaign = applied.name,
                cause,
                "a campaign's plan cannot be read, so its tick is passed over"
            );
            return Ok(());
        }
        plan => plan?,
    };
    let plan = if kind == RunKind::Canary { plan.canary() } else { plan };
    start_run(transaction, &plan, kind, Starter::AppliedCampaign).await.map(drop)
}
