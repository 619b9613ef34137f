//! Probity's account of a provider's rate limits: arithmetic only, with the time passed in.
//!
//! A [`Ledger`] is stored for each account and shared by every process on a database. It is charged when
//! a call is granted, and corrected by what each reply says. Times are seconds since 1970.

mod announced;
mod bucket;
mod inferred;
mod lane;
#[cfg(test)]
mod simulation;

use std::collections::BTreeMap;

use probity_domain::{Ceilings, RateSignals, Ticket};
use serde::{Deserialize, Serialize};

use crate::{bucket::Bucket, lane::Lane};

/// Waits beyond this are not sat out: the run stops and says when it can be resumed.
pub const LONGEST_WAIT_S: f64 = 900.0;

/// What was learned of a model is dropped after this long without a call, as limits and keys change.
const FORGET_AFTER_S: f64 = 600.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// Providers set their limits for each model.
    lanes: BTreeMap<String, Lane>,
    /// The user's ceilings hold for the whole endpoint. These are the times when their buckets are full.
    rpm_full_at: f64,
    tpm_full_at: f64,
}

/// When a model's next call may start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opening {
    pub at: f64,
    /// The pace that sets that time, or `None` where the provider asked for a pause.
    pub per_minute: Option<f64>,
}

impl Opening {
    fn paced(at: f64, per_second: f64) -> Self {
        Self { at, per_minute: Some(per_second * 60.0) }
    }

    fn or_later(self, other: Self) -> Self {
        if other.at > self.at { other } else { self }
    }
}

/// How a call ended, as far as quota goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Answered { tokens: u64 },
    Throttled,
    Failed,
}

impl Ledger {
    pub fn forget_idle_models(&mut self, now: f64) {
        self.lanes.retain(|_, lane| now - lane.active_until() < FORGET_AFTER_S);
    }

    /// Whether the provider has announced a request limit for this model.
    pub fn knows_pace(&self, model: &str) -> bool {
        self.lanes.get(model).is_some_and(Lane::knows_pace)
    }

    /// `tokens` is the expected size of the call.
    pub fn opening(&self, model: &str, ceilings: Ceilings, tokens: u64, now: f64) -> Opening {
        let (rpm, tpm) = self.ceiling_buckets(ceilings);
        let tokens = tokens.max(1) as f64;
        let limits = [
            self.lanes.get(model).map(Lane::opening),
            rpm.map(|bucket| Opening::paced(bucket.holds_at(1.0), bucket.refill)),
            tpm.map(|bucket| Opening::paced(bucket.holds_at(tokens), bucket.refill / tokens)),
        ];
        limits.into_iter().flatten().fold(Opening { at: now, per_minute: None }, Opening::or_later)
    }

    /// Books a call that starts `at`, no earlier than its [`Ledger::opening`].
    pub fn charge(&mut self, model: &str, ceilings: Ceilings, tokens: u64, at: f64) -> Ticket {
        let (rpm, tpm) = self.ceiling_buckets(ceilings);
        if let Some(bucket) = rpm {
            self.rpm_full_at = bucket.take(1.0, at).full_at;
        }
        if let Some(bucket) = tpm {
            self.tpm_full_at = bucket.take(tokens as f64, at).full_at;
        }
        Ticket { at, serial: self.lanes.entry(model.to_owned()).or_default().charge(at), tokens }
    }

    pub fn settle(&mut self, model: &str, ceilings: Ceilings, reply: &Reply<'_>) {
        if let (Some(bucket), Ending::Answered { tokens }) = (self.ceiling_buckets(ceilings).1, reply.ending)
        {
            self.tpm_full_at += (tokens as f64 - reply.ticket.tokens as f64) / bucket.refill;
        }
        if let Some(lane) = self.lanes.get_mut(model) {
            lane.settle(reply);
        }
    }

    /// Ceilings allow no burst, so that no minute holds more than the user set.
    fn ceiling_buckets(&self, ceilings: Ceilings) -> (Option<Bucket>, Option<Bucket>) {
        let bucket =
            |per_minute: f64, full_at| Bucket { capacity: 0.0, refill: per_minute.max(1.0) / 60.0, full_at };
        (
            ceilings.rpm.map(|rpm| bucket(rpm.into(), self.rpm_full_at)),
            ceilings.tpm.map(|tpm| bucket(tpm as f64, self.tpm_full_at)),
        )
    }
}

/// What came back for a ticket, and when.
#[derive(Clone, Copy, Debug)]
pub struct Reply<'a> {
    pub ticket: Ticket,
    pub ending: Ending,
    pub signals: &'a RateSignals,
    pub now: f64,
}
