//! Searches for the change to a campaign that makes more answers pass, and confirms it on evidence that the search never saw.
//!
//! 1. `setup` narrows the campaign to one cell, and `cases` holds half of its cases back.
//! 2. `propose` reads the leader's failures, and names each `remedy` that might mend them, with words from `sentences`
//!    and `example`. A remedy edits the file's keys, and the result is loaded like any campaign, so it passes the same checks.
//! 3. `race` has the candidates run as ordinary runs, which `steps` plans and pays for. Its winner leads the next race.
//! 4. `offers` measures changes to the contract itself, apart.
//! 5. `search` confirms the last leader against the original, and `result` says what came of it.
//!
//! Every choice follows from the file and the runs' reports, so a search is resumed by reading its runs again.

mod cases;
mod example;
mod offers;
mod propose;
mod race;
mod remedy;
mod result;
mod schema_edits;
mod search;
mod sentences;
mod setup;
mod steps;

use probity_campaign::{CampaignError, CaseFile};
use probity_domain::{Plan, RunId};
use probity_report::{ExportedTrial, Report};

pub use crate::{
    remedy::Setting,
    result::{Change, Improvement, Measure, Offer, Score, Tried},
    search::{MIN_BUDGET, improve},
    setup::{Choice, Workbench},
};

/// Has runs made, here or on a server.
#[expect(async_fn_in_trait, reason = "a search runs on the thread of its command")]
pub trait Runner {
    type Error: From<ImproveError>;

    /// To its end.
    async fn run(&mut self, plan: &Plan, cases: &CaseFile) -> Result<Report, Self::Error>;

    /// The first few passed trials of a cell.
    async fn passed(&mut self, run: RunId, cell: u32) -> Result<Vec<ExportedTrial>, Self::Error>;

    /// Progress, in a line.
    fn tell(&mut self, line: &str);
}

#[derive(Debug, thiserror::Error)]
pub enum ImproveError {
    #[error(transparent)]
    Campaign(#[from] Box<CampaignError>),
    #[error("{0}")]
    Refused(String),
    #[error("cannot keep the cases: {0}")]
    Cases(#[from] std::io::Error),
    /// This run did not end as planned, for a cause that says nothing of the candidates.
    #[error("{cause}")]
    Stopped { run: RunId, cause: String },
}

impl From<CampaignError> for ImproveError {
    fn from(error: CampaignError) -> Self {
        Box::new(error).into()
    }
}
