use jiff::{Timestamp, ToSpan, tz::TimeZone};
use probity_domain::Status;
use probity_report::Point;

/// Rates from `floor` to 1.
#[derive(Clone, Copy)]
pub struct RateAxis {
    floor: f64,
}

impl RateAxis {
    /// Starts at a round value under all of `lowers`.
    pub fn under(lowers: impl Iterator<Item = f64>, at_most: f64) -> Self {
        let least = lowers.fold(1.0, f64::min);
        Self { floor: (((least - 0.02) * 10.0).floor() / 10.0).clamp(0.0, at_most) }
    }

    /// A run or a period in progress has a wide interval that may run off the chart, but its rate may not.
    pub fn of_points<'a>(points: impl Iterator<Item = &'a Point>, at_most: f64) -> Self {
        let lowest = |point: &Point| {
            point
                .rate
                .map(|rate| if point.status == Status::Running || point.open { rate } else { point.lower })
        };
        Self::under(points.filter_map(lowest), at_most)
    }

    pub fn floor(self) -> f64 {
        self.floor
    }

    /// In percent from the floor.
    pub fn along(self, rate: f64) -> f64 {
        ((rate - self.floor) / (1.0 - self.floor)).clamp(0.0, 1.0) * 100.0
    }

    /// In percent from the top.
    pub fn down(self, rate: f64) -> f64 {
        100.0 - self.along(rate)
    }
}

/// Real time, in seconds.
#[derive(Clone, Copy)]
pub struct TimeAxis {
    start: f64,
    end: f64,
}

const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const STEPS: [i64; 17] = [
    1,
    5,
    15,
    30,
    MINUTE,
    2 * MINUTE,
    5 * MINUTE,
    15 * MINUTE,
    30 * MINUTE,
    HOUR,
    3 * HOUR,
    6 * HOUR,
    12 * HOUR,
    DAY,
    2 * DAY,
    7 * DAY,
    14 * DAY,
];
/// Few enough for a phone.
const MOST_TICKS: f64 = 5.0;

impl TimeAxis {
    /// With a margin, so that no point sits on an edge.
    pub fn around(times: impl Iterator<Item = Timestamp> + Clone) -> Self {
        let (first, last) = (times.clone().min().map_or(0.0, seconds), times.max().map_or(0.0, seconds));
        let margin = if last > first { (last - first) * 0.025 } else { HOUR as f64 };
        Self { start: first - margin, end: last + margin }
    }

    pub fn along(self, time: Timestamp) -> f64 {
        (seconds(time) - self.start) / (self.end - self.start) * 100.0
    }

    /// Round times, as positions with labels.
    pub fn ticks(self) -> Vec<(f64, String)> {
        let at = |second: i64| Timestamp::from_second(second).unwrap_or_default();
        let span = self.end - self.start;
        let (times, format): (Vec<_>, _) =
            match STEPS.into_iter().find(|step| span / *step as f64 <= MOST_TICKS) {
                Some(step) => {
                    let steps = (self.start / step as f64).ceil() as i64..=(self.end / step as f64) as i64;
                    (
                        steps.map(|count| at(count * step)).collect(),
                        if step >= DAY {
                            "%-d %b"
                        } else if step >= MINUTE {
                            "%H:%M"
                        } else {
                            "%H:%M:%S"
                        },
                    )
                }
                None => {
                    let months = (span / (30 * DAY) as f64 / MOST_TICKS).ceil() as i64;
                    let firsts = TimeZone::UTC
                        .to_datetime(at(self.start as i64))
                        .date()
                        .first_of_month()
                        .series(months.months());
                    let firsts = firsts
                        .filter_map(|date| Some(date.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp()));
                    (firsts.take_while(|time| seconds(*time) <= self.end).collect(), "%b")
                }
            };
        let tick = |time: Timestamp| {
            let format = match format {
                "%b" if TimeZone::UTC.to_datetime(time).month() == 1 || span > 400.0 * DAY as f64 => "%b %Y",
                _ if format.starts_with("%H") && time.as_second() % DAY == 0 => "%-d %b",
                _ => format,
            };
            (self.along(time), time.strftime(format).to_string())
        };
        times.into_iter().map(tick).filter(|(position, _)| (2.0..=98.0).contains(position)).collect()
    }
}

fn seconds(time: Timestamp) -> f64 {
    time.as_millisecond() as f64 / 1000.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(first: &str, last: &str) -> Vec<String> {
        let axis = TimeAxis::around([first, last].into_iter().map(|time| time.parse().unwrap()));
        axis.ticks().into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_suit_the_span() {
        assert_eq!(labels("2026-03-01T12:10Z", "2026-03-01T12:10Z"), ["11:30", "12:00", "12:30", "13:00"]);
        assert_eq!(labels("2026-03-01T10:00Z", "2026-03-02T10:00Z"), ["12:00", "18:00", "2 Mar", "06:00"]);
        assert_eq!(labels("2026-03-01T10:00Z", "2026-03-31T10:00Z"), ["5 Mar", "12 Mar", "19 Mar", "26 Mar"]);
        assert_eq!(labels("2026-01-20T10:00Z", "2026-12-31T10:00Z"), ["Apr", "Jul", "Oct", "Jan 2027"]);
    }
}
