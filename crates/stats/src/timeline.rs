//! Finds lasting shifts in production calls, which come in any number, in any order, and vary with the time of day.
//!
//! A [`Timeline`] counts calls by the hour, and those of its newest hour in blocks, in their order of arrival. It is
//! split in two at each point. A split is weighed by the likelihood ratio of its two rates against two that differ by
//! no more than a tolerance, so that no number of calls makes the daily swing an event.

mod evidence;
#[cfg(test)]
mod simulation;

use serde::{Deserialize, Serialize};

use self::evidence::{Share, Stretch, log_evidence};
use crate::Sample;

/// Beyond this many, older hours are joined.
const MAX_POINTS: usize = 40;
/// Hours without calls do not count, so thin traffic is remembered for longer.
const REMEMBERED_HOURS: u64 = 28 * 24;
const RECENT_SPLITS: usize = 3;
const SMALLEST_BLOCK: u64 = 25;
/// For a timeline's first hour. Each further point is a further chance of a false alert, and raises it in proportion.
const LOG_EVIDENCE: f64 = 7.0;
/// On top, for a split inside the newest hour.
const LOG_EVIDENCE_IN_HOUR: f64 = 1.0;
/// A shift must still show in this many of the latest calls.
const LATEST_CALLS: u64 = 20;

/// The calls of one series, each point with a `T` that says where its first call is stored.
///
/// What is counted lies in numbered columns. [`FAILURES`] is a share of the trials. The others are the caller's, and
/// are judged as shares of the passes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timeline<T> {
    points: Vec<Point<T>>,
    /// How many of the last points are blocks of the newest hour.
    open: usize,
    /// Earlier hours have changed since the newest began.
    has_late_calls: bool,
    columns: Vec<Column>,
}

pub const FAILURES: usize = 0;

/// An hour, and how many of its trials came earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Position(i64, u64);

#[derive(Clone, Debug, PartialEq)]
pub struct Shift<T> {
    pub direction: Direction,
    pub start: Position,
    pub first_after: T,
    /// In these, `passed` is what the column counts.
    pub before: Sample,
    pub after: Sample,
    /// The hours with calls since the column's last shift, up to this one.
    pub hours_before: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Up,
    /// At least half of the way back from a shift up.
    Back,
    /// With no shift up before it.
    Down,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Point<T> {
    label: T,
    start: Position,
    last_hour: i64,
    /// Those with calls.
    hours: u64,
    sample: Sample,
    /// By column: its count, and the sum over the hours of their count times their rate.
    counts: Vec<(u64, f64)>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Column {
    /// Where the timeline ended when its last shift was found. Earlier calls cannot show that shift again.
    since: Option<Position>,
    /// The calls that showed that shift.
    level: Sample,
    /// The rate before it, if it was up.
    risen_from: Option<f64>,
}

impl<T> Default for Timeline<T> {
    fn default() -> Self {
        Self { points: Vec::new(), open: 0, has_late_calls: false, columns: Vec::new() }
    }
}

impl<T: Clone> Timeline<T> {
    /// `counts` are by column. Late calls join their own hour.
    pub fn add(&mut self, hour: i64, label: T, sample: Sample, counts: &[(usize, u64)]) {
        if self.newest_hour().is_some_and(|newest| hour > newest) {
            self.close_hour();
        }
        let start = Position(hour, 0);
        let mut point = Point { label, start, last_hour: hour, hours: 1, sample, counts: Vec::new() };
        for (column, count) in [(FAILURES, sample.failed())].iter().chain(counts) {
            point.counts.resize(point.counts.len().max(column + 1), (0, 0.0));
            point.counts[*column].0 += count;
        }
        self.columns.resize(self.columns.len().max(point.counts.len()), Column::default());
        match self.end() {
            Some(end) if end.0 == hour && self.open > 0 => self.add_block(Point { start: end, ..point }),
            Some(end) if end.0 >= hour => self.add_late(point),
            _ => {
                self.points.push(point);
                self.open = 1;
                self.has_late_calls = false;
            }
        }
    }

    /// Blocks grow with their hour, so that even a flood has few.
    fn add_block(&mut self, block: Point<T>) {
        let is_judged = self.columns.iter().any(|column| column.since == Some(block.start));
        let size = SMALLEST_BLOCK.max(block.start.1 / 5);
        match self.points.last_mut().filter(|last| last.sample.trials < size && !is_judged) {
            Some(last) => last.add(&block),
            None => {
                self.points.push(block);
                self.open += 1;
            }
        }
    }

    fn add_late(&mut self, mut late: Point<T>) {
        self.has_late_calls = true;
        late.square();
        let position = self.points.partition_point(|point| point.last_hour < late.last_hour);
        match self.points.get_mut(position).filter(|point| point.start.0 <= late.last_hour) {
            Some(point) => {
                point.add(&late);
                if point.hours == 1 {
                    point.square();
                }
            }
            None => {
                self.points.insert(position, late);
                self.shorten();
            }
        }
    }

    /// Makes one point of the newest hour's blocks.
    pub fn close_hour(&mut self) {
        let first = self.points.len() - std::mem::take(&mut self.open);
        let Some((hour, blocks)) = self.points[first..].split_first_mut() else { return };
        blocks.iter().for_each(|block| hour.add(block));
        hour.square();
        self.points.truncate(first + 1);
        self.shorten();
    }

    /// Forgets the oldest point, or joins the two that are shortest for their age.
    fn shorten(&mut self) {
        let closed = self.points.len() - self.open;
        if closed <= MAX_POINTS {
            return;
        }
        let (mut age, mut shortest) = (0, (f64::MAX, 0));
        for second in (1..closed).rev() {
            age += self.points[second].hours;
            let length = (self.points[second - 1].hours + self.points[second].hours) as f64 / age as f64;
            if length < shortest.0 {
                shortest = (length, second);
            }
        }
        if age >= REMEMBERED_HOURS {
            self.points.remove(0);
        } else {
            let second = self.points.remove(shortest.1);
            let first = &mut self.points[shortest.1 - 1];
            first.add(&second);
            first.hours += second.hours;
            first.last_hour = second.last_hour;
        }
    }

    /// The shift that the latest calls show, if any. `tested` is how many columns share one chance of a false alert.
    pub fn find(&self, column: usize, tested: usize) -> Option<Shift<T>> {
        let state = self.columns.get(column)?;
        let first = self.points.partition_point(|point| Some(point.start) < state.since);
        let first_open = (self.points.len() - self.open).max(first);
        // A further block hardly changes an old split, which can wait for the hour's end.
        let tried = if self.open > 1 && !self.has_late_calls { RECENT_SPLITS } else { usize::MAX };
        let first_tried = first_open.saturating_sub(tried).max(first);
        let stretch_of = |start: Stretch, points: &[Point<T>]| {
            points.iter().fold(start, |sum, point| sum.and(point.share(column), Some(point.spread(column))))
        };
        let mut earlier = stretch_of(Stretch::default(), &self.points[first..first_tried]);
        let Stretch { share: closed, hours, .. } = stretch_of(earlier, &self.points[first_tried..first_open]);
        let open: Share = self.points[first_open..].iter().map(|point| point.share(column)).sum();
        let looks = (hours + self.open as u64).clamp(1, REMEMBERED_HOURS);
        let needed = LOG_EVIDENCE + ((looks * tested as u64) as f64).ln();
        // So that a handful of calls at the start of a busy hour decide nothing.
        let fewest = (closed.of / hours.max(1) / 2).clamp(10, 100);

        let (mut best, mut is_too_late) = (None::<(f64, Shift<T>)>, false);
        for (split, point) in self.points.iter().enumerate().skip(first_tried) {
            let (stretch, after) = (earlier, closed + open - earlier.share);
            earlier = earlier.and(point.share(column), (split < first_open).then(|| point.spread(column)));
            let is_in_hour = point.start.1 > 0;
            is_too_late |= after.of < if is_in_hour { 2 * SMALLEST_BLOCK } else { fewest };
            let Some((direction, before)) = state.compare(&stretch, after) else { continue };
            let keep_if_better = |best: &mut Option<(f64, Shift<T>)>| {
                let contrast = log_evidence(before, after, 0.0);
                if best.as_ref().is_none_or(|(most, _)| contrast > *most) {
                    let shift = Shift {
                        direction,
                        start: point.start,
                        first_after: point.label.clone(),
                        before: before.into(),
                        after: after.into(),
                        hours_before: stretch.hours,
                    };
                    *best = Some((contrast, shift));
                }
            };
            if is_too_late {
                // Too few calls to show a shift may still be where one began that an earlier split has shown.
                let is_rival = best.as_ref().is_some_and(|(_, found)| found.direction == direction);
                if is_rival && !is_in_hour && after.of > 0 {
                    keep_if_better(&mut best);
                }
                continue;
            }
            let assumed = stretch.assumed_swing(before, hours - stretch.hours, direction, state.risen_from);
            if !evidence::could_reach(before, after, assumed, needed) {
                continue;
            }
            let sign = if direction == Direction::Up { 1.0 } else { -1.0 };
            // Failures that merely bunch within an hour leave the hour as a whole where it was.
            let hour_is_usual = || closed.of > 0 && (open.rate() - closed.rate()) * sign < evidence::SWING;
            if is_in_hour && (direction == Direction::Down || hour_is_usual()) {
                continue;
            }
            let needed = needed + if is_in_hour { LOG_EVIDENCE_IN_HOUR } else { 0.0 };
            let tolerance = assumed.max(stretch.seen_swing(hours - stretch.hours));
            if !evidence::could_reach(before, after, tolerance, needed)
                || log_evidence(before, after, tolerance) < needed
            {
                continue;
            }
            let latest = self.latest(column, if is_in_hour { 0 } else { self.open });
            let lasts = (latest.rate() - before.rate().midpoint(after.rate())) * sign > 0.0;
            if lasts {
                keep_if_better(&mut best);
            }
        }
        best.map(|(_, shift)| shift)
    }

    /// Of the last `points`, and as many more as it takes to have [`LATEST_CALLS`].
    fn latest(&self, column: usize, points: usize) -> Share {
        let mut latest = Share::default();
        for (taken, point) in self.points.iter().rev().enumerate() {
            if taken >= points && latest.of >= LATEST_CALLS {
                break;
            }
            latest = latest + point.share(column);
        }
        latest
    }

    /// The column starts again from this shift.
    pub fn accept(&mut self, column: usize, shift: &Shift<T>) {
        let risen_from = (shift.direction == Direction::Up).then(|| shift.before.rate());
        self.columns[column] = Column { since: self.end(), level: shift.after, risen_from };
    }

    /// Frees a column for something else.
    pub fn clear(&mut self, column: usize) {
        self.columns.get_mut(column).into_iter().for_each(|state| *state = Column::default());
        let counts = self.points.iter_mut().filter_map(|point| point.counts.get_mut(column));
        counts.for_each(|count| *count = (0, 0.0));
    }

    /// A column's counts among the trials before a position, and among those from it on.
    pub fn around(&self, column: usize, position: Position) -> [Sample; 2] {
        let (before, after) =
            self.points.split_at(self.points.partition_point(|point| point.start < position));
        let counted = |point: &Point<T>| Sample { passed: point.share(column).count, ..point.sample };
        [before, after].map(|points| points.iter().map(counted).fold(Sample::default(), |sum, one| sum + one))
    }

    /// Whether two shifts began so close together that they may have one cause.
    pub fn are_close(&self, one: Position, other: Position) -> bool {
        let [one, other] = [one, other].map(|position| self.around(FAILURES, position)[1].trials);
        one.abs_diff(other) * 4 <= one.max(other)
    }

    pub fn newest_hour(&self) -> Option<i64> {
        self.end().map(|end| end.0)
    }

    /// How many hours with calls it remembers.
    pub fn hours(&self) -> u64 {
        let closed = &self.points[..self.points.len() - self.open];
        closed.iter().map(|point| point.hours).sum::<u64>() + u64::from(self.open > 0)
    }

    /// Each point's first hour, label, calls and counts by column, as [`add`](Self::add) takes them.
    pub fn points(&self) -> impl Iterator<Item = (i64, &T, Sample, Vec<(usize, u64)>)> {
        self.points.iter().map(|point| {
            let counts = point.counts.iter().map(|(count, _)| *count).enumerate().skip(FAILURES + 1);
            (point.start.0, &point.label, point.sample, counts.filter(|(_, count)| *count > 0).collect())
        })
    }

    fn end(&self) -> Option<Position> {
        self.points.last().map(|last| Position(last.last_hour, last.start.1 + last.sample.trials))
    }
}

impl Column {
    /// Which way `after` would be a shift, and from what.
    fn compare(&self, earlier: &Stretch, after: Share) -> Option<(Direction, Share)> {
        let before = earlier.share + self.level.into();
        if before.of < LATEST_CALLS {
            return None;
        }
        match (after.rate() > before.rate(), self.risen_from) {
            (true, None) => Some((Direction::Up, before)),
            (false, None) => Some((Direction::Down, before)),
            // The calls that showed a rise may be from before it was complete, so they cannot show a second.
            (true, Some(_)) => (earlier.hours >= 3 && after.rate() > earlier.share.rate())
                .then_some((Direction::Up, earlier.share)),
            (false, Some(usual)) => {
                (after.rate() <= usual.midpoint(before.rate())).then_some((Direction::Back, before))
            }
        }
    }
}

impl<T> Point<T> {
    fn share(&self, column: usize) -> Share {
        let of = if column == FAILURES { self.sample.trials } else { self.sample.passed };
        Share { count: self.counts.get(column).map_or(0, |(count, _)| *count), of }
    }

    /// Its hours, and their squares.
    fn spread(&self, column: usize) -> (u64, f64) {
        (self.hours, self.counts.get(column).map_or(0.0, |(_, squares)| *squares))
    }

    fn add(&mut self, other: &Self) {
        self.sample = self.sample + other.sample;
        self.counts.resize(self.counts.len().max(other.counts.len()), (0, 0.0));
        for (own, added) in self.counts.iter_mut().zip(&other.counts) {
            *own = (own.0 + added.0, own.1 + added.1);
        }
    }

    /// For a point of one hour.
    fn square(&mut self) {
        for column in 0..self.counts.len() {
            let Share { count, of } = self.share(column);
            self.counts[column].1 = (count as f64).powi(2) / of.max(1) as f64;
        }
    }
}
