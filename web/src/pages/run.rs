use leptos::prelude::*;
use probity_domain::{Event, Outline, Status};
use probity_report::{ExportedTrial, Report, RunQuery, TrialQuery};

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
    let of_campaign =
        links::runs(&RunQuery { campaign: Some(report.campaign.clone()), ..RunQuery::default() });
    vec![("Runs".to_owned(), "/runs".to_owned()), (report.campaign.clone(), of_campaign)]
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
    let api = format!("/api/v1/runs/{id}");
    let actions = view! {
        {(!report.pruned).then(|| view! { <a class="button" href=links::trials(id, &TrialQuery::default())>"Rejected answers"</a> })}
        <a class="button" href=format!("/compare?first={id}")>"Compare"</a>
        {downloads(vec![
            ("Report, as HTML", format!("/runs/{id}/report.html")),
            ("Report, as JSON", api.clone()),
            ("Trials, as CSV", format!("{api}/export?format=csv")),
            ("Trials, as JSON Lines", format!("{api}/export")),
            ("Failures, as cases", format!("/api/v1/failed-cases?run={id}")),
        ])}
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
    Frame { live, ..frame(report, &format!("Run {id}")) }.around(body.rendered())
}

/// The report as one file that needs nothing else, with `examples` of failed answers in place of links.
pub fn report_file(report: &Report, examples: &[ExportedTrial]) -> String {
    let body = (
        heading(Vec::new(), title(report), subtitle(report), ()),
        report.baseline.as_ref().map(|baseline| super::compare::differences(baseline, Medium::File)),
        run_body(report, examples, Medium::File),
    );
    frame(report, &format!("Run {}", report.run)).into_file(body.rendered())
}
