//! Dates as spreadsheets write them.

use jiff::Timestamp;
use probity_logs::date;

use super::misfit::{Fitted, Misfit};

/// As `format: date` has it.
pub(super) fn day(text: &str) -> Fitted<String> {
    let text = without_midnight(text);
    let days = date::either_order(text).into_iter().chain([date::certain(text)]).flatten();
    let mut days: Vec<_> = days.filter(|(_, rest)| rest.is_empty()).map(|(day, _)| day).collect();
    days.dedup();
    match days[..] {
        [day] => Ok(day.to_string()),
        [first, second, ..] => {
            Err(Misfit::Spelling("may have the day or the month first", format!("write {first} or {second}")))
        }
        [] => Err(Misfit::Spelling(
            "is not a date with a year of four digits",
            "write it like 2026-12-31, or `null` if the input lacks it".to_owned(),
        )),
    }
}

/// As `format: date-time` has it.
pub(super) fn moment(text: &str) -> Fitted<String> {
    let text = with_full_offset(text.replace(" UTC", "Z").replacen(' ', "T", 1).replace(' ', ""));
    let has_seconds = text.as_bytes().get(16) == Some(&b':');
    if has_seconds && text.parse::<Timestamp>().is_ok() {
        return Ok(text);
    }
    Err(Misfit::Spelling(
        "is not a time with seconds and a UTC offset",
        "write it like 2026-12-31T09:30:00Z, or `null` if the input lacks it".to_owned(),
    ))
}

/// Databases write `+01` and `+0100` for `+01:00`.
fn with_full_offset(mut text: String) -> String {
    let time = text.split_once('T').map_or("", |(_, time)| time);
    match time.rsplit_once(['+', '-']).map(|(_, offset)| offset.as_bytes()) {
        Some([_, _]) => text.push_str(":00"),
        Some([_, _, b'0'..=b'9', b'0'..=b'9']) => text.insert(text.len() - 2, ':'),
        _ => {}
    }
    text
}

fn without_midnight(text: &str) -> &str {
    let clockless = ["12:00:00 AM", "12:00 AM"].iter().find_map(|midnight| text.strip_suffix(midnight));
    let is_midnight = |time: &str| time.contains(':') && time.chars().all(|mark| "0:.+Z".contains(mark));
    let split = || text.rsplit_once([' ', 'T']).filter(|(_, time)| is_midnight(time)).map(|(day, _)| day);
    clockless.or_else(split).unwrap_or(text).trim_end()
}
