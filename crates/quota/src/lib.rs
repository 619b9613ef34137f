//! Probity's account of a provider's rate limits: arithmetic only, with the time passed in.
//!
//! A [`Ledger`] is stored for each account and shared by every process on a database. It is charged when
//! a call is granted, and corrected by what each reply says. Times are seconds since 1970.

mod announced;
mod bucket;
mod ceiling;
mod inferred;
mod lane;
#[cfg(test)]
mod simulation;

use std::collections::BTreeMap;

use probity_domain::{Ceilings, RateSignals, Ticket};
use serde::{Deserialize, Serialize};

use crate::{ceiling::Debt, lane::Lane};

/// Waits beyond this are not sat out: the run stops and says when it can be resumed.
pub const LONGEST_WAIT_S: f64 = 900.0;

/// What was learned of a model is dropped after this long without a call, as limits and keys change.
const FORGET_AFTER_S: f64 = 600.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// Providers set their limits for each model.
    lanes: BTreeMap<String, Lane>,
    /// The user's ceilings hold for the whole endpoint.
    rpm: Debt,
    tpm: Debt,
}

/// When a model's next call may start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Opening {
    pub at: f64,
    /// The pace that sets that time, or `None` where the provider asked for a pause.
    pub per_minute: Option<f64>,
    /// Whether the user's own `rpm` or `tpm` sets that time, and not the provider.
    pub by_ceiling: bool,
}

impl Opening {
    fn unpaced(at: f64) -> Self {
        Self { at, per_minute: None, by_ceiling: false }
    }

    fn paced(at: f64, per_second: f64) -> Self {
        Self { at, per_minute: Some(per_second * 60.0), by_ceiling: false }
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

    /// Drops what the provider has said of this model, and any wait with it. The user's ceilings still hold.
    pub fn forget(&mut self, model: &str) {
        self.lanes.remove(model);
    }

    /// Whether the provider has announced a request limit for this model.
    pub fn knows_pace(&self, model: &str) -> bool {
        self.lanes.get(model).is_some_and(Lane::knows_pace)
    }

    /// `tokens` is the expected size of the call.
    pub fn opening(&self, model: &str, ceilings: Ceilings, tokens: u64, now: f64) -> Opening {
        let limits = [
            self.lanes.get(model).map(Lane::opening),
            ceilings.rpm.map(|rpm| self.rpm.opening(rpm.into(), 1)),
            ceilings.tpm.map(|tpm| self.tpm.opening(tpm, tokens)),
        ];
        limits.into_iter().flatten().fold(Opening::unpaced(now), Opening::or_later)
    }

    /// Books a call that starts `at`, no earlier than its [`Ledger::opening`].
    pub fn charge(&mut self, model: &str, ceilings: Ceilings, tokens: u64, at: f64) -> Ticket {
        if let Some(rpm) = ceilings.rpm {
            self.rpm.charge(rpm.into(), 1, at);
        }
        if let Some(tpm) = ceilings.tpm {
            self.tpm.charge(tpm, tokens, at);
        }
        Ticket { at, serial: self.lanes.entry(model.to_owned()).or_default().charge(at), tokens }
    }

    pub fn settle(&mut self, model: &str, ceilings: Ceilings, reply: &Reply<'_>) {
        if let (Some(_), Ending::Answered { tokens }) = (ceilings.tpm, reply.ending) {
            self.tpm.correct(reply.ticket.tokens, tokens);
        }
        if let Some(lane) = self.lanes.get_mut(model) {
            lane.settle(reply);
        }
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
