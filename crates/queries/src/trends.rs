//! The runs and logged days that a trend is drawn from.

use futures_util::try_join;
use jiff::{civil::Date, tz::TimeZone};
use probity_domain::{DAY_MS, RunKind, timestamp};
use probity_report::{Dimension, Measure, Range, TrendQuery, Trends, break_down, mark_events, series_of};
use probity_store::{Result, RunFilter, Transaction};

const MARKED_EVENTS: u32 = 1_000;

pub async fn trends(transaction: &Transaction, query: &TrendQuery) -> Result<Trends> {
    let (now, range, limit) = (transaction.now(), query.range(), query.run_limit());
    let midnight =
        |date: Date| Some(date.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp().as_millisecond());
    let (since, until) = match range.days() {
        Some(days) => (Some(now - days * DAY_MS), Some(now + 1)),
        None if range == Range::Custom => {
            (query.from.and_then(midnight), query.to.and_then(midnight).map(|start| start + DAY_MS))
        }
        None => (None, None),
    };
    let filter = RunFilter {
        campaign: query.campaign.clone(),
        kind: Some(RunKind::Probe),
        since,
        until,
        limit: limit + 1,
        ..RunFilter::default()
    };
    let events = transaction.events(query.campaign.as_deref(), None, MARKED_EVENTS);
    let (mut runs, events) = try_join!(transaction.runs(&filter), events)?;
    let truncated = runs.len() > limit as usize;
    runs.truncate(limit as usize);
    let gate = query.gate.unwrap_or_default();
    let mut series = series_of(&runs, &transaction.results_by_run(&runs).await?, gate, now);
    series.iter_mut().for_each(|series| mark_events(series, &events));
    for kind in [RunKind::AuditedDay, RunKind::Traffic] {
        let days = transaction.runs(&RunFilter { kind: Some(kind), ..filter.clone() }).await?;
        series.extend(series_of(&days, &transaction.results_by_run(&days).await?, gate, now));
    }
    series.retain(|series| {
        let mut filters =
            Dimension::ALL.iter().map(|dimension| (query.chosen(*dimension), series.name(*dimension)));
        filters.all(|(chosen, name)| chosen.is_empty() || chosen.iter().any(|wanted| wanted == name))
    });
    if !gate.is_gate() {
        let cells: Vec<_> =
            series.iter().flat_map(|cell| &cell.points).map(|point| (point.run, point.cell)).collect();
        series = break_down(&series, transaction.shape_tallies(&cells, gate == Measure::Shapes).await?);
    }
    Ok(Trends {
        gate,
        from: since.filter(|_| !truncated).map(timestamp),
        to: until.map(timestamp),
        truncated,
        series,
    })
}
