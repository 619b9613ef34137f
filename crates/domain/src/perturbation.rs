//! Hard cases that are made from ordinary ones, by taking a value out of the input or putting another in its place.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::named_enum;

named_enum! {
    pub enum PerturbationKind {
        /// The answer must then be null.
        Remove,
        /// The answer must follow.
        Replace,
    }
}

/// One edit of a case. The edited case is made again from this wherever it is needed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Perturbation {
    pub kind: PerturbationKind,
    pub path: String,
    /// What the input stated.
    pub value: Value,
    /// What it states now: null, or a fresh value of the same form.
    pub expected: Value,
    /// The edited input, around the first edit.
    pub excerpt: String,
}

impl Perturbation {
    /// For each case and kind.
    pub const MAX_FIELDS: usize = 10;

    /// Such as `"2025-03-04" was removed`.
    pub fn words(&self) -> String {
        match self.kind {
            PerturbationKind::Remove => format!("{} was removed", self.value),
            PerturbationKind::Replace => format!("{} was replaced by {}", self.value, self.expected),
        }
    }
}

/// The hard cases of one case.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Derived {
    pub perturbations: Vec<Perturbation>,
    /// The kinds and paths whose value the input states in a form that cannot be edited.
    pub skipped: Vec<(PerturbationKind, String)>,
}

named_enum! {
    /// What became of a hard case.
    pub enum PerturbationResult {
        Right,
        Wrong,
        /// No answer came, or it held no JSON.
        Unanswered,
        Skipped,
    }
}
