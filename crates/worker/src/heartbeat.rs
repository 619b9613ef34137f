//! Keeps leases alive. It runs beside the worker's loop, so that no large result or slow reply holds it up.

use std::{
    collections::HashSet,
    convert::Infallible,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use probity_domain::Lease;
use probity_proto::Checkin;
use tokio::{
    task::JoinSet,
    time::{sleep, timeout},
};

use crate::coordinator::Coordinator;

/// From a lease's grant until its result is stored or it is given back.
#[derive(Clone, Default)]
pub(crate) struct HeldLeases(Arc<Mutex<HashSet<Lease>>>);

impl HeldLeases {
    pub fn lock(&self) -> MutexGuard<'_, HashSet<Lease>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn keep_alive(self, coordinator: Coordinator, worker: String) -> Infallible {
        let mut beats = JoinSet::new();
        loop {
            sleep(Duration::from_millis(Lease::HEARTBEAT_MS)).await;
            while beats.try_join_next().is_some() {}
            let held: Vec<_> = self.lock().iter().map(|lease| (*lease).into()).collect();
            if !held.is_empty() {
                let checkin = Checkin { worker: worker.clone(), held, ..Checkin::default() };
                let mut coordinator = coordinator.clone();
                // Its errors are left to the worker's loop, which meets them too.
                let beat = async move { drop(coordinator.exchange(checkin).await) };
                beats.spawn(timeout(Duration::from_millis(Lease::TERM_MS as u64), beat));
            }
        }
    }
}
