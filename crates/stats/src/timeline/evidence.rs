//! How far a rate may move without having shifted, and how strongly two stretches of calls show that it moved further.

use super::Direction;
use crate::Sample;

/// How far a rate is taken to swing each way with the time of day.
pub(super) const SWING: f64 = 0.02;
const DAY_HOURS: u64 = 24;
/// A series' own wander raises the tolerance to no more than this, so that a steep shift always shows.
const MOST_TOLERATED: f64 = 0.15;

#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    pub count: u64,
    pub of: u64,
}

/// The calls before a split.
#[derive(Clone, Copy, Default)]
pub(super) struct Stretch {
    pub share: Share,
    /// Those that are over. The next two fields are of these alone.
    pub hours: u64,
    in_hours: Share,
    squares: f64,
}

impl Stretch {
    /// A block of the newest hour has no `spread`.
    pub fn and(mut self, share: Share, spread: Option<(u64, f64)>) -> Self {
        self.share = self.share + share;
        if let Some((hours, squares)) = spread {
            self.hours += hours;
            self.in_hours = self.in_hours + share;
            self.squares += squares;
        }
        self
    }

    /// How far any series' rate may move.
    pub fn assumed_swing(
        &self,
        before: Share,
        hours_after: u64,
        way: Direction,
        risen_from: Option<f64>,
    ) -> f64 {
        if self.hours < DAY_HOURS {
            // These hours may be the top of the swing, and the next its bottom. A rise may not be complete yet.
            return if way == Direction::Up && risen_from.is_some() { MOST_TOLERATED } else { 2.0 * SWING };
        }
        // Whole days even out the swing.
        let assumed = if hours_after < DAY_HOURS { 1.5 * SWING } else { SWING };
        // What has hardly ever happened in a whole day has no room to swing.
        let usual = risen_from.filter(|_| way == Direction::Back).unwrap_or(before.rate());
        assumed.min(0.005 + 3.0 * usual)
    }

    /// How far this series' rate is known to move.
    pub fn seen_swing(&self, hours_after: u64) -> f64 {
        let deviations = if hours_after < DAY_HOURS { 3.0 } else { 1.5 };
        if self.hours < DAY_HOURS { 0.0 } else { MOST_TOLERATED.min(deviations * self.wander()) }
    }

    /// The standard deviation of the hours' true rates: from Pearson's chi-square, less what chance could give it.
    fn wander(&self) -> f64 {
        let (rate, degrees) = (self.in_hours.rate(), (self.hours - 1) as f64);
        let by_chance = (degrees + 2.0 * (2.0 * degrees).sqrt()) * rate * (1.0 - rate);
        let seen = self.squares - self.in_hours.count as f64 * rate;
        ((seen - by_chance).max(0.0) / self.in_hours.of.max(1) as f64).sqrt()
    }
}

/// Saves the logarithms for most splits: the evidence is at most the chi-square of `after` against the rate of
/// `before`, moved by the tolerance.
pub(super) fn could_reach(before: Share, after: Share, tolerance: f64, needed: f64) -> bool {
    let change = after.rate() - before.rate();
    let (excess, rate) = (change.abs() - tolerance, before.rate() + tolerance.copysign(change));
    excess > 0.0 && after.of as f64 * excess * excess >= needed * rate * (1.0 - rate)
}

/// The log of the likelihood ratio of the two rates as seen, against the likeliest two that are `tolerance` apart.
pub(super) fn log_evidence(one: Share, other: Share, tolerance: f64) -> f64 {
    let (low, high) = if one.rate() < other.rate() { (one, other) } else { (other, one) };
    let (mut from, mut to) = (0.0_f64, 1.0 - tolerance);
    for _ in 0..30 {
        let rate = from.midpoint(to);
        if low.slope(rate) + high.slope(rate + tolerance) > 0.0 { from = rate } else { to = rate }
    }
    let rate = from.midpoint(to);
    low.log_likelihood(low.rate()) + high.log_likelihood(high.rate())
        - low.log_likelihood(rate)
        - high.log_likelihood(rate + tolerance)
}

impl Share {
    pub fn rate(self) -> f64 {
        self.count as f64 / self.of.max(1) as f64
    }

    fn log_likelihood(self, rate: f64) -> f64 {
        let term = |count: u64, rate: f64| if count == 0 { 0.0 } else { count as f64 * rate.ln() };
        term(self.count, rate) + term(self.of - self.count, 1.0 - rate)
    }

    /// Of the log likelihood.
    fn slope(self, rate: f64) -> f64 {
        self.count as f64 / rate - (self.of - self.count) as f64 / (1.0 - rate)
    }
}

impl std::ops::Add for Share {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { count: self.count + other.count, of: self.of + other.of }
    }
}

impl std::ops::Sub for Share {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { count: self.count - other.count, of: self.of - other.of }
    }
}

impl std::iter::Sum for Share {
    fn sum<I: Iterator<Item = Self>>(shares: I) -> Self {
        shares.fold(Self::default(), |sum, share| sum + share)
    }
}

impl From<Sample> for Share {
    fn from(sample: Sample) -> Self {
        Self { count: sample.passed, of: sample.trials }
    }
}

impl From<Share> for Sample {
    fn from(share: Share) -> Self {
        Self { passed: share.count, trials: share.of }
    }
}
