//! The JSON report. Its field names are a promise to scripts.

use std::collections::BTreeSet;

use jiff::Timestamp;
use probity_domain::{
    CaseCount, CostBound, Counts, CutShort, DOLLARS, DoubtfulLabel, Event, Fault, FaultKind, Gate, Mode,
    ProjectName, RunId, RunKind, Status, Tally, Usage, Verdict, text,
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Comparison, FieldAccuracy, FieldRequirement, Incidence, KeywordTable, Latency, ListReport, NearMiss,
    NullRate, Perturbed, RepairGain, Repeatability, ReplayReport, ShapeShare, Slice, ToolReport, WeakSlice,
    cell_title, failure_label,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    pub run: RunId,
    pub kind: RunKind,
    /// The run whose answers this one graded again or, for a day that 0.1.0 audited, the audit that holds them.
    pub source: Option<RunId>,
    /// Present where `kind` is `traffic` or `audited_day`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub day: Option<DayReport>,
    #[serde(default)]
    pub project: ProjectName,
    /// Who started it, on a server that knows its callers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    pub campaign: String,
    pub status: Status,
    /// What ended the whole run before its last trial.
    pub cut_short: Option<CutShort>,
    /// The answers came from Probity's simulator.
    pub simulated: bool,
    /// Its trials and answers have been deleted.
    #[serde(default)]
    pub pruned: bool,
    /// The reader's role sees no text, so the report has rates, and no failures, shapes, values or advice.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub withheld: bool,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Timestamp>,
    pub elapsed_ms: u64,
    /// Calls under way. A cancelled run may have some for a few seconds.
    #[serde(default)]
    pub in_flight: u64,
    pub cases: u64,
    /// Of every cost, as an ISO 4217 code.
    #[serde(default = "dollars")]
    pub currency: String,
    pub require: Option<f64>,
    /// Whether every cell's lower bound reaches `require`, and so do those of the slices and fields that it holds.
    pub require_met: Option<bool>,
    /// The result in a sentence.
    pub summary: String,
    /// Why the run is incomplete, what a running one is waiting for, and what else qualifies its rates.
    pub notices: Vec<String>,
    /// Those that it raised, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Event>,
    /// Set by `--baseline`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Comparison>,
    /// Of a replay that has ended, until it is pruned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<ReplayReport>,
    /// Of a step of `probity improve`: the search's runs before this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_steps: Vec<RunId>,
    /// Of a run that is sliced by `keyword`, with one model in `prompt` mode and in another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keywords: Option<KeywordTable>,
    /// Best lower bound first.
    pub cells: Vec<CellReport>,
    /// The first 200. Empty while the run goes on, and once it is pruned.
    #[serde(default)]
    pub doubtful_labels: Vec<DoubtfulLabel>,
    #[serde(default)]
    pub doubtful_label_count: u64,
}

fn dollars() -> String {
    DOLLARS.to_owned()
}

impl Report {
    /// Whether its reader can open its trials.
    pub fn has_answers(&self) -> bool {
        !self.pruned && !self.withheld
    }

    /// For a report that was made without the tallies of failures, on which its diagnoses and advice rest.
    pub fn withhold(&mut self) {
        self.withheld = true;
        for cell in &mut self.cells {
            cell.diagnosis.clear();
            cell.advice.clear();
        }
    }
    /// A rate or bound of this report, never rounded across a verdict's threshold or `require`.
    pub fn shown(&self, value: f64) -> String {
        text::rate(value, &Verdict::marks(self.require))
    }

    /// A cost of this cell, with its currency and any "at most" or "at least".
    pub fn shown_cost(&self, cell: &CellReport, amount: f64) -> String {
        cell.cost_bound.shown(amount, &self.currency)
    }

    /// The cell's name by the parts in which this run's cells differ.
    pub fn title_of(&self, cell: &CellReport) -> String {
        cell_title(self.cells.iter().map(CellReport::names), cell.names())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CellReport {
    /// The cell's position in the plan.
    pub cell: u32,
    pub model: String,
    pub schema: String,
    pub prompt: String,
    pub mode: Mode,
    /// An app answered, so `mode` says nothing. Left out where it is false.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_app: bool,
    /// A fingerprint of all that shapes the request and the grade.
    pub revision: String,
    pub planned: u64,
    #[serde(flatten)]
    pub counts: Counts,
    /// `passed / trials`.
    pub rate: Option<f64>,
    pub lower: f64,
    pub upper: f64,
    pub verdict: Option<Verdict>,
    /// More trials are unlikely to change the verdict.
    pub settled: bool,
    /// Nothing is missing from this cell that makes its run incomplete.
    pub whole: bool,
    /// Null without `require`, and where the bound reaches it but the cell is not whole.
    pub meets_require: Option<bool>,
    /// Present where a case was tried more than once.
    pub new_inputs: Option<NewInputs>,
    /// One for each value of each variable of `by` and `each`.
    #[serde(default)]
    pub slices: Vec<Slice>,
    /// Of any variable with few values, clearest first. Empty while the run goes on.
    #[serde(default)]
    pub weak_slices: Vec<WeakSlice>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub required_fields: Vec<FieldRequirement>,
    /// Where the answers fail, in a sentence.
    pub diagnosis: String,
    /// What to do next.
    pub advice: String,
    pub wrapping: Wrappings,
    /// Most frequent first.
    pub failures: Vec<Failure>,
    /// Of the parsed answers, most frequent first.
    pub shapes: Vec<ShapeShare>,
    /// Each field that was ever null, of the parsed answers.
    pub nulls: Vec<NullRate>,
    /// Each field that cases expect something of, of the conformant answers.
    pub fields: Vec<FieldAccuracy>,
    /// Each list that cases expect items of.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lists: Vec<ListReport>,
    /// Present where the campaign has no `match`, and some answers fail only by order, case or rounding.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub near_miss: Option<NearMiss>,
    /// Values, placeholders included, where a case expects null.
    pub invented: Incidence,
    /// Nulls where a case expects a value.
    pub silent_nulls: Incidence,
    /// Under `perturb`. They are in none of the cell's other rates.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub perturbed: Vec<Perturbed>,
    /// Present where the contract is a set of tools.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<ToolReport>,
    pub repair: RepairGain,
    /// Present where a case was answered more than once.
    pub repeatability: Option<Repeatability>,
    /// Why trials went unmeasured.
    pub unmeasured_by: Vec<FaultCount>,
    /// Calls that got no answer, including those whose trial got one later.
    pub faults: Vec<FaultCount>,
    /// Why no more calls were made for this cell.
    pub stopped: Option<Fault>,
    pub calls: u64,
    /// Trials that were answered only after a call that was not.
    #[serde(default)]
    pub retried: u64,
    pub latency_ms: Option<Latency>,
    /// The time to the first token. Only for a model that is streamed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_token_ms: Option<Latency>,
    /// Absent where the provider counted none.
    pub tokens: Option<Usage>,
    /// Answers that came without a token count, and so are missing from `tokens` and `cost`.
    pub unmetered: u64,
    pub cost: Option<f64>,
    /// How the real cost stands to `cost` and `cost_per_pass`.
    #[serde(default)]
    pub cost_bound: CostBound,
    /// Repair calls and the answers that they rescued included, and hard cases not. Absent unless every answer's cost is known.
    pub cost_per_pass: Option<f64>,
    pub served: Vec<Served>,
}

impl CellReport {
    /// Whether its answers came in several shapes, or in one that is not the schema's.
    pub fn has_drifted(&self) -> bool {
        self.shapes.len() > 1
            || self.shapes.iter().any(|shape| !shape.missing.is_empty() || !shape.extra.is_empty())
    }

    /// An app has none, and tools take its place.
    pub fn has_mode(&self) -> bool {
        !self.is_app && self.tools.is_none()
    }

    /// The verdict, where it can be acted on.
    pub fn standing(&self) -> Option<Verdict> {
        self.verdict.filter(|_| self.whole)
    }

    pub fn names(&self) -> [&str; 3] {
        [&self.model, &self.schema, &self.prompt]
    }
}

/// What a report adds where its run is a UTC day of traffic or of audited logs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DayReport {
    /// From 0 to 23, where the report is of that hour alone.
    pub hour: Option<u8>,
    /// The day or hour has not ended yet.
    pub open: bool,
    /// What is stored beside the counts, in a sentence.
    pub kept: String,
    /// When its answers are to be deleted.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub text_until: Option<Timestamp>,
    /// The nearest days with calls.
    pub previous: Option<RunId>,
    pub next: Option<RunId>,
    /// The same day under another schema or revision.
    pub others: Vec<RunId>,
    /// The day's hours that have calls.
    pub hours: Vec<HourTotal>,
    /// Those of the trials that the report names as examples which are stored.
    #[serde(skip)]
    pub kept_examples: BTreeSet<u64>,
}

/// Over all cells, so it is never a bound.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct HourTotal {
    pub hour: u8,
    pub trials: u64,
    pub passed: u64,
    pub unmeasured: u64,
}

/// Bounds on the pass rate for inputs like the cases, where each case counts once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewInputs {
    pub cases: u64,
    /// The mean of the cases' own rates.
    pub rate: f64,
    pub lower: f64,
    pub upper: f64,
    /// The cases that failed most, worst first.
    pub worst: Vec<CaseCount>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Wrappings {
    pub bare: u64,
    pub fenced: u64,
    pub prose: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    pub gate: Gate,
    pub reason: String,
    /// Empty for the whole answer.
    pub path: String,
    /// Trials. One trial can fail in several ways.
    pub count: u64,
    pub example: String,
    pub example_trial: u64,
}

impl Failure {
    pub fn tally(&self) -> Tally {
        Tally::Failure { gate: self.gate, reason: self.reason.clone(), path: self.path.clone() }
    }

    pub fn label(&self) -> String {
        failure_label(self.gate, &self.reason, &self.path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FaultCount {
    pub reason: FaultKind,
    pub count: u64,
    pub example: String,
}

/// A model version, as the provider named it in its replies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Served {
    pub model: Option<String>,
    pub fingerprint: Option<String>,
    pub count: u64,
}
