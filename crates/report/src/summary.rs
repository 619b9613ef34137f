//! Runs and applied campaigns at a glance, for lists and progress.

use jiff::Timestamp;
use probity_domain::{Millis, ProjectName, Run, RunCell, RunId, RunKind, Status, Verdict, text, timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::notices;

/// A run at a glance, for lists and progress.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RunSummary {
    pub run: RunId,
    pub kind: RunKind,
    #[serde(default)]
    pub project: ProjectName,
    pub campaign: String,
    pub status: Status,
    /// It is a day of production calls that has not ended yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub open: bool,
    pub simulated: bool,
    #[schema(value_type = String, format = DateTime)]
    pub started_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub finished_at: Option<Timestamp>,
    pub require: Option<f64>,
    pub cells: u64,
    /// Trials over all cells, like the three counts below. They show progress and are never a bound.
    pub planned: u64,
    pub trials: u64,
    pub passed: u64,
    pub unmeasured: u64,
    pub in_flight: u64,
    /// The highest and the lowest of the measured cells' lower bounds.
    pub best_lower: Option<f64>,
    pub worst_lower: Option<f64>,
    pub notices: Vec<String>,
}

impl RunSummary {
    pub fn of(run: &Run, cells: &[RunCell], now: Millis) -> Self {
        let total = |count: fn(&RunCell) -> u64| cells.iter().map(count).sum();
        let lowers =
            || cells.iter().filter(|cell| cell.counts.is_evidence()).map(|cell| cell.counts.bounds().lower);
        Self {
            run: run.id,
            project: run.project.clone(),
            kind: run.kind,
            campaign: run.campaign.clone(),
            status: run.status_at(now),
            open: run.kind.is_day() && run.finished_at > Some(now),
            simulated: run.outline.simulated,
            started_at: timestamp(run.started_at),
            finished_at: run.finished_at.map(timestamp),
            require: run.outline.require,
            cells: cells.len() as u64,
            planned: cells.iter().map(|cell| cell.planned(&run.outline)).sum(),
            trials: total(|cell| cell.counts.trials),
            passed: total(|cell| cell.counts.passed),
            unmeasured: total(|cell| cell.counts.unmeasured),
            in_flight: run.in_flight(cells, now),
            best_lower: lowers().reduce(f64::max),
            worst_lower: lowers().reduce(f64::min),
            notices: notices::of(run, cells, now),
        }
    }

    /// Its counts may still change.
    pub fn is_live(&self) -> bool {
        self.status == Status::Running || self.status == Status::Cancelled && self.in_flight > 0
    }

    pub fn can_be_resumed(&self) -> bool {
        self.kind.is_driven() && (self.status != Status::Complete || self.unmeasured > 0)
    }

    /// `0.64`, or `0.64–0.96` over several cells.
    pub fn shown_lowers(&self) -> String {
        let shown = |lower| text::rate(lower, &Verdict::marks(self.require));
        match self.worst_lower.zip(self.best_lower) {
            None => "–".to_owned(),
            Some((worst, best)) if worst == best => shown(worst),
            Some((worst, best)) => format!("{}–{}", shown(worst), shown(best)),
        }
    }
}

/// An applied campaign, as lists show it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AppliedCampaign {
    pub campaign: String,
    pub schedule: Option<String>,
    /// How often a canary call looks for a new served version.
    pub watch: Option<String>,
    /// The live calls that it grades, and what it keeps of them.
    pub traffic: Option<String>,
    pub keep: Option<String>,
    /// False where it has only `traffic`.
    pub probes: bool,
    pub paused: bool,
    pub simulated: bool,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub next_run_at: Option<Timestamp>,
    pub last_run: Option<RunId>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub last_run_at: Option<Timestamp>,
    /// Its last run is still going.
    #[serde(default)]
    pub running: bool,
    /// Its last run ended incomplete, or cannot go on.
    pub trouble: Option<Trouble>,
    /// The same for its last canary.
    pub canary_trouble: Option<Trouble>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Trouble {
    pub run: RunId,
    #[schema(value_type = String, format = DateTime)]
    pub since: Timestamp,
    pub text: String,
}

impl Trouble {
    /// A canary is one call for each model, and holds up the next until it ends.
    const LONGEST_CANARY_MS: Millis = 120_000;

    pub fn of(run: &Run, cells: &[RunCell], now: Millis) -> Option<Self> {
        let is_canary = run.kind == RunKind::Canary;
        let is_blocked =
            || run.progress.health.iter().any(|health| health.unserved.is_some() || health.in_outage());
        let state = match run.status_at(now) {
            Status::Incomplete => "is incomplete",
            Status::Running
                if is_blocked() || is_canary && now - run.started_at > Self::LONGEST_CANARY_MS =>
            {
                "is stuck"
            }
            _ => return None,
        };
        let cause = notices::of(run, cells, now).into_iter().next().unwrap_or_default();
        let text = format!("The last {} {state}. {cause}", run.kind.noun()).trim_end().to_owned();
        Some(Self { run: run.id, since: timestamp(run.started_at), text })
    }
}
