use serde::{Deserialize, Serialize};

use crate::{Budget, Health, Lease, Millis, Outline, ProjectName, RunCell, RunId, RunKind, named_enum};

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

    /// Not stopped by a user, so that a cell which it did not measure could not be measured.
    pub fn ended_by_itself(&self) -> bool {
        matches!(self.status, Status::Complete | Status::Incomplete)
            && self.progress.cut_short != Some(CutShort::Interrupted)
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
    pub enum Status {
        Running,
        Complete,
        Incomplete,
        Cancelled,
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
