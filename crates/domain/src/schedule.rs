use std::{fmt, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{Millis, text, timestamp};

/// When a server runs an applied campaign.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Schedule {
    Every(Duration),
    Cron { expression: String, timezone: String },
}

impl Schedule {
    pub const SHORTEST: Duration = Duration::from_secs(1);

    /// The first tick after `now`, where `last` was one. Ticks in between are passed over.
    pub fn next(&self, last: Millis, now: Millis) -> Result<Millis, String> {
        match self {
            Self::Every(period) => {
                let period = Millis::try_from(period.as_millis())
                    .ok()
                    .filter(|period| (1_000..1 << 40).contains(period));
                period
                    .map(|period| last + ((now - last).max(0) / period + 1) * period)
                    .ok_or_else(|| "an interval is 1s at least".to_owned())
            }
            Self::Cron { expression, timezone } => {
                let cron: croner::Cron = expression.parse().map_err(|error| format!("{error}"))?;
                let now = timestamp(now - now.rem_euclid(1000))
                    .in_tz(timezone)
                    .map_err(|_| format!("there is no time zone `{timezone}`"))?;
                let next =
                    cron.find_next_occurrence(&now, false).map_err(|_| "it never comes round".to_owned())?;
                Ok(next.timestamp().as_millisecond())
            }
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Every(period) => write!(formatter, "every {}", text::duration(period.as_millis() as u64)),
            Self::Cron { expression, timezone } => write!(formatter, "{expression} ({timezone})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn ticks(expression: &str, from: &str) -> Vec<String> {
        let cron = Schedule::Cron { expression: expression.into(), timezone: "Europe/Berlin".into() };
        let start = from.parse::<Timestamp>().unwrap().as_millisecond();
        let ticks = std::iter::successors(Some(start), |now| cron.next(*now, *now + 250).ok());
        ticks.skip(1).take(3).map(|tick| timestamp(tick).strftime("%d %H:%M").to_string()).collect()
    }

    #[test]
    fn a_daily_tick_comes_once_a_day_when_the_clocks_change() {
        assert_eq!(ticks("30 2 * * *", "2026-03-28T00:00Z"), ["28 01:30", "29 01:00", "30 00:30"]);
        assert_eq!(ticks("30 2 * * *", "2026-10-24T00:00Z"), ["24 00:30", "25 00:30", "26 01:30"]);
    }

    #[test]
    fn an_interval_keeps_its_phase_and_passes_over_missed_ticks() {
        assert_eq!(Schedule::Every(Duration::from_secs(10)).next(1_000, 35_500), Ok(41_000));
    }
}
