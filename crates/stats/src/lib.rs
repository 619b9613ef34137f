//! Probity's bounds, comparisons and change detection: arithmetic only.

mod change;
mod clustered;
mod difference;
mod race;
mod rhythm;
mod sequential;
mod timeline;
mod weakness;
mod wilson;

pub use change::*;
pub use clustered::*;
pub use difference::*;
pub use race::*;
pub use rhythm::*;
pub use sequential::*;
pub use timeline::*;
pub use weakness::*;
pub use wilson::*;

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
