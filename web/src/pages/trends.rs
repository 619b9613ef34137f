//! Bounds over time, as charts or as a table.

use leptos::prelude::*;
use probity_domain::{RunKind, text};
use probity_report::{
    DataFormat, EventQuery, Facets, Period, Series, TrendQuery, TrendView, Trends, cell_title,
};

use super::{overview::first_steps, trend_filters::filters};
use crate::{
    Page,
    charts::{
        panels::{Panel, panels},
        trend::{Axes, chart},
    },
    html::{Html, Rendered},
    links,
    parts::{
        badges, downloads, empty,
        frame::{Frame, Section, heading},
        pager, table, time,
    },
};

const ROWS_PER_PAGE: usize = 200;

/// `query` names the campaign that `trends` are of, unless there is none.
pub fn trends_page(query: &TrendQuery, trends: &Trends, facets: &Facets) -> Page {
    let frame = Frame {
        simulated: trends.series.iter().any(|series| series.simulated),
        ..Frame::new("Trends", Section::Trends)
    };
    if facets.campaigns.is_empty() {
        return frame.around(first_steps());
    }
    let view = query.view.unwrap_or_default();
    let tabs = [(TrendView::Charts, "Charts"), (TrendView::Table, "Table")].map(|(tab, label)| {
        let href = links::trends(&TrendQuery { view: Some(tab), page: None, ..query.clone() });
        view! { <a class="button" href=href aria-current=(tab == view).then_some("true")>{label}</a> }
    });
    let data = |format| {
        links::with_query(
            "/api/v1/trends",
            &TrendQuery { format: Some(format), view: None, group: None, page: None, ..query.clone() },
        )
    };
    let actions = view! {
        <div class="tabs">{tabs}</div>
        {downloads(vec![("These points, as CSV", data(DataFormat::Csv)), ("These points, as JSON", data(DataFormat::Json))])}
    };
    let content = match view {
        _ if trends.series.is_empty() => {
            let everything = links::campaign_trends(query.campaign.as_deref().unwrap_or_default());
            empty(
                "Nothing to chart",
                view! { <p class="muted">"Charts show probes, live traffic, and audited lines that have a time. A field appears under null rates once it has been null."</p> <p><a href=everything>"Clear the filters and the time range"</a></p> },
            )
        }
        TrendView::Charts => charts(query, trends, facets),
        TrendView::Table => point_table(query, trends, facets),
    };
    let cut = trends.truncated.then(|| {
        let shown = match (query.by, query.limit) {
            (Some(Period::Hour), None) => format!("{} days of production calls", TrendQuery::DAYS_BY_HOUR),
            _ => text::count(query.run_limit().into(), "run"),
        };
        view! { <p class="notice">{format!("Only the latest {shown} in this range are shown. Choose dates to see earlier ones.")}</p> }
    });
    let unit = if has_periods(trends) { "run, day or hour" } else { "run" };
    let about =
        format!("{}: the line is the rate in each {unit}, and the band its 95% bounds.", trends.gate.words());
    frame.around((
        heading(Vec::new(), "Trends", about, actions),
        filters(query, facets, has_periods(trends)),
        cut,
        content,
    ))
}

fn has_periods(trends: &Trends) -> bool {
    trends.series.iter().any(|series| series.source != RunKind::Probe)
}

fn title(series: &Series, facets: &Facets) -> String {
    let cell = cell_name(series, facets);
    series.subject.as_ref().map(|subject| format!("{cell}: {subject}")).unwrap_or(cell)
}

fn cell_name(series: &Series, facets: &Facets) -> String {
    let name =
        cell_title(facets.cells.iter().map(|names| names.each_ref().map(String::as_str)), series.names());
    let source = if series.source == RunKind::Audit { "logs" } else { series.source.name() };
    match series.points.first().and_then(|point| point.period) {
        Some(period) => format!("{name} ({source}, by {period})"),
        None => name,
    }
}

fn charts(query: &TrendQuery, trends: &Trends, facets: &Facets) -> Html {
    let (axes, panels) = (Axes::of(trends), panels(&trends.series, query.group.unwrap_or_default()));
    let (point, hollow) = match has_periods(trends) {
        true => ("A run, day or hour: click it to open it", "Incomplete, or still open"),
        false => ("A run: click it to open it", "An incomplete or running run"),
    };
    let class = match panels.len() {
        1 => "panels one",
        2..=8 => "panels",
        _ => "panels many",
    };
    view! {
        <div class=class>{panels.iter().map(|panel| figure(panel, facets, axes)).collect_view()}</div>
        <ul class="key muted small">
            <li><span class="key-dot"></span> {point}</li>
            <li><span class="key-dot hollow"></span> {hollow}</li>
            <li><span class="key-break"></span> "The campaign was edited"</li>
            <li><span class="key-break event"></span> <a href=links::with_query("/events", &EventQuery { campaign: query.campaign.clone(), before: None })>"An event"</a></li>
            {trends.gate.is_gate().then(|| view! { <li><span class="key-threshold"></span> "The lower bound that a verdict takes"</li> })}
            <li>"Times are UTC"</li>
        </ul>
    }
    .rendered()
}

fn figure(panel: &Panel<'_>, facets: &Facets, axes: Axes) -> Html {
    let titled: Vec<_> = panel.iter().map(|series| (title(series, facets), *series)).collect();
    // Beside a probe, a chart has one shape or field of several cells. Otherwise it has several of one cell.
    let is_of_one_subject = panel.iter().any(|series| series.beside.is_some());
    let legend = titled.iter().enumerate().map(|(position, (title, series))| {
        let latest = series.latest().filter(|point| point.rate.is_some()).map(|point| {
            let (label, value) = if series.subject.is_some() { ("latest", point.rate.unwrap_or_default()) } else { ("lower bound", point.lower) };
            let label = point.period.filter(|_| series.subject.is_none()).map_or(label.to_owned(), |period| format!("latest {period}’s {label}"));
            let verdict = point.verdict.map(|_| badges::rating(point.rating()));
            view! { <span class="latest"><span class="muted small">{label}</span> <strong>{point.shown(value)}</strong> {verdict}</span> }
        });
        let swatch = (titled.len() > 1).then(|| view! { <span class=format!("swatch s{position}")></span> });
        match &series.subject {
            Some(subject) => {
                let name = if is_of_one_subject { cell_name(series, facets) } else { subject.clone() };
                view! { <div class="split subject"><span>{swatch} {name}</span> {latest}</div> }.rendered()
            }
            None => view! { <div class="split"><h2>{swatch} {title.clone()}</h2> {latest}</div> }.rendered(),
        }
    });
    let shared = panel.first().and_then(|series| {
        let subject = series.subject.clone()?;
        Some(view! { <h2>{if is_of_one_subject { subject } else { cell_name(series, facets) }}</h2> })
    });
    view! { <figure class="card panel"><figcaption>{shared} {legend.collect_view()}</figcaption> {chart(&titled, axes)}</figure> }.rendered()
}

fn point_table(query: &TrendQuery, trends: &Trends, facets: &Facets) -> Html {
    let titles: Vec<_> = trends.series.iter().map(|series| title(series, facets)).collect();
    let mut points: Vec<_> = titles
        .iter()
        .zip(&trends.series)
        .flat_map(|(title, series)| series.points.iter().map(move |point| (title, point)))
        .collect();
    points.sort_by_key(|(_, point)| std::cmp::Reverse(point.time));
    let pages = points.len().div_ceil(ROWS_PER_PAGE);
    let page = query.page.unwrap_or(1).clamp(1, pages.max(1));
    let rows = points.iter().skip((page - 1) * ROWS_PER_PAGE).take(ROWS_PER_PAGE).map(|(title, point)| {
        view! {
            <tr>
                <th scope="row"><a href=links::point(point)><time datetime=point.time.to_string()>{time::of_point(point)}</time></a></th>
                <td>{title.to_string()}</td>
                <td class="number">{format!("{} / {}", point.count, point.of)}</td>
                <td class="number">{point.shown(point.rate.unwrap_or_default())}</td>
                <td class="number"><strong>{point.shown(point.lower)}</strong></td>
                <td class="number">{point.shown(point.upper)}</td>
                <td class="muted">{point.notes().join(" · ")}</td>
            </tr>
        }
        .rendered()
    });
    let link = |page| links::trends(&TrendQuery { page: Some(page), ..query.clone() });
    let headings = ["When", "Cell", "#Count", "#Rate", "#Lower", "#Upper", "Notes"];
    view! {
        <section class="card flush">{table("Points of the trend", &headings, rows.collect())}</section>
        {pager((page > 1).then(|| ("Newer", link(page - 1))), (page < pages).then(|| ("Older", link(page + 1))))}
    }
    .rendered()
}
