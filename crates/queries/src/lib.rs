//! Reads the store on behalf of `probity-report`, which is pure.
//!
//! Each function takes a snapshot and a request, reads the rows that the request needs, and hands them to the
//! report crate. Reads that do not depend on each other are awaited together, so the round trips to Postgres do
//! not grow with the number of campaigns, runs or cells.

mod baseline;
mod calls;
mod campaign_detail;
mod campaigns;
mod case_detail;
mod case_file;
mod case_grid;
mod days;
mod error;
mod exported;
mod failed_cases;
mod fleet;
mod latest_runs;
mod overview;
mod period;
mod projects;
mod replay;
mod runs;
mod sample;
mod trends;
mod trials;

pub use crate::{
    baseline::{LatestBaseline, gate, latest_baseline, next_baseline, no_baseline},
    campaign_detail::campaign_detail,
    campaigns::{applied_campaigns, arrivals, events},
    case_detail::case_detail,
    case_file::CaseSummary,
    case_grid::{case_file, case_grid},
    error::{QueryError, check_name},
    failed_cases::FailedCases,
    fleet::{FleetOf, fleet},
    overview::{monitored, overview, remember},
    period::period,
    projects::projects,
    runs::{compare_runs, report, report_of_counts, report_of_period, summaries, summary},
    sample::{CallSample, sample_of_calls},
    trends::trends,
    trials::{examples, export, trial_detail, trial_page},
};
