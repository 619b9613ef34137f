//! The parts of the JSON report that say what is wrong with answers that parse. Every rate has its 95%
//! Wilson bounds.

use probity_domain::{Usage, named_enum};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ShapeShare {
    pub paths: Vec<String>,
    pub count: u64,
    pub share: f64,
    pub lower: f64,
    pub upper: f64,
    /// Required by the schema, and not in this shape.
    pub missing: Vec<String>,
    /// In this shape, and not in the schema.
    pub extra: Vec<String>,
    pub renames: Vec<Rename>,
    /// The three lists above, in words.
    pub difference: String,
    pub example: String,
    pub example_trial: u64,
}

/// The model probably wrote `found` for the schema's `expected`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Rename {
    pub found: String,
    pub expected: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NullRate {
    pub path: String,
    pub count: u64,
    pub rate: f64,
    pub lower: f64,
    pub upper: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FieldAccuracy {
    pub path: String,
    pub checked: u64,
    pub right: u64,
    pub rate: f64,
    pub lower: f64,
    pub upper: f64,
    pub wrong_value: u64,
    pub invented: u64,
    pub silent_null: u64,
    pub placeholder: u64,
    /// Commonest first. Gone once the run is pruned.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrong_values: Vec<WrongValue>,
    /// Of an enum, right values included, commonest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confusion: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WrongValue {
    /// The field's own, or one within it.
    pub path: String,
    /// Long texts are cut short.
    pub value: Value,
    /// Answers.
    pub count: u64,
    pub example_trial: u64,
    /// What that trial's case expects.
    pub expected: Value,
    /// It is an item that stands for none of the label's, so `expected` says nothing.
    pub made_up: bool,
}

/// One square of an enum's confusion table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Choice {
    /// The field's own, or one within it.
    pub path: String,
    pub expected: Value,
    pub given: Value,
    pub count: u64,
}

/// How often something happened where it could have. A chance is one field of one answer; the bounds
/// take each answer as one sample, since its fields tend to go wrong together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Incidence {
    pub chances: u64,
    pub count: u64,
    pub rate: Option<f64>,
    pub lower: f64,
    pub upper: f64,
}

/// In trials. The cell's own counts and bounds stay those of first calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RepairGain {
    pub attempted: u64,
    pub rescued: u64,
    /// Failed trials that no repair rescued, tried or not.
    pub escalated: u64,
    pub attempts: Vec<RepairAttempt>,
    /// Whether it pays. Absent where the campaign allows no repair.
    pub advice: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RepairAttempt {
    pub attempt: u32,
    /// Calls that were answered.
    pub attempted: u64,
    pub rescued: u64,
    pub unmeasured: u64,
    /// The cell's pass rate with repairs up to this one.
    pub rate: f64,
    pub lower: f64,
    pub upper: f64,
    pub tokens: Usage,
    /// Summed over its calls.
    pub time_ms: u64,
    pub cost: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Repeatability {
    pub summary: String,
    /// Whether each case always got the same text. Absent unless the temperature was 0.
    pub deterministic: Option<bool>,
    /// The 100 that varied most, of the cases that were answered more than once.
    pub cases: Vec<CaseVariety>,
    pub diff: Option<Diff>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CaseVariety {
    pub case: String,
    pub answers: u64,
    pub distinct_texts: u64,
    /// Among the answers that parsed.
    pub distinct_values: u64,
    /// The share of the commonest text.
    pub commonest: f64,
    pub lower: f64,
    pub upper: f64,
}

/// Two answers to one case, around where they first differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Diff {
    pub case: String,
    pub first_trial: u64,
    pub second_trial: u64,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Piece {
    pub side: Side,
    pub text: String,
}

named_enum! {
    pub enum Side {
        Both,
        First,
        Second,
    }
}
