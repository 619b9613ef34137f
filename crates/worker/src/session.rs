//! The worker's loop: check in, start what was granted, wait for a result or the next check-in.

use std::{collections::HashMap, mem, sync::Arc, time::Duration};

use probity_domain::{Assignment, Completion, Lease, WorkerProfile};
use probity_proto as proto;
use prost::Message;
use tokio::{
    task::{self, JoinError, JoinSet},
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;
use tonic::{Code, Status};

use crate::{
    Link, Worker, WorkerError,
    call::Caller,
    cause_of,
    coordinator::{self, Coordinator},
    documents::Documents,
    heartbeat::HeldLeases,
};

const RETRY_WAITS: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(2));
/// Results of more than this together are sent over [`Link::bulk`].
const SMALL_RESULTS_BYTES: usize = 32 << 10;
/// A check-in has no more results than this, unless one alone is larger.
const MOST_RESULTS_BYTES: usize = 1 << 20;

pub(crate) struct Session {
    profile: WorkerProfile,
    patience: Option<Duration>,
    control: Coordinator,
    bulk: Coordinator,
    caller: Arc<Caller>,
    drain: CancellationToken,
    joined: bool,
    calls: JoinSet<Option<Completion>>,
    under_way: HashMap<task::Id, Lease>,
    held: HeldLeases,
    /// Kept, and their slots with them, until the coordinator says that they are stored. So a crash
    /// repeats at most `concurrency` calls.
    unreported: Vec<proto::Completion>,
    returned: Vec<Lease>,
}

impl Session {
    pub fn new(worker: Worker, link: Link, drain: CancellationToken) -> Self {
        let Worker { profile, clients, validators, patience, authorization } = worker;
        let [control, bulk] =
            [link.control, link.bulk].map(|channel| coordinator::connect(channel, authorization.clone()));
        let documents = Documents::new(bulk.clone());
        Self {
            profile,
            patience,
            control,
            bulk,
            caller: Arc::new(Caller {
                clients,
                validators,
                documents,
                pacers: Default::default(),
                drain: drain.clone(),
            }),
            drain,
            joined: false,
            calls: JoinSet::new(),
            under_way: HashMap::new(),
            held: HeldLeases::default(),
            unreported: Vec::new(),
            returned: Vec::new(),
        }
    }

    pub async fn run(self) -> Result<(), WorkerError> {
        let heartbeat = self.held.clone().keep_alive(self.control.clone(), self.profile.id.clone());
        tokio::select! {
            ended = self.work() => ended,
            never = heartbeat => match never {},
        }
    }

    async fn work(mut self) -> Result<(), WorkerError> {
        let mut failing_since = None;
        loop {
            while let Some(ended) = self.calls.try_join_next_with_id() {
                self.collect(ended);
            }
            if self.drain.is_cancelled() && self.calls.is_empty() && !self.has_news() {
                self.leave().await;
                return Ok(());
            }
            match self.check_in().await {
                Ok(ask_again) => {
                    if failing_since.take().is_some() {
                        tracing::info!("the coordinator answers again");
                    }
                    self.wait_for_news(ask_again).await;
                }
                Err(status) if may_pass(&status) => {
                    if failing_since.is_none() {
                        tracing::warn!(
                            cause = cause_of(&status),
                            "cannot check in; keeping results and trying again"
                        );
                    }
                    let failing_for = failing_since.get_or_insert_with(Instant::now).elapsed();
                    if self.patience.is_some_and(|patience| failing_for >= patience) {
                        return Err(status.into());
                    }
                    self.joined &= status.code() != Code::NotFound;
                    tokio::time::sleep(failing_for.clamp(RETRY_WAITS.0, RETRY_WAITS.1)).await;
                }
                Err(status) => return Err(status.into()),
            }
        }
    }

    fn has_news(&self) -> bool {
        !self.unreported.is_empty() || !self.returned.is_empty()
    }

    async fn wait_for_news(&mut self, ask_again: Instant) {
        let draining = self.drain.is_cancelled();
        if self.has_news() || draining && self.calls.is_empty() {
            return;
        }
        let wants_work = !draining && self.calls.len() < self.profile.concurrency as usize;
        tokio::select! {
            Some(ended) = self.calls.join_next_with_id() => self.collect(ended),
            () = sleep_until(ask_again), if wants_work => {}
            () = self.drain.cancelled(), if !draining => {}
        }
    }

    fn collect(&mut self, ended: Result<(task::Id, Option<Completion>), JoinError>) {
        match ended {
            Ok((id, Some(completion))) => {
                self.under_way.remove(&id);
                self.unreported.push(completion.into());
            }
            Ok((id, None)) => self.returned.extend(self.under_way.remove(&id)),
            // Its lease is left to expire, which the coordinator counts against the trial.
            Err(error) => {
                let lease = self.under_way.remove(&error.id());
                self.held.lock().retain(|held, _| Some(*held) != lease);
                tracing::error!(?lease, %error, "a call panicked");
            }
        }
    }

    /// Returns when to ask for more work.
    async fn check_in(&mut self) -> Result<Instant, Status> {
        if !self.joined {
            let profile = proto::WorkerProfile::from(self.profile.clone());
            self.control.join(profile).await?;
            self.joined = true;
            tracing::info!(worker = self.profile.name, "joined the coordinator");
        }
        let (worker, mut completions) = (self.profile.id.clone(), self.next_results());
        if completions.iter().map(Message::encoded_len).sum::<usize>() > SMALL_RESULTS_BYTES {
            let (count, completions) = (completions.len(), mem::take(&mut completions));
            self.bulk
                .exchange(proto::Checkin { worker: worker.clone(), completions, ..Default::default() })
                .await?;
            self.forget_stored(count);
        }
        let reported = completions.len();
        let busy = self.calls.len() + self.unreported.len() - reported;
        let checkin = proto::Checkin {
            worker,
            completions,
            returned: self.returned.iter().map(|lease| (*lease).into()).collect(),
            held: Vec::new(),
            free_slots: if self.drain.is_cancelled() {
                0
            } else {
                self.profile.concurrency.saturating_sub(busy as u32)
            },
        };
        let reply = self.control.exchange(checkin).await?;
        let received_at = Instant::now();
        let assignment = Assignment::try_from(reply.into_inner())?;

        self.forget_stored(reported);
        let mut held = self.held.lock();
        for lease in self.returned.drain(..) {
            held.remove(&lease);
        }
        for grant in assignment.grants {
            let lease = grant.lease;
            let start = received_at + Duration::from_millis(grant.delay_ms.into());
            let dropped = held.entry(lease).or_default().clone();
            self.under_way
                .insert(self.calls.spawn(self.caller.clone().call(grant, start, dropped)).id(), lease);
        }
        Ok(received_at + Duration::from_millis(assignment.ask_again_ms.into()))
    }

    fn next_results(&self) -> Vec<proto::Completion> {
        let mut bytes = 0;
        let fitting = self.unreported.iter().take_while(|completion| {
            let first = bytes == 0;
            bytes += completion.encoded_len();
            first || bytes < MOST_RESULTS_BYTES
        });
        fitting.cloned().collect()
    }

    /// Frees the slots and the leases of so many of the oldest results.
    fn forget_stored(&mut self, count: usize) {
        let mut held = self.held.lock();
        for lease in self.unreported.drain(..count).filter_map(|completion| completion.lease) {
            held.remove(&lease.into());
        }
    }

    /// Only a courtesy: a silent worker is soon taken for gone.
    async fn leave(&mut self) {
        let leaving = self.control.leave(proto::WorkerId { id: self.profile.id.clone() });
        let _ = tokio::time::timeout(RETRY_WAITS.1, leaving).await;
    }
}

/// Whether trying again can help.
fn may_pass(status: &Status) -> bool {
    !matches!(
        status.code(),
        Code::InvalidArgument | Code::Unauthenticated | Code::PermissionDenied | Code::Unimplemented
    )
}
