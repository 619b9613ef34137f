//! Differences between cells or runs.

use leptos::prelude::*;
use probity_domain::{Run, RunKind, text, timestamp};
use probity_report::{CaseGrid, CaseGroup, CaseQuery, ComparePageQuery, CompareQuery, Comparison};

use super::overview::first_steps;
use crate::{
    Page, Viewer,
    html::{Html, Rendered},
    links,
    parts::{
        Medium,
        differences::{differences, notable},
        downloads,
        forms::{filters, named, optional_select, select},
        frame::{Frame, Section, heading},
        grid::grid,
    },
};

const SHOWN_CASES: usize = 8;

pub struct RunChoices<'a> {
    /// One or two, in the order that the reader chose them.
    pub chosen: &'a [Run],
    /// Those of the first one's campaign, and the latest of each other campaign.
    pub offered: &'a [Run],
    pub campaigns: &'a [String],
}

/// `changes` are the cases that broke and that were fixed. `pair` is the difference whose details are open.
pub fn compare_page(
    comparison: &Comparison,
    changes: &[(CaseQuery, CaseGrid)],
    pair: Option<usize>,
    runs: &RunChoices,
    viewer: &Viewer,
) -> Page {
    let (first, second) = (runs.chosen[0].id, runs.chosen.get(1).map(|run| run.id));
    let data =
        CompareQuery { first: Some(comparison.first_run), second: second.map(|_| comparison.second_run) };
    let files = downloads(vec![("This comparison, as JSON", links::with_query("/api/v1/compare", &data))]);
    let href = |position| {
        let query = ComparePageQuery { campaign: None, first: Some(first), second, pair: Some(position) };
        Some(format!("{}#pair-{position}", links::with_query("/compare", &query)))
    };
    let cases = changes.iter().map(|(query, grid)| changed_cases(query, grid)).collect_view();
    let body = view! {
        {heading(Vec::new(), "Compare", about(comparison), files)}
        {choice(runs, viewer)}
        {differences(comparison, &[pair.unwrap_or(0)], href, cases, Medium::Served)}
    };
    frame(comparison).around(body.rendered())
}

pub fn nothing_to_compare() -> Page {
    Frame::new("Compare", Section::Compare).around(first_steps("Compare"))
}

pub fn comparison_file(comparison: &Comparison) -> String {
    let title = format!("Run {} against run {}", comparison.second_run, comparison.first_run);
    let body = differences(comparison, &notable(comparison), |_| None, (), Medium::File);
    frame(comparison).into_file((heading(Vec::new(), title, about(comparison), ()), body).rendered())
}

fn choice(runs: &RunChoices, viewer: &Viewer) -> Html {
    let (first, second) = (&runs.chosen[0], runs.chosen.get(1));
    let unlisted = runs.chosen.iter().filter(|chosen| runs.offered.iter().all(|run| run.id != chosen.id));
    let all = runs.offered.iter().chain(unlisted);
    let option = |run: &Run| {
        let campaign = (run.campaign != first.campaign).then(|| text::one_line(&run.campaign, 30));
        let kind = (run.kind != RunKind::Probe).then(|| run.kind.noun().to_owned());
        let parts = campaign
            .into_iter()
            .chain([viewer.time(timestamp(run.started_at)), run.id.to_string()])
            .chain(kind);
        (run.id.to_string(), Vec::from_iter(parts).join(" · "))
    };
    let fields = view! {
        {select("Campaign", "campaign", &first.campaign, named(runs.campaigns))}
        {select("Run", "first", &first.id.to_string(), all.clone().filter(|run| run.campaign == first.campaign).map(option).collect())}
        {optional_select("Compare with", "second", second.map(|run| run.id.to_string()).as_deref(), "None: compare its cells", all.map(option))}
    };
    filters("/compare", fields)
}

fn changed_cases(query: &CaseQuery, found: &CaseGrid) -> Html {
    let (group, id) = (query.show.unwrap_or_default(), found.run.run);
    let (title, label) = match (group, found.matching) {
        (CaseGroup::Broke, 0) => ("No case broke".to_owned(), ""),
        (CaseGroup::Broke, count) => (format!("{} broke", text::count(count, "case")), "Cases that broke"),
        (_, 0) => ("No case was fixed".to_owned(), ""),
        (_, 1) => ("1 case was fixed".to_owned(), "Cases that were fixed"),
        (_, count) => (format!("{} cases were fixed", text::thousands(count)), "Cases that were fixed"),
    };
    let rows = &found.rows[..found.rows.len().min(SHOWN_CASES)];
    let actions = (!rows.is_empty()).then(|| {
        view! {
            <div class="actions">
                <a class="button" href=links::cases(id, query)>{if found.matching > rows.len() as u64 { "See all" } else { "Filter" }}</a>
                <a class="button" href=links::with_query(&links::case_file(id), query) download>"Download as cases"</a>
            </div>
        }
    });
    let among = format!("Of the {} that both runs measured.", text::count(found.compared, "case"));
    let caution = (group == CaseGroup::Broke && !rows.is_empty())
        .then_some(" Their pass rate fell by half or more in some cell. Chance alone turns a few, so go by the verdicts above.");
    view! {
        <section class="card" id=group.name()>
            <header class="split"><div><h2>{title}</h2> <p class="muted">{among} {caution}</p></div> {actions}</header>
            {(!rows.is_empty()).then(|| grid(label, found, rows, false))}
        </section>
    }
    .rendered()
}

fn frame(comparison: &Comparison) -> Frame {
    Frame { simulated: comparison.simulated, ..Frame::new("Compare", Section::Compare) }
}

fn about(comparison: &Comparison) -> String {
    let intervals = match comparison.comparisons {
        0 | 1 => "An interval holds".to_owned(),
        all => format!("The intervals allow for {}, and together hold", text::count(all, "comparison")),
    };
    let order = if comparison.first_run == comparison.second_run {
        String::new()
    } else {
        format!(" of run {} from run {}", comparison.second_run, comparison.first_run)
    };
    format!("Differences in pass rate{order}, in points. {intervals} 95% of the time.")
}
