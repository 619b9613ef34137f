//! A copy of one bucket that the provider announces in its headers.

use probity_domain::{Limit, Resource};
use serde::{Deserialize, Serialize};

use crate::{Ending, Opening, Reply, bucket::Bucket};

/// The share of a bucket left unspent, against jitter and the account's other users...
const RESERVE_SHARE: f64 = 0.4;
/// ...but no more than it refills in this time.
const RESERVE_S: f64 = 1.0;
/// A bucket too small for a reserve gets its slack from a slower pace.
const TIGHT_SURCHARGE: f64 = 0.04;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Announced {
    pub resource: Resource,
    window_s: f64,
    limit: f64,
    /// Its capacity is the most that it was seen to hold, which can be far below `limit`.
    bucket: Bucket,
    /// What one call takes. Providers differ on what counts toward tokens, so this is measured.
    cost: f64,
    latest: Option<Reading>,
    readings: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Reading {
    at: f64,
    serial: u64,
    remaining: f64,
}

impl Announced {
    pub fn new(stated: &Limit, reply: &Reply<'_>) -> Option<Self> {
        let limit = stated.limit.filter(|limit| *limit > 0)? as f64;
        let refill = limit / stated.window_s;
        let used = match reply.ending {
            Ending::Answered { tokens } => tokens.max(1) as f64,
            Ending::Throttled | Ending::Failed => 1.0,
        };
        // The first call made at most the whole dent, which shows a provider that charges the output cap.
        let dent = stated.reset_s.map_or(0.0, |reset| reset * refill).min(limit / 8.0);
        let cost = if stated.resource == Resource::Requests { 1.0 } else { used.max(dent).min(limit) };
        let bucket = Bucket { capacity: cost, refill, full_at: 0.0 };
        Some(Self {
            resource: stated.resource,
            window_s: stated.window_s,
            limit,
            bucket,
            cost,
            latest: None,
            readings: 0,
        })
    }

    /// The window of a limit is sometimes a guess, so the same number under a new window is the same limit.
    pub fn describes(&self, stated: &Limit) -> bool {
        self.resource == stated.resource && stated.limit.is_some_and(|limit| limit as f64 == self.limit)
    }

    pub fn is_replaced_by(&self, stated: &Limit) -> bool {
        self.resource == stated.resource && self.window_s == stated.window_s && stated.limit.is_some()
    }

    /// Calls a second, at most.
    pub fn top_pace(&self) -> f64 {
        self.limit / self.window_s.min(60.0) / self.cost
    }

    pub fn opening(&self) -> Opening {
        Opening::paced(self.bucket.holds_at(self.needed()), self.bucket.refill / self.cost)
    }

    fn needed(&self) -> f64 {
        self.cost + (self.bucket.capacity * RESERVE_SHARE).min(self.bucket.refill * RESERVE_S)
    }

    /// Whoever else emptied the bucket may also take what it gains during a pause.
    pub fn allow_no_burst_at(&mut self, time: f64) {
        self.bucket.full_at = self.bucket.full_at.max(self.bucket.full_from(self.needed(), time));
    }

    pub fn charge(&mut self, at: f64) {
        self.bucket = self.bucket.take(self.cost + self.surcharge(), at);
    }

    fn surcharge(&self) -> f64 {
        if self.bucket.capacity < 2.0 * self.cost { self.cost * TIGHT_SURCHARGE } else { 0.0 }
    }

    /// Whether this reading shows why a call was refused.
    pub fn is_spent(&self, stated: &Limit) -> bool {
        stated.remaining.is_some_and(|remaining| (remaining as f64) < self.cost)
    }

    /// Corrects the copy by a reply's reading. `granted` counts the model's calls up to now.
    pub fn read(&mut self, stated: &Limit, reply: &Reply<'_>, granted: u64) {
        // A long window shows only in some replies, and a minute is the guess in the others.
        self.window_s = self.window_s.max(stated.window_s);
        self.bucket.refill = self.limit / self.window_s;
        let Some(remaining) = stated.remaining else {
            self.bucket.capacity = self.bucket.capacity.max(2.0 * self.cost);
            return;
        };
        let (ticket, remaining) = (reply.ticket, (remaining as f64).min(self.limit));
        let reading = Reading { at: ticket.at, serial: ticket.serial, remaining };
        let newest = self.latest.is_none_or(|latest| ticket.serial > latest.serial);
        let counts_tokens = self.resource != Resource::Requests;
        if newest && counts_tokens && reply.ending != Ending::Throttled {
            self.measure_cost(reading);
        }
        // A measured cost may not widen the bucket by itself: the wider bucket would raise the cost in turn.
        if !counts_tokens || self.latest.is_none() || remaining > self.bucket.capacity {
            self.bucket.capacity = self.bucket.capacity.max(remaining + self.cost).min(self.limit);
        }
        let granted_since = granted.saturating_sub(ticket.serial) as f64;
        let full_at =
            self.bucket.full_from(remaining - self.surcharge() - granted_since * self.cost, ticket.at);
        // Replies arrive out of order and others share the account, so a reading only lowers the level.
        // Tokens were charged by estimate, though, and the newest reading settles that.
        self.bucket.full_at =
            if newest && counts_tokens { full_at } else { self.bucket.full_at.max(full_at) };
        if newest {
            self.latest = Some(reading);
        }
    }

    fn measure_cost(&mut self, reading: Reading) {
        let Some(latest) = self.latest else { return };
        let calls = (reading.serial - latest.serial) as f64;
        let refilled = (reading.at - latest.at) * self.bucket.refill;
        // A full bucket stops refilling, at the latest until the first of these calls.
        let at_most = self.bucket.capacity + refilled * (calls - 1.0) / calls;
        let each = ((latest.remaining + refilled).min(at_most) - reading.remaining) / calls;
        self.readings = self.readings.saturating_add(1);
        let weight = (calls / 20.0).max(1.0 / f64::from(self.readings.saturating_add(1))).min(1.0);
        self.cost = (self.cost + (each - self.cost) * weight).clamp(1.0, self.limit);
    }
}
