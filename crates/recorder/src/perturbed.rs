//! Hard cases. They are counted apart, and change none of their cell's rates.

use probity_domain::{Grade, Outcome, Perturbation, PerturbationKind, PerturbationResult, Tally};

use crate::{Batch, CellId};

impl Batch {
    /// `grade` is `None` where no call got an answer.
    pub fn add_perturbed(
        &mut self,
        cell: CellId,
        trial: u64,
        perturbation: &Perturbation,
        grade: Option<&Grade>,
    ) {
        let result = match grade.map(Grade::outcome) {
            Some(Outcome::Passed) => PerturbationResult::Right,
            Some(Outcome::RuleFailed) => PerturbationResult::Wrong,
            _ => PerturbationResult::Unanswered,
        };
        let Perturbation { kind, path, excerpt, .. } = perturbation;
        let violation = grade.and_then(|grade| grade.violations.first());
        let example = || violation.map(|it| format!("“{excerpt}”: {}", it.message)).unwrap_or_default();
        self.tally(cell, trial, Tally::Perturbed { kind: *kind, path: path.clone(), result }, example);
    }

    pub fn add_skipped(&mut self, cell: CellId, trial: u64, skipped: Vec<(PerturbationKind, String)>) {
        for (kind, path) in skipped {
            self.tally(
                cell,
                trial,
                Tally::Perturbed { kind, path, result: PerturbationResult::Skipped },
                String::new,
            );
        }
    }
}
