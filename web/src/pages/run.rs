use leptos::prelude::*;
use probity_domain::{CutShort, Outline, Status};
use probity_report::{ExportFormat, ExportedTrial, HourQuery, Report, RunPageQuery, TrialQuery};

use crate::{
    Page, Viewer,
    html::{Html, Rendered},
    links,
    parts::{
        Medium,
        differences::{differences, notable},
        downloads,
        events::{Place, event_list},
        frame::{Frame, heading},
        layout::Layout,
        run_body::run_body,
        run_frame::{RunFrame, Tab},
    },
};

pub fn run_page(report: &Report, outline: &Outline, query: RunPageQuery, viewer: &Viewer) -> Page {
    let (run, id) = (RunFrame::of(report, Some(outline)), report.run);
    let live = report.status == Status::Running || report.status == Status::Cancelled && report.in_flight > 0;
    let buttons = (report.kind.is_driven() && viewer.may_act).then(|| buttons(report, outline));
    let actions = view! {
        {report.hour().is_none().then(|| view! { <a class="button" href=links::compare(None, id)>"Compare"</a> })}
        {downloads(files(report))}
        {buttons}
    };
    let body = (
        run.heading(Tab::Summary, actions, viewer),
        event_list(&report.events, Place::OwnRun, viewer),
        run_body(report, &[], &Layout { medium: Medium::Served, query }),
    );
    Frame { live, ..run.frame(&run.name()) }.around(body.rendered())
}

/// The report as one file that needs nothing else, with `examples` of failed answers in place of links.
pub fn report_file(report: &Report, examples: &[ExportedTrial]) -> String {
    let (run, viewer) = (RunFrame::of(report, None), &Viewer::of_file());
    let body = (
        heading(Vec::new(), run.title(), run.subtitle(viewer), ()),
        event_list(&report.events, Place::File, viewer),
        report
            .baseline
            .as_ref()
            .map(|baseline| differences(baseline, &notable(baseline), |_| None, (), Medium::File)),
        run_body(report, examples, &Layout { medium: Medium::File, query: RunPageQuery::default() }),
    );
    run.frame(&run.name()).into_file(body.rendered())
}

fn buttons(report: &Report, outline: &Outline) -> Html {
    let button = |action: &'static str, label: &'static str, class: &'static str, question: String| {
        view! { <form method="post" action=format!("/runs/{}/{action}", report.run) data-confirm=question><button class=class id=action>{label}</button></form> }.rendered()
    };
    if report.status == Status::Running {
        return button(
            "cancel",
            "Cancel run",
            "button primary",
            "Cancel this run? What it has measured is kept.".to_owned(),
        );
    }
    let left: u64 = report.cells.iter().map(|cell| cell.planned.saturating_sub(cell.counts.trials)).sum();
    let resume = (!report.pruned && (report.status != Status::Complete || left > 0)).then(|| {
        let budget = if report.cut_short.is_some_and(CutShort::is_budget) {
            " It may spend its budget once more."
        } else {
            ""
        };
        let question = format!(
            "Finish this run on the server’s workers? It has {} left.{budget}",
            probity_domain::text::count(left, "trial")
        );
        button("resume", "Resume", "button primary", question)
    });
    let question = format!("Start a new run of the same plan? {}", report.calls_of_rerun(outline));
    (
        button("rerun", "Run again", if resume.is_some() { "button" } else { "button primary" }, question),
        resume,
    )
        .rendered()
}

fn files(report: &Report) -> Vec<(&'static str, String)> {
    let (id, hour) = (report.run, report.hour());
    let of_period = |path: String| links::with_query(&path, &HourQuery { hour });
    let export = |format| {
        links::with_query(
            &format!("/api/v1/runs/{id}/export"),
            &TrialQuery { hour, format, ..TrialQuery::default() },
        )
    };
    let mut files = vec![
        ("Report, as HTML", of_period(format!("/runs/{id}/report.html"))),
        ("Report, as JSON", of_period(format!("/api/v1/runs/{id}"))),
    ];
    if report.has_answers() && (report.day.is_none() || report.source.is_none()) {
        files.extend([
            ("Trials, as CSV", export(Some(ExportFormat::Csv))),
            ("Trials, as JSON Lines", export(None)),
        ]);
        files
            .extend(hour.is_none().then(|| ("Failures, as cases", format!("/api/v1/failed-cases?run={id}"))));
    }
    files
}
