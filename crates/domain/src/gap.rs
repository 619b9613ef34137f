//! Why a cell's counts cannot stand for the cell.

use crate::{Counts, Verdict};

/// What makes a run incomplete.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gap {
    Unfinished,
    /// Over 5% of the cell.
    TooManyUnmeasured,
    /// The lower bound reaches this mark, and would not if the unmeasured or redrawn trials had failed.
    CouldOverturn(f64),
}

impl Counts {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(passed: u64, trials: u64, unmeasured: u64) -> Counts {
        Counts { trials, parsed: trials, conformant: passed, passed, unmeasured, ..Counts::default() }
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
