//! A provider's side of a quota. Times are seconds since the run began.

use probity_domain::{Limit, RateSignals, Resource};
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use crate::Ending;

#[derive(Clone, Copy, Debug)]
pub struct Quota {
    pub resource: Resource,
    pub limit: f64,
    pub window_s: f64,
    pub burst: f64,
    /// The bucket is filled at the end of each window, and not in between.
    pub fixed_window: bool,
    /// At this time the limit is multiplied by this.
    pub change: (f64, f64),
    /// Each model has a bucket of its own.
    pub separate: bool,
    /// The least and the most that a call takes.
    pub cost: (f64, f64),
    /// Each model's calls take this much more than those of the one before.
    pub cost_step: f64,
    pub headers: Headers,
    /// `remaining` is rounded to the nearest multiple of this.
    pub rounding: u64,
    pub retry_after: bool,
    /// Another client tries so many calls at once, at this interval.
    pub rival: Option<(u32, f64)>,
    /// These calls, counted from one, are refused whatever the bucket holds...
    pub strays: &'static [u32],
    /// ...and so is this share of all calls.
    pub noise: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Headers {
    None,
    Exact,
    WholeSecondReset,
    NoReset,
}

pub struct Provider {
    quota: Quota,
    levels: Vec<f64>,
    now: f64,
    rival_rounds: f64,
    sent: u32,
    refused: u32,
    spent: f64,
    /// What was ours to take: until now, and until the latest accepted call.
    offered: (f64, f64),
    random: SmallRng,
}

impl Provider {
    pub fn new(quota: Quota, models: usize, seed: u64) -> Self {
        let levels = vec![quota.burst; if quota.separate { models } else { 1 }];
        let (offered, random) = ((levels.iter().sum(), 0.0), SmallRng::seed_from_u64(seed));
        Self { quota, levels, now: 0.0, rival_rounds: 0.0, sent: 0, refused: 0, spent: 0.0, offered, random }
    }

    pub fn used(&self) -> f64 {
        self.spent / self.offered.1
    }

    pub fn refused(&self) -> f64 {
        f64::from(self.refused) / f64::from(self.sent)
    }

    pub fn call(&mut self, model: usize, now: f64) -> (Ending, RateSignals) {
        self.let_rival_call(now);
        self.refill(now);
        self.sent += 1;
        let (quota, bucket) = (self.quota, model % self.levels.len());
        let cost = self.random.random_range(quota.cost.0..=quota.cost.1) + quota.cost_step * model as f64;
        let stray = quota.strays.contains(&self.sent) || self.random.random_bool(quota.noise);
        if stray || self.levels[bucket] < cost {
            self.refused += 1;
            let wait = if stray { 1.0 } else { self.until(cost, self.levels[bucket]).ceil() };
            let limits = self.limits(self.levels[bucket]);
            return (
                Ending::Throttled,
                RateSignals { limits, retry_after_s: quota.retry_after.then_some(wait) },
            );
        }
        self.levels[bucket] -= cost;
        self.spent += cost;
        self.offered.1 = self.offered.0;
        let signals = RateSignals { limits: self.limits(self.levels[bucket]), retry_after_s: None };
        (Ending::Answered { tokens: 100 }, signals)
    }

    fn let_rival_call(&mut self, now: f64) {
        let Some((calls, interval)) = self.quota.rival else { return };
        while (self.rival_rounds + 0.5) * interval <= now {
            self.refill((self.rival_rounds + 0.5) * interval);
            self.rival_rounds += 1.0;
            let taken = self.levels[0].floor().min(calls.into());
            self.levels[0] -= taken;
            self.offered.0 -= taken;
        }
    }

    fn refill(&mut self, now: f64) {
        let windows = |time: f64| {
            let (at, factor) = self.quota.change;
            let windows = (time.min(at) + (time - at).max(0.0) * factor) / self.quota.window_s;
            if self.quota.fixed_window { windows.floor() } else { windows }
        };
        let gained = (windows(now) - windows(self.now)) * self.quota.limit;
        for level in &mut self.levels {
            *level = (*level + gained).min(self.quota.burst);
            self.offered.0 += gained;
        }
        self.now = now;
    }

    fn limit(&self) -> f64 {
        self.quota.limit * if self.now >= self.quota.change.0 { self.quota.change.1 } else { 1.0 }
    }

    fn until(&self, wanted: f64, level: f64) -> f64 {
        let Quota { window_s, fixed_window, .. } = self.quota;
        if fixed_window { window_s - self.now % window_s } else { (wanted - level) * window_s / self.limit() }
    }

    fn limits(&self, level: f64) -> Vec<Limit> {
        let Quota { resource, window_s, burst, rounding, headers, .. } = self.quota;
        let reset_s = match headers {
            Headers::None => return Vec::new(),
            Headers::Exact => Some(self.until(burst, level)),
            Headers::WholeSecondReset => Some(self.until(burst, level).ceil()),
            Headers::NoReset => None,
        };
        let remaining = Some((level as u64 + rounding / 2) / rounding * rounding);
        vec![Limit { resource, limit: Some(self.limit() as u64), remaining, reset_s, window_s }]
    }
}
