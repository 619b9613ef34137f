//! All that one campaign's page shows.

use futures_util::try_join;
use probity_domain::{Run, RunKind};
use probity_report::{CampaignDetail, Version};
use probity_store::{RunFilter, Transaction};

use crate::{
    QueryError, applied_campaigns, error::check_campaign, latest_runs::latest_runs, overview::of_campaign,
    runs::summaries_of,
};

const LISTED_RUNS: u32 = 8;
/// Versions are looked for among so many of the latest probes.
const VERSIONED_RUNS: u32 = 1_000;
const RECENT_EVENTS: u32 = 100;

pub async fn campaign_detail(transaction: &Transaction, name: &str) -> Result<CampaignDetail, QueryError> {
    let saved = transaction.applied(name).await?;
    check_campaign(transaction, Some(name).filter(|_| saved.is_none())).await?;
    let [replays, steps] = RunKind::EXPERIMENTS.map(|kind| RunFilter {
        campaign: Some(name.to_owned()),
        kind: Some(kind),
        limit: LISTED_RUNS,
        ..RunFilter::default()
    });
    let (overview, applied, probes, latest, replays, steps, events) = try_join!(
        of_campaign(transaction, name),
        applied_campaigns(transaction),
        latest_runs(transaction, name, Some(RunKind::Probe), VERSIONED_RUNS),
        latest_runs(transaction, name, None, LISTED_RUNS),
        transaction.runs(&replays),
        transaction.runs(&steps),
        transaction.events(Some(name), None, RECENT_EVENTS),
    )?;
    let applied = applied.into_iter().find(|applied| applied.campaign == name);
    let mut experiments = [replays, steps].concat();
    experiments.sort_by_key(|run| std::cmp::Reverse(run.started_at));

    let edges = probes.windows(2).filter(|pair| pair[0].plan != pair[1].plan).flatten();
    let mut edges: Vec<Run> = edges.cloned().collect();
    edges.dedup_by_key(|run| run.id);
    let plan =
        saved.map(|saved| saved.plan).or(probes.first().or(latest.first()).map(|run| run.plan.clone()));
    let plan = async {
        let Some(id) = plan.filter(|_| !transaction.scope().hides_text) else { return Ok(None) };
        transaction.plan(&id).await.map(Some)
    };
    let (plan, results, runs, experiments) = try_join!(
        plan,
        transaction.results_by_run(&edges),
        summaries_of(transaction, &latest),
        summaries_of(transaction, &experiments)
    )?;
    Ok(CampaignDetail {
        name: name.to_owned(),
        concerns: overview.iter().flat_map(|overview| overview.concerns(applied.as_ref(), &events)).collect(),
        versions: Version::all_of(&probes, &results),
        overview,
        applied,
        plan,
        runs,
        experiments,
        events,
    })
}
