//! Models that are taken to draw on the same announced buckets.
//!
//! Headers do not say whose limit they state: a gateway's is for the key, OpenAI's for the model. Models
//! that are told the same limits start in one pool, and one leaves when its readings set it apart.

use std::collections::BTreeMap;

use probity_domain::{Limit, Resource, Ticket};
use serde::{Deserialize, Serialize};

use crate::{
    Ending, Opening, Reply,
    announced::{Announced, Sharing},
    lane::Lane,
};

/// Even a burst is spaced, at this multiple of the pace, so that calls arrive in order and each reply's
/// `remaining` can be placed among them.
const BURST_SPEED: f64 = 4.0;
/// More buckets than any provider announces.
const MAX_BUCKETS: usize = 16;
/// For this long, a spent bucket counts as a sign that others draw on it.
const SUSPICION_S: f64 = 60.0;
/// One model's pause holds the whole pool for no longer, in case the buckets are separate after all.
const LONGEST_SHARED_PAUSE_S: f64 = 2.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Pool {
    pub lanes: BTreeMap<String, Lane>,
    buckets: Vec<Announced>,
    granted: u64,
    /// Not all calls up to this one were taken from these buckets, so their readings prove nothing.
    uncertain_through: u64,
    latest_start: f64,
    /// When a call was last refused for a spent bucket.
    spent_at: f64,
}

impl Pool {
    pub fn opening(&self, model: &str) -> Opening {
        let top = self.buckets.iter().map(Announced::top_pace).reduce(f64::min);
        let spaced = top.map(|top| Opening::paced(self.latest_start + 1.0 / (top * BURST_SPEED), top));
        let own = self.lanes.get(model).map(Lane::opening);
        let limits = own.into_iter().chain(self.buckets.iter().map(Announced::opening)).chain(spaced);
        limits.fold(Opening::unpaced(0.0), Opening::or_later)
    }

    /// In calls a minute, by the tightest limit that is known.
    pub fn pace(&self, model: &str) -> Option<f64> {
        let own = self.lanes.get(model).and_then(Lane::pace).map(|pace| pace * 60.0);
        self.buckets.iter().filter_map(|bucket| bucket.opening().per_minute).chain(own).reduce(f64::min)
    }

    pub fn charge(&mut self, model: &str, tokens: u64, at: f64) -> Ticket {
        self.granted += 1;
        self.latest_start = self.latest_start.max(at);
        self.buckets.iter_mut().for_each(|bucket| bucket.charge(at));
        let lane = self.lanes.entry(model.to_owned()).or_default();
        lane.charge(at);
        Ticket { at, serial: self.granted.saturating_add_signed(-lane.offset), tokens }
    }

    /// Moves the model to a pool of its own if this reply sets it apart.
    pub fn split(&mut self, model: &str, reply: &Reply<'_>) -> Option<Self> {
        let lane = self.lanes.get(model).filter(|_| self.lanes.len() > 1)?;
        let ticket = self.place(lane, reply.ticket);
        let testable = self.sharing(ticket) == Sharing::Testable;
        let unsuspected = reply.now - self.spent_at > SUSPICION_S && reply.ending != Ending::Throttled;
        let mut limits = self.current_limits(lane, reply).iter();
        let apart = limits.any(|stated| match self.buckets.iter().find(|bucket| bucket.describes(stated)) {
            None => stated.limit.is_some_and(|limit| limit > 0),
            Some(bucket) if bucket.is_scarce(stated) => true,
            // Where no reading could tell, the way to find out is to try.
            Some(bucket) if bucket.is_too_small_to_tell() => testable && unsuspected,
            Some(bucket) => testable && bucket.holds_too_much(stated, ticket),
        });
        if !apart {
            return None;
        }
        let lanes = BTreeMap::from([self.lanes.remove_entry(model)?]);
        self.buckets.iter_mut().for_each(Announced::start_afresh);
        self.uncertain_through = self.granted;
        Some(Self { lanes, buckets: self.buckets.clone(), ..*self })
    }

    /// Returns whether the reply gives cause to look for a pool to [`Pool::join`].
    pub fn settle(&mut self, model: &str, reply: &Reply<'_>) -> bool {
        let Some(lane) = self.lanes.get(model) else { return false };
        let (limits, ticket) = (self.current_limits(lane, reply), self.place(lane, reply.ticket));
        let changed = self.adopt(limits, reply);
        let sharing = self.sharing(ticket);
        let (mut spent, mut wait) = (false, 0.0);
        for stated in limits {
            match self.buckets.iter_mut().find(|bucket| bucket.describes(stated)) {
                Some(bucket) => {
                    bucket.read(stated, &Reply { ticket, ..*reply }, self.granted, sharing);
                    if reply.ending == Ending::Throttled && bucket.is_spent(stated) {
                        let pause = reply.signals.retry_after_s.unwrap_or(0.5).min(LONGEST_SHARED_PAUSE_S);
                        bucket.allow_no_burst_at(reply.now + pause);
                        (spent, self.spent_at) = (true, reply.now);
                    }
                }
                None if stated.remaining == Some(0) => wait = stated.reset_s.unwrap_or(0.0).max(wait),
                None => {}
            }
        }
        if reply.ending == Ending::Throttled || reply.signals.retry_after_s.is_some() {
            // The worker gives back the calls that it has not started.
            self.uncertain_through = self.granted;
            self.buckets.iter_mut().for_each(Announced::drop_baseline);
        } else if reply.ending == Ending::Failed {
            self.buckets.iter_mut().for_each(Announced::allow_for_failed_call);
        }
        let requests = self.buckets.iter().filter(|bucket| bucket.resource == Resource::Requests);
        let stated_pace = requests.map(Announced::top_pace).reduce(f64::min);
        if let Some(lane) = self.lanes.get_mut(model) {
            let own = |serial: u64| serial.saturating_add_signed(-lane.offset);
            let (ticket, granted) = (Ticket { serial: own(ticket.serial), ..ticket }, own(self.granted));
            lane.state_pace(stated_pace);
            lane.pause(wait, reply.now);
            lane.settle(&Reply { ticket, ..*reply }, spent, granted);
        }
        changed || spent
    }

    /// Pools that were split come together again only when both have run dry.
    pub fn may_join(&self, other: &Self, reply: &Reply<'_>) -> bool {
        let alike = |bucket: &Announced| other.buckets.iter().any(|theirs| bucket.may_be(theirs));
        self.buckets.len() == other.buckets.len()
            && self.buckets.iter().all(alike)
            && (reply.ending != Ending::Throttled || reply.now - other.spent_at < SUSPICION_S)
    }

    pub fn join(&mut self, other: Self) {
        for bucket in &mut self.buckets {
            if let Some(theirs) = other.buckets.iter().find(|theirs| bucket.may_be(theirs)) {
                bucket.merge(theirs);
            }
        }
        // The newcomers' calls in flight are counted as this pool's latest.
        let shift = self.granted as i64 - other.granted as i64;
        for (model, mut lane) in other.lanes {
            lane.offset += shift;
            self.lanes.insert(model, lane);
        }
        self.uncertain_through = self.granted;
        self.latest_start = self.latest_start.max(other.latest_start);
        self.spent_at = self.spent_at.max(other.spent_at);
    }

    fn sharing(&self, ticket: Ticket) -> Sharing {
        match self.lanes.len() {
            1 => Sharing::Alone,
            _ if ticket.serial <= self.uncertain_through => Sharing::Uncertain,
            _ => Sharing::Testable,
        }
    }

    /// A ticket from before its model was forgotten may have any number.
    fn place(&self, lane: &Lane, ticket: Ticket) -> Ticket {
        Ticket { serial: ticket.serial.saturating_add_signed(lane.offset).min(self.granted), ..ticket }
    }

    /// An overtaken reply must not undo a change of limit.
    fn current_limits<'a>(&self, lane: &Lane, reply: &Reply<'a>) -> &'a [Limit] {
        let limits = &reply.signals.limits;
        let outdated = reply.ticket.at < lane.heard_at
            && self.buckets.iter().any(|bucket| bucket.successor(limits).is_some());
        if outdated { &[] } else { limits }
    }

    /// Returns whether any limit is new.
    fn adopt(&mut self, limits: &[Limit], reply: &Reply<'_>) -> bool {
        let mut changed = false;
        for bucket in &mut self.buckets {
            if let Some(limit) = bucket.successor(limits) {
                bucket.resize(limit, reply.now);
                changed = true;
            }
        }
        for stated in limits {
            if self.buckets.len() < MAX_BUCKETS
                && !self.buckets.iter().any(|bucket| bucket.describes(stated))
                && let Some(bucket) = Announced::new(stated, reply)
            {
                self.buckets.push(bucket);
                changed = true;
            }
        }
        changed
    }
}
