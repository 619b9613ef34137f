//! Trends as charts with their legends, for a page or a file.

use leptos::prelude::*;
use probity_domain::{RunKind, text};
use probity_report::{Dimension, Series, Trends, cell_title};

use super::{Medium, badges};
use crate::{
    Viewer,
    charts::{
        panels::{Panel, panels},
        trend::Canvas,
    },
    html::{Html, Rendered},
};

const MOST_CHARTS: usize = 48;

/// The cells that a series' title must tell it from.
pub struct Titles<'a>(pub Vec<[&'a str; 3]>);

impl<'a> Titles<'a> {
    pub fn among(series: &'a [Series]) -> Self {
        Self(series.iter().map(Series::names).collect())
    }

    pub fn of(&self, series: &Series) -> String {
        let cell = self.of_cell(series);
        series.subject().map(|subject| format!("{cell}: {subject}")).unwrap_or(cell)
    }

    fn of_cell(&self, series: &Series) -> String {
        let name = cell_title(self.0.iter().copied(), series.names());
        match series.points.first().and_then(|point| point.period) {
            Some(period) => format!("{name} ({}, by {period})", series.source_word()),
            None => name,
        }
    }
}

pub fn has_periods(trends: &Trends) -> bool {
    trends.series.iter().any(|series| series.source != RunKind::Probe)
}

pub fn trend_charts(
    trends: &Trends,
    titles: &Titles,
    group: Option<Dimension>,
    viewer: &Viewer,
    medium: Medium,
) -> Html {
    let (canvas, mut panels) = (Canvas::new(trends, viewer, medium), panels(&trends.series, group));
    let more = panels.split_off(panels.len().min(MOST_CHARTS)).len() as u64;
    let unit = if has_periods(trends) { "A run, day or hour" } else { "A run" };
    let zone = trends
        .series
        .iter()
        .flat_map(|series| series.points.last())
        .map(|point| viewer.format(point.time, "%Z"))
        .next();
    view! {
        <div class=if panels.len() == 1 { "panels one" } else { "panels" }>{panels.iter().map(|panel| figure(panel, trends, titles, &canvas)).collect_view()}</div>
        {(more > 0).then(|| view! { <p class="notice">{format!("Choose fewer models to see the {}.", text::count(more, "other chart"))}</p> })}
        <ul class="key muted small">
            <li><span class="key-dot"></span> {unit}</li>
            <li><span class="key-dot hollow"></span> "Incomplete, or still going"</li>
            <li><span class="key-break"></span> "An edit"</li>
            <li><span class="key-break event"></span> "An event"</li>
            <li>{zone.map(|zone| format!("Times are {zone}"))}</li>
        </ul>
    }
    .rendered()
}

fn figure(panel: &Panel<'_>, trends: &Trends, titles: &Titles, canvas: &Canvas) -> Html {
    let titled: Vec<_> = panel.iter().map(|series| (titles.of(series), *series)).collect();
    // Beside a probe, a chart has one shape or field of several cells. Otherwise it has several of one cell.
    let is_of_one_subject = panel.iter().any(|series| series.beside.is_some());
    let legend = panel.iter().enumerate().map(|(position, series)| {
        let name = series.subject().filter(|_| !is_of_one_subject).map_or_else(|| titles.of_cell(series), str::to_owned);
        let latest = series.latest().and_then(|point| {
            let value = match point.amount {
                Some(amount) => trends.shown_amount(amount, point.cost_bound),
                None => point.shown(if series.subject.is_some() { point.rate? } else { point.lower }),
            };
            let badge = if series.is_stale_since(point) { badges::stale } else { badges::rating };
            // One hour or day is no verdict on production, which the Overview gives.
            let note = match point.period {
                Some(period) => view! { <span class="muted small">{format!("in one {period}")}</span> }.rendered(),
                None => point.verdict.map(|_| badge(point.rating())).rendered(),
            };
            Some(view! { <span class="latest"><strong>{value}</strong> {note}</span> })
        });
        view! { <li class=format!("s{position}")><span class="swatch"></span> <span class="name">{name}</span> {latest}</li> }
    });
    let shared = panel[0]
        .subject()
        .map(|subject| if is_of_one_subject { subject.to_owned() } else { titles.of_cell(panel[0]) });
    let latest = if trends.gate.is_amount() || shared.is_some() { "Latest" } else { "Latest lower bound" };
    view! {
        <figure class="card panel">
            <figcaption>
                {shared.map(|shared| view! { <h2>{shared}</h2> })}
                <p class="muted small">{latest}</p>
                <ul class="legend">{legend.collect_view()}</ul>
            </figcaption>
            {canvas.chart(&titled)}
        </figure>
    }
    .rendered()
}
