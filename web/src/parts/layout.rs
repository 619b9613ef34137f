//! How much of a report is shown.

use probity_report::{Report, RunPageQuery};

use super::Medium;
use crate::links;

/// The details of more cells than this open one at a time.
const OPEN_CELLS: usize = 3;

pub struct Layout {
    pub medium: Medium,
    pub query: RunPageQuery,
}

impl Layout {
    pub(super) fn opens_all(&self, report: &Report) -> bool {
        self.medium == Medium::File || report.cells.len() <= OPEN_CELLS
    }

    pub(super) fn cell_link(&self, report: &Report, cell: u32) -> String {
        match self.opens_all(report) {
            true => format!("#cell-{cell}"),
            false => links::run_view(
                report.run,
                RunPageQuery { cell: Some(cell), ..self.query },
                &format!("cell-{cell}"),
            ),
        }
    }
}
