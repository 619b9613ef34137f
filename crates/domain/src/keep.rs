//! Which production calls keep their text, and for how long.

use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{Counts, RunId, text};

/// What is kept of production calls beside their counts, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Keep {
    Counts,
    /// The failures and a sample of the others, for this long from when their day's first call arrived.
    Text(Duration),
}

impl Default for Keep {
    fn default() -> Self {
        Self::Text(Duration::from_secs(14 * 86_400))
    }
}

impl Keep {
    pub const LONGEST: Duration = Duration::from_secs(365 * 86_400);
}

impl fmt::Display for Keep {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = match self {
            Self::Counts => return formatter.write_str("counts only, and no text"),
            Self::Text(time) if time.as_secs() % 86_400 == 0 => text::count(time.as_secs() / 86_400, "day"),
            Self::Text(time) => text::duration(time.as_millis() as u64),
        };
        write!(formatter, "the text of failures and of a sample of passes, for {time}")
    }
}

/// Which of a day's trials have their text kept. Each trial has a [`draw`](Self::draw), and is kept while that is
/// below the limit for its outcome. A limit halves whenever the day outgrows it, so the sample stays bounded, and
/// all trials below the lower limit are a fair sample of the day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeptSample {
    pub failed: u64,
    /// Of passed and unmeasured trials.
    pub others: u64,
}

impl KeptSample {
    pub const MAX_FAILED: u64 = 100_000;
    pub const MAX_OTHERS: u64 = 2_000;
    /// Every draw is below it.
    pub const DRAWS: u64 = 1 << 32;
    /// `DRAWS` over the golden ratio. Its multiples spread evenly, and follow no rhythm that traffic could have.
    pub const STRIDE: u64 = 2_654_435_769;

    /// For a day with these cells.
    pub fn of(cells: impl Iterator<Item = Counts>) -> Self {
        let (mut failed, mut others) = (0, 0);
        for counts in cells {
            failed += counts.trials - counts.passed;
            others += counts.passed + counts.unmeasured;
        }
        let limit = |count: u64, most| Self::DRAWS / count.div_ceil(most).next_power_of_two();
        Self { failed: limit(failed, Self::MAX_FAILED), others: limit(others, Self::MAX_OTHERS) }
    }

    pub fn draw(run: RunId, trial: u64) -> u64 {
        trial.wrapping_mul(Self::STRIDE).wrapping_add(run.0.cast_unsigned()) % Self::DRAWS
    }

    /// Below it, every trial is kept.
    pub fn fair_limit(self) -> u64 {
        self.failed.min(self.others)
    }
}
