//! Days of production calls: one day's report, and the counts of many.

use std::collections::BTreeSet;

use futures_util::try_join;
use probity_domain::{HOUR_MS, KeptSample, Run, RunId};
use probity_report::{DayCounts, DayFacts, PointTallies, Report, RunCounts, Series, narrow_to_hour};
use probity_store::{Neighbours, Result, Transaction};

/// Of the whole day, or of one `hour` of it from 0 to 23.
pub(crate) async fn report(transaction: &Transaction, day: &Run, hour: Option<u8>) -> Result<Report> {
    let (ids, since_1970) = ([day.id], hour.map(|hour| day.started_at / HOUR_MS + i64::from(hour)));
    let tallies = async {
        let Some(hour) = since_1970 else { return transaction.tallies(day.id).await };
        Ok(transaction.hour_tallies(day.id, hour, hour).await?.into_iter().map(|(_, count)| count).collect())
    };
    let (cells, tallies, hours, text_until, Neighbours { previous, next, others }) = try_join!(
        transaction.cells(day.id),
        tallies,
        transaction.hours(&ids),
        transaction.text_until(day.id),
        transaction.neighbours(day),
    )?;
    let sample = KeptSample::of(cells.iter().map(|cell| cell.counts));
    let (period, cells) = match since_1970 {
        Some(hour) => narrow_to_hour(day, &cells, &hours, hour),
        None => (day.clone(), cells),
    };
    let (counts, now) = (RunCounts { cells, tallies, ..RunCounts::default() }, transaction.now());
    let facts = DayFacts { sample, text_until, previous, next, others, hours };
    let mut report = probity_report::report(&period, counts, now).of_day(day, hour, facts, now);
    report.set_kept_examples(&transaction.kept_trials(day.id, report.example_trials()).await?);
    Ok(report)
}

pub(crate) async fn day_counts(
    transaction: &Transaction,
    days: Vec<Run>,
    is_by_hour: impl Fn(&Run) -> bool,
) -> Result<DayCounts> {
    let by_hour: Vec<RunId> = days.iter().filter(|day| is_by_hour(day)).map(|day| day.id).collect();
    let (results, hours) = try_join!(transaction.results_by_run(&days), transaction.hours(&by_hour))?;
    Ok(DayCounts { days, results, hours })
}

/// The shapes, or else the nulls, of every point.
pub(crate) async fn point_tallies(
    transaction: &Transaction,
    series: &[Series],
    shapes: bool,
) -> Result<PointTallies> {
    let (hourly, whole): (Vec<_>, Vec<_>) =
        series.iter().flat_map(|series| &series.points).partition(|point| point.hour.is_some());
    let cells: Vec<_> = whole.iter().map(|point| (point.run, point.cell)).collect();
    let days: BTreeSet<_> = hourly.iter().map(|point| point.run).collect();
    let (of_runs, hourly) =
        try_join!(transaction.shape_tallies(&cells, shapes), transaction.hourly_shape_tallies(days, shapes))?;
    Ok(PointTallies::new(of_runs, hourly))
}
