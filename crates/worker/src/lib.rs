//! Probity's worker. It never sees the database, and never retries a call: the coordinator grants each one.
//!
//! A session checks in over gRPC and gets grants. Each grant becomes a task, which fetches its plan and case,
//! waits for the pacer, calls the provider and grades the answer. The session reports the result with its next
//! check-in, and a heartbeat keeps the lease until then.

mod call;
mod callee;
mod coordinator;
mod documents;
mod grading;
mod grading_time;
mod heartbeat;
mod pacer;
mod session;

use std::{collections::HashMap, error::Error, time::Duration};

use probity_domain::{Endpoint, Plan, WorkerProfile, text::one_line};
pub use probity_provider::SetupError;
use probity_validator::Validators;
use tokio_util::sync::CancellationToken;
use tonic::{Status, metadata::AsciiMetadataValue};

pub use crate::coordinator::Link;
use crate::{callee::Callee, session::Session};

pub struct Worker {
    profile: WorkerProfile,
    /// By endpoint name.
    clients: HashMap<String, Callee>,
    validators: Validators,
    patience: Option<Duration>,
    authorization: Option<AsciiMetadataValue>,
}

/// The coordinator refused this worker, or stayed out of reach for longer than its patience.
#[derive(Debug, thiserror::Error)]
#[error("{}", cause_of(.0))]
pub struct WorkerError(#[from] Status);

fn cause_of(status: &Status) -> String {
    let root = std::iter::successors(status.source(), |&error| error.source()).last();
    one_line(&root.map_or_else(|| status.message().to_owned(), ToString::to_string), 300)
}

impl Worker {
    /// Reads the endpoints' keys from `env`. They go to those endpoints and nowhere else.
    pub fn new(
        name: &str,
        concurrency: u32,
        endpoints: Vec<Endpoint>,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, SetupError> {
        let client = |endpoint: &Endpoint| Ok((endpoint.name.clone(), Callee::new(endpoint, env)?));
        let clients = endpoints.iter().map(client).collect::<Result<_, SetupError>>()?;
        let id = format!("{:032x}", rand::random::<u128>());
        Ok(Self {
            profile: WorkerProfile {
                id,
                name: name.to_owned(),
                concurrency,
                endpoints,
                plan_version: Plan::VERSION,
                validators: Vec::new(),
            },
            clients,
            validators: Validators::default(),
            patience: None,
            authorization: None,
        })
    }

    /// Gets the credentials of the endpoints that use a cloud's identity, so that their lack shows before any call.
    pub async fn signed_in(self) -> Result<Self, SetupError> {
        for callee in self.clients.values() {
            if let Callee::Provider(client) = callee {
                client.sign_in().await?;
            }
        }
        Ok(self)
    }

    /// Offers these classes, and takes the trials of no plan that has another.
    pub fn validating_with(mut self, validators: Validators) -> Self {
        self.profile.validators = validators.fingerprints();
        Self { validators, ..self }
    }

    /// Makes [`Worker::run`] fail once the coordinator has been failing for this long.
    pub fn giving_up_after(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// Sends this `authorization` header with each request.
    pub fn authorised_by(self, authorization: Option<AsciiMetadataValue>) -> Self {
        Self { authorization, ..self }
    }

    /// Works until `drain` is cancelled and the calls under way are finished and stored.
    pub async fn run(self, link: Link, drain: CancellationToken) -> Result<(), WorkerError> {
        Session::new(self, link, drain).run().await
    }
}
