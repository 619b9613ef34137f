//! The rejection bucket, and a run's other trials.

use std::collections::BTreeMap;

use leptos::prelude::*;
use probity_domain::{Outcome, Tally, text};
use probity_report::{ExportFormat, ExportedTrial, Reason, Report, Selection, TrialPage, TrialQuery};

use super::run::{frame, trail_through};
use crate::{
    Page,
    html::{Html, Rendered},
    links,
    parts::{answer, badges, downloads, empty, frame::heading, pager, select, time},
};

const EXCERPT_BYTES: usize = 360;

/// `query` says what `page` holds, so its `outcome` is set.
pub fn trials_page(report: &Report, query: &TrialQuery, page: &TrialPage) -> Page {
    let id = report.run;
    let title = if query.outcome == Some(Selection::Failed) { "Rejected answers" } else { "Trials" };
    let unpaged = TrialQuery { from: None, before: None, ..query.clone() };
    let export = |format| {
        links::with_query(
            &format!("/api/v1/runs/{id}/export"),
            &TrialQuery { format: Some(format), ..unpaged.clone() },
        )
    };
    let files = downloads(vec![
        ("These trials, as CSV", export(ExportFormat::Csv)),
        ("These trials, as JSON Lines", export(ExportFormat::Jsonl)),
    ]);
    let trail = trail_through(report);
    let earlier = page.before.map(|before| {
        ("Previous", links::trials(id, &TrialQuery { before: Some(before), ..unpaged.clone() }))
    });
    let later = page
        .next
        .map(|from| ("Next", links::trials(id, &TrialQuery { from: Some(from), ..unpaged.clone() })));
    let nothing = page.trials.is_empty().then(|| {
        let of_period = TrialQuery { hour: query.hour, day: query.day, ..TrialQuery::default() };
        let all = links::trials(id, &TrialQuery { outcome: Some(Selection::All), ..of_period });
        empty("No trial matches", view! { <p><a href=all>"Show all of its trials"</a></p> })
    });
    let body = view! {
        {heading(trail, title, about(report, query), files)}
        {filters(report, query)}
        {nothing}
        <div class="trials">{page.trials.iter().map(|trial| entry(report, trial)).collect_view()}</div>
        {pager(earlier, later)}
    };
    frame(report, title).around(body.rendered())
}

fn about(report: &Report, query: &TrialQuery) -> String {
    let hour = query.hour.map(|hour| format!(", in the hour from {hour:02}:00 UTC")).unwrap_or_default();
    let logged = query.day.map(|day| format!("Only the lines of {}{hour}.", day.strftime("%-d %b %Y")));
    let scope = logged.or(report.day.as_ref().map(|day| day.kept.clone())).unwrap_or_default();
    format!("Each answer as the model gave it, with its faults marked. {scope}").trim_end().to_owned()
}

fn filters(report: &Report, query: &TrialQuery) -> Html {
    let any = |label: &str| [(String::new(), label.to_owned())].into_iter();
    let cells =
        any("All").chain(report.cells.iter().map(|cell| (cell.cell.to_string(), report.title_of(cell))));
    let outcomes = [
        (Selection::Failed, "Rejected"),
        (Selection::Escalated, "Rejected, and not rescued"),
        (Selection::All, "Any"),
    ]
    .into_iter();
    let outcomes = outcomes.chain(
        Outcome::ALL.iter().map(|outcome| (Selection::Only(*outcome), badges::outcome_words(*outcome))),
    );
    let outcomes = outcomes.map(|(selection, label)| (selection.to_string(), label.to_owned()));
    let shown = |value: Option<String>| value.unwrap_or_default();
    view! {
        <form class="filters" action=format!("/runs/{}/trials", report.run)>
            {query.day.map(|day| view! { <input type="hidden" name="day" value=day.to_string() /> })}
            {query.hour.map(|hour| view! { <input type="hidden" name="hour" value=hour /> })}
            {(report.cells.len() > 1).then(|| select("Cell", "cell", &shown(query.cell.map(|cell| cell.to_string())), cells.collect()))}
            {select("Outcome", "outcome", &shown(query.outcome.map(|outcome| outcome.to_string())), outcomes.collect())}
            {select("Reason", "reason", &shown(query.reason.as_ref().map(Reason::to_string)), any("Any").chain(reasons(report, query)).collect())}
            <button class="button no-script">"Apply"</button>
        </form>
    }
    .rendered()
}

/// The reasons of the chosen cells, commonest first, as options.
fn reasons(report: &Report, query: &TrialQuery) -> Vec<(String, String)> {
    let mut counts: BTreeMap<_, u64> = query.reason.iter().map(|reason| (reason.0.clone(), 0)).collect();
    for cell in report.cells.iter().filter(|cell| query.cell.is_none_or(|chosen| chosen == cell.cell)) {
        let failures = cell.failures.iter().map(|failure| (failure.tally(), failure.count));
        for (tally, count) in failures
            .chain(cell.unmeasured_by.iter().map(|fault| (Tally::Unmeasured(fault.reason), fault.count)))
        {
            *counts.entry(tally).or_default() += count;
        }
    }
    let mut counts: Vec<_> = counts.into_iter().map(|(tally, count)| (Reason(tally), count)).collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
        .into_iter()
        .map(|(reason, count)| {
            let label = text::one_line(&reason.label(), 60);
            // An audit's counts are of all its days.
            (reason.to_string(), if query.day.is_some() { label } else { format!("{label} ({count})") })
        })
        .collect()
}

pub(super) fn cell_title(report: &Report, trial: &ExportedTrial) -> String {
    report
        .cells
        .iter()
        .find(|cell| cell.cell == trial.cell)
        .map(|cell| report.title_of(cell))
        .unwrap_or_default()
}

fn entry(report: &Report, trial: &ExportedTrial) -> Html {
    let case = (report.cases > 1).then(|| format!(" · case {}", text::one_line(&trial.case, 60)));
    let logged = report.day.is_some().then(|| format!(" · {}", time::utc(trial.time)));
    view! {
        <article class="card trial">
            <div>
                <h2><a href=links::trial(report, trial.trial)>{format!("Trial {}", trial.trial)}</a> {badges::outcome(trial.outcome)} {trial.rescued.then(|| view! { <span class="tag">"rescued by a repair"</span> })}</h2>
                <p class="muted small">{cell_title(report, trial)} {case} {logged}</p>
                {answer::messages(trial, 3)}
            </div>
            {trial.output.is_some().then(|| answer::marked(trial, EXCERPT_BYTES))}
        </article>
    }
    .rendered()
}
