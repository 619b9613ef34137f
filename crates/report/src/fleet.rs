//! A server's workers, its queue and its quotas, as they are now.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use probity_domain::{Millis, RunKind, RunSummary, timestamp};
use probity_quota::Ledger;
use probity_store::{Result, Transaction};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Fleet {
    #[schema(value_type = String, format = DateTime)]
    pub now: Timestamp,
    /// A worker that has gone silent is listed for an hour.
    pub workers: Vec<FleetWorker>,
    /// The running runs that these workers share, oldest first.
    pub queue: Vec<QueuedRun>,
    pub quotas: Vec<ModelQuota>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct FleetWorker {
    pub name: String,
    pub alive: bool,
    #[schema(value_type = String, format = DateTime)]
    pub seen_at: Timestamp,
    pub slots: u32,
    pub leases: u64,
    pub endpoints: Vec<String>,
    /// Why it is granted no trials.
    pub passed_over: Option<String>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct QueuedRun {
    #[serde(flatten)]
    pub summary: RunSummary,
    /// Trials that are neither finished nor in flight.
    pub waiting: u64,
    pub models: Vec<ModelState>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ModelState {
    pub model: String,
    pub throttled: bool,
    pub unserved: bool,
}

/// For a model that was called in the last ten minutes.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ModelQuota {
    pub endpoint: String,
    pub model: String,
    /// The pace that the provider's replies allow, if they have set one.
    pub per_minute: Option<u64>,
    /// Until its next call may start.
    pub wait_ms: u64,
}

pub async fn fleet(transaction: &Transaction) -> Result<Fleet> {
    let (now, records) = (transaction.now(), transaction.workers(None).await?);
    let leases: HashMap<_, _> = transaction.leases_by_worker().await?.into_iter().collect();
    let workers = records.iter().map(|worker| FleetWorker {
        name: worker.profile.name.clone(),
        alive: worker.is_alive(now),
        seen_at: timestamp(worker.seen_at),
        slots: worker.profile.concurrency,
        leases: leases.get(&worker.profile.id).copied().unwrap_or(0),
        endpoints: worker.profile.endpoints.iter().map(|endpoint| endpoint.name.clone()).collect(),
        passed_over: worker.profile.version_mismatch().map(str::to_owned),
    });
    let mut workers: Vec<_> = workers.collect();
    workers.sort_by(|left, right| (!left.alive, &left.name).cmp(&(!right.alive, &right.name)));
    let endpoints = records.iter().flat_map(|worker| &worker.profile.endpoints);
    let accounts = endpoints.map(|endpoint| (endpoint.account(), endpoint.name.as_str())).collect();
    Ok(Fleet {
        now: timestamp(now),
        workers,
        queue: queue(transaction).await?,
        quotas: quotas(transaction, accounts).await?,
    })
}

async fn queue(transaction: &Transaction) -> Result<Vec<QueuedRun>> {
    let (mut queue, now) = (Vec::new(), transaction.now());
    for run in transaction.running(None).await?.into_iter().filter(|run| run.kind == RunKind::Probe) {
        let (summary, cells) = (crate::summary(transaction, &run).await?, transaction.cells(run.id).await?);
        let models = run.progress.health.iter().enumerate().filter_map(|(model, health)| {
            Some(ModelState {
                model: cells.iter().find(|cell| cell.progress.model == model)?.label.model.clone(),
                throttled: health.hold.as_ref().is_some_and(|hold| hold.lasts_at(now)),
                unserved: health.unserved.is_some(),
            })
        });
        let waiting = summary.planned.saturating_sub(summary.trials + summary.unmeasured + summary.in_flight);
        queue.push(QueuedRun { summary, waiting, models: models.collect() });
    }
    Ok(queue)
}

async fn quotas(transaction: &Transaction, accounts: BTreeMap<String, &str>) -> Result<Vec<ModelQuota>> {
    let (mut quotas, now) = (Vec::new(), transaction.now());
    for (account, endpoint) in accounts {
        let mut ledger: Ledger = transaction.ledger(&account).await?.unwrap_or_default();
        ledger.forget_what_is_stale(now as f64 / 1000.0);
        quotas.extend(ledger.models().map(|(model, opening)| ModelQuota {
            endpoint: endpoint.to_owned(),
            model: model.to_owned(),
            per_minute: opening.per_minute.map(|pace| pace.round() as u64),
            wait_ms: ((opening.at * 1000.0) as Millis - now).max(0) as u64,
        }));
    }
    quotas.sort_by(|left, right| (&left.endpoint, &left.model).cmp(&(&right.endpoint, &right.model)));
    Ok(quotas)
}
