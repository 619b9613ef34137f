//! The part of the JSON report that sets a replay's candidates against production.

use probity_domain::{ReplaySource, Usage};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Judgement, Latency};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReplayReport {
    pub source: ReplaySource,
    /// In the order of the report's cells. One that answered nothing is not among them.
    pub candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Candidate {
    pub cell: u32,
    pub model: String,
    /// Requests that both it and production answered. Every other figure is of these.
    pub pairs: u64,
    /// The models that answered them in production.
    pub production_models: Vec<String>,
    pub production: PairedSide,
    pub candidate: PairedSide,
    /// Of the candidate's pass rate from production's, with bounds that allow for the number of candidates.
    pub difference: f64,
    pub lower: f64,
    pub upper: f64,
    /// Null where the cell is not whole, or its replies look cached.
    pub verdict: Option<Judgement>,
    /// The verdict, in a sentence.
    pub text: String,
    pub agreement: Agreement,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PairedSide {
    pub passed: u64,
    /// Where the other side failed.
    pub passed_alone: u64,
    /// Of the pairs whose production call has one.
    pub latency_ms: Option<Latency>,
    /// Null unless every answer has a count.
    pub tokens: Option<Usage>,
    /// Of one answer, on average. Null unless every answer has one. Production's is in US dollars.
    pub cost_per_answer: Option<f64>,
}

/// Two models can agree on a wrong value, so this is no measure of accuracy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Agreement {
    /// Pairs in which both answers parsed.
    pub compared: u64,
    /// Those of them that agree in every field.
    pub same: u64,
    /// The most disputed first.
    pub fields: Vec<FieldAgreement>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FieldAgreement {
    pub path: String,
    /// Pairs in which either answer has the field.
    pub compared: u64,
    pub same: u64,
    /// Production has a value, and the candidate a null or nothing.
    pub only_production: u64,
    pub only_candidate: u64,
    /// One in which they differ.
    pub example_trial: Option<u64>,
}
