//! How often hard cases were answered wrongly.

use std::collections::BTreeMap;

use probity_domain::{PerturbationKind, PerturbationResult, Tally, TallyCount};
use probity_stats::wilson;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The hard cases of one kind for one field. Each case gives one at most, so each is a sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Perturbed {
    pub kind: PerturbationKind,
    pub path: String,
    /// Wrong answers: any value after `remove`, and any but the fresh one after `replace`.
    pub count: u64,
    /// Answers that held JSON.
    pub chances: u64,
    /// Of `count / chances`.
    pub lower: f64,
    pub upper: f64,
    /// Cases in which the value may have been left in another form, and which were not asked.
    pub skipped: u64,
    /// Hard cases that got no answer, or one without JSON.
    pub unanswered: u64,
    /// An edited input, and what was wrong with its answer.
    pub example: Option<String>,
    pub example_trial: Option<u64>,
}

/// Most often wrong first.
pub(crate) fn report(tallies: &[TallyCount]) -> Vec<Perturbed> {
    let mut rows = BTreeMap::new();
    for TallyCount { tally, count, example, example_trial, .. } in tallies {
        let Tally::Perturbed { kind, path, result } = tally else { continue };
        let row = rows.entry((*kind, path)).or_insert_with(|| Perturbed {
            kind: *kind,
            path: path.clone(),
            count: 0,
            chances: 0,
            lower: 0.0,
            upper: 1.0,
            skipped: 0,
            unanswered: 0,
            example: None,
            example_trial: None,
        });
        match result {
            PerturbationResult::Skipped => row.skipped = *count,
            PerturbationResult::Unanswered => row.unanswered = *count,
            PerturbationResult::Right => row.chances += count,
            PerturbationResult::Wrong => {
                (row.count, row.chances, row.example_trial) =
                    (*count, row.chances + count, Some(*example_trial));
                row.example = Some(example.clone()).filter(|example| !example.is_empty());
            }
        }
        let bounds = wilson(row.count, row.chances);
        (row.lower, row.upper) = (bounds.lower, bounds.upper);
    }
    let mut rows: Vec<_> = rows.into_values().collect();
    rows.sort_by(|one, other| other.lower.total_cmp(&one.lower));
    rows
}

impl Perturbed {
    /// What was done to the field, and what a wrong answer then means.
    pub fn words(&self) -> (&'static str, &'static str) {
        match self.kind {
            PerturbationKind::Remove => ("removed", "invented"),
            PerturbationKind::Replace => ("replaced", "not followed"),
        }
    }
}
