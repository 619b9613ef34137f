use serde::{Deserialize, Serialize};

use crate::RunId;

/// What makes a plan one step of `probity improve`. Each of its models is a candidate, and so one cell.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SearchStep {
    pub title: String,
    /// The search's runs before this one, in order.
    pub earlier: Vec<RunId>,
    /// One for each model.
    pub variants: Vec<Variant>,
}

/// What a candidate has beside its model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variant {
    /// Positions in the plan.
    pub schema: usize,
    pub prompt: usize,
    pub repair: u32,
}
