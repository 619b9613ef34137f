//! Rates as lines and bounds as bands, over real time.

use leptos::prelude::*;
use probity_domain::{Status, Verdict};
use probity_report::{Point, Series, Trends};

use super::{
    axes::{RateAxis, TimeAxis},
    percent,
    trace::{stretches, trace},
};
use crate::{
    html::{Html, Rendered},
    links,
    parts::time,
};

/// Beyond this many points, dots would hide the line, and appear only under the pointer.
const MOST_DOTS: usize = 60;
/// Labels of breaks closer than this, in percent of the width, would run into each other.
const LABEL_ROOM: f64 = 40.0;

/// The axes that all charts of a page share.
#[derive(Clone, Copy)]
pub struct Axes {
    time: TimeAxis,
    rate: RateAxis,
    /// Whether the verdicts' thresholds mean anything on this scale.
    judged: bool,
}

impl Axes {
    pub fn of(trends: &Trends) -> Self {
        let points = trends.series.iter().flat_map(|series| &series.points);
        let times = points.clone().map(|point| point.drawn_at).chain(trends.from).chain(trends.to);
        Self {
            time: TimeAxis::around(times),
            rate: RateAxis::of_points(points, if trends.gate.is_gate() { 0.5 } else { 0.0 }),
            judged: trends.gate.is_gate(),
        }
    }
}

/// Each series comes with its title.
pub fn chart(series: &[(String, &Series)], axes: Axes) -> Html {
    let ticks = axes.time.ticks().into_iter().map(|(x, label)| {
        view! {
            <line class="grid" x1=percent(x) x2=percent(x) y1="0" y2="100%" />
            <text x=percent(x) y="100%" dy="17" text-anchor="middle">{label}</text>
        }
    });
    let drawn = series.iter().enumerate().map(|(position, (title, series))| {
        let dense = if series.points.len() > MOST_DOTS { " dense" } else { "" };
        view! {
            <g class=format!("series s{position}{dense}") data-name=title.clone()>
                {trace(&series.points, axes.time, axes.rate)}
                {markers(&series.points, axes)}
            </g>
        }
    });
    let titles: Vec<_> = series.iter().map(|(title, _)| title.as_str()).collect();
    view! {
        <div class="chart">
            <svg role="group" data-floor=axes.rate.floor() aria-label=format!("Trend of {}. Arrow keys move between points.", titles.join(" and "))>
                <g aria-hidden="true">{ticks.collect_view()} {levels(axes)} {breaks(series, axes.time)}</g>
                {drawn.collect_view()}
            </svg>
        </div>
    }
    .rendered()
}

fn levels(Axes { rate: axis, judged, .. }: Axes) -> Html {
    let thresholds = Verdict::BANDS[1..]
        .iter()
        .map(|verdict| (verdict.floor(), Some(verdict.name().split('_').next().unwrap_or_default())));
    let levels = [(1.0, None), (axis.floor(), None)].into_iter().chain(thresholds.filter(|_| judged)).chain((!judged).then_some((0.5, None))).map(|(rate, verdict)| {
        let y = percent(axis.down(rate));
        // On a full scale, the label of 1 would touch that of 0.95.
        let label = (rate < 1.0 || !judged || axis.floor() >= 0.3).then(|| view! { <text x="-8" y=y.clone() dy="4" text-anchor="end">{format!("{rate:.2}")}</text> });
        let verdict = verdict.map(|verdict| view! { <text x="100%" dx="6" y=y.clone() dy="4">{verdict}</text> });
        view! { <line class=if verdict.is_some() { "threshold" } else { "edge" } x1="0" x2="100%" y1=y.clone() y2=y /> {label} {verdict} }
    });
    levels.collect_view().rendered()
}

/// A rule before the first run of a new revision, or the first that shows an event.
fn breaks(series: &[(String, &Series)], axis: TimeAxis) -> Html {
    let pairs = series
        .iter()
        .flat_map(|(_, series)| series.points.windows(2))
        .filter(|pair| pair[1].change_note().is_some());
    let mut marks: Vec<_> = pairs
        .map(|pair| {
            (
                (axis.along(pair[0].drawn_at) + axis.along(pair[1].drawn_at)) / 2.0,
                pair[1].change_note(),
                pair[1].changed.is_empty(),
            )
        })
        .collect();
    marks.sort_by(|left, right| left.0.total_cmp(&right.0));
    let mut labelled = f64::MIN;
    let marks = marks.into_iter().map(|(x, note, is_event)| {
        let label = note.filter(|_| x - labelled >= LABEL_ROOM).map(|note| {
            labelled = x;
            let anchor = if x < 30.0 {
                "start"
            } else if x > 70.0 {
                "end"
            } else {
                "middle"
            };
            view! { <text x=percent(x) y="-10" text-anchor=anchor>{note}</text> }
        });
        view! { <g class=if is_event { "break event" } else { "break" }><line x1=percent(x) x2=percent(x) y1="-6" y2="100%" /> {label}</g> }
    });
    marks.collect_view().rendered()
}

fn markers(points: &[Point], axes: Axes) -> Html {
    let last = points.last().map(|point| (point.run, point.hour));
    let markers = stretches(points).flat_map(|stretch| {
        stretch.iter().map(move |point| {
            let (x, y) = (percent(axes.time.along(point.drawn_at)), |rate| percent(axes.rate.down(rate)));
            let whisker = (stretch.len() == 1 && point.rate.is_some()).then(|| {
                view! { <line x1=x.clone() x2=x.clone() y1=y(point.lower) y2=y(point.upper) /> }
            });
            let class = match point.rate {
                None => "point hollow missing",
                Some(_) if point.status != Status::Complete || !point.whole || point.open => "point hollow",
                Some(_) if stretch.len() == 1 => "point alone",
                Some(_) => "point",
            };
            // One stop for the Tab key in each series; the script's arrow keys reach the rest.
            let tabindex = (Some((point.run, point.hour)) != last).then_some("-1");
            view! {
                <a class=class href=links::point(point) tabindex=tabindex aria-label=description(point)>
                    {whisker}
                    <circle cx=x cy=y(point.rate.unwrap_or(0.0)) r="3" />
                </a>
            }
        })
    });
    markers.collect_view().rendered()
}

/// What a tooltip and a screen reader say of a point, a line for each part.
fn description(point: &Point) -> String {
    let shown = |value| point.shown(value);
    let result = match point.rate {
        None => "No answer was measured".to_owned(),
        Some(rate) => format!(
            "{} of {}, rate {}\nBounds {} to {}",
            point.count,
            point.of,
            shown(rate),
            shown(point.lower),
            shown(point.upper)
        ),
    };
    [time::of_point(point), result].into_iter().chain(point.notes()).collect::<Vec<_>>().join("\n")
}
