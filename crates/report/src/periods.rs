//! Production calls as series, with a point for each UTC day or hour.

use std::{cmp::Reverse, collections::HashMap, ops::Range};

use probity_domain::{CellResult, DAY_MS, HOUR_MS, HourCounts, Millis, Run, RunId, Status, timestamp};

use crate::{
    Measure, Period, Point, Series,
    point::point,
    series::{gathered, key_of},
};

/// What is stored about some days of production calls.
pub struct DayCounts {
    pub days: Vec<Run>,
    pub results: HashMap<RunId, Vec<CellResult>>,
    /// Of those days that are to be shown by hour.
    pub hours: Vec<HourCounts>,
}

impl DayCounts {
    /// With the periods that lie in `times`, wholly or in part.
    pub fn series(&self, gate: Measure, times: Range<Millis>, now: Millis) -> Vec<Series> {
        let mut hours = HashMap::<_, Vec<_>>::new();
        self.hours.iter().for_each(|hour| hours.entry((hour.run, hour.cell)).or_default().push(hour));
        let mut points = Vec::new();
        for day in &self.days {
            for result in self.results.get(&day.id).into_iter().flatten() {
                let periods = match hours.get(&(day.id, result.cell)) {
                    Some(hours) => {
                        hours.iter().map(|it| (Period::Hour, it.hour * HOUR_MS, it.counts)).collect()
                    }
                    None => vec![(Period::Day, day.started_at, result.counts)],
                };
                for (period, start, counts) in periods {
                    if start < times.end && start + period.length() > times.start {
                        let counted = point(result, counts, gate, day, now);
                        points.push((day, result, of_period(counted, period, start, now)));
                    }
                }
            }
        }
        // Of two revisions in one period, the one that was written last is the edit.
        points.sort_by_key(|(day, _, point)| Reverse((point.time, day.progress.seen_at)));
        let mut all = gathered(points.into_iter().map(|(day, result, point)| (key_of(day, result), point)));
        for series in &mut all {
            series
                .points
                .chunk_by_mut(|one, next| one.time == next.time)
                .for_each(|points| spread(points, now));
        }
        all
    }
}

fn of_period(point: Point, period: Period, start: Millis, now: Millis) -> Point {
    Point {
        time: timestamp(start),
        period: Some(period),
        hour: (period == Period::Hour).then_some((start.rem_euclid(DAY_MS) / HOUR_MS) as u8),
        open: now < start + period.length(),
        status: if point.whole { Status::Complete } else { Status::Incomplete },
        ..point
    }
}

/// Places the points of one period evenly within the part of it that has passed.
fn spread(points: &mut [Point], now: Millis) {
    let (start, end) = (points[0].time.as_millisecond(), points[0].end());
    let end = if (start..end).contains(&now) { now } else { end };
    let step = (end - start) / (points.len() as Millis + 1);
    for (place, point) in (1..).zip(points) {
        point.drawn_at = timestamp(start + place * step);
    }
}
