//! Probity's bounds, comparisons and change detection: arithmetic only.
//!
//! Nearly all of it starts from a [`Sample`]. `wilson` bounds its rate, `sequential` does so where trials may stop
//! early, and `clustered` where one answer holds many items. `difference` compares two samples, `weakness` a slice with
//! the rest, and `race` several candidates. `change` follows a probe's runs, `timeline` production's calls, and
//! `rhythm` the pauses between those.

mod change;
mod clustered;
mod difference;
mod race;
mod rhythm;
mod sequential;
mod timeline;
mod weakness;
mod wilson;

pub use change::{Change, History, likeliest_split};
pub use clustered::Clustered;
pub use difference::{Difference, after_stopping, independent, level_for, paired};
pub use race::{Race, is_gain};
pub use rhythm::Rhythm;
pub use sequential::{StopRule, is_clearly_above, is_clearly_below, most_ahead, passes_to_stop, sequential};
pub use timeline::{Direction, FAILURES, Position, Shift, Timeline};
pub use weakness::CaseResults;
pub use wilson::{Bounds, trials_to_reach, wilson, wilson_of_rate};

/// Passes among trials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Sample {
    pub passed: u64,
    pub trials: u64,
}

impl Sample {
    pub fn rate(self) -> f64 {
        self.passed as f64 / self.trials as f64
    }

    pub fn failed(self) -> u64 {
        self.trials - self.passed
    }
}

impl std::ops::Add for Sample {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { passed: self.passed + other.passed, trials: self.trials + other.trials }
    }
}

#[cfg(test)]
fn draw(random: &mut impl rand::RngExt, rate: f64, trials: u64) -> Sample {
    // Jumps from one failure to the next, which is quick for large runs that mostly pass.
    let (mut failed, mut position) = (0, 0.0);
    loop {
        position += (random.random_range(f64::MIN_POSITIVE..1.0).ln() / rate.ln()).abs().floor() + 1.0;
        if position > trials as f64 {
            return Sample { passed: trials - failed, trials };
        }
        failed += 1;
    }
}
