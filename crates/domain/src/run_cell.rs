//! A cell of a run: its names, its counts, and how far it has come.

use probity_stats::{StopRule, most_ahead};
use serde::{Deserialize, Serialize};

use crate::{Counts, Fault, Mode, Outline, Spend, Subtotals, Usage};

#[derive(Clone, Debug, PartialEq)]
pub struct RunCell {
    pub index: u32,
    pub label: CellLabel,
    pub counts: Counts,
    pub progress: CellProgress,
}

impl RunCell {
    /// The most repair calls after a failure.
    pub fn repairs_allowed(&self, outline: &Outline) -> u32 {
        self.progress.repair.unwrap_or(outline.repair)
    }

    /// Nothing is missing from it, or from a slice or field that `require` holds, that makes its run incomplete.
    pub fn is_whole(&self, outline: &Outline) -> bool {
        self.counts.gap(outline.trials, outline.require).is_none()
            && self.progress.subtotals.first_in_doubt(self.counts.method).is_none()
    }

    /// To twelve places, as a sum of many small amounts has noise in its last digits.
    pub fn cost(&self) -> Option<f64> {
        self.progress.spend.cost.map(|cost| (cost * 1e12).round() / 1e12)
    }

    /// With repairs and the answers that they rescued, and without hard cases. `None` unless every answer has a cost.
    pub fn cost_per_pass(&self) -> Option<f64> {
        let usable =
            self.counts.passed + self.progress.repairs.iter().map(|repair| repair.rescued).sum::<u64>();
        let cost = self.cost().filter(|_| usable > 0 && self.progress.spend.is_fully_priced())?;
        Some((cost - self.progress.perturbed_cost.unwrap_or(0.0)) / usable as f64)
    }

    /// Whether `stop_early` lets it start another trial.
    pub fn wants_more(&self, outline: &Outline) -> bool {
        let CellProgress { stop_rule, subtotals, started, .. } = &self.progress;
        let finished = self.counts.finished();
        match stop_rule.as_ref().zip(outline.require) {
            None => true,
            Some(_) if subtotals.holds_any() => {
                !subtotals.decided && *started < finished + most_ahead(finished)
            }
            Some((rule, require)) => rule.wants_more(*started, require),
        }
    }

    pub fn planned(&self, outline: &Outline) -> u64 {
        if self.counts.stopped_early {
            self.counts.finished()
        } else {
            outline.trials.max(self.counts.finished())
        }
    }

    /// Started trials that wait for another call.
    pub fn waiting(&self) -> u64 {
        (self.progress.started + self.progress.repairing)
            .saturating_sub(self.counts.finished() + self.progress.leased)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellLabel {
    pub model: String,
    pub schema: String,
    pub prompt: String,
    pub mode: Mode,
    /// See [`Plan::revisions`].
    pub revision: String,
}

impl CellLabel {
    pub fn names(&self) -> [&str; 3] {
        [&self.model, &self.schema, &self.prompt]
    }
}

/// What is kept of a cell beside its counts. The fields that serde skips have columns of their own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CellProgress {
    /// The positions of its model and its schema in the plan.
    pub model: usize,
    pub schema: usize,
    /// Trials started so far. A trial has no row before that, so a plan of any size starts at once.
    #[serde(rename = "dealt")]
    pub started: u64,
    pub leased: u64,
    /// Requests that the provider turned down in a row.
    pub rejections: u32,
    /// The position within the cell of the last-started trial that has been answered.
    pub last_answered: u64,
    /// Trials that were answered only after a call that was not.
    #[serde(skip)]
    pub retried: u64,
    /// Why no more calls are made for this cell.
    pub stopped: Option<Fault>,
    /// Of every call, repairs included.
    #[serde(skip)]
    pub spend: Spend,
    /// The model was asked for temperature 0.
    pub greedy: bool,
    /// The endpoint and the provider's name for the model, which cells in different modes share.
    pub model_id: String,
    /// An app answers, so the cell has no mode to change and gets no second call.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_app: bool,
    /// Set under `stop_early`.
    pub stop_rule: Option<StopRule>,
    #[serde(skip_serializing_if = "Subtotals::is_empty")]
    pub subtotals: Subtotals,
    /// In place of the run's, for a candidate of a search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repair: Option<u32>,
    /// The part of `spend` that went to hard cases.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub perturbed_cost: Option<f64>,
    /// Finished trials that are owed a further call: a repair, or a hard case.
    pub repairing: u64,
    /// One for each repair attempt that any trial has reached.
    pub repairs: Vec<RepairCount>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RepairCount {
    pub answered: u64,
    pub rescued: u64,
    pub unmeasured: u64,
    pub usage: Usage,
    pub cost: Option<f64>,
    pub latency_ms: u64,
}
