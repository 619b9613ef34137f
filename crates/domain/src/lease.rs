use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::{
    CallFacts, CallResult, Code, Derived, Endpoint, Millis, Perturbation, Plan, RateSignals, RepairTurn,
    RunId,
};

/// The right to make one call for one trial. Each grant of a trial raises `number`, and only a result
/// that carries the trial's current number is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lease {
    pub run: RunId,
    pub trial: u64,
    pub number: u32,
}

impl Lease {
    /// How often a worker says which leases it still holds.
    pub const HEARTBEAT_MS: u64 = 3_000;
    /// How long a lease lasts without a heartbeat.
    pub const TERM_MS: i64 = 15_000;
}

/// Who a worker is and what it can call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerProfile {
    /// New for each start of a worker.
    pub id: String,
    pub name: String,
    pub concurrency: u32,
    pub endpoints: Vec<Endpoint>,
    /// Its [`Plan::VERSION`].
    #[serde(default)]
    pub plan_version: u32,
    /// The fingerprints of the classes that its operator named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub validators: Vec<String>,
}

impl WorkerProfile {
    /// A class of the plan's that it does not offer, and without which it is granted none of the plan's trials.
    pub fn lacks<'a>(&self, plan: &'a Plan) -> Option<&'a Code> {
        let mut classes = plan.schemas.iter().flat_map(|schema| &schema.code);
        classes.find(|code| !self.validators.contains(&code.fingerprint))
    }

    /// Why it is granted no trials, if it might not understand their plans or grade them as this version does.
    pub fn version_mismatch(&self) -> Option<&'static str> {
        match self.plan_version.cmp(&Plan::VERSION) {
            Ordering::Less => Some("it runs an older Probity than the server, and must be upgraded"),
            Ordering::Equal => None,
            Ordering::Greater => Some("it runs a newer Probity than the server, which must be upgraded"),
        }
    }
}

/// A worker's half of an exchange: its results, its heartbeat and its wish for more work.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checkin {
    pub worker: String,
    pub completions: Vec<Completion>,
    /// Leases given back without a call.
    pub returned: Vec<Lease>,
    /// Leases to extend.
    pub held: Vec<Lease>,
    pub free_slots: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    pub lease: Lease,
    pub result: CallResult,
    pub facts: CallFacts,
    pub signals: RateSignals,
    /// Only with the first answer to a case, under `perturb`.
    pub derived: Derived,
}

/// The coordinator's half of an exchange. It also says that the check-in's results are stored.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Assignment {
    pub grants: Vec<Grant>,
    /// Held leases whose calls are to be given up.
    pub dropped: Vec<Lease>,
    /// When a worker with free slots should ask again.
    pub ask_again_ms: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    pub lease: Lease,
    pub plan: String,
    pub cell: u32,
    pub case: u32,
    /// The call's place in the account's pace, counted from the grant.
    pub delay_ms: u32,
    /// The trial's time, which its rules see as `now`.
    pub time: Millis,
    /// Empty for a first call.
    pub repairs: Vec<RepairTurn>,
    /// The edit to make to the case, where the call is for a hard case.
    pub perturbation: Option<Box<Perturbation>>,
}
