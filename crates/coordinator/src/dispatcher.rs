//! Turns check-ins into rounds. Those that arrive while one round commits share the next, so the cost
//! of the write lock and the disk flush is spread as load grows.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use probity_domain::{Assignment, CallResult, Checkin, Lease, Millis, WorkerProfile};
use probity_store::{Store, Transaction};
use tokio::sync::{mpsc, oneshot};

use crate::{CoordinatorError, Result, plans::Plans, round::Round, schedules};

const CHECKINS_PER_ROUND: usize = 256;
/// With no check-ins, a round still runs this often to start schedules, expire leases and close runs.
const IDLE_ROUND: Duration = Duration::from_millis(500);
/// A database that takes longer has stopped answering, and its connection is given up.
const LONGEST_ROUND: Duration = Duration::from_secs(60);
const SWEEP_EVERY_MS: Millis = 400;
/// After its own start or a database outage, a coordinator gives workers this long to show that they
/// are alive before it takes their leases: the silence was not theirs.
const GRACE_MS: Millis = 2 * Lease::HEARTBEAT_MS as Millis;

type Request = (Checkin, oneshot::Sender<Result<Assignment>>);

#[derive(Clone)]
pub(crate) struct Dispatcher {
    requests: mpsc::Sender<Request>,
    call_counts: Arc<Mutex<BTreeMap<&'static str, u64>>>,
}

impl Dispatcher {
    /// The task ends when the last handle is dropped.
    pub fn start(store: Store, driver: Option<String>) -> Self {
        let (sender, receiver) = mpsc::channel(CHECKINS_PER_ROUND);
        tokio::spawn(
            Rounds {
                store,
                driver,
                plans: Plans::default(),
                workers: HashMap::new(),
                sweep_at: 0,
                expire_from: None,
            }
            .run(receiver),
        );
        Self { requests: sender, call_counts: Arc::default() }
    }

    pub async fn exchange(&self, checkin: Checkin) -> Result<Assignment> {
        let stopped = || CoordinatorError::Unavailable("the coordinator has stopped".to_owned());
        let (reply, assignment) = oneshot::channel();
        let results = checkin.completions.iter().map(|completion| match &completion.result {
            CallResult::Measured(..) => "answered",
            CallResult::Unmeasured(fault) => fault.kind.name(),
        });
        let results: Vec<_> = results.collect();
        self.requests.send((checkin, reply)).await.map_err(|_| stopped())?;
        let assignment = assignment.await.map_err(|_| stopped())??;
        let mut counts = self.call_counts.lock().unwrap_or_else(PoisonError::into_inner);
        results.into_iter().for_each(|result| *counts.entry(result).or_default() += 1);
        Ok(assignment)
    }

    pub fn call_counts(&self) -> Vec<(&'static str, u64)> {
        self.call_counts.lock().unwrap_or_else(PoisonError::into_inner).clone().into_iter().collect()
    }
}

struct Rounds {
    store: Store,
    driver: Option<String>,
    plans: Plans,
    /// Each with the time when its row was last marked as seen.
    workers: HashMap<String, (Arc<WorkerProfile>, Millis)>,
    sweep_at: Millis,
    expire_from: Option<Millis>,
}

impl Rounds {
    async fn run(mut self, mut receiver: mpsc::Receiver<Request>) {
        loop {
            let mut requests = Vec::new();
            let received =
                tokio::time::timeout(IDLE_ROUND, receiver.recv_many(&mut requests, CHECKINS_PER_ROUND));
            match received.await {
                Ok(0) => return,
                // A local run has one worker, and nothing to do without it.
                Err(_) if self.driver.is_some() => continue,
                _ => {}
            }
            // Calls granted to a worker that has stopped waiting would be lost until their leases expire.
            requests.retain(|(_, reply): &Request| !reply.is_closed());
            let (checkins, replies): (Vec<_>, Vec<_>) = requests.into_iter().unzip();
            let timed_out =
                |_| Err(CoordinatorError::Unavailable("the database is not answering".to_owned()));
            let answers =
                tokio::time::timeout(LONGEST_ROUND, self.round(checkins)).await.unwrap_or_else(timed_out);
            let answers = answers.unwrap_or_else(|error| {
                if self.expire_from.take().is_some() {
                    tracing::warn!(%error, "a round failed; workers will send their results again");
                }
                replies.iter().map(|_| Err(CoordinatorError::Unavailable(error.to_string()))).collect()
            });
            for (reply, answer) in replies.into_iter().zip(answers) {
                // A worker that has gone sends its results again, and its new leases expire.
                let _ = reply.send(answer);
            }
        }
    }

    async fn round(&mut self, checkins: Vec<Checkin>) -> Result<Vec<Result<Assignment>>> {
        let mut transaction = self.store.write().await?;
        let now = transaction.now();
        let (mut wishes, mut known) = (Vec::new(), Vec::new());
        for checkin in checkins {
            let profile = self.profile(&checkin.worker, &mut transaction).await?;
            wishes.push(profile.clone().map(|profile| (profile, checkin.free_slots)));
            known.extend(profile.map(|profile| (profile, checkin)));
        }

        if self.driver.is_none() && now >= self.sweep_at {
            schedules::start_due(&mut transaction).await?;
        }
        let mut round = Round::open(&mut transaction, self.driver.as_deref(), &mut self.plans).await?;
        round.record(known).await?;
        let may_expire = now >= *self.expire_from.get_or_insert(now + GRACE_MS);
        if now >= self.sweep_at {
            self.sweep_at = now + SWEEP_EVERY_MS;
            self.workers.retain(|_, (_, seen_at)| now - *seen_at < Lease::TERM_MS);
            round.note_unserved_models().await?;
            if may_expire {
                round.expire_leases().await?;
            }
        }
        let mut answers = Vec::new();
        for wish in wishes {
            answers.push(match wish {
                Some((profile, free_slots)) => Ok(round.grant(&profile, free_slots).await?),
                None => Err(CoordinatorError::UnknownWorker),
            });
        }
        round.finish().await?;
        transaction.commit().await?;
        Ok(answers)
    }

    /// Looks a worker up, as it may have joined through another coordinator, and marks it as seen.
    async fn profile(
        &mut self,
        id: &str,
        transaction: &mut Transaction,
    ) -> Result<Option<Arc<WorkerProfile>>> {
        if !self.workers.contains_key(id) {
            let joined = transaction.workers(self.driver.as_deref()).await?;
            let found = joined.into_iter().find(|worker| worker.profile.id == id);
            self.workers
                .extend(found.map(|worker| (id.to_owned(), (Arc::new(worker.profile), worker.seen_at))));
        }
        let Some((profile, seen_at)) = self.workers.get_mut(id) else { return Ok(None) };
        if transaction.now() - *seen_at >= Lease::HEARTBEAT_MS as Millis {
            transaction.save_worker(profile, self.driver.as_deref()).await?;
            *seen_at = transaction.now();
        }
        Ok(Some(profile.clone()))
    }
}
