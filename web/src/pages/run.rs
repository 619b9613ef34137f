use leptos::prelude::*;
use probity_domain::{Event, Outline, Status};
use probity_report::{ExportFormat, ExportedTrial, HourQuery, Report, RunQuery, TrialQuery};

use super::events::event_list;
use crate::{
    Page,
    html::Rendered,
    links,
    parts::{
        Medium, downloads,
        frame::{Frame, Section, heading},
        run_body::{run_body, subtitle, title},
    },
};

pub(super) fn frame(report: &Report, title: &str) -> Frame {
    Frame {
        simulated: report.simulated,
        ..Frame::new(format!("{title} · {}", report.campaign), Section::Runs)
    }
}

/// The way back up from a run's page.
pub(super) fn trail(report: &Report) -> Vec<(String, String)> {
    let (campaign, kind) = (Some(report.campaign.clone()), Some(report.kind).filter(|kind| kind.is_day()));
    let of_campaign = links::runs(&RunQuery { campaign, kind, ..RunQuery::default() });
    vec![("Runs".to_owned(), "/runs".to_owned()), (report.campaign.clone(), of_campaign)]
}

/// The way back up from a page below the run's.
pub(super) fn trail_through(report: &Report) -> Vec<(String, String)> {
    trail(report).into_iter().chain([(name(report), links::period(report.run, report.hour()))]).collect()
}

fn name(report: &Report) -> String {
    report.period_words().unwrap_or_else(|| format!("Run {}", report.run))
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
    if !report.pruned && (report.day.is_none() || report.source.is_none()) {
        files.extend([
            ("Trials, as CSV", export(Some(ExportFormat::Csv))),
            ("Trials, as JSON Lines", export(None)),
        ]);
        files
            .extend(hour.is_none().then(|| ("Failures, as cases", format!("/api/v1/failed-cases?run={id}"))));
    }
    files
}

/// `events` are those that the run raised. `may_act` says whether the reader may cancel or start runs.
pub fn run_page(report: &Report, outline: &Outline, events: &[Event], may_act: bool) -> Page {
    let id = report.run;
    let live = report.status == Status::Running || report.status == Status::Cancelled && report.in_flight > 0;
    let (action, label, question) = match report.status {
        Status::Running => {
            ("cancel", "Cancel run", "Cancel this run? What it has measured is kept.".to_owned())
        }
        _ => (
            "rerun",
            "Run again",
            format!("Start a new run of the same plan? {}", report.calls_of_rerun(outline)),
        ),
    };
    let has_calls = report.kind.is_driven();
    let actions = view! {
        {(!report.pruned).then(|| view! { <a class="button" href=links::trials_of(report, TrialQuery::default())>"Rejected answers"</a> })}
        {report.hour().is_none().then(|| view! { <a class="button" href=format!("/compare?first={id}")>"Compare"</a> })}
        {downloads(files(report))}
        {(!may_act && has_calls).then(|| view! { <a class="button" href=format!("/sign-in?next=/runs/{id}")>"Sign in as admin"</a> })}
        {(may_act && has_calls).then(|| view! {
            <form method="post" action=format!("/runs/{id}/{action}") data-confirm=question>
                <button class="button primary" id=action>{label}</button>
            </form>
        })}
    };
    let body = (
        heading(trail(report), title(report), subtitle(report), actions),
        (!events.is_empty()).then(|| event_list(events, false)),
        run_body(report, &[], Medium::Served),
    );
    Frame { live, ..frame(report, &name(report)) }.around(body.rendered())
}

/// The report as one file that needs nothing else, with `examples` of failed answers in place of links.
pub fn report_file(report: &Report, examples: &[ExportedTrial]) -> String {
    let body = (
        heading(Vec::new(), title(report), subtitle(report), ()),
        report.baseline.as_ref().map(|baseline| super::compare::differences(baseline, Medium::File)),
        run_body(report, examples, Medium::File),
    );
    frame(report, &name(report)).into_file(body.rendered())
}
