//! Turns Probity's finished runs into events, one for each change, and events into webhooks.

mod series;
mod versions;
mod webhook;

use std::collections::BTreeMap;

use probity_domain::{
    CellEvent, CellReport, Event, EventKind, Millis, Report, Run, RunKind, has_current_grading, short_hash,
    text, timestamp,
};
use probity_store::{Result, Transaction};

pub use crate::webhook::Webhook;

/// A canary may start a run at most once in this many of its periods.
const COOL_DOWN_PERIODS: Millis = 4;

/// Call it in the transaction that closes a run, so that its events are raised exactly once.
pub async fn review(transaction: &mut Transaction, run: &Run) -> Result<()> {
    let report = probity_report::report(transaction, run).await?;
    for model in probity_report::distinct(report.cells.iter().map(|cell| cell.model.as_str())) {
        let cells: Vec<_> = report.cells.iter().filter(|cell| cell.model == model).collect();
        // The first part of a revision is the endpoint, model and parameters: with new ones, all starts afresh.
        let subject = short_hash(
            &[run.campaign.as_str(), model, cells[0].revision.split('-').next().unwrap_or_default()]
                .map(str::as_bytes),
        );
        let mut memory: versions::Memory = transaction.memory(subject).await?.unwrap_or_default();
        let sighting = memory.sight(&cells, run.kind == RunKind::Canary);
        let mut findings =
            Vec::from_iter(sighting.news.map(|news| (EventKind::ProviderChanged, news, Vec::new())));
        if run.kind == RunKind::Probe {
            findings.extend(
                memory.outage(&report, &cells).map(|cause| (EventKind::ProbeFailing, cause, Vec::new())),
            );
            findings.extend(of_cells(transaction, run, &report, &cells).await?);
        } else if sighting.wants_run {
            ask_for_run(transaction, &run.campaign).await?;
        }
        transaction.remember(subject, &memory).await?;
        for (kind, text, cells) in findings {
            let text = format!(
                "{}{}: {model} {text}",
                if report.simulated { "(Simulated) " } else { "" },
                run.campaign
            );
            let (time, campaign, model) =
                (timestamp(transaction.now()), run.campaign.clone(), model.to_owned());
            tracing::info!(%kind, text, "an event");
            transaction
                .insert_event(&mut Event {
                    id: 0,
                    kind,
                    time,
                    campaign,
                    model,
                    text,
                    run: run.id,
                    simulated: report.simulated,
                    cells,
                })
                .await?;
        }
    }
    Ok(())
}

/// One finding of each kind for a model, however many of its cells it shows in.
async fn of_cells(
    transaction: &mut Transaction,
    run: &Run,
    report: &Report,
    cells: &[&CellReport],
) -> Result<Vec<(EventKind, String, Vec<CellEvent>)>> {
    let mut by_kind: BTreeMap<_, (String, Vec<_>)> = BTreeMap::new();
    for cell in
        cells.iter().rev().filter(|cell| cell.standing().is_some() && has_current_grading(&cell.revision))
    {
        for (kind, words, detail) in series::review(transaction, run, cell).await? {
            let place =
                report.title_of(cell).strip_prefix(&cell.model).unwrap_or_default().trim_start().to_owned();
            by_kind
                .entry(kind)
                .or_insert_with(|| (format!("{place} {words}").trim_start().to_owned(), Vec::new()))
                .1
                .push(detail);
        }
    }
    let findings = by_kind.into_iter().map(|(kind, (words, details))| match details.len() {
        1 => (kind, words, details),
        more => (
            kind,
            format!("{words} The same goes for {}.", text::count(more as u64 - 1, "other cell")),
            details,
        ),
    });
    Ok(findings.collect())
}

async fn ask_for_run(transaction: &mut Transaction, campaign: &str) -> Result<()> {
    let Some(mut applied) = transaction.applied(campaign).await? else { return Ok(()) };
    let (timing, now) = (&mut applied.timing, transaction.now());
    let cool_down = timing.watch.map_or(0, |watch| watch.as_millis() as Millis * COOL_DOWN_PERIODS);
    timing.reprobe_at.get_or_insert(timing.reprobed_at.map_or(now, |last| now.max(last + cool_down)));
    transaction.save_applied(&applied).await
}
