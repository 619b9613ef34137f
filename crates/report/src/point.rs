//! One cell of one run, day or hour, as a chart shows it.

use jiff::Timestamp;
use probity_domain::{
    CellResult, CostBound, Counts, EventKind, Inputs, Millis, Miss, Part, Run, RunId, Status, Verdict, text,
    timestamp,
};
use probity_stats::wilson;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Measure, Period, Rating};

/// The fewest trials that can earn `ship`.
pub(crate) const FULL_RUN_TRIALS: u64 = 73;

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
        was_tried: !run.kind.is_day() && run.ended_by_itself(),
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
