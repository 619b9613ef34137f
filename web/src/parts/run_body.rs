//! A run's report, the same on its page and in the mailed file.

use leptos::prelude::*;
use probity_domain::{CostBound, Status, text};
use probity_report::{CellReport, ExportedTrial, Report};

use super::{
    Medium, badges, cell_card::cell_card, day, figures, matrix::matrix, prose, ranking::ranking, slices, time,
};
use crate::{
    charts::meter,
    html::{Html, Rendered},
};

pub fn title(report: &Report) -> Html {
    let status = if report.day.as_ref().is_some_and(|day| day.open) {
        badges::open()
    } else {
        badges::status(report.status)
    };
    view! { {report.campaign.clone()} {badges::kind(report.kind)} <span id="status">{status}</span> }
        .rendered()
}

pub fn subtitle(report: &Report) -> Html {
    if let Some(period) = report.period_words() {
        return view! { {format!("Production calls of {period} · ")} <code>{report.run.to_string()}</code> }
            .rendered();
    }
    view! { "Run " <code>{report.run.to_string()}</code> " · " {time::moment(report.started_at)} {report.source.map(|source| format!(" · the answers of run {source}"))} }.rendered()
}

pub fn run_body(report: &Report, examples: &[ExportedTrial], medium: Medium) -> Html {
    let views = report.views();
    let cards = views.iter().map(|shown| {
        cell_card(
            report,
            shown,
            examples.iter().filter(|trial| trial.cell == shown.cell.cell).collect(),
            medium,
        )
    });
    let hours = report.day.as_ref().map(|day| day::hours(report, day, medium));
    if report.cells.is_empty() && hours.is_some() {
        return (result(report), hours).rendered();
    }
    view! {
        {result(report)}
        {hours}
        {super::replay::against_production(report, medium)}
        {report.keywords.as_ref().map(super::keywords::keywords)}
        {ranking(report, &views)}
        {matrix(&views)}
        {slices::grid(&report.cell_slices())}
        {slices::doubtful_labels(report, medium)}
        <h2 class="section">{if report.cells.len() > 1 { "Each cell" } else { "In detail" }}</h2>
        {cards.collect_view()}
    }
    .rendered()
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
