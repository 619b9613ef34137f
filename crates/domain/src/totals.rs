//! Totals that the store reads and reports are made from.

use probity_stats::Sample;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CellLabel, Counts, Inputs, Miss, RunId};

/// How a cell's measured trials fall over its cases, where some case has more than one.
#[derive(Clone, Debug, PartialEq)]
pub struct CaseSpread {
    pub inputs: Inputs,
    /// Up to five cases that failed, worst first.
    pub worst: Vec<CaseCount>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CaseCount {
    pub case: String,
    pub trials: u64,
    pub passed: u64,
}

/// The cases of a cell that are in the same slices and had the same result.
#[derive(Clone, Debug, PartialEq)]
pub struct SlicedCases {
    pub cell: u32,
    /// Each as its variable's position in the cell's [`Subtotals`](crate::Subtotals), and its value.
    pub slices: Vec<(usize, String)>,
    pub result: Sample,
    pub cases: u64,
}

/// Every answer to a case that was held against its labels gave one value here, and the label is another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DoubtfulLabel {
    pub case: String,
    pub path: String,
    /// As JSON text, cut to 200 characters, like `label`.
    pub value: String,
    pub label: String,
    /// How many models gave those answers: two or more.
    pub models: u64,
    pub answers: u64,
    pub example_trial: u64,
}

/// How often one text came back for a case.
#[derive(Clone, Debug, PartialEq)]
pub struct AnswerCount {
    pub cell: u32,
    pub case: String,
    /// `None` where it did not parse.
    pub value_hash: Option<i64>,
    pub count: u64,
    pub example_trial: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CellResult {
    pub run: RunId,
    pub cell: u32,
    pub label: CellLabel,
    pub counts: Counts,
    /// Known once the run has ended.
    pub inputs: Option<Inputs>,
    /// The bound that one of its slices or fields misses.
    pub partial_miss: Option<Miss>,
}
