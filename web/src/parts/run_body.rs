//! A run's report, the same on its page and in the mailed file.

use leptos::prelude::*;
use probity_domain::{CostBound, Status, text};
use probity_report::{CellReport, ExportedTrial, Report};

use super::{
    Medium, cell_card::cell_card, day, field_map::field_map, figures, layout::Layout, matrix::matrix, prose,
    ranking::ranking, slices, which_model::which_model,
};
use crate::{
    charts::meter,
    html::{Html, Rendered},
    links,
};

/// Of more cells than this, the rest are listed on demand.
const LISTED_CELLS: usize = 50;

pub fn run_body(report: &Report, examples: &[ExportedTrial], layout: &Layout) -> Html {
    let (views, medium) = (report.views(), layout.medium);
    let hours = report.day.as_ref().map(|day| day::hours(report, day, medium));
    if report.cells.is_empty() && hours.is_some() {
        return (result(report), hours).rendered();
    }
    let open =
        views.iter().filter(|shown| layout.opens_all(report) || layout.query.cell == Some(shown.cell.cell));
    let cards = Vec::from_iter(open.map(|shown| {
        cell_card(
            report,
            shown,
            examples.iter().filter(|trial| trial.cell == shown.cell.cell).collect(),
            medium,
        )
    }));
    let listed = if layout.query.all || medium == Medium::File {
        &views[..]
    } else {
        &views[..views.len().min(LISTED_CELLS)]
    };
    let is_grid = listed.len() == views.len() && report.has_rivals();
    view! {
        {search_steps(report, medium)}
        {super::replay::against_production(report, medium)}
        {which_model(report, layout)}
        {result(report)}
        {hours}
        {report.keywords.as_ref().map(super::keywords::keywords)}
        {ranking(report, listed, layout)}
        {field_map(report, &views, medium)}
        {is_grid.then(|| matrix(&views, |cell| layout.cell_link(report, cell)))}
        {slices::grid(&report.cell_slices())}
        {slices::doubtful_labels(report, medium)}
        {(!cards.is_empty()).then(|| view! { <h2 class="section">{if cards.len() > 1 { "Each cell" } else { "In detail" }}</h2> })}
        {cards}
    }
    .rendered()
}

/// The way through the runs of one `probity improve`.
fn search_steps(report: &Report, medium: Medium) -> Option<Html> {
    let earlier =
        (1..).zip(&report.earlier_steps).map(|(number, run)| (format!("Step {number}"), links::run(*run)));
    let earlier =
        earlier.map(|(label, href)| view! { <a class="button" href=href>{label}</a> }).collect_view();
    (medium == Medium::Served && !earlier.is_empty()).then(|| {
        view! { <nav class="actions steps" aria-label="Steps of this search"><span class="muted">"Earlier in this search:"</span> {earlier}</nav> }.rendered()
    })
}

fn result(report: &Report) -> Html {
    let total = |count: fn(&CellReport) -> u64| report.cells.iter().map(count).sum::<u64>();
    let (finished, planned) = (total(|cell| cell.counts.finished()), total(|cell| cell.planned));
    let running = report.status == Status::Running;
    let cost = report.cells.iter().filter_map(|cell| cell.cost).reduce(|sum, cost| sum + cost);
    let is_unpriced = |cell: &CellReport| cell.counts.trials > 0 && cell.cost.is_none();
    let bounds =
        report.cells.iter().map(|cell| if is_unpriced(cell) { CostBound::AtLeast } else { cell.cost_bound });
    let bound = bounds.fold(CostBound::Exact, CostBound::and);
    let of_day = vec![
        ("Calls", text::thousands(finished)),
        ("Passed", text::thousands(total(|cell| cell.counts.passed))),
        ("Failed", text::thousands(total(|cell| cell.counts.trials - cell.counts.passed))),
        ("Unmeasured", text::thousands(total(|cell| cell.counts.unmeasured))),
    ];
    let of_run = vec![
        ("Measured", text::out_of(total(|cell| cell.counts.trials), planned)),
        ("Unmeasured", text::thousands(total(|cell| cell.counts.unmeasured))),
        ("Calls", text::thousands(total(|cell| cell.calls))),
        ("Duration", text::duration(report.elapsed_ms)),
        ("Cost", cost.map_or("Unknown".to_owned(), |cost| bound.shown(cost, &report.currency))),
    ];
    let notices = report.notices.iter().map(|notice| view! { <p class="notice">{prose(notice)}</p> });
    view! {
        <section class="card result">
            <p class="lead">{running.then(|| view! { <span class="muted">"So far: "</span> })} {report.summary.clone()}</p>
            {running.then(|| meter(finished, planned, "accent"))}
            {notices.collect_view()}
            {report.day.as_ref().map(|day| view! { <p class="muted" id="kept">{day.kept.clone()}</p> })}
            {figures(if report.day.is_some() { of_day } else { of_run })}
        </section>
    }
    .rendered()
}
