//! How long a plan's answers take to grade, which decides whether the next gets a thread of its own.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Duration,
};

const SHORT_BYTES: usize = 8 << 10;

const QUICK_MICROS: u64 = 1_000;

const ANSWERS_AVERAGED: u64 = 64;

/// A moving average for one plan, in microseconds.
pub(crate) struct GradingTime(AtomicU64);

impl Default for GradingTime {
    fn default() -> Self {
        Self(QUICK_MICROS.into())
    }
}

impl GradingTime {
    pub fn promises_quick(&self, answer_bytes: usize) -> bool {
        answer_bytes <= SHORT_BYTES && self.0.load(Relaxed) < QUICK_MICROS
    }

    pub fn note(&self, time: Duration) {
        let average = |old| (old * (ANSWERS_AVERAGED - 1) + time.as_micros() as u64) / ANSWERS_AVERAGED;
        self.0.update(Relaxed, Relaxed, average);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_short_answers_of_a_plan_that_has_been_quick_are_graded_in_place() {
        let (time, usual) = (GradingTime::default(), Duration::from_micros(30));
        assert!(!time.promises_quick(100));
        (0..100_000).for_each(|_| time.note(usual));
        assert_eq!([100, SHORT_BYTES + 1].map(|bytes| time.promises_quick(bytes)), [true, false]);
        time.note(Duration::from_millis(5));
        assert!(time.promises_quick(100), "a thread may be put to sleep for that long");
        time.note(Duration::from_secs(1));
        (0..100).for_each(|_| time.note(usual));
        assert!(!time.promises_quick(100));
    }
}
