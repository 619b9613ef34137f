//! What `probity compare` prints.

use probity_domain::{RunId, named_enum, text};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{FieldRequirement, Piece, Slice, WeakSlice};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    /// Of a baseline whose cells come from several runs, the one that gave most.
    pub first_run: RunId,
    /// The same as the first where one run's cells are compared with each other.
    pub second_run: RunId,
    pub simulated: bool,
    pub summary: String,
    /// How many comparisons the intervals allow for, so that together they hold 95% of the time.
    pub comparisons: u64,
    pub differences: Vec<CellDifference>,
    /// Cells that could not be compared, each with the reason.
    pub skipped: Vec<String>,
    /// How many cells with a verdict in the first run have none in the second, or so many unmeasured trials
    /// there that they could hide a fall. A gate needs 0.
    pub lost: u64,
    /// Of the second run's cells that meet `require`, the one whose passed answers cost least.
    pub cheapest: Option<String>,
    /// Each of the second run's cells that misses `require` only in a slice or a field, or has a clearly weaker slice.
    #[serde(default)]
    pub cautions: Vec<String>,
    /// Of the second run's cells, best first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub slices: Vec<CellSlices>,
}

impl Comparison {
    /// A gate that could compare nothing, or lost a cell, has not been passed.
    pub fn is_whole(&self) -> bool {
        self.lost == 0 && !self.differences.is_empty()
    }

    pub fn any_worse(&self) -> bool {
        self.differences.iter().any(|difference| difference.verdict == Judgement::Worse)
    }
}

/// Of the second cell from the first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CellDifference {
    pub first: ComparedCell,
    pub second: ComparedCell,
    pub difference: f64,
    pub lower: f64,
    pub upper: f64,
    pub method: Pairing,
    pub verdict: Judgement,
    /// For each cell, where it is too close to call and the rates differ.
    pub trials_to_tell: Option<u64>,
    /// The verdict, in a sentence.
    pub text: String,
    /// What else differs: failures, latency, cost and the parts of the revision.
    pub changes: Vec<String>,
    pub prompt_diff: Vec<Piece>,
    pub schema_diff: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ComparedCell {
    /// Absent from the reports of 0.1.0.
    pub run: Option<RunId>,
    pub cell: u32,
    pub title: String,
    pub model: String,
    pub schema: String,
    pub prompt: String,
    pub passed: u64,
    pub trials: u64,
}

impl ComparedCell {
    pub fn score(&self) -> String {
        text::out_of(self.passed, self.trials)
    }
}

named_enum! {
    pub enum Pairing {
        Paired,
        Independent,
        Sequential,
    }
}

named_enum! {
    pub enum Judgement {
        Better,
        Worse,
        TooClose,
    }
}

impl Judgement {
    pub fn words(self) -> &'static str {
        if self == Self::TooClose { "too close to call" } else { self.name() }
    }
}

/// A cell's slices and required fields, for a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CellSlices {
    pub cell: u32,
    pub title: String,
    pub require: Option<f64>,
    pub whole: bool,
    pub slices: Vec<Slice>,
    pub required_fields: Vec<FieldRequirement>,
    pub weak_slices: Vec<WeakSlice>,
}
