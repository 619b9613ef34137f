//! What a search found. Its field names are a promise to scripts.

use probity_domain::{CostBound, RunId, Verdict, text};
use probity_report::CellReport;
use probity_stats::Sample;
use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Improvement {
    pub improved: bool,
    /// Where the campaign is written. The caller writes it.
    pub file: Option<String>,
    pub summary: String,
    /// `passes`, or `cost` where `require` was met already.
    pub goal: &'static str,
    /// From the confirmation, or from the first run where nothing was left to confirm.
    pub before: Option<Measure>,
    /// From the confirmation alone. Null unless `improved`.
    pub after: Option<Measure>,
    pub changes: Vec<Change>,
    pub offers: Vec<Offer>,
    pub tried: Vec<Tried>,
    /// What the result does not show.
    pub notes: Vec<String>,
    pub calls: u64,
    pub budget: u64,
    pub runs: Vec<RunId>,
    pub currency: String,
    pub simulated: bool,
    pub diff: Option<String>,
    #[serde(skip)]
    pub text: String,
}

/// Of fresh trials, whose number was fixed beforehand.
#[derive(Clone, Debug, Serialize)]
pub struct Measure {
    /// With those that a repair call rescued.
    pub passed: u64,
    pub rescued: u64,
    pub trials: u64,
    pub unmeasured: u64,
    pub rate: Option<f64>,
    pub lower: f64,
    pub upper: f64,
    pub cost_per_pass: Option<f64>,
    pub cost_bound: CostBound,
    pub tokens_per_pass: Option<f64>,
}

impl Measure {
    pub(crate) fn of(cell: &CellReport) -> Self {
        let (passed, trials) = (cell.counts.passed + cell.repair.rescued, cell.counts.trials);
        let bounds = cell.counts.method.bounds(passed, trials);
        Self {
            passed,
            rescued: cell.repair.rescued,
            trials,
            unmeasured: cell.counts.unmeasured,
            rate: (trials > 0).then(|| passed as f64 / trials as f64),
            lower: bounds.lower,
            upper: bounds.upper,
            cost_per_pass: cell.cost_per_pass,
            cost_bound: cell.cost_bound,
            tokens_per_pass: cell
                .tokens
                .filter(|_| passed > 0 && cell.unmetered == 0)
                .map(|tokens| tokens.total() as f64 / passed as f64),
        }
    }

    /// Unmeasured trials count against a gain: as passes before, and as failures after.
    pub(crate) fn gains_on(&self, before: &Self) -> bool {
        let first =
            Sample { passed: before.passed + before.unmeasured, trials: before.trials + before.unmeasured };
        probity_stats::is_gain(first, Sample { passed: self.passed, trials: self.trials + self.unmeasured })
    }

    pub fn score(&self) -> String {
        text::out_of(self.passed, self.trials)
    }

    pub fn bounds(&self) -> String {
        let [lower, upper] = [self.lower, self.upper].map(|bound| text::rate(bound, &Verdict::marks(None)));
        format!("{lower}–{upper}")
    }

    /// Of one passed answer.
    pub fn price(&self, currency: &str) -> Option<String> {
        let cost = self.cost_per_pass.map(|cost| self.cost_bound.shown(cost, currency));
        cost.or_else(|| self.tokens_per_pass.map(|tokens| text::count(tokens.round() as u64, "token")))
    }
}

/// The counts of a search. They pick a winner, and so bound nothing.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Score {
    pub passed: u64,
    /// Unmeasured ones count as failures.
    pub trials: u64,
    #[serde(skip)]
    gates_cleared: u64,
    #[serde(skip)]
    cost: f64,
    #[serde(skip)]
    tokens: u64,
}

impl Score {
    pub(crate) fn add(&mut self, cell: &CellReport) {
        self.passed += cell.counts.passed + cell.repair.rescued;
        self.trials += cell.counts.finished();
        self.gates_cleared += cell.counts.parsed + cell.counts.conformant;
        self.cost += cell.cost.unwrap_or(0.0);
        self.tokens += cell.tokens.unwrap_or_default().total();
    }

    pub fn rate(self) -> Option<f64> {
        (self.trials > 0).then(|| self.passed as f64 / self.trials as f64)
    }

    /// From 0 to 1.
    pub(crate) fn progress(self) -> f64 {
        self.gates_cleared as f64 / (2 * self.trials.max(1)) as f64
    }

    /// Of a passed answer, in money or else in tokens.
    pub(crate) fn price(self, in_money: bool) -> Option<f64> {
        (self.passed > 0 && self.tokens > 0)
            .then(|| if in_money { self.cost } else { self.tokens as f64 } / self.passed as f64)
    }
}

/// What one race added.
#[derive(Debug, Serialize)]
pub struct Change {
    pub change: String,
    /// In the search.
    pub before: Score,
    pub after: Score,
}

/// A change to the contract, measured on top of the best set-up.
#[derive(Debug, Serialize)]
pub struct Offer {
    /// `nullable`, `rename`, `flatten` or `drop`.
    pub kind: &'static str,
    pub path: String,
    pub change: String,
    /// What was added to the prompt with it.
    pub sentence: Option<String>,
    pub before: Measure,
    pub after: Measure,
    pub is_clear: bool,
}

#[derive(Debug, Serialize)]
pub struct Tried {
    pub change: String,
    pub passed: u64,
    pub trials: u64,
    pub left_out: Option<String>,
}

impl Tried {
    pub fn line(&self) -> String {
        let fault =
            self.left_out.as_ref().map(|fault| format!(" (left out: {})", text::one_line(fault, 100)));
        format!(
            "{:>10}  {}{}",
            text::out_of(self.passed, self.trials),
            self.change,
            fault.unwrap_or_default()
        )
    }
}
