//! Times are shown in UTC, so that a link reads the same for everyone who opens it.

use jiff::Timestamp;
use leptos::prelude::*;
use probity_domain::text;
use probity_report::Point;

use crate::html::{Html, Rendered};

pub fn utc(time: Timestamp) -> String {
    time.strftime("%-d %b %Y, %H:%M UTC").to_string()
}

/// A run's start, or the day or hour of production calls.
pub fn of_point(point: &Point) -> String {
    point.period.map_or_else(|| utc(point.time), |period| period.words(point.time))
}

pub fn moment(time: Timestamp) -> Html {
    view! { <time datetime=time.to_string()>{utc(time)}</time> }.rendered()
}

pub fn ago(time: Timestamp, now: Timestamp) -> Html {
    let minutes = (now.as_second() - time.as_second()).max(0) as u64 / 60;
    let shown = match minutes {
        0 => "just now".to_owned(),
        1..60 => format!("{} ago", text::count(minutes, "minute")),
        60..2880 => format!("{} ago", text::count(minutes / 60, "hour")),
        _ => format!("{} ago", text::count(minutes / 1440, "day")),
    };
    view! { <time datetime=time.to_string() title=utc(time)>{shown}</time> }.rendered()
}
