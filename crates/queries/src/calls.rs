//! Finds the runs that hold the calls of a [`CallQuery`], and each call's case.

use probity_domain::{Case, DAY_MS, Millis, Plan, Run, RunKind, text::one_line};
use probity_report::CallQuery;
use probity_store::{RunFilter, Transaction, TrialRecord};

use crate::{QueryError, error::check_campaign};

const DEFAULT_DAYS: i64 = 7;
const MAX_DAYS: u32 = 1_000;

pub(crate) struct StoredCalls {
    /// Such as "the traffic of checkout".
    pub name: String,
    /// Newest first. Each has its text, and there is one at least.
    pub runs: Vec<Run>,
    pub since: Millis,
}

impl StoredCalls {
    pub async fn find(transaction: &Transaction, query: &CallQuery) -> Result<Self, QueryError> {
        let refuse = |words: String| Err(QueryError::Unknown(words));
        let since = query.since.map(|age| transaction.now().saturating_sub(age.0).max(0));
        let Some(campaign) = &query.campaign else {
            return match transaction.run_or_latest(query.run).await? {
                Some(run) if run.progress.pruned => {
                    refuse(format!("the text of run {} is no longer kept", run.id))
                }
                Some(run) => Ok(Self {
                    name: format!("{} {}", run.kind.noun(), run.id),
                    runs: vec![run],
                    since: since.unwrap_or(0),
                }),
                None => refuse(
                    query.run.map_or("there is no run yet".to_owned(), |id| format!("there is no run {id}")),
                ),
            };
        };
        if query.run.is_some() {
            return refuse("give a run or a campaign, not both".to_owned());
        }
        check_campaign(transaction, Some(campaign)).await?;
        let (shown, mut has_counts) = (one_line(campaign, 200), false);
        for (kind, noun) in [(RunKind::Traffic, "traffic"), (RunKind::AuditedDay, "audited days")] {
            let filter = RunFilter {
                campaign: Some(campaign.clone()),
                kind: Some(kind),
                since: since.map(|time| time - time % DAY_MS),
                limit: MAX_DAYS,
                ..RunFilter::default()
            };
            let mut runs = transaction.runs(&filter).await?;
            has_counts |= !runs.is_empty();
            runs.retain(|run| !run.progress.pruned);
            let Some(latest) = runs.first() else { continue };
            let since = since.unwrap_or(latest.started_at - (DEFAULT_DAYS - 1) * DAY_MS);
            runs.retain(|run| run.started_at + DAY_MS > since);
            return Ok(Self { name: format!("the {noun} of {shown}"), runs, since });
        }
        let period = query.since.map_or(String::new(), |age| format!(" of the last {age}"));
        refuse(match has_counts {
            true => {
                format!("only counts are kept of the calls of `{shown}`{period}, and no text; see its `keep`")
            }
            false => format!(
                "`{shown}` has no traffic and no audited day{period}; for one of its runs, give the run's id"
            ),
        })
    }
}

pub(crate) async fn case_of(
    transaction: &Transaction,
    plan: &Plan,
    record: &TrialRecord,
) -> probity_store::Result<Case> {
    Ok(match &record.trial.logged_case {
        Some(case) => case.clone(),
        None => transaction.case(&plan.cases, record.trial.case_index).await?.unwrap_or_default(),
    })
}
