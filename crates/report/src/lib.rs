//! Turns Probity's stored counts into reports. Every view of a run takes its numbers and words from here.

mod advice;
mod breakdown;
mod cell;
mod compare;
mod diagnosis;
mod export;
mod facts;
mod fields;
mod fleet;
mod junit;
mod markdown;
mod notices;
mod overview;
mod query;
mod repair;
mod repeatability;
mod shapes;
mod trends;
mod trials;

use std::collections::{BTreeMap, BTreeSet};

use probity_domain::{AppliedCampaign, Report, Run, RunCell, RunKind, RunSummary, text, timestamp};
use probity_store::{Applied, Result, RunFilter, Transaction};

pub use crate::{
    compare::*,
    export::{ExportedCall, ExportedTrial, Exporter, to_json},
    facts::*,
    fleet::*,
    junit::*,
    markdown::*,
    overview::*,
    query::*,
    trends::*,
    trials::*,
};

pub async fn report(transaction: &mut Transaction, run: &Run) -> Result<Report> {
    let (stored, now) = (transaction.cells(run.id).await?, transaction.now());
    let mut spreads = transaction.case_spreads(run.id).await?;
    let mut tallies: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    for count in transaction.tallies(run.id).await? {
        tallies.entry(count.cell).or_default().push(count);
    }
    let report_of = |cell: &RunCell| {
        cell::report(
            &run.outline,
            cell,
            tallies.remove(&cell.index).unwrap_or_default(),
            spreads.remove(&cell.index),
        )
    };
    let mut cells: Vec<_> = stored.iter().map(report_of).collect();
    for counts in transaction.answer_counts(run.id).await?.chunk_by(|one, next| one.cell == next.cell) {
        let cell = counts[0].cell as usize;
        cells[cell].repeatability = repeatability::of(transaction, run, &stored[cell], counts).await?;
    }
    cells.sort_by(|left, right| right.lower.total_cmp(&left.lower).then(right.verdict.cmp(&left.verdict)));
    let mut report = Report {
        run: run.id,
        kind: run.kind,
        source: run.outline.source,
        pruned: run.progress.pruned,
        campaign: run.campaign.clone(),
        status: run.status_at(now),
        cut_short: run.progress.cut_short,
        simulated: run.outline.simulated,
        started_at: timestamp(run.started_at),
        finished_at: run.finished_at.map(timestamp),
        elapsed_ms: run.elapsed_ms(now),
        cases: run.outline.cases,
        require: run.outline.require,
        require_met: run.outline.require.map(|_| cells.iter().all(|cell| cell.meets_require == Some(true))),
        summary: String::new(),
        baseline: None,
        notices: notices::of(run, &stored, now),
        cells,
    };
    report.summary = summary_sentence(&report);
    Ok(report)
}

pub async fn summary(transaction: &mut Transaction, run: &Run) -> Result<RunSummary> {
    let (cells, now) = (transaction.cells(run.id).await?, transaction.now());
    let total = |count: fn(&RunCell) -> u64| cells.iter().map(count).sum();
    let lowers =
        || cells.iter().filter(|cell| cell.counts.is_evidence()).map(|cell| cell.counts.bounds().lower);
    Ok(RunSummary {
        run: run.id,
        kind: run.kind,
        campaign: run.campaign.clone(),
        status: run.status_at(now),
        simulated: run.outline.simulated,
        started_at: timestamp(run.started_at),
        finished_at: run.finished_at.map(timestamp),
        require: run.outline.require,
        cells: cells.len() as u64,
        planned: cells.iter().map(|cell| cell.planned(&run.outline)).sum(),
        trials: total(|cell| cell.counts.trials),
        passed: total(|cell| cell.counts.passed),
        unmeasured: total(|cell| cell.counts.unmeasured),
        in_flight: total(|cell| cell.progress.leased),
        best_lower: lowers().reduce(f64::max),
        worst_lower: lowers().reduce(f64::min),
        notices: notices::of(run, &cells, now),
    })
}

/// Newest first.
pub async fn summaries(transaction: &mut Transaction, query: &RunQuery) -> Result<Vec<RunSummary>> {
    let filter = RunFilter {
        campaign: query.campaign.clone(),
        before: query.before,
        limit: query.page_size(),
        ..RunFilter::default()
    };
    let mut summaries = Vec::new();
    for run in transaction.runs(&filter).await? {
        summaries.push(summary(transaction, &run).await?);
    }
    Ok(summaries)
}

pub async fn applied_campaigns(transaction: &mut Transaction) -> Result<Vec<AppliedCampaign>> {
    let mut listed = Vec::new();
    for Applied { name, timing, .. } in transaction.all_applied().await? {
        let latest = RunFilter {
            campaign: Some(name.clone()),
            kind: Some(RunKind::Probe),
            limit: 1,
            ..RunFilter::default()
        };
        let last = transaction.runs(&latest).await?.pop();
        listed.push(AppliedCampaign {
            campaign: name,
            schedule: timing.schedule.map(|schedule| schedule.to_string()),
            watch: timing.watch.map(|watch| format!("every {}", text::duration(watch.as_millis() as u64))),
            paused: timing.paused,
            simulated: last.as_ref().is_some_and(|run| run.outline.simulated),
            next_run_at: timing
                .tick_at
                .into_iter()
                .chain(timing.reprobe_at)
                .min()
                .filter(|_| !timing.paused)
                .map(timestamp),
            last_run: last.as_ref().map(|run| run.id),
            last_run_at: last.map(|run| timestamp(run.started_at)),
        });
    }
    Ok(listed)
}

/// Each name once, in the order of its first appearance.
pub fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = BTreeSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}

fn summary_sentence(report: &Report) -> String {
    let mut judged = report.cells.iter().filter(|cell| cell.counts.is_evidence());
    let mut sentence = match judged.next() {
        None if report.cells.iter().all(|cell| cell.counts.trials == 0) => {
            return "No answer was measured.".to_owned();
        }
        None => "There is no verdict, as the replies look cached.".to_owned(),
        Some(best) => {
            let (passed, trials) = (text::thousands(best.counts.passed), text::thousands(best.counts.trials));
            let verb = if best.counts.passed < best.counts.conformant { "passed" } else { "conformed" };
            let result = format!("{passed} of {trials} {verb}, lower bound {}.", report.shown(best.lower));
            let close = judged.next().is_some_and(|second| second.upper >= best.lower);
            let caveat = if close { " Its interval overlaps the next, so the order may change." } else { "" };
            if report.cells.len() == 1 {
                result
            } else {
                format!("Best is {}: {result}{caveat}", report.title_of(best))
            }
        }
    };
    if let Some(require) = report.require {
        let missing = report.cells.iter().filter(|cell| cell.meets_require != Some(true)).count();
        sentence += &match (missing, report.cells.len()) {
            _ if report.cells.iter().any(|cell| !cell.whole) => {
                format!(" The required {require} is judged only on a complete run.")
            }
            (0, 1) => format!(" That meets the required {require}."),
            (_, 1) => format!(" That misses the required {require}."),
            (0, _) => format!(" Every cell meets the required {require}."),
            (1, cells) => format!(" 1 of {cells} cells misses the required {require}."),
            (_, cells) => format!(" {missing} of {cells} cells miss the required {require}."),
        };
    }
    sentence
}
