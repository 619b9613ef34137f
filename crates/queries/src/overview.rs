//! Where each campaign stands.

use std::collections::{BTreeSet, HashSet};

use futures_util::{future::try_join_all, try_join};
use probity_domain::{DAY_MS, Millis, Run, RunKind, short_hash};
use probity_report::{
    CampaignOverview, Course, Measure, Overview, Production, RunSummary, extend_courses, series_of,
};
use probity_store::{Result, Transaction};

use crate::{
    applied_campaigns,
    days::{day_counts, point_tallies},
    latest_runs::latest_runs,
};

const RECENT_RUNS: u32 = 40;
const RECENT_EVENTS: u32 = 1_000;
const RECENT_DAYS_MS: Millis = 30 * DAY_MS;
/// A day has a run for each schema and revision.
const RECENT_DAY_RUNS: u32 = 120;
/// Nobody can remove a campaign that was never applied, so it is monitored for this long after its last run.
const UNAPPLIED_KEPT_MS: Millis = 7 * DAY_MS;

pub async fn overview(transaction: &Transaction) -> Result<Overview> {
    let (campaigns, applied, events) = try_join!(
        campaigns(transaction),
        applied_campaigns(transaction),
        transaction.events(None, None, RECENT_EVENTS)
    )?;
    let is_monitored =
        are_monitored(transaction, &campaigns, applied.iter().map(|applied| &applied.campaign).collect())
            .await?;
    let concerns = campaigns.iter().zip(is_monitored).filter(|(_, is_monitored)| *is_monitored).flat_map(
        |(campaign, _)| {
            campaign.concerns(applied.iter().find(|applied| applied.campaign == campaign.campaign), &events)
        },
    );
    let concerns = concerns.collect();
    Ok(Overview::new(campaigns, concerns))
}

/// The one that ran last comes first.
async fn campaigns(transaction: &Transaction) -> Result<Vec<CampaignOverview>> {
    let names = transaction.campaigns().await?;
    let reads: Vec<_> = names.iter().map(|name| of_campaign(transaction, name)).collect();
    Ok(try_join_all(reads).await?.into_iter().flatten().collect())
}

pub(crate) async fn of_campaign(transaction: &Transaction, name: &str) -> Result<Option<CampaignOverview>> {
    let (of_runs, traffic, audited) = try_join!(
        of_runs(transaction, name),
        recent_days(transaction, name, RunKind::Traffic),
        recent_days(transaction, name, RunKind::AuditedDay),
    )?;
    let (overview, is_dated_audit) = match of_runs {
        Some((overview, judged)) => {
            // 0.1.0 did not count an audit's dated lines, but its days name it.
            let is_named = audited.iter().any(|day| day.outline.source == Some(judged.id));
            let lines: u64 = overview.cells.iter().map(|cell| cell.latest.counts.finished()).sum();
            (overview, !audited.is_empty() && (is_named || judged.progress.dated_lines * 2 > lines))
        }
        None if traffic.is_empty() && audited.is_empty() => return Ok(None),
        None => (CampaignOverview::without_runs(name.to_owned()), false),
    };
    let (traffic, audited) = try_join!(production(transaction, traffic), production(transaction, audited))?;
    Ok(Some(overview.with_production(traffic.into_iter().chain(audited).collect(), is_dated_audit)))
}

/// The month up to the newest, which comes first.
async fn recent_days(transaction: &Transaction, name: &str, kind: RunKind) -> Result<Vec<Run>> {
    let mut days = latest_runs(transaction, name, Some(kind), RECENT_DAY_RUNS).await?;
    let newest = days.first().map_or(0, |day| day.started_at);
    days.retain(|day| newest - day.started_at < RECENT_DAYS_MS);
    Ok(days)
}

/// The last two days are read by hour, so that a fall shows before its day is out. Those of 0.1.0 have no hours.
async fn production(transaction: &Transaction, days: Vec<Run>) -> Result<Option<Production>> {
    let Some(newest) = days.first().map(|day| day.started_at) else { return Ok(None) };
    let is_by_hour = |day: &Run| day.outline.source.is_none() && newest - day.started_at <= DAY_MS;
    let counts = day_counts(transaction, days, is_by_hour).await?;
    let series = counts.series(Measure::Passed, Millis::MIN..Millis::MAX, transaction.now());
    Ok(Production::of(&series, &point_tallies(transaction, &series, false).await?, transaction.now()))
}

/// With the newest of the runs that it is judged by.
async fn of_runs(transaction: &Transaction, name: &str) -> Result<Option<(CampaignOverview, Run)>> {
    let (mut latest, mut recent, stored) = try_join!(
        latest_runs(transaction, name, None, 1),
        latest_runs(transaction, name, Some(RunKind::Probe), RECENT_RUNS),
        transaction.detector_state::<Vec<Course>>(courses_of(name)),
    )?;
    let (Some(latest), now) = (latest.pop(), transaction.now()) else { return Ok(None) };
    // Audits may have read the same lines, so only the last counts, and only where there is no probe. A regrade
    // tries other checks, and counts only where there is nothing else.
    if recent.is_empty() {
        recent = latest_runs(transaction, name, Some(RunKind::Audit), 1).await?;
    }
    if recent.is_empty() {
        recent.push(latest.clone());
    }
    let mut courses = stored.unwrap_or_default();
    let (results, cells) = try_join!(transaction.results_by_run(&recent), transaction.cells(latest.id))?;
    let mut series = series_of(&recent, &results, Measure::Passed, now);
    extend_courses(&mut courses, &series);

    let shown: HashSet<_> = series.iter().map(|series| series.names()).collect();
    let is_shown = |course: &&Course| shown.contains(&course.names.each_ref().map(String::as_str));
    let older = courses
        .iter()
        .filter(is_shown)
        .map(|course| course.evidence.run)
        .filter(|run| !results.contains_key(run));
    let older: Vec<_> = BTreeSet::from_iter(older).into_iter().map(|id| transaction.run(id)).collect();
    if !older.is_empty() {
        let mut runs = recent.clone();
        runs.extend(try_join_all(older).await?.into_iter().flatten());
        series = series_of(&runs, &transaction.results_by_run(&runs).await?, Measure::Passed, now);
    }
    let overview = CampaignOverview::new(RunSummary::of(&latest, &cells, now), &recent, &series, &courses);
    Ok(Some((overview, recent.swap_remove(0))))
}

/// Call it in the transaction that closes a probe run, so that the Overview remembers more than the recent runs.
pub async fn remember(transaction: &Transaction, run: &Run) -> Result<()> {
    let subject = courses_of(&run.campaign);
    let (mut courses, runs) = match transaction.detector_state(subject).await? {
        Some(courses) => (courses, vec![run.clone()]),
        None => {
            (Vec::new(), latest_runs(transaction, &run.campaign, Some(RunKind::Probe), RECENT_RUNS).await?)
        }
    };
    let results = transaction.results_by_run(&runs).await?;
    extend_courses(&mut courses, &series_of(&runs, &results, Measure::Passed, transaction.now()));
    transaction.save_detector_state(subject, &courses);
    Ok(())
}

fn courses_of(campaign: &str) -> i64 {
    short_hash(&[b"course", campaign.as_bytes()])
}

/// The campaigns that alerts should speak of: the applied ones, and others while they are still being run.
pub async fn monitored(transaction: &Transaction) -> Result<Vec<CampaignOverview>> {
    let (applied, campaigns) = try_join!(transaction.all_applied(), campaigns(transaction))?;
    let is_monitored =
        are_monitored(transaction, &campaigns, applied.iter().map(|applied| &applied.name).collect()).await?;
    Ok(campaigns
        .into_iter()
        .zip(is_monitored)
        .filter_map(|(campaign, is_monitored)| is_monitored.then_some(campaign))
        .collect())
}

async fn are_monitored(
    transaction: &Transaction,
    campaigns: &[CampaignOverview],
    applied: HashSet<&String>,
) -> Result<Vec<bool>> {
    let reads: Vec<_> = campaigns.iter().map(|overview| transaction.removed_at(&overview.campaign)).collect();
    let removals = try_join_all(reads).await?;
    let monitored = campaigns.iter().zip(removals).map(|(overview, removed_at)| {
        let called = overview.production.iter().flat_map(|it| &it.cells).map(|cell| cell.last_period);
        let ran_at = overview.latest.iter().map(|run| run.started_at).chain(called).max();
        let ran_at = ran_at.map(|time| time.as_millisecond());
        applied.contains(&overview.campaign)
            || ran_at > Some(transaction.now() - UNAPPLIED_KEPT_MS) && removed_at < ran_at
    });
    Ok(monitored.collect())
}
