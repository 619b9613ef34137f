//! Reads a logged time. What could mean two moments is refused.

use std::ops::Range;

use jiff::{
    Timestamp,
    civil::{Date, DateTime, Time},
    fmt::{rfc2822, strtime},
    tz::Offset,
};
use probity_domain::text::one_line;

/// From 2001 to 2100. Within these years, the number of digits tells the unit.
const EPOCH_SECONDS: Range<i64> = 1_000_000_000..4_102_444_800;
const DATES: [&str; 10] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %b %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%b %d %Y",
    "%B %d %Y",
];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

pub fn parse(text: &str) -> Result<Timestamp, String> {
    // A year such as 1 or 26 is a zero value or an abbreviation.
    let time = epoch(text)
        .or_else(|| written(text))
        .filter(|time| (1..EPOCH_SECONDS.end).contains(&time.as_second()));
    time.ok_or_else(|| {
        let what = if has_year_last(text) {
            "does not say whether the day or the month comes first"
        } else {
            "cannot be read"
        };
        format!(
            "the time `{}` {what}; write it as 2026-03-01T12:00:00Z or in epoch seconds",
            one_line(text, 60)
        )
    })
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
        DATES.iter().find_map(|format| {
            let (date, length) = strtime::BrokenDownTime::parse_prefix(format, text).ok()?;
            let date: Date = date.to_date().ok()?;
            match text.get(length..)?.trim_start_matches([' ', ',', 'T']) {
                "" => Some(date.into()),
                clock => CLOCKS
                    .iter()
                    .find_map(|format| Time::strptime(format, clock).ok())
                    .map(|time| date.to_datetime(time)),
            }
        })
    })
}

fn has_year_last(text: &str) -> bool {
    let parts: Vec<_> = text.split(' ').next().unwrap_or_default().split(['/', '.', '-']).collect();
    parts.len() == 3 && parts[..2].iter().all(|part| part.parse::<u8>().is_ok())
}
