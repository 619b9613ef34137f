use serde::{Deserialize, Serialize};

use crate::named_enum;

/// What one reply says of the account's rate limits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RateSignals {
    pub limits: Vec<Limit>,
    /// Seconds to wait. Never set on a success.
    pub retry_after_s: Option<f64>,
}

/// One of the provider's buckets. Any part may be missing from a reply; numbers are finite and not negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub resource: Resource,
    pub limit: Option<u64>,
    pub remaining: Option<u64>,
    /// Seconds until the bucket is full.
    pub reset_s: Option<f64>,
    /// The period that `limit` is for: stated, worked out from `reset_s`, or else a minute.
    pub window_s: f64,
}

impl Limit {
    /// The fastest pace that the stated limit allows, per second. A window longer than a minute is an
    /// allowance to spend, not a pace, so it may be spent as fast as a limit per minute.
    pub fn top_pace(&self) -> Option<f64> {
        self.limit.filter(|limit| *limit > 0).map(|limit| limit as f64 / self.window_s.min(60.0))
    }
}

named_enum! {
    pub enum Resource {
        Requests,
        Tokens,
        InputTokens,
        OutputTokens,
    }
}

/// A call's entry in its account's ledger, which its reply is read against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ticket {
    /// When the call was due to start, in seconds since 1970.
    pub at: f64,
    /// Its place among the calls that draw on the same quota.
    pub serial: u64,
    /// Charged to the endpoint's `tpm` ceiling, until the reply gives the true count.
    pub tokens: u64,
}
