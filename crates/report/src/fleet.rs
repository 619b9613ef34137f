//! A server's workers, its queue and its quotas, as they are now.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::RunSummary;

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
