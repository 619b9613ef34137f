//! Bounds over time. Each point is one cell of one run, day or hour: nothing is pooled.

use std::collections::HashMap;

use jiff::Timestamp;
use probity_domain::{
    CellResult, CostBound, Counts, Event, EventKind, Inputs, Millis, Miss, Part, Run, RunId, RunKind, Status,
    Verdict, text, timestamp,
};
use probity_stats::wilson;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Dimension, Measure, Period, Rating,
    course::{Evidence, FULL_RUN_TRIALS},
    distinct,
    export::{csv_rows, or_blank},
    overview::ended_by_itself,
};

/// A pause is a gap if it is this many times the usual one, so that one missed run shows...
const GAP_FACTOR: f64 = 1.75;
/// ...and at least this long, so that runs by hand in one sitting stay joined.
const SHORTEST_GAP_MS: Millis = 600_000;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Trends {
    pub gate: Measure,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub from: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub to: Option<Timestamp>,
    /// The range holds more runs or days than `limit`, and the earliest are left out.
    pub truncated: bool,
    /// Where the gate is `field`: the one that is shown, and all that the latest runs judged, least accurate first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// Where the gate is `cost`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
    pub series: Vec<Series>,
}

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

    /// The latest point that stands for a whole cell, if there is one, and else the latest. A smoke test or a period
    /// just begun counts only if it is clearly lower.
    pub fn latest(&self) -> Option<&Point> {
        if self.source != RunKind::Probe {
            let gives_way =
                |held: &Point, next: &Point| !next.has_just_begun() || next.is_clearly_below(held.lower);
            return self.points.iter().reduce(|held, next| if gives_way(held, next) { next } else { held });
        }
        let whole = self.points.iter().filter(|point| point.whole && point.status != Status::Running);
        whole
            .reduce(|held, next| if Evidence::of(held).gives_way_to(next) { next } else { held })
            .or(self.points.last())
    }

    /// Whether a run after that of `point` could not measure the cell, and none has since.
    pub fn is_stale_since(&self, point: &Point) -> bool {
        self.points
            .iter()
            .rfind(|last| last.was_tried)
            .is_some_and(|last| !last.whole && point.time < last.time)
    }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Point {
    pub run: RunId,
    pub cell: u32,
    /// When the run started, or the period began.
    #[schema(value_type = String, format = DateTime)]
    pub time: Timestamp,
    /// Null for a probe's run.
    pub period: Option<Period>,
    /// What to pass as `hour` with `run`, where the period is an hour.
    pub hour: Option<u8>,
    /// The period has not ended yet.
    pub open: bool,
    pub status: Status,
    /// Nothing is missing from this cell that would make its run incomplete.
    pub whole: bool,
    pub revision: String,
    #[serde(flatten)]
    pub counts: Counts,
    /// Trials through the chosen gate. The rate and the bounds are on `count / of`.
    pub count: u64,
    /// The measured trials; the parsed ones for shapes and nulls; for a field, the conformant ones that have its label.
    pub of: u64,
    pub rate: Option<f64>,
    pub lower: f64,
    pub upper: f64,
    /// Where the gate is `cost`, that of 1,000 passed answers. Where it is `latency`, the median in milliseconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub amount: Option<f64>,
    #[serde(skip)]
    pub cost_bound: CostBound,
    /// Only where the gate is `passed`, the cell is whole and its run has ended.
    pub verdict: Option<Verdict>,
    pub settled: bool,
    pub require: Option<f64>,
    /// What was edited since the point before.
    pub changed: Vec<Part>,
    /// The events that began with this run, or since the point before.
    pub events: Vec<EventKind>,
    /// A line may join it to the point before: both are whole, and no edit or gap lies between.
    pub joined: bool,
    /// The trials that its run planned for each cell. Zero for a log.
    #[serde(skip)]
    pub planned: u64,
    #[serde(skip)]
    pub scheduled: bool,
    /// It is of a run that ended by itself, so what it lacks could not be measured.
    #[serde(skip)]
    pub was_tried: bool,
    #[serde(skip)]
    pub partial_miss: Option<Miss>,
    /// Its place on a chart, which lies within its period.
    #[serde(skip)]
    pub drawn_at: Timestamp,
    /// False for a day that 0.1.0 audited, whose shapes and nulls are not known.
    #[serde(skip)]
    pub has_tallies: bool,
}

impl Point {
    /// Of its period. A run's is its start.
    pub fn end(&self) -> Millis {
        self.time.as_millisecond() + self.period.map_or(0, Period::length)
    }

    /// An open period with few calls so far, whose wide bounds would read as a fall.
    pub fn has_just_begun(&self) -> bool {
        self.open && self.counts.trials < FULL_RUN_TRIALS
    }

    /// Whether even its few trials show a rate under `lower`.
    pub(crate) fn is_clearly_below(&self, lower: f64) -> bool {
        self.counts.trials >= 10 && self.upper < lower
    }

    /// With the numbers and the verdict that `counts` give.
    pub(crate) fn with_counts(self, counts: Counts, gate: Measure, inputs: Option<Inputs>) -> Self {
        let count = gate.of(counts);
        let bounds = counts.method.bounds(count, counts.trials);
        let whole = counts.is_evidence() && counts.gap(self.planned, self.require).is_none();
        let verdict = Verdict::of(counts, inputs).filter(|_| gate == Measure::Passed && whole);
        Self {
            whole,
            counts,
            count,
            of: counts.trials,
            rate: (counts.trials > 0).then(|| count as f64 / counts.trials as f64),
            lower: bounds.lower,
            upper: bounds.upper,
            verdict,
            settled: verdict.is_some_and(|verdict| verdict.is_settled(counts)),
            ..self
        }
    }

    /// With `count` of `of` answers as its rate.
    pub(crate) fn with_share(self, count: u64, of: u64) -> Self {
        let (bounds, rate) = (wilson(count, of), (of > 0).then(|| count as f64 / of as f64));
        Self {
            count,
            of,
            rate,
            lower: bounds.lower,
            upper: bounds.upper,
            joined: self.joined && of > 0,
            ..self
        }
    }

    pub fn rating(&self) -> Rating {
        Rating::of(self.verdict, self.counts, self.whole, self.require, self.partial_miss)
    }

    /// One of its rates or bounds, never rounded across a verdict's threshold or `require`.
    pub fn shown(&self, value: f64) -> String {
        self.rate.map_or("–".to_owned(), |_| text::rate(value, &Verdict::marks(self.require)))
    }

    /// `prompt changed`, `provider changed, regression`.
    pub fn change_note(&self) -> Option<String> {
        let parts: Vec<_> = self.changed.iter().map(|part| part.name()).collect();
        let edit = (!parts.is_empty()).then(|| format!("{} changed", parts.join(", ")));
        edit.into_iter()
            .chain(self.events.iter().map(|event| event.words()))
            .reduce(|list, note| list + ", " + &note)
    }

    /// What a reader should know beside the numbers.
    pub fn notes(&self) -> Vec<String> {
        let status = match (self.period, self.status) {
            (Some(period), _) => self.open.then(|| format!("{period} still open")),
            (None, Status::Complete) => None,
            (None, Status::Running) => Some("run in progress".to_owned()),
            (None, status) => Some(format!("run {status}")),
        };
        let unmeasured = (self.counts.unmeasured > 0)
            .then(|| format!("{} unmeasured", text::thousands(self.counts.unmeasured)));
        [
            status,
            unmeasured,
            self.counts.looks_cached().then(|| "replies look cached".to_owned()),
            self.change_note(),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// What a trend can be filtered by.
#[derive(Clone, Debug, Default)]
pub struct Facets {
    pub campaigns: Vec<String>,
    pub cells: Vec<[String; 3]>,
    names: [Vec<String>; 3],
}

impl Facets {
    pub fn new(campaigns: Vec<String>, cells: Vec<[String; 3]>) -> Self {
        let names = [0, 1, 2].map(|part| {
            distinct(cells.iter().map(|names| names[part].as_str())).into_iter().map(str::to_owned).collect()
        });
        Self { campaigns, cells, names }
    }

    pub fn of(&self, dimension: Dimension) -> &[String] {
        &self.names[dimension as usize]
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

/// `counts` are those of the cell, or of one of its hours.
pub(crate) fn point(result: &CellResult, counts: Counts, gate: Measure, run: &Run, now: Millis) -> Point {
    let uncounted = Point {
        run: result.run,
        cell: result.cell,
        time: timestamp(run.started_at),
        drawn_at: timestamp(run.started_at),
        period: None,
        hour: None,
        open: false,
        status: run.status_at(now),
        revision: result.label.revision.clone(),
        require: run.outline.require,
        planned: run.outline.trials,
        partial_miss: result.partial_miss,
        scheduled: run.outline.scheduled,
        was_tried: !run.kind.is_day() && ended_by_itself(run),
        has_tallies: !run.kind.is_day() || run.outline.source.is_none(),
        changed: Vec::new(),
        events: Vec::new(),
        joined: false,
        whole: false,
        counts,
        count: 0,
        of: 0,
        rate: None,
        lower: 0.0,
        upper: 1.0,
        amount: None,
        cost_bound: CostBound::Exact,
        verdict: None,
        settled: false,
    };
    let point = uncounted.with_counts(counts, gate, result.inputs);
    if run.status == Status::Running { Point { verdict: None, settled: false, ..point } } else { point }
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

impl Trends {
    /// A cost or a latency in words.
    pub fn shown_amount(&self, amount: f64, bound: CostBound) -> String {
        match &self.currency {
            Some(currency) => bound.shown(amount, currency),
            None => text::duration(amount as u64),
        }
    }

    pub fn to_csv(&self) -> Vec<u8> {
        let [whole, part] = match self.gate {
            Measure::Shapes | Measure::Nulls => ["parsed", self.gate.name()],
            Measure::Field => ["checked", "right"],
            Measure::Cost | Measure::Latency => ["trials", "passed"],
            gate => ["trials", gate.name()],
        };
        type Column = (&'static str, fn(&Series, &Point) -> String);
        let columns: [Column; 20] = [
            ("campaign", |series, _| series.campaign.clone()),
            ("model", |series, _| series.model.clone()),
            ("schema", |series, _| series.schema.clone()),
            ("prompt", |series, _| series.prompt.clone()),
            ("source", |series, _| series.source.to_string()),
            ("subject", |series, _| or_blank(series.subject.as_ref())),
            ("time", |_, point| point.time.to_string()),
            ("run", |_, point| point.run.to_string()),
            ("status", |_, point| point.status.to_string()),
            ("revision", |_, point| point.revision.clone()),
            (whole, |_, point| point.of.to_string()),
            (part, |_, point| point.count.to_string()),
            ("unmeasured", |_, point| point.counts.unmeasured.to_string()),
            ("rate", |_, point| or_blank(point.rate)),
            ("lower", |_, point| or_blank(point.rate.and(Some(point.lower)))),
            ("upper", |_, point| or_blank(point.rate.and(Some(point.upper)))),
            ("simulated", |series, _| series.simulated.to_string()),
            ("period", |_, point| or_blank(point.period)),
            ("open", |_, point| point.open.to_string()),
            ("amount", |_, point| or_blank(point.amount)),
        ];
        let rows = self.series.iter().flat_map(|series| {
            series.points.iter().map(|point| columns.map(|(_, value)| value(series, point)))
        });
        csv_rows([columns.map(|(name, _)| name.to_owned())].into_iter().chain(rows))
    }
}
