use serde::{Deserialize, Serialize};

/// A token bucket whose level is kept as the time at which it will be full, so that calls can be booked
/// ahead and no refill has to be run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bucket {
    pub capacity: f64,
    /// Per second.
    pub refill: f64,
    pub full_at: f64,
}

impl Bucket {
    /// When the bucket holds `amount`, or is full if it never can.
    pub fn holds_at(&self, amount: f64) -> f64 {
        self.full_at - (self.capacity - amount).max(0.0) / self.refill
    }

    pub fn take(self, amount: f64, at: f64) -> Self {
        Self { full_at: self.full_at.max(at) + amount / self.refill, ..self }
    }

    /// When it will be full if it holds `level` at time `at`.
    pub fn full_from(&self, level: f64, at: f64) -> f64 {
        at + (self.capacity - level) / self.refill
    }
}
