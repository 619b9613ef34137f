//! The runs and the days of production calls that a trend is drawn from.

use futures_util::try_join;
use jiff::{civil::Date, tz::TimeZone};
use probity_domain::{DAY_MS, Millis, Run, RunKind, timestamp};
use probity_report::{
    Dimension, Measure, Period, Range, Series, TrendQuery, Trends, break_down, mark_events, series_of,
    set_beside_probes,
};
use probity_store::{Result, RunFilter, Transaction};

use crate::days::{day_counts, point_tallies};

const MARKED_EVENTS: u32 = 1_000;
/// Unless `by` is given, traffic is shown by hour on a chart that spans no more than this.
const LONGEST_BY_HOUR_MS: Millis = 8 * DAY_MS;

pub async fn trends(transaction: &Transaction, query: &TrendQuery) -> Result<Trends> {
    let (now, limit, gate) = (transaction.now(), query.run_limit(), query.gate.unwrap_or_default());
    let (since, until) = bounds(query, now);
    let filter = |kind: RunKind| RunFilter {
        campaign: query.campaign.clone(),
        kind: Some(kind),
        // A day that began before the range may reach into it.
        since: since.map(|since| if kind.is_day() { since - since.rem_euclid(DAY_MS) } else { since }),
        until,
        limit: limit + 1,
        ..RunFilter::default()
    };
    let filters = [RunKind::Probe, RunKind::AuditedDay, RunKind::Traffic].map(filter);
    let (probes, audited, traffic, events) = try_join!(
        transaction.runs(&filters[0]),
        transaction.runs(&filters[1]),
        transaction.runs(&filters[2]),
        transaction.events(query.campaign.as_deref(), None, MARKED_EVENTS),
    )?;
    let mut lists = [probes, audited, traffic];
    let mut truncated = lists.iter().any(|runs| runs.len() > limit as usize);
    lists.iter_mut().for_each(|runs| runs.truncate(limit as usize));
    let traffic_by = query.by.unwrap_or_else(|| period_that_suits(&lists, since, until));
    let [probes, mut audited, mut traffic] = lists;
    if query.by == Some(Period::Hour) && query.limit.is_none() {
        truncated |= keep_latest_days(&mut audited) | keep_latest_days(&mut traffic);
    }

    let (results, audited, traffic) = try_join!(
        transaction.results_by_run(&probes),
        day_counts(transaction, audited, |_| query.by == Some(Period::Hour)),
        day_counts(transaction, traffic, |_| traffic_by == Period::Hour),
    )?;
    let mut series = series_of(&probes, &results, gate, now);
    for days in [audited, traffic] {
        series.extend(days.series(gate, since.unwrap_or(Millis::MIN)..until.unwrap_or(Millis::MAX), now));
    }
    series.retain(|series| is_chosen(query, series));
    series.iter_mut().for_each(|series| mark_events(series, &events));
    if series.iter().any(|series| series.source != RunKind::Probe) {
        let probed = series.iter().filter(|series| series.source == RunKind::Probe);
        let latest = probed.filter_map(|series| series.points.last()).map(|point| (point.run, point.cell));
        let served = transaction.served_tallies(&Vec::from_iter(latest)).await?;
        set_beside_probes(&mut series, &served);
    }
    if !gate.is_gate() {
        series = break_down(&series, &point_tallies(transaction, &series, gate == Measure::Shapes).await?);
    }
    let (from, to) = (since.filter(|_| !truncated).map(timestamp), until.map(timestamp));
    Ok(Trends { gate, from, to, truncated, series })
}

/// From the first, and before the second.
fn bounds(query: &TrendQuery, now: Millis) -> (Option<Millis>, Option<Millis>) {
    match query.range().days() {
        Some(days) => (Some(now - days * DAY_MS), Some(now + 1)),
        None if query.range() == Range::Custom => {
            (query.from.and_then(midnight), query.to.and_then(midnight).map(|start| start + DAY_MS))
        }
        None => (None, None),
    }
}

pub(crate) fn midnight(date: Date) -> Option<Millis> {
    Some(date.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp().as_millisecond())
}

fn period_that_suits(lists: &[Vec<Run>], since: Option<Millis>, until: Option<Millis>) -> Period {
    let starts = || lists.iter().flatten().map(|run| run.started_at);
    match since.or(starts().min()).zip(until.or(starts().max())) {
        Some((first, last)) if last - first <= LONGEST_BY_HOUR_MS => Period::Hour,
        _ => Period::Day,
    }
}

/// `days` come newest first. Returns whether any was left out.
fn keep_latest_days(days: &mut Vec<Run>) -> bool {
    let (count, newest) = (days.len(), days.first().map_or(0, |day| day.started_at));
    days.retain(|day| newest - day.started_at < i64::from(TrendQuery::DAYS_BY_HOUR) * DAY_MS);
    days.len() < count
}

fn is_chosen(query: &TrendQuery, series: &Series) -> bool {
    Dimension::ALL.iter().all(|dimension| {
        let chosen = query.chosen(*dimension);
        chosen.is_empty() || chosen.iter().any(|wanted| wanted == series.name(*dimension))
    })
}
