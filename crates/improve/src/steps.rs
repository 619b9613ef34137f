//! Each step of a search as an ordinary run, paid for out of one budget.

use std::time::Duration;

use probity_campaign::CaseFile;
use probity_domain::{
    Budget, CutShort, FaultKind, Model, Plan, PromptVersion, RunId, SchemaVersion, SearchStep, Slicing,
    Variant, text::one_line,
};
use probity_report::{CellReport, Report};

use crate::{
    ImproveError, Runner,
    setup::{Setup, Workbench},
};

pub struct Steps<'a, R> {
    pub bench: &'a Workbench<'a>,
    pub runner: &'a mut R,
    pub runs: Vec<RunId>,
    pub calls_left: u64,
    /// What is left of the campaign's own budget for tokens, cost and time.
    left: Budget,
}

pub struct Step<'a> {
    pub title: String,
    pub cells: Vec<(String, &'a Setup)>,
    pub cases: &'a CaseFile,
    pub trials: u64,
    /// The most calls, retries and repairs included.
    pub calls: u64,
    pub holds_to_require: bool,
}

impl<'a, R: Runner> Steps<'a, R> {
    pub fn new(bench: &'a Workbench<'a>, runner: &'a mut R, calls: u64) -> Self {
        Self { bench, runner, runs: Vec::new(), calls_left: calls, left: bench.campaign.plan.budget }
    }

    /// The report has its cells in the step's order.
    pub async fn run(&mut self, step: Step<'_>) -> Result<Report, R::Error> {
        self.runner.tell(&format!(
            "Step {}: {} ({} calls left)",
            self.runs.len() + 1,
            step.title,
            self.calls_left
        ));
        let mut report = self.runner.run(&self.plan(&step), step.cases).await?;
        report.cells.sort_by_key(|cell| cell.cell);
        self.runs.push(report.run);
        self.pay(&report);
        // Another model that cannot be called only loses its place.
        let matters = |setup: &Setup| step.holds_to_require || setup.is_same_model(&self.bench.original);
        let is_stopped = report
            .cells
            .iter()
            .zip(&step.cells)
            .any(|(cell, (_, setup))| cell.stopped.is_some() && !is_rejected(cell) && matters(setup));
        if is_stopped || report.cut_short.is_some_and(|cause| cause != CutShort::CallBudget) {
            return Err(ImproveError::Stopped {
                run: report.run,
                cause: report.notices[1.min(report.notices.len())..].join(" "),
            }
            .into());
        }
        Ok(report)
    }

    fn pay(&mut self, report: &Report) {
        for cell in &report.cells {
            self.calls_left = self.calls_left.saturating_sub(cell.calls);
            self.left.tokens =
                self.left.tokens.map(|left| left.saturating_sub(cell.tokens.unwrap_or_default().total()));
            self.left.cost = self.left.cost.map(|left| (left - cell.cost.unwrap_or(0.0)).max(0.0));
        }
        self.left.time =
            self.left.time.map(|left| left.saturating_sub(Duration::from_millis(report.elapsed_ms)));
    }

    fn plan(&self, step: &Step) -> Plan {
        let whole = &self.bench.campaign.plan;
        let (mut endpoints, mut schemas, mut prompts) = (Vec::new(), Vec::new(), Vec::new());
        let (mut models, mut variants) = (Vec::<Model>::new(), Vec::new());
        for (name, setup) in &step.cells {
            let mut name = one_line(name, 90);
            if models.iter().any(|model| model.name == name) {
                name += &format!(" ({})", models.len() + 1);
            }
            models.push(Model {
                name,
                endpoint: place(&mut endpoints, &setup.endpoint),
                ..setup.model.clone()
            });
            variants.push(Variant {
                schema: place(&mut schemas, &setup.schema),
                prompt: place(&mut prompts, &setup.prompt),
                repair: setup.repair,
            });
        }
        let numbered = |position: usize, name: &str| {
            if position == 0 { name.to_owned() } else { format!("edit {position}") }
        };
        Plan {
            endpoints,
            models,
            schemas: schemas
                .into_iter()
                .enumerate()
                .map(|(at, it)| SchemaVersion { name: numbered(at, &it.name), ..it })
                .collect(),
            prompts: prompts
                .into_iter()
                .enumerate()
                .map(|(at, it)| PromptVersion { name: numbered(at, &it.name), ..it })
                .collect(),
            cases: step.cases.set.clone(),
            trials: step.trials.clamp(1, 1_000_000) as u32,
            repair: variants.iter().map(|variant| variant.repair).max().unwrap_or(0),
            require: whole.require.filter(|_| step.holds_to_require),
            slicing: if step.holds_to_require { whole.slicing.clone() } else { Slicing::default() },
            budget: Budget { calls: Some(step.calls.min(self.calls_left)), ..self.left },
            search: Some(SearchStep { title: step.title.clone(), earlier: self.runs.clone(), variants }),
            simulated: whole.simulated,
            ..Plan::grading(&whole.name, Vec::new(), whole.accept.clone(), whole.checks.clone())
        }
    }
}

/// The position of an item, which is added if it is new.
fn place<T: Clone + PartialEq + std::fmt::Debug>(all: &mut Vec<T>, item: &T) -> usize {
    // Two schemas that differ only in the order of their keys are equal, and are not sent alike.
    all.iter().position(|other| other == item && format!("{other:?}") == format!("{item:?}")).unwrap_or_else(
        || {
            all.push(item.clone());
            all.len() - 1
        },
    )
}

/// The provider will not take the cell's requests as they are.
pub fn is_rejected(cell: &CellReport) -> bool {
    cell.stopped.as_ref().is_some_and(|fault| {
        matches!(fault.kind, FaultKind::Rejected | FaultKind::RequestTooLarge | FaultKind::Filtered)
    })
}
