use leptos::prelude::*;
use probity_domain::{RunKind, text};
use probity_report::{Period, RunQuery, RunSummary};

use super::overview::first_steps;
use crate::{
    Page,
    html::{Html, Rendered},
    links,
    parts::{
        badges, campaign_select, downloads,
        frame::{Frame, Section, heading},
        pager, select, table, time,
    },
};

pub fn runs_page(runs: &[RunSummary], query: &RunQuery, campaigns: &[String]) -> Page {
    let frame = Frame {
        simulated: runs.iter().any(|run| run.simulated),
        live: runs.iter().any(RunSummary::is_live),
        ..Frame::new("Runs", Section::Runs)
    };
    if campaigns.is_empty() {
        return frame.around(first_steps());
    }
    let page = |before| links::runs(&RunQuery { before, ..query.clone() });
    let older = runs
        .last()
        .filter(|_| runs.len() as u32 >= query.page_size())
        .map(|run| ("Older", page(Some(run.run))));
    let kinds = [
        ("", "Runs and audits"),
        (RunKind::Traffic.name(), "Days of traffic"),
        (RunKind::AuditedDay.name(), "Audited days"),
    ]
    .map(|(kind, label)| (kind.to_owned(), label.to_owned()));
    let headings = ["Started", "Campaign", "Status", "#Cells", "#Measured", "#Lower bounds", "Run"];
    let body = view! {
        {heading(Vec::new(), "Runs", "Newest first.", downloads(vec![("This list, as JSON", links::with_query("/api/v1/runs", query))]))}
        <form class="filters" action="/runs">
            {campaign_select(query.campaign.as_deref(), campaigns)}
            {select("Show", "kind", query.kind.map_or("", RunKind::name), kinds.into())}
            <button class="button no-script">"Apply"</button>
        </form>
        <section class="card flush">{table("Runs", &headings, runs.iter().map(row).collect())}</section>
        {pager(query.before.map(|_| ("Newest", page(None))), older)}
    };
    frame.around(body)
}

fn row(run: &RunSummary) -> Html {
    let start = if run.kind.is_day() {
        Period::Day.words(run.started_at).rendered()
    } else {
        time::moment(run.started_at)
    };
    view! {
        <tr>
            <th scope="row"><a href=links::run(run.run)>{start}</a></th>
            <td>{run.campaign.clone()} {badges::kind(run.kind)} {badges::simulated(run.simulated)}</td>
            <td>{if run.open { badges::open() } else { badges::status(run.status) }}</td>
            <td class="number">{run.cells}</td>
            <td class="number">{format!("{} / {}", text::thousands(run.trials), text::thousands(run.planned))}</td>
            <td class="number">{run.shown_lowers()}</td>
            <td><code>{run.run.to_string()}</code></td>
        </tr>
    }
    .rendered()
}
