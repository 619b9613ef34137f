//! A run's report for people: the cells in detail, then the ranking and the result, which stay on screen.

use probity_domain::{RunKind, text};
use probity_report::Report;

use super::{
    cell_detail,
    layout::{TIME, conclusion, notice, paragraph},
    ranking, slices, style,
};

pub fn render(report: &Report) -> String {
    let mut sections = vec![heading(report)];
    for (position, view) in report.views().iter().enumerate() {
        let cell = view.cell;
        if cell.counts.trials == 0 && cell.stopped.is_some() {
            continue;
        }
        let rank =
            if report.cells.len() > 1 { style::faint(format!("{} ", position + 1)) } else { String::new() };
        let title = format!(
            "{} {}",
            style::strong(&view.title),
            if report.kind == RunKind::Probe && cell.has_mode() {
                style::faint(format!("({} mode)", cell.mode))
            } else {
                String::new()
            }
        );
        sections.push(paragraph(&rank, &title) + &cell_detail::render(view));
    }
    sections.extend(slices::doubtful_labels(report));
    sections.push(result(report));
    sections.extend(report.candidate_views().iter().map(super::replay::render));
    sections.extend(report.baseline.iter().map(super::comparison::render));
    sections.join("\n")
}

/// The ranking, the summary and any notices.
pub fn result(report: &Report) -> String {
    let mut sections = Vec::new();
    if report.cells.iter().any(|cell| cell.counts.trials > 0) {
        sections.push(ranking::render(&report.views()));
    }
    let notices: String = report.notices.iter().map(|text| notice(text)).collect();
    sections.push(conclusion(&report.summary, report.simulated) + &notices);
    sections.join("\n")
}

fn heading(report: &Report) -> String {
    let parts = [
        Some(style::strong(&report.campaign)),
        report.simulated.then(|| style::caution("SIMULATED")),
        Some(format!("{} {}", report.kind.noun(), report.run)),
        Some(style::status(report.status)),
        Some(report.started_at.strftime(TIME).to_string()),
        Some(text::duration(report.elapsed_ms)),
    ];
    paragraph("", &parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
}
