//! A campaign's latest runs, without its experiments.

use probity_domain::{Run, RunKind};
use probity_store::{Result, RunFilter, Transaction};

/// Newest first. A statement for each campaign uses the index, where one for all would sort every run.
pub(crate) async fn latest_runs(
    transaction: &Transaction,
    campaign: &str,
    kind: Option<RunKind>,
    limit: u32,
) -> Result<Vec<Run>> {
    transaction
        .runs(&RunFilter {
            campaign: Some(campaign.to_owned()),
            kind,
            limit,
            without_experiments: true,
            ..RunFilter::default()
        })
        .await
}
