pub use probity_stats::Bounds;
use probity_stats::{Sample, sequential, wilson};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Outcome, named_enum};

/// A cell's finished trials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    /// Measured trials.
    pub trials: u64,
    /// Through gate A.
    pub parsed: u64,
    /// Through gates A and B.
    pub conformant: u64,
    /// Through every gate.
    pub passed: u64,
    pub unmeasured: u64,
    /// Passed trials whose first call missed its deadline. That call may have been a runaway answer.
    pub redrawn: u64,
    /// Replies that repeat an earlier reply's id and text, as a cache would.
    pub replayed: u64,
    pub method: Method,
    /// It was clearly above or below `require` before its last planned trial.
    pub stopped_early: bool,
}

impl Counts {
    pub fn add(&mut self, outcome: Outcome) {
        let gates_cleared = match outcome {
            Outcome::Unmeasured => return self.unmeasured += 1,
            Outcome::ParseFailed => 0,
            Outcome::ContractFailed => 1,
            Outcome::RuleFailed => 2,
            Outcome::Passed => 3,
        };
        self.trials += 1;
        self.parsed += u64::from(gates_cleared >= 1);
        self.conformant += u64::from(gates_cleared >= 2);
        self.passed += u64::from(gates_cleared >= 3);
    }

    /// Of two periods of one series.
    pub fn and(self, other: Self) -> Self {
        Self {
            trials: self.trials + other.trials,
            parsed: self.parsed + other.parsed,
            conformant: self.conformant + other.conformant,
            passed: self.passed + other.passed,
            unmeasured: self.unmeasured + other.unmeasured,
            ..self
        }
    }

    pub fn finished(&self) -> u64 {
        self.trials + self.unmeasured
    }

    pub fn rate(&self) -> Option<f64> {
        (self.trials > 0).then(|| self.passed as f64 / self.trials as f64)
    }

    pub fn bounds(&self) -> Bounds {
        self.method.bounds(self.passed, self.trials)
    }

    pub fn sample(&self) -> Sample {
        Sample { passed: self.passed, trials: self.trials }
    }

    /// Most replies are copies, so they are not as many samples as they seem.
    pub fn looks_cached(&self) -> bool {
        self.replayed * 2 > self.trials
    }

    /// Whether the bounds say anything of the model.
    pub fn is_evidence(&self) -> bool {
        self.trials > 0 && !self.looks_cached()
    }

    /// The lower bound if every missed deadline was a runaway, and every unmeasured trial a failure.
    pub fn lower_at_worst(&self) -> f64 {
        self.method.bounds(self.passed - self.redrawn, self.finished()).lower
    }
}

named_enum! {
    /// How bounds are worked out.
    #[derive(Default)]
    pub enum Method {
        /// For a number of trials that was fixed beforehand.
        #[default]
        Wilson,
        /// Valid wherever the trials stop.
        Sequential,
    }
}

impl Method {
    pub fn bounds(self, passed: u64, trials: u64) -> Bounds {
        if self == Self::Wilson { wilson(passed, trials) } else { sequential(passed, trials) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unmeasured_trials_stay_out_of_the_rate() {
        let mut counts = Counts::default();
        Outcome::ALL.iter().for_each(|outcome| counts.add(*outcome));
        assert_eq!(
            counts,
            Counts { trials: 4, parsed: 3, conformant: 2, passed: 1, unmeasured: 1, ..Counts::default() }
        );
    }
}
