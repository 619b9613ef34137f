//! A cell's points over time. Nothing is pooled.

use std::collections::HashMap;

use probity_domain::{CellResult, Event, EventKind, Millis, Part, Run, RunId, RunKind};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Dimension, Measure, Point, point::point};

/// A pause is a gap if it is this many times the usual one, so that one missed run shows...
const GAP_FACTOR: f64 = 1.75;

/// ...and at least this long, so that runs by hand in one sitting stay joined.
const SHORTEST_GAP_MS: Millis = 600_000;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Series {
    pub campaign: String,
    pub model: String,
    pub schema: String,
    pub prompt: String,
    /// `probe`, `audit` or `traffic`. The points of the last two are days or hours.
    pub source: RunKind,
    /// The model, schema and prompt of the probe that these production calls are charted beside.
    #[schema(value_type = Option<Vec<String>>)]
    pub beside: Option<[String; 3]>,
    /// The shape or field, where the gate is `shapes` or `nulls`.
    pub subject: Option<String>,
    pub simulated: bool,
    /// Oldest first.
    pub points: Vec<Point>,
}

impl Series {
    pub fn names(&self) -> [&str; 3] {
        [&self.model, &self.schema, &self.prompt]
    }

    pub fn name(&self, dimension: Dimension) -> &str {
        self.names()[dimension as usize]
    }

    pub fn subject(&self) -> Option<&str> {
        self.subject.as_deref()
    }

    pub fn source_word(&self) -> &'static str {
        if self.source == RunKind::Audit { "logs" } else { self.source.name() }
    }

    /// Keeps the points that `change` returns. No line bridges one that is dropped.
    pub(crate) fn filter_points(&mut self, change: impl Fn(Point) -> Option<Point>) {
        let mut follows_gap = false;
        let points = std::mem::take(&mut self.points).into_iter().filter_map(|point| {
            let point = change(point);
            let was_gap = std::mem::replace(&mut follows_gap, point.is_none());
            point.map(|point| Point { joined: point.joined && !was_gap, ..point })
        });
        self.points = points.collect();
    }

    /// The same for a probe and the series beside it.
    pub fn chart(&self) -> (&str, RunKind, [&str; 3]) {
        match &self.beside {
            Some(probe) => (&self.campaign, RunKind::Probe, probe.each_ref().map(String::as_str)),
            None => (&self.campaign, self.source, self.names()),
        }
    }

    /// Whether a run after that of `point` could not measure the cell, and none has since.
    pub fn is_stale_since(&self, point: &Point) -> bool {
        self.points
            .iter()
            .rfind(|last| last.was_tried)
            .is_some_and(|last| !last.whole && point.time < last.time)
    }
}

/// `runs` come newest first, and series in the order of the newest run's plan.
pub fn series_of(
    runs: &[Run],
    by_run: &HashMap<RunId, Vec<CellResult>>,
    gate: Measure,
    now: Millis,
) -> Vec<Series> {
    let points = runs.iter().flat_map(|run| {
        by_run
            .get(&run.id)
            .into_iter()
            .flatten()
            .map(move |result| (key_of(run, result), point(result, result.counts, gate, run, now)))
    });
    gathered(points)
}

/// A series' campaign, names and source, and whether it is simulated.
type SeriesKey<'a> = (&'a str, [&'a str; 3], RunKind, bool);

pub(crate) fn key_of<'a>(run: &'a Run, result: &'a CellResult) -> SeriesKey<'a> {
    let source = if run.kind == RunKind::AuditedDay { RunKind::Audit } else { run.kind };
    (&run.campaign, result.label.names(), source, run.outline.simulated)
}

/// Points come newest first.
pub(crate) fn gathered<'a>(points: impl Iterator<Item = (SeriesKey<'a>, Point)>) -> Vec<Series> {
    let (mut all, mut positions) = (Vec::<Series>::new(), HashMap::new());
    for (key @ (campaign, names, source, simulated), point) in points {
        let position = *positions.entry(key).or_insert_with(|| {
            let [model, schema, prompt] = names.map(str::to_owned);
            all.push(Series {
                campaign: campaign.to_owned(),
                model,
                schema,
                prompt,
                source,
                beside: None,
                subject: None,
                simulated,
                points: Vec::new(),
            });
            all.len() - 1
        });
        all[position].points.push(point);
    }
    for series in &mut all {
        series.points.reverse();
        link(&mut series.points);
    }
    all
}

/// Puts each of `events` of the series' own source, which come newest first, on the point where it began.
/// The series was read from `since` on, where that is known.
pub fn mark_events(series: &mut Series, events: &[Event], since: Option<Millis>) {
    use EventKind::{BelowRequired, ProbeFailing, TrafficStopped};
    for event in events.iter().rev() {
        let is_own = event.campaign == series.campaign
            && event.model == series.model
            && event.source.name() == series.source.name();
        if !is_own || matches!(event.kind, BelowRequired | ProbeFailing | TrafficStopped) {
            continue;
        }
        if let Some(position) = first_to_show(series, event, since)
            .filter(|position| !series.points[*position].events.contains(&event.kind))
        {
            series.points[position].events.push(event.kind);
        }
    }
}

fn first_to_show(series: &Series, event: &Event, since: Option<Millis>) -> Option<usize> {
    let own = event.cells.iter().find(|cell| cell.schema == series.schema && cell.prompt == series.prompt);
    if own.is_none() && !event.cells.is_empty() {
        return None;
    }
    let mut points = series.points.iter();
    match own.map(|cell| cell.began).or(event.began) {
        Some(began) => points.rposition(|point| {
            point.time == began || point.time < began && began.as_millisecond() < point.end()
        }),
        // A canary is no point, so its finding marks the run after it, unless it came before all that is shown.
        None => {
            points.position(|point| point.run == event.run || point.time >= event.time).filter(|position| {
                *position > 0
                    || series.points[0].run == event.run
                    || since.is_some_and(|since| event.time.as_millisecond() >= since)
            })
        }
    }
}

pub(crate) fn link(points: &mut [Point]) {
    let pause = |before: &Point, after: &Point| after.time.as_millisecond() - before.time.as_millisecond();
    let mut pauses: Vec<_> = points.windows(2).map(|pair| pause(&pair[0], &pair[1])).collect();
    pauses.sort_unstable();
    let usual = pauses.get(pauses.len().saturating_sub(1) * 3 / 4).copied().unwrap_or(0);
    let longest = ((usual as f64 * GAP_FACTOR) as Millis).max(SHORTEST_GAP_MS);
    for position in 1..points.len() {
        let (before, after) = (&points[position - 1], &points[position]);
        let changed = Part::changed(&before.revision, &after.revision);
        // Production's unanswered calls cannot be made again, so they would break its line for good.
        let counts = |point: &Point| match point.period {
            Some(_) => point.rate.is_some() && !point.has_just_begun(),
            None => point.whole,
        };
        let joined = counts(before) && counts(after) && changed.is_empty() && pause(before, after) <= longest;
        (points[position].changed, points[position].joined) = (changed, joined);
    }
}
