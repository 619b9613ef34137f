use probity_stats::{StopRule, most_ahead};
use serde::{Deserialize, Serialize};

use crate::{
    Budget, Counts, Fault, Health, Lease, Millis, Mode, Plan, ProjectName, RunId, Spend, Subtotals, Usage,
    named_enum,
};

/// One execution of a campaign.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub id: RunId,
    pub kind: RunKind,
    pub project: ProjectName,
    /// Who started it on a server that knows its callers.
    pub author: Option<String>,
    pub campaign: String,
    pub plan: String,
    pub status: Status,
    /// The one process that works on a local run. A server's workers share the runs that have none.
    pub driver: Option<String>,
    pub started_at: Millis,
    pub finished_at: Option<Millis>,
    pub outline: Outline,
    pub progress: RunProgress,
}

impl Run {
    /// How long a local run's process may be silent before the run counts as interrupted.
    const SILENCE_MS: Millis = 15_000;
    /// How long a cancelled run's calls may go on, so that answers which are paid for are kept.
    pub const CANCEL_GRACE_MS: Millis = 10_000;

    /// Calls under way. Those of a run that has ended are not waited for beyond their leases.
    pub fn in_flight(&self, cells: &[RunCell], now: Millis) -> u64 {
        let is_over = self.finished_at.is_some_and(|end| now - end > Self::CANCEL_GRACE_MS + Lease::TERM_MS);
        if is_over { 0 } else { cells.iter().map(|cell| cell.progress.leased).sum() }
    }

    /// The status to show: a killed process cannot mark its own run as over.
    pub fn status_at(&self, now: Millis) -> Status {
        let abandoned = self.driver.is_some() && now - self.progress.seen_at > Self::SILENCE_MS;
        if self.status == Status::Running && abandoned { Status::Incomplete } else { self.status }
    }

    /// `run k3x9 of tickets`.
    pub fn title(&self) -> String {
        format!("{} {} of {}", self.kind.noun(), self.id, self.campaign)
    }

    /// Gives the run its final status.
    pub fn close(&mut self, cells: &[RunCell], now: Millis) {
        let is_whole = |cell: &RunCell| cell.is_whole(&self.outline) && cell.progress.repairing == 0;
        let log_was_cut = self.outline.trials == 0 && self.progress.cut_short.is_some();
        self.status =
            if cells.iter().all(is_whole) && !log_was_cut { Status::Complete } else { Status::Incomplete };
        self.finished_at = Some(now);
    }

    /// An abandoned run ended when it was last seen.
    pub fn cancel(&mut self, now: Millis) {
        let ended = if self.status_at(now) == Status::Running { now } else { self.progress.seen_at };
        (self.status, self.finished_at) = (Status::Cancelled, Some(ended));
    }

    /// Time spent running up to `now`, without the breaks before each resume.
    pub fn elapsed_ms(&self, now: Millis) -> u64 {
        let end = match self.status_at(now) {
            Status::Running => now,
            _ => self.finished_at.unwrap_or(self.progress.seen_at),
        };
        self.progress.earlier_ms + (end - self.progress.resumed_at).max(0) as u64
    }
}

named_enum! {
    /// Where a run's answers came from.
    pub enum RunKind {
        /// Its own calls.
        Probe,
        /// A production log.
        Audit,
        /// Another run.
        Regrade,
        /// One call to each model of a watched campaign. Lists leave these out.
        Canary,
        /// A UTC day of live traffic. Lists leave out this kind and the next.
        Traffic,
        /// A UTC day of the lines that audits have read, each counted once.
        AuditedDay,
        /// Its own calls, with production's requests. It is an [experiment](RunKind::EXPERIMENTS).
        Replay,
        /// One step of a search for a better set-up. An experiment too.
        Improve,
    }
}

impl RunKind {
    /// Runs that are driven like a probe, but try something out. They say nothing of how their campaign stands, so
    /// they are in no trend, baseline, Overview or event.
    pub const EXPERIMENTS: [Self; 2] = [Self::Replay, Self::Improve];

    pub fn is_experiment(self) -> bool {
        Self::EXPERIMENTS.contains(&self)
    }

    /// Workers make its calls, and users can cancel, resume and repeat it.
    pub fn is_driven(self) -> bool {
        self == Self::Probe || self.is_experiment()
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Probe => "run",
            Self::AuditedDay => "audited day",
            Self::Improve => "search step",
            other => other.name(),
        }
    }

    /// A day of a [`Feed`](crate::Feed).
    pub fn is_day(self) -> bool {
        matches!(self, Self::Traffic | Self::AuditedDay)
    }
}

named_enum! {
    pub enum Status {
        Running,
        Complete,
        Incomplete,
        Cancelled,
    }
}

/// The few facts of a plan that a report needs, so that it never loads the plan.
#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// Per cell. Zero where a log decides how many there are.
    pub trials: u64,
    pub repair: u32,
    pub scheduled: bool,
    /// An applied campaign started it, and no `probity run`.
    pub applied: bool,
    /// The run whose answers this one graded again. A replay may have those of others too.
    pub source: Option<RunId>,
    pub cases: u64,
    /// False where the campaign lists none, so that its prompt is all that is asked.
    pub has_cases: bool,
    pub require: Option<f64>,
    pub simulated: bool,
    /// Decides the order of cases.
    pub seed: u64,
    pub currency: String,
}

impl Outline {
    pub fn cases_repeat(&self) -> bool {
        self.has_cases && self.trials > self.cases
    }

    /// A log decides its trials, and their cases are known only by their ids.
    pub fn is_of_log(&self) -> bool {
        self.trials == 0
    }

    pub fn of(plan: &Plan, seed: u64) -> Self {
        Self {
            trials: plan.trials.into(),
            repair: plan.repair,
            scheduled: false,
            applied: false,
            source: plan.replay.as_ref().and_then(|replay| replay.run),
            cases: plan.cases.count,
            has_cases: !plan.cases.is_implied(),
            require: plan.require,
            simulated: plan.simulated,
            seed,
            currency: plan.currency().to_owned(),
        }
    }
}

/// What coordinators keep of a run between transactions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunProgress {
    /// The plan's budget, plus whatever a resume has added.
    pub budget: Budget,
    pub resumed_at: Millis,
    pub earlier_ms: u64,
    pub seen_at: Millis,
    /// Orders runs by who was served last, for fairness.
    pub served_at: Millis,
    /// One for each model of the plan.
    pub health: Vec<Health>,
    pub cut_short: Option<CutShort>,
    /// Its trials and calls are deleted.
    pub pruned: bool,
    /// Of an audit, the lines that have a time, and so are in their days too.
    pub dated_lines: u64,
}

named_enum! {
    /// What ended a whole run before its last trial.
    pub enum CutShort {
        Interrupted,
        CallBudget,
        TokenBudget,
        CostBudget,
        TimeBudget,
        /// The month's budget of its project is spent.
        ProjectBudget,
        /// Its project may no longer use an endpoint, or now needs prices.
        ProjectRules,
    }
}

impl CutShort {
    /// The run's own budget, which a resume can renew.
    pub fn is_budget(self) -> bool {
        matches!(self, Self::CallBudget | Self::TokenBudget | Self::CostBudget | Self::TimeBudget)
    }
}

/// A cell of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct RunCell {
    pub index: u32,
    pub label: CellLabel,
    pub counts: Counts,
    pub progress: CellProgress,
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

impl RunCell {
    /// The most repair calls after a failure.
    pub fn repairs_allowed(&self, outline: &Outline) -> u32 {
        self.progress.repair.unwrap_or(outline.repair)
    }

    /// Nothing is missing from it, or from a slice or field that `require` holds, that makes its run incomplete.
    pub fn is_whole(&self, outline: &Outline) -> bool {
        self.counts.gap(outline.trials, outline.require).is_none()
            && self.progress.subtotals.doubt(self.counts.method).is_none()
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
