//! All that is known of one model's limits on one account.

use probity_domain::Resource;
use serde::{Deserialize, Serialize};

use crate::{Ending, LONGEST_WAIT_S, Opening, Reply, announced::Announced, inferred::Inferred};

/// A limit per minute may be enforced by the second, so a burst is at most this much of the pace.
const BURST_S: f64 = 1.0;
/// Even a burst is spaced, at this multiple of the pace, so that calls arrive in order and each reply's
/// `remaining` can be placed among them.
const BURST_SPEED: f64 = 4.0;
const LONGEST_BACKOFF_S: f64 = 30.0;
/// More buckets than any provider announces.
const MAX_BUCKETS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lane {
    granted: u64,
    latest_start: f64,
    announced: Vec<Announced>,
    inferred: Inferred,
    /// When the next call would be due if calls were evenly spaced at the pace.
    even_at: f64,
    paused_until: f64,
    /// Since when no call has been taken.
    refused_since: Option<f64>,
}

impl Lane {
    pub fn active_until(&self) -> f64 {
        self.latest_start.max(self.paused_until)
    }

    pub fn knows_pace(&self) -> bool {
        self.stated_pace().is_some()
    }

    pub fn opening(&self) -> Opening {
        let paced = self.pace().map(|pace| Opening::paced(self.even_at - self.burst_lead(), pace));
        let top = self.announced.iter().map(Announced::top_pace).reduce(f64::min);
        let spaced = top.map(|top| Opening::paced(self.latest_start + 1.0 / (top * BURST_SPEED), top));
        let limits = self.announced.iter().map(Announced::opening).chain(paced).chain(spaced);
        limits.fold(Opening::unpaced(self.paused_until), Opening::or_later)
    }

    /// Returns the call's serial number.
    pub fn charge(&mut self, at: f64) -> u64 {
        self.granted += 1;
        self.latest_start = self.latest_start.max(at);
        self.even_at = self.even_at.max(at) + self.pace().map_or(0.0, f64::recip);
        self.announced.iter_mut().for_each(|bucket| bucket.charge(at));
        self.inferred.granted(self.granted, at);
        self.granted
    }

    pub fn settle(&mut self, reply: &Reply<'_>) {
        let unpaced = self.pace().is_none();
        let spent = self.read_limits(reply);
        if let Some(pace) = self.pace().filter(|_| unpaced) {
            // The call that taught the pace counts toward it.
            self.even_at = self.latest_start + pace.recip();
        }
        let hint = reply.signals.retry_after_s.filter(|wait| *wait > 0.0);
        match reply.ending {
            Ending::Answered { .. } => {
                self.refused_since = None;
                self.inferred.answered();
            }
            Ending::Failed => self.pause(hint.unwrap_or(0.0), reply.now),
            Ending::Throttled => {
                let since = *self.refused_since.get_or_insert(reply.now);
                let wait = hint.unwrap_or((reply.now - since).clamp(0.5, LONGEST_BACKOFF_S));
                self.pause(wait, reply.now);
                if spent.is_empty() {
                    self.inferred.refused(reply.ticket, wait.max(reply.now - since), self.granted);
                }
                spent
                    .into_iter()
                    .for_each(|bucket| self.announced[bucket].allow_no_burst_at(self.paused_until));
            }
        }
    }

    /// Returns the positions of the announced buckets that are spent.
    fn read_limits(&mut self, reply: &Reply<'_>) -> Vec<usize> {
        let limits = &reply.signals.limits;
        self.announced.retain(|bucket| {
            limits.iter().any(|stated| bucket.describes(stated))
                || !limits.iter().any(|stated| bucket.is_replaced_by(stated))
        });
        let mut spent = Vec::new();
        for stated in limits {
            if self.announced.len() < MAX_BUCKETS
                && !self.announced.iter().any(|bucket| bucket.describes(stated))
            {
                self.announced.extend(Announced::new(stated, reply));
            }
            match self.announced.iter_mut().enumerate().find(|(_, bucket)| bucket.describes(stated)) {
                Some((position, bucket)) => {
                    bucket.read(stated, reply, self.granted);
                    spent.extend(bucket.is_spent(stated).then_some(position));
                }
                None if stated.remaining == Some(0) => self.pause(stated.reset_s.unwrap_or(0.0), reply.now),
                None => {}
            }
        }
        spent
    }

    fn pause(&mut self, wait: f64, now: f64) {
        // A longer wait stops the run that met it. Stored, it would also stop one with a new key or plan.
        if wait > 0.0 && wait <= LONGEST_WAIT_S {
            self.paused_until = self.paused_until.max(now + wait);
        }
    }

    /// How far calls may run ahead of the pace. A provider that has refused without saying why may have
    /// a bucket of just one call.
    fn burst_lead(&self) -> f64 {
        match (self.stated_pace(), self.inferred.pace()) {
            (Some(stated), inferred) if inferred.is_none_or(|inferred| inferred > stated) => {
                (BURST_S - 1.0 / stated).max(0.0)
            }
            _ => 0.0,
        }
    }

    fn stated_pace(&self) -> Option<f64> {
        let requests = self.announced.iter().filter(|bucket| bucket.resource == Resource::Requests);
        requests.map(Announced::top_pace).reduce(f64::min)
    }

    fn pace(&self) -> Option<f64> {
        self.stated_pace().into_iter().chain(self.inferred.pace()).reduce(f64::min)
    }
}
