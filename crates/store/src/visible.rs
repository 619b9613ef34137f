//! Leaves out the text that a scope hides.

use probity_domain::{Fault, Run, RunCell, Tally, TallyCount};

use crate::{Result, StoreError, Transaction};

impl Transaction {
    pub(crate) fn require_text(&self) -> Result<()> {
        if self.scope.hides_text { Err(StoreError::Withheld) } else { Ok(()) }
    }

    pub(crate) fn visible_runs(&self, mut runs: Vec<Run>) -> Vec<Run> {
        for health in
            runs.iter_mut().filter(|_| self.scope.hides_text).flat_map(|run| &mut run.progress.health)
        {
            health.trouble.iter_mut().for_each(|trouble| hide(&mut trouble.latest));
            health.set_aside.iter_mut().for_each(|aside| hide(&mut aside.fault));
        }
        runs
    }

    pub(crate) fn visible_cell(&self, mut cell: RunCell) -> RunCell {
        if self.scope.hides_text {
            cell.progress.stopped.iter_mut().for_each(hide);
            // The slices that a campaign asks for are how it wants its rates shown. Any other value is a case's own.
            for variable in cell.progress.subtotals.variables.iter_mut().filter(|variable| !variable.is_asked)
            {
                variable.slices.clear();
                variable.has_overflowed = true;
            }
        }
        cell
    }

    pub(crate) fn visible_tally(&self, count: TallyCount) -> Option<TallyCount> {
        match count.tally {
            _ if !self.scope.hides_text => Some(count),
            // Their paths and names come from answers, whose keys may be data.
            Tally::Failure { .. } | Tally::Shape(_) | Tally::Null(_) | Tally::Confusion { .. } => None,
            Tally::WrongValue { .. } | Tally::Choice { .. } | Tally::Perturbed { .. } => None,
            Tally::Unmeasured(_)
            | Tally::Fault(_)
            | Tally::Wrapping(_)
            | Tally::Latency(_)
            | Tally::FirstToken(_)
            | Tally::Served { .. }
            | Tally::Field { .. }
            | Tally::Items { .. }
            | Tally::NearMiss
            | Tally::Leniency { .. }
            | Tally::Expecting { .. }
            | Tally::ToolStep { .. }
            | Tally::ToolExpected(_) => Some(TallyCount { example: String::new(), ..count }),
        }
    }
}

fn hide(fault: &mut Fault) {
    fault.message = fault.kind.words();
}
