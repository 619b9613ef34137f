//! What alerts need to know of production calls. It waits in the store from their arrival until they are reviewed.

use std::collections::BTreeMap;

use probity_stats::Sample;
use serde::{Deserialize, Serialize};

use crate::{Gate, Millis, RunId, Shape};

/// Some calls of one run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Digest {
    /// A day or, for lines that have no time, their audit.
    pub run: RunId,
    pub is_timed: bool,
    /// Calls with the same one are graded alike.
    pub feed: i64,
    pub schema: String,
    pub arrived: Millis,
    pub cells: BTreeMap<u32, DigestCell>,
    pub signs: Vec<Sign>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DigestCell {
    /// The one that answered.
    pub model: String,
    pub requested_model: Option<String>,
    pub prompt: String,
}

/// Calls of one cell that follow each other within an hour.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Block {
    pub cell: u32,
    pub first: Millis,
    pub last: Millis,
    /// Measured or not.
    pub calls: u64,
    pub sample: Sample,
    /// How many answers showed each of the digest's signs, by its position.
    pub signs: BTreeMap<usize, u64>,
}

/// Something that an answer showed. Nulls and shapes are only of answers that passed: in the others they are part of
/// the failure, which has an event of its own.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Sign {
    Failure {
        gate: Gate,
        reason: String,
        path: String,
    },
    Null(String),
    /// Its `paths` are only the top-level keys, which no null or empty array can hide.
    Shape(Shape),
    Version(String),
    Fingerprint(String),
}
