//! What a campaign's runs so far say of each cell: whose verdict stands, and the latest change in its rate.
//!
//! It is stored, and added to as each run ends, so that a fall is remembered for as long as it lasts.

use std::collections::HashMap;

use probity_domain::{DAY_MS, Millis, Part, RunId, RunKind, Status};
use probity_stats::{History, Sample};
use serde::{Deserialize, Serialize};

use crate::{Point, Series, point::FULL_RUN_TRIALS};

/// A cell that has not been in any run for this long has left the campaign.
const FORGET_AFTER_MS: Millis = 400 * DAY_MS;

/// Of one cell's names, across edits.
#[derive(Serialize, Deserialize)]
pub struct Course {
    pub names: [String; 3],
    pub evidence: Evidence,
    pub(crate) shift: Option<Shift>,
    pub(crate) runs: u64,
    revision: String,
    seen_at: Millis,
    /// Each run's start, with what was edited before it.
    history: History<(Millis, Vec<Part>)>,
}

/// The run that a cell's verdict is from.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Evidence {
    pub run: RunId,
    pub(crate) time: Millis,
    planned: u64,
    lower: f64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Shift {
    pub before: Sample,
    pub since: Sample,
    pub began: Millis,
    /// What was edited where it began.
    pub edited: Vec<Part>,
}

/// Adds the points that are newer than what each course has seen.
pub fn extend_courses(courses: &mut Vec<Course>, series: &[Series]) {
    let positions: HashMap<_, _> = courses.iter().map(|course| course.names.clone()).zip(0..).collect();
    for series in series {
        let names = series.names().map(str::to_owned);
        let mut points = series.points.iter().filter(|point| point.verdict.is_some()).peekable();
        let Some(first) = points.peek() else { continue };
        let position = positions.get(&names).copied().unwrap_or_else(|| {
            courses.push(Course::starting_at(names, first));
            courses.len() - 1
        });
        points.for_each(|point| courses[position].add(point));
    }
    let latest = courses.iter().map(|course| course.seen_at).max().unwrap_or(0);
    courses.retain(|course| latest - course.seen_at < FORGET_AFTER_MS);
}

impl Course {
    fn starting_at(names: [String; 3], point: &Point) -> Self {
        let (evidence, revision) = (Evidence::of(point), point.revision.clone());
        Self {
            names,
            evidence,
            shift: None,
            runs: 0,
            revision,
            seen_at: Millis::MIN,
            history: History::default(),
        }
    }

    fn add(&mut self, point: &Point) {
        let (time, sample) = (point.time.as_millisecond(), point.counts.sample());
        if time <= self.seen_at {
            return;
        }
        if self.evidence.gives_way_to(point) {
            self.evidence = Evidence::of(point);
        }
        let edited = Part::changed(&self.revision, &point.revision);
        let follows_edit = !edited.is_empty();
        match (self.history.add((time, edited), sample, time, follows_edit), &mut self.shift) {
            (Some(change), shift) => {
                let (began, edited) = change.first_after;
                *shift = Some(Shift { before: change.before, since: change.after, began, edited });
            }
            (None, Some(shift)) => shift.since = shift.since + sample,
            (None, None) => {}
        }
        self.revision.clone_from(&point.revision);
        (self.seen_at, self.runs) = (time, self.runs + 1);
    }
}

impl Evidence {
    pub(crate) fn of(point: &Point) -> Self {
        Self { run: point.run, time: point.time.as_millisecond(), planned: point.planned, lower: point.lower }
    }

    /// A later result takes its place, unless it is a smoke test's. One of ten trials or more that is clearly lower
    /// does so anyway.
    pub(crate) fn gives_way_to(self, point: &Point) -> bool {
        let age = point.time.as_millisecond() - self.time;
        point.scheduled
            || !is_smoke_test(point.planned, self.planned, age)
            || point.is_clearly_below(self.lower)
    }
}

/// Whether a run of `trials` is a quick try beside one of `earlier_trials`, and not the campaign's new size.
pub(crate) fn is_smoke_test(trials: u64, earlier_trials: u64, age: Millis) -> bool {
    (1..FULL_RUN_TRIALS).contains(&trials) && trials * 2 <= earlier_trials && age < 7 * DAY_MS
}

impl Series {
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
}
