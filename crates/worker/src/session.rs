//! The worker's loop: check in, start what was granted, wait for a result or the next check-in.

use std::{collections::HashMap, sync::Arc, time::Duration};

use probity_domain::{Assignment, Completion, Fault, FaultKind, Grant, Lease};
use probity_proto::{self as proto, work_client::WorkClient};
use prost::Message;
use tokio::{
    task::{self, JoinError, JoinSet},
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;
use tonic::{
    Code, Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::Channel,
};

use crate::{
    Worker, WorkerError,
    call::{Call, without_a_call},
    cause_of,
    pacer::Pacer,
    plans::{Plans, ReadyPlan},
};

const HEARTBEAT: Duration = Duration::from_millis(Lease::HEARTBEAT_MS);
const RETRY_WAITS: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(2));

pub(crate) struct Session {
    worker: Worker,
    coordinator: WorkClient<InterceptedService<Channel, Credentials>>,
    drain: CancellationToken,
    joined: bool,
    plans: Plans,
    /// By endpoint name and model.
    pacers: HashMap<(String, String), Arc<Pacer>>,
    calls: JoinSet<Option<Completion>>,
    under_way: HashMap<task::Id, Lease>,
    /// Kept, and their slots with them, until the coordinator says that they are stored. So a crash
    /// repeats at most `concurrency` calls.
    unreported: Vec<proto::Completion>,
    returned: Vec<Lease>,
    heartbeat_at: Instant,
}

impl Session {
    pub fn new(worker: Worker, channel: Channel, drain: CancellationToken) -> Self {
        Self {
            coordinator: WorkClient::with_interceptor(channel, Credentials(worker.authorization.clone()))
                .max_decoding_message_size(proto::MAX_PLAN_BYTES),
            worker,
            drain,
            joined: false,
            plans: Plans::default(),
            pacers: HashMap::new(),
            calls: JoinSet::new(),
            under_way: HashMap::new(),
            unreported: Vec::new(),
            returned: Vec::new(),
            heartbeat_at: Instant::now() + HEARTBEAT,
        }
    }

    pub async fn run(mut self) -> Result<(), WorkerError> {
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
                    if self.worker.patience.is_some_and(|patience| failing_for >= patience) {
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
        let wants_work = !draining && self.calls.len() < self.worker.profile.concurrency as usize;
        tokio::select! {
            Some(ended) = self.calls.join_next_with_id() => self.collect(ended),
            () = sleep_until(if wants_work { ask_again.min(self.heartbeat_at) } else { self.heartbeat_at }) => {}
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
                tracing::error!(lease = ?self.under_way.remove(&error.id()), %error, "a call panicked")
            }
        }
    }

    /// Returns when to ask for more work.
    async fn check_in(&mut self) -> Result<Instant, Status> {
        if !self.joined {
            let profile = proto::WorkerProfile::from(self.worker.profile.clone());
            self.coordinator.join(profile).await?;
            self.joined = true;
            tracing::info!(worker = self.worker.profile.name, "joined the coordinator");
        }
        let (checkin, sent_at) = (self.checkin(), Instant::now());
        let (reported, heartbeat) = (checkin.completions.len(), sent_at >= self.heartbeat_at);
        let reply = self.coordinator.exchange(checkin).await?;
        let received_at = Instant::now();
        self.unreported.drain(..reported);
        self.returned.clear();
        if heartbeat {
            self.heartbeat_at = sent_at + HEARTBEAT;
        }
        let assignment = Assignment::try_from(reply.into_inner())?;
        let mut grants = assignment.grants.into_iter();
        while let Some(grant) = grants.next() {
            match self.plan(&grant.plan).await {
                Ok(Ok(ready)) => self.start(grant, ready, received_at),
                Ok(Err(fault)) => self.unreported.push(without_a_call(grant.lease, fault).into()),
                Err(error) => {
                    self.returned.extend([grant].into_iter().chain(grants).map(|grant| grant.lease));
                    return Err(error);
                }
            }
        }
        Ok(received_at + Duration::from_millis(assignment.ask_again_ms.into()))
    }

    fn checkin(&self) -> proto::Checkin {
        let mut bytes = 0;
        let fitting = self.unreported.iter().take_while(|completion| {
            let first = bytes == 0;
            bytes += completion.encoded_len();
            first || bytes < proto::MAX_CHECKIN_BYTES / 2
        });
        let completions: Vec<_> = fitting.cloned().collect();
        let left_over = &self.unreported[completions.len()..];
        let mut held = Vec::new();
        if Instant::now() >= self.heartbeat_at {
            held.extend(self.under_way.values().map(|lease| proto::Lease::from(*lease)));
            held.extend(left_over.iter().filter_map(|completion| completion.lease));
        }
        let free_slots =
            self.worker.profile.concurrency.saturating_sub((self.calls.len() + left_over.len()) as u32);
        proto::Checkin {
            worker: self.worker.profile.id.clone(),
            completions,
            returned: self.returned.iter().map(|lease| (*lease).into()).collect(),
            held,
            free_slots: if self.drain.is_cancelled() { 0 } else { free_slots },
        }
    }

    /// A plan that this worker cannot compile, as from a newer version, stops its run and not the worker.
    async fn plan(&mut self, id: &str) -> Result<Result<Arc<ReadyPlan>, Fault>, Status> {
        if let Some(ready) = self.plans.get(id) {
            return Ok(Ok(ready));
        }
        let document = self.coordinator.get_plan(proto::PlanId { id: id.to_owned() }).await?;
        let unusable =
            |error| Fault::new(FaultKind::Rejected, format!("a worker cannot use this plan: {error}"));
        Ok(ReadyPlan::compile(id, &document.get_ref().json)
            .map(|ready| self.plans.add(ready))
            .map_err(unusable))
    }

    /// Only a courtesy: a silent worker is soon taken for gone.
    async fn leave(&mut self) {
        let leaving = self.coordinator.leave(proto::WorkerId { id: self.worker.profile.id.clone() });
        let _ = tokio::time::timeout(RETRY_WAITS.1, leaving).await;
    }

    fn start(&mut self, grant: Grant, ready: Arc<ReadyPlan>, granted_at: Instant) {
        let model = ready.plan.cell(grant.cell as usize).model;
        let endpoint = &ready.plan.endpoint_of(model).name;
        // Only the name is taken from the plan: the address and the key are always this worker's own.
        let Some(client) = self.worker.clients.get(endpoint).cloned() else {
            return self.returned.push(grant.lease);
        };
        let pacer =
            self.pacers.entry((endpoint.clone(), ready.plan.models[model].id.clone())).or_default().clone();
        let (lease, start) = (grant.lease, granted_at + Duration::from_millis(grant.delay_ms.into()));
        let call = Call { grant, start, ready, client, pacer, drain: self.drain.clone() };
        self.under_way.insert(self.calls.spawn(call.make()).id(), lease);
    }
}

/// Whether trying again can help.
fn may_pass(status: &Status) -> bool {
    !matches!(
        status.code(),
        Code::InvalidArgument | Code::Unauthenticated | Code::PermissionDenied | Code::Unimplemented
    )
}

struct Credentials(Option<AsciiMetadataValue>);

impl Interceptor for Credentials {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(authorization) = &self.0 {
            request.metadata_mut().insert("authorization", authorization.clone());
        }
        Ok(request)
    }
}
