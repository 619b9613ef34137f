//! Reads a logged time. What could mean two moments is refused.

use std::ops::Range;

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    fmt::rfc2822,
    tz::Offset,
};
use probity_domain::text::one_line;

use crate::date;

/// From 2001 to 2100. Within these years, the number of digits tells the unit.
const EPOCH_SECONDS: Range<i64> = 1_000_000_000..4_102_444_800;
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

pub fn parse(text: &str) -> Result<Timestamp, String> {
    if let Some(either) = EitherOrder::of(text) {
        return either.only_moment().ok_or_else(|| either.refusal());
    }
    let time = epoch(text).or_else(|| written(text)).or_else(|| moment(date::certain(text)?));
    time.filter(is_plausible).ok_or_else(|| refusal(text, "cannot be read"))
}

/// A time such as `03/04/2026 12:00`, which at least one order of day and month can read.
#[derive(Clone, Debug, PartialEq)]
pub struct EitherOrder {
    text: String,
    pub day_first: Option<Timestamp>,
    pub month_first: Option<Timestamp>,
}

impl EitherOrder {
    pub fn of(text: &str) -> Option<Self> {
        let [day_first, month_first] = date::either_order(text).map(|date| moment(date?));
        day_first.or(month_first).map(|_| Self { text: text.to_owned(), day_first, month_first })
    }

    pub fn only_moment(&self) -> Option<Timestamp> {
        self.day_first.xor(self.month_first).or(self.day_first.filter(|_| self.day_first == self.month_first))
    }

    pub fn refusal(&self) -> String {
        refusal(&self.text, "does not say whether the day or the month comes first")
    }
}

fn refusal(text: &str, what: &str) -> String {
    format!("the time `{}` {what}; write it as 2026-03-01T12:00:00Z or in epoch seconds", one_line(text, 60))
}

/// A year such as 1 or 26 is a zero value or an abbreviation.
fn is_plausible(time: &Timestamp) -> bool {
    (1..EPOCH_SECONDS.end).contains(&time.as_second())
}

/// A date, and the clock and offset that follow it.
fn moment((date, rest): (Date, &str)) -> Option<Timestamp> {
    written(format!("{date} {}", rest.trim_start_matches([' ', ',', 'T'])).trim_end()).filter(is_plausible)
}

fn epoch(text: &str) -> Option<Timestamp> {
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = number.split_once(['.', ',']).unwrap_or((number, ""));
    let digits = || whole.bytes().chain(fraction.bytes());
    // A spreadsheet's 1.77237E+12 has lost the hour.
    if !digits().all(|byte| byte.is_ascii_digit()) || digits().count() < 8 {
        return None;
    }
    if ![10, 13, 16, 19].contains(&whole.len().checked_add(exponent.parse().ok()?)?) {
        return None;
    }
    let nanoseconds =
        digits().chain([b'0'; 19]).take(19).fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
    Timestamp::from_nanosecond(nanoseconds).ok().filter(|time| EPOCH_SECONDS.contains(&time.as_second()))
}

fn written(text: &str) -> Option<Timestamp> {
    if let Ok(time) = text.parse() {
        return Some(time);
    }
    let local = text.strip_suffix("UTC").or(text.strip_suffix("GMT")).unwrap_or(text).trim_end();
    let with_offset = || local.replacen(" +", "+", 1).replacen(" -", "-", 1).parse().ok();
    let in_utc = || Offset::UTC.to_timestamp(civil(local)?).ok();
    with_offset().or_else(|| rfc2822::DateTimeParser::new().parse_timestamp(text).ok()).or_else(in_utc)
}

fn civil(text: &str) -> Option<DateTime> {
    // jiff would drop a zone in brackets.
    let iso = text.parse().ok().filter(|_| !text.contains('['));
    iso.or_else(|| {
        let (date, clock) = text.split_once(' ')?;
        let time = CLOCKS.iter().find_map(|format| Time::strptime(format, clock).ok())?;
        Some(Date::strptime("%Y-%m-%d", date).ok()?.to_datetime(time))
    })
}
