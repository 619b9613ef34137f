//! A copy of one bucket that the provider announces in its headers.

use probity_domain::{Limit, Resource, Ticket};
use serde::{Deserialize, Serialize};

use crate::{Ending, Opening, Reply, bucket::Bucket};

/// The share of a bucket left unspent, against jitter and the account's other users...
const RESERVE_SHARE: f64 = 0.4;
/// ...but no more than it refills in this time.
const RESERVE_S: f64 = 1.0;
/// For this long after a refusal the reserve is up to doubled, to make room for another client's bursts.
const WARY_S: f64 = 60.0;
/// A bucket too small for a reserve gets its slack from a slower pace.
const TIGHT_SURCHARGE: f64 = 0.04;
/// How far a reading may be off: by calls that overtook its own, by the refill while it was on its way,
/// and by the rounding of a token count.
const ERROR_CALLS: f64 = 2.0;
const ERROR_S: f64 = 0.05;
const ERROR_TOKENS: f64 = 1000.0;
/// With less than this share left, an hour's or a day's allowance may soon stop all who are taken to share it.
const SCARCE_SHARE: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Announced {
    pub resource: Resource,
    window_s: f64,
    limit: f64,
    /// Its capacity is the most that it was seen to hold, which can be far below `limit`.
    bucket: Bucket,
    /// What one call takes. Providers differ on what counts toward tokens, so this is measured.
    cost: f64,
    latest: Option<ReportedLevel>,
    readings: u32,
    wary_until: f64,
    /// The reading that sets the lowest bound on later ones, if all calls draw on one bucket.
    baseline: Option<ReportedLevel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct ReportedLevel {
    at: f64,
    serial: u64,
    remaining: f64,
}

/// What a reading can say of whether a pool's models draw on one bucket.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sharing {
    Alone,
    /// Some of the calls since may not have been counted.
    Uncertain,
    Testable,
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
            wary_until: 0.0,
            baseline: None,
        })
    }

    /// The window of a limit is sometimes a guess, so the same number under a new window is the same limit.
    pub fn describes(&self, stated: &Limit) -> bool {
        self.resource == stated.resource && stated.limit.is_some_and(|limit| limit as f64 == self.limit)
    }

    /// The limit that has taken this one's place.
    pub fn successor(&self, limits: &[Limit]) -> Option<u64> {
        let same_kind =
            |stated: &&Limit| self.resource == stated.resource && self.window_s == stated.window_s;
        let limit = limits.iter().find(same_kind)?.limit?;
        (limit > 0 && !limits.iter().any(|stated| self.describes(stated))).then_some(limit)
    }

    pub fn resize(&mut self, limit: u64, now: f64) {
        let limit = limit as f64;
        self.cost = self.cost.min(limit);
        self.bucket = Bucket {
            capacity: self.bucket.capacity.min(limit),
            refill: limit / self.window_s,
            full_at: now + (self.bucket.full_at - now) * self.limit / limit,
        };
        self.limit = limit;
        self.start_afresh();
    }

    /// Calls a second, at most.
    pub fn top_pace(&self) -> f64 {
        self.limit / self.window_s.min(60.0) / self.cost
    }

    pub fn opening(&self) -> Opening {
        Opening::paced(self.bucket.holds_at(self.needed()), self.bucket.refill / self.cost)
    }

    fn needed(&self) -> f64 {
        let Bucket { capacity, refill, full_at } = self.bucket;
        let reserve = (capacity * RESERVE_SHARE).min(refill * RESERVE_S + self.rounding());
        // A bucket that is kept nearly full overflows.
        let room = (capacity - reserve - 3.0 * self.cost).max(0.0);
        self.cost + reserve + if full_at < self.wary_until { reserve.min(room) } else { 0.0 }
    }

    /// Whoever else emptied the bucket may also take what it gains during a pause.
    pub fn allow_no_burst_at(&mut self, time: f64) {
        self.wary_until = time + WARY_S;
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
        stated.remaining.is_some_and(|remaining| (remaining as f64) < self.cost + self.rounding())
    }

    /// Corrects the copy by a reply's reading. `granted` counts the pool's calls up to now.
    pub fn read(&mut self, stated: &Limit, reply: &Reply<'_>, granted: u64, sharing: Sharing) {
        // A long window shows only in some replies, and a minute is the guess in the others.
        self.window_s = self.window_s.max(stated.window_s);
        self.bucket.refill = self.limit / self.window_s;
        let Some(remaining) = stated.remaining else {
            self.bucket.capacity = self.bucket.capacity.max(2.0 * self.cost);
            return;
        };
        let (ticket, remaining) = (reply.ticket, (remaining as f64).min(self.limit));
        let reading = ReportedLevel { at: ticket.at, serial: ticket.serial, remaining };
        let newest = self.latest.is_none_or(|latest| ticket.serial > latest.serial);
        let counts_tokens = self.resource != Resource::Requests;
        // Separate buckets stay full, and taken for one they would make calls look cheap.
        let tells_cost = sharing == Sharing::Alone || remaining < self.needed() + self.error();
        if newest && counts_tokens && tells_cost && reply.ending != Ending::Throttled {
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
        // It also settles a bucket that several models are taken to share. To learn whether they do, the pool
        // must spend from it and see whether each model's `remaining` falls.
        let settles = self.latest.is_none() || (newest && (counts_tokens || sharing == Sharing::Testable));
        self.bucket.full_at = if settles { full_at } else { self.bucket.full_at.max(full_at) };
        if newest {
            self.latest = Some(reading);
        }
        if newest && sharing == Sharing::Testable && remaining <= self.most_possible(ticket) {
            self.baseline = Some(reading);
        }
    }

    fn measure_cost(&mut self, reading: ReportedLevel) {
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

/// Whether several models draw on this bucket, or each on one like it.
impl Announced {
    pub fn may_be(&self, other: &Self) -> bool {
        let plenty =
            |bucket: &Self| !bucket.latest.is_some_and(|latest| bucket.is_scarce_at(latest.remaining));
        self.resource == other.resource && self.limit == other.limit && plenty(self) && plenty(other)
    }

    pub fn is_scarce(&self, stated: &Limit) -> bool {
        let remaining = stated.remaining.map_or(self.limit, |remaining| remaining as f64);
        Self { window_s: self.window_s.max(stated.window_s), ..*self }.is_scarce_at(remaining)
    }

    fn is_scarce_at(&self, remaining: f64) -> bool {
        self.window_s > 60.0 && remaining < SCARCE_SHARE * self.limit
    }

    /// Whether a reading is higher than one bucket could be after all of the pool's calls.
    pub fn holds_too_much(&self, stated: &Limit, ticket: Ticket) -> bool {
        stated.remaining.is_some_and(|remaining| remaining as f64 > self.most_possible(ticket) + self.error())
    }

    /// Whether the deepest dent that calls may make in it would be lost in the error of a reading.
    pub fn is_too_small_to_tell(&self) -> bool {
        self.bucket.capacity - self.needed() < self.error() + self.cost
    }

    fn most_possible(&self, ticket: Ticket) -> f64 {
        let Some(baseline) = self.baseline else { return f64::INFINITY };
        let calls = ticket.serial as f64 - baseline.serial as f64;
        let each = match self.resource {
            Resource::Requests => 1.0,
            _ if calls > 0.0 => 0.75 * self.cost,
            _ => 2.0 * self.cost,
        };
        baseline.remaining + (ticket.at - baseline.at) * self.bucket.refill - calls * each
    }

    fn error(&self) -> f64 {
        ERROR_CALLS * self.cost + ERROR_S * self.bucket.refill + self.rounding()
    }

    fn rounding(&self) -> f64 {
        if self.resource == Resource::Requests { 0.0 } else { ERROR_TOKENS }
    }

    /// A call that failed may not have been counted.
    pub fn allow_for_failed_call(&mut self) {
        if let Some(baseline) = &mut self.baseline {
            baseline.remaining += self.cost;
        }
    }

    pub fn drop_baseline(&mut self) {
        self.baseline = None;
    }

    /// The next reading is taken as it stands.
    pub fn start_afresh(&mut self) {
        (self.latest, self.baseline, self.readings) = (None, None, 0);
    }

    /// Takes the larger capacity and the lower level, less a call that neither copy may have seen.
    pub fn merge(&mut self, other: &Self) {
        let empty_at = self.bucket.holds_at(0.0).max(other.bucket.holds_at(0.0));
        self.bucket.capacity = self.bucket.capacity.max(other.bucket.capacity);
        // Each first guess at a cost took the other's call for its own.
        self.cost = self.cost.min(other.cost);
        self.bucket.full_at = self.bucket.full_from(-self.cost, empty_at);
        self.baseline = None;
    }
}
