pub use probity_stats::Bounds;
use probity_stats::{Sample, sequential, wilson};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Outcome, Verdict, named_enum};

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

    /// Why these counts cannot stand for a cell of `planned` trials, if they cannot.
    pub fn gap(&self, planned: u64, require: Option<f64>) -> Option<Gap> {
        if self.finished() < planned && !self.stopped_early {
            Some(Gap::Unfinished)
        } else if self.has_too_many_unmeasured() {
            Some(Gap::TooManyUnmeasured)
        } else {
            let mut marks = require.into_iter().chain([Verdict::Ship.floor()]);
            marks.find(|mark| self.could_overturn(*mark)).map(Gap::CouldOverturn)
        }
    }

    pub(crate) fn has_too_many_unmeasured(&self) -> bool {
        self.unmeasured * 20 > self.finished()
    }

    pub(crate) fn could_overturn(&self, mark: f64) -> bool {
        // A rare missed deadline is the network's. Many would let a second draw hide a model's runaways.
        let lower_if_failed = || match (self.redrawn + self.unmeasured) * 20 > self.finished() {
            true => self.lower_at_worst(),
            false => self.method.bounds(self.passed, self.finished()).lower,
        };
        self.redrawn + self.unmeasured > 0 && self.bounds().lower >= mark && lower_if_failed() < mark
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

/// What makes a run incomplete.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    Unfinished,
    /// Over 5% of the cell.
    TooManyUnmeasured,
    /// The lower bound reaches this mark, and would not if the unmeasured or redrawn trials had failed.
    CouldOverturn(f64),
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(passed: u64, trials: u64, unmeasured: u64) -> Counts {
        Counts { trials, parsed: trials, conformant: passed, passed, unmeasured, ..Counts::default() }
    }

    #[test]
    fn unmeasured_trials_stay_out_of_the_rate() {
        let mut counts = Counts::default();
        Outcome::ALL.iter().for_each(|outcome| counts.add(*outcome));
        assert_eq!(
            counts,
            Counts { trials: 4, parsed: 3, conformant: 2, passed: 1, unmeasured: 1, ..Counts::default() }
        );
    }

    #[test]
    fn a_cell_is_incomplete_when_its_gaps_could_matter() {
        let table = [
            (counts(19, 19, 0), 20, None, Some(Gap::Unfinished)),
            (counts(19, 19, 1), 20, None, None),
            (counts(18, 18, 2), 20, None, Some(Gap::TooManyUnmeasured)),
            (counts(19, 19, 1), 20, Some(0.8), Some(Gap::CouldOverturn(0.8))),
            (counts(19, 19, 1), 20, Some(0.7), None),
            (counts(99, 99, 1), 100, None, Some(Gap::CouldOverturn(0.95))),
            (counts(999, 999, 1), 1000, None, None),
            (Counts { redrawn: 2, ..counts(100, 100, 0) }, 100, None, None),
            (Counts { redrawn: 36, ..counts(396, 396, 4) }, 400, None, Some(Gap::CouldOverturn(0.95))),
        ];
        for (counts, planned, require, gap) in table {
            assert_eq!(counts.gap(planned, require), gap, "{counts:?}");
        }
    }
}
