//! Where a campaign stands in production. Each cell is judged by its recent calls, and never by a whole log.

use std::collections::BTreeMap;

use jiff::Timestamp;
use probity_domain::{Counts, DAY_MS, Millis, RunKind, Tally, Verdict, text, timestamp};
use probity_stats::Sample;

use crate::{
    Direction, Measure, Point, PointTallies, Series, Standing, cell_title,
    latest_change::{CALLS_IN_A_STEP, latest_change, steps},
    series::link,
    standing::movement,
};

/// A verdict is from the last day's calls or, where they are fewer than this, from up to a week's.
const ENOUGH_CALLS: u64 = 100;
const WEEK_MS: Millis = 7 * DAY_MS;
const TRAFFIC_STALE_MS: Millis = 2 * DAY_MS;
/// Many fields are watched at once, so a smaller rise is too often chance.
const SMALLEST_NULL_RISE: f64 = 0.05;

/// A campaign's live traffic, or its audited logs.
pub struct Production {
    /// As in a [`Series`].
    pub source: RunKind,
    pub simulated: bool,
    /// Lowest bound first. Each one's `latest` pools its recent calls, and names the last of their days.
    pub cells: Vec<ProductionCell>,
}

pub struct ProductionCell {
    pub standing: Standing,
    /// The start of its last hour or day with a call.
    pub last_period: Timestamp,
    /// The largest rise first.
    pub raised_nulls: Vec<RaisedNull>,
}

/// A field that is null more often than it was. Each sample's passes are the nulls.
pub struct RaisedNull {
    pub path: String,
    pub before: Sample,
    pub since: Sample,
    pub began: Timestamp,
}

impl Production {
    /// `series` are of one source, and `nulls` of their points.
    pub fn of(series: &[Series], nulls: &PointTallies, now: Millis) -> Option<Self> {
        let end = |series: &Series| series.points.last().map(Point::end);
        let newest = series.iter().filter_map(end).max()?;
        let listed: Vec<_> = series.iter().filter(|series| end(series) > Some(newest - WEEK_MS)).collect();
        let title = |one: &Series| cell_title(listed.iter().map(|series| series.names()), one.names());
        let mut cells: Vec<_> = listed.iter().filter_map(|one| cell(one, title(one), nulls, now)).collect();
        cells.sort_by(|left, right| left.standing.latest.lower.total_cmp(&right.standing.latest.lower));
        Some(Self {
            source: series[0].source,
            simulated: listed.iter().any(|series| series.simulated),
            cells,
        })
    }

    /// What needs attention or, where nothing does, whether it keeps its contract.
    pub(crate) fn headline(&self) -> String {
        let place = if self.source == RunKind::Traffic { "In live traffic" } else { "In the audited logs" };
        let current: Vec<_> = self.cells.iter().filter(|cell| !cell.standing.is_stale).collect();
        let Some(first) = current.first() else { return "Its live traffic has stopped.".to_owned() };
        let fallen: Vec<_> =
            current.iter().filter(|cell| cell.standing.movement.direction == Direction::Falling).collect();
        let fall = match fallen[..] {
            [] => None,
            [only] => Some(format!("{} has got worse", only.standing.title)),
            _ => Some(format!("{} cells have got worse", fallen.len())),
        };
        let null = current.iter().find_map(|cell| cell.raised_nulls.first());
        let null =
            null.map(|null| format!("{} is null more often than it was", text::one_line(&null.path, 60)));
        let bar = first.standing.latest.require.unwrap_or(Verdict::Ship.floor());
        let keeps = |cell: &&&ProductionCell| cell.standing.latest.whole && cell.standing.latest.lower >= bar;
        let often = format!("{}% of the time", (bar * 1e8).round() / 1e6);
        let title = &first.standing.title;
        let state = match (current.iter().filter(keeps).count(), current.len()) {
            (0, 1) => format!("{title} has not been shown to keep its contract {often}"),
            (_, 1) => format!("{title} keeps its contract at least {often}"),
            (1, all) => format!("1 of {all} cells keeps its contract at least {often}"),
            (ready, all) => format!("{ready} of {all} cells keep their contract at least {often}"),
        };
        let news = fall.into_iter().chain(null).reduce(|fall, null| format!("{fall}, and {null}"));
        format!("{place}, {}.", news.unwrap_or(state))
    }
}

impl RaisedNull {
    pub fn words(&self) -> String {
        let [was, is] = [self.before, self.since].map(|sample| text::percent(sample.passed, sample.trials));
        format!("Nulls in {} rose from {was} to {is}", text::one_line(&self.path, 60))
    }
}

fn cell(series: &Series, title: String, nulls: &PointTallies, now: Millis) -> Option<ProductionCell> {
    let last = series.points.last()?;
    let change = latest_change(&series.points, |point| point.counts.sample());
    let recent = recent(&series.points[change.as_ref().map_or(0, |(first, _)| *first)..], last);
    // A day or two would be no line, so those are drawn by their hours.
    let [steps, days] = [CALLS_IN_A_STEP, u64::MAX].map(|calls| steps(&series.points, calls));
    let drawn = if days.len() > 2 { &days } else { &steps };
    let mut points: Vec<_> = drawn.iter().filter_map(|step| pooled(step.iter())).collect();
    if let [.., before, last] = &points[..]
        && last.has_just_begun()
        && !last.is_clearly_below(before.lower)
    {
        points.pop();
    }
    link(&mut points);
    let standing = Standing {
        title,
        model: series.model.clone(),
        schema: series.schema.clone(),
        prompt: series.prompt.clone(),
        latest: pooled(recent.iter().copied())?,
        is_stale: series.source == RunKind::Traffic && now - last.end() > TRAFFIC_STALE_MS,
        place: None,
        points,
        movement: movement(change.as_ref().map(|(_, shift)| shift), steps.len() as u64),
    };
    Some(ProductionCell {
        standing,
        last_period: last.time,
        raised_nulls: raised_nulls(&series.points, &recent, nulls),
    })
}

/// The latest of `all` that have the revision of the `last`, oldest first.
fn recent<'a>(all: &'a [Point], last: &Point) -> Vec<&'a Point> {
    let (mut points, mut calls) = (Vec::new(), 0);
    for point in all.iter().rev() {
        let reach = if calls < ENOUGH_CALLS { WEEK_MS } else { DAY_MS };
        if point.revision != last.revision || last.end() - point.end() >= reach {
            break;
        }
        calls += point.counts.trials;
        points.push(point);
    }
    points.reverse();
    points
}

/// Periods of one revision as one point, which starts with the first and opens the day of the last.
fn pooled<'a>(points: impl DoubleEndedIterator<Item = &'a Point> + Clone) -> Option<Point> {
    let (first, last) = (points.clone().next()?, points.clone().next_back()?);
    let counts = points.map(|point| point.counts).fold(Counts::default(), Counts::and);
    let middle = timestamp(first.drawn_at.as_millisecond().midpoint(last.drawn_at.as_millisecond()));
    let point = Point { time: first.time, drawn_at: middle, hour: None, ..last.clone() };
    Some(point.with_counts(counts, Measure::Passed, None))
}

fn raised_nulls(points: &[Point], recent: &[&Point], nulls: &PointTallies) -> Vec<RaisedNull> {
    let mut lately = BTreeMap::<_, u64>::new();
    for count in recent.iter().flat_map(|point| nulls.of(point)) {
        *lately.entry(&count.tally).or_default() += count.count;
    }
    let parsed: u64 = recent.iter().map(|point| point.counts.parsed).sum();
    lately.retain(|_, count| *count as f64 >= parsed as f64 * SMALLEST_NULL_RISE / 2.0);
    let raised = |tally: &Tally| {
        let Tally::Null(path) = tally else { return None };
        // The detector is made for falls, so it is given the answers that have a value.
        let filled = |point: &Point| {
            let trials = if point.has_tallies { point.counts.parsed } else { 0 };
            let null = nulls.of(point).iter().find(|count| count.tally == *tally);
            Sample { passed: trials.saturating_sub(null.map_or(0, |null| null.count)), trials }
        };
        let (_, shift) = latest_change(points, filled)?;
        let [before, since] =
            [shift.before, shift.since].map(|sample| Sample { passed: sample.failed(), ..sample });
        Some(RaisedNull { path: path.clone(), before, since, began: timestamp(shift.began) })
    };
    let rise = |null: &RaisedNull| null.since.rate() - null.before.rate();
    let mut raised: Vec<_> =
        lately.into_keys().filter_map(raised).filter(|null| rise(null) >= SMALLEST_NULL_RISE).collect();
    raised.sort_by(|left, right| rise(right).total_cmp(&rise(left)));
    raised
}
