//! What the page of a day of production calls has beyond a run's: its hours, and the way to other days.

use leptos::prelude::*;
use probity_domain::{Verdict, text};
use probity_report::{DayReport, HourTotal, Report};

use super::Medium;
use crate::{
    html::{Html, Rendered},
    links,
};

pub fn hours(report: &Report, day: &DayReport, medium: Medium) -> Html {
    let squares = (0..24).map(|hour| {
        let label = view! { <span>{format!("{hour:02}")}</span> };
        let Some(total) = day.hours.iter().find(|total| total.hour == hour) else {
            return view! { <li class="plain"><div>{label} <strong>"–"</strong></div></li> }.rendered();
        };
        let share = if total.trials == 0 { "?".to_owned() } else { whole_percent(total) };
        let words = format!("{hour:02}:00 UTC: {} passed", text::out_of(total.passed, total.trials));
        let content = view! { <div title=words>{label} <strong>{share}</strong></div> };
        let current = (day.hour == Some(hour)).then_some("true");
        view! { <li class=tone(total) aria-current=current>{medium.link(links::period(report.run, Some(hour)), content)}</li> }.rendered()
    });
    let button = |label: &'static str, run| view! { <a class="button" href=links::run(run)>{label}</a> };
    let ways = (medium == Medium::Served).then(|| {
        view! {
            <nav class="actions" aria-label="Days">
                {day.previous.map(|run| button("Previous day", run))}
                {day.hour.map(|_| button("Whole day", report.run))}
                {day.others.iter().take(3).map(|run| view! { <a class="button" href=links::period(*run, day.hour)>{format!("This day in {run}")}</a> }).collect_view()}
                {day.next.map(|run| button("Next day", run))}
            </nav>
        }
    });
    view! {
        <section class="card">
            <header class="split">
                <div><h2>"By hour"</h2> <p class="muted">"The share of each hour’s answered calls that passed. Hours are UTC."</p></div>
                {ways}
            </header>
            <ol class="hours">{squares.collect_view()}</ol>
        </section>
    }
    .rendered()
}

/// 100% means that none failed.
fn whole_percent(total: &HourTotal) -> String {
    let most = if total.passed < total.trials { 99.0 } else { 100.0 };
    format!("{:.0}%", (total.passed as f64 / total.trials as f64 * 100.0).min(most))
}

/// Only an hour that fell short has a colour.
fn tone(total: &HourTotal) -> &'static str {
    match total.passed as f64 / total.trials as f64 {
        rate if rate < Verdict::Repair.floor() => "bad",
        rate if rate < Verdict::Ship.floor() => "poor",
        _ => "plain",
    }
}
