//! One cell of a run: its way through the gates, why answers failed, and what they cost.

use leptos::prelude::*;
use probity_domain::{RunKind, Tally, text};
use probity_report::{CellReport, CellView, ExportedTrial, Reason, Report, TrialQuery};

use super::{Medium, answer, badges, facts, insights::insights, prose, slices};
use crate::{
    charts::meter,
    html::{Html, Rendered},
    links,
};

const SHOWN_FAILURES: usize = 8;

/// `examples` are failed trials of this cell to show in full.
pub fn cell_card(report: &Report, shown: &CellView, examples: Vec<&ExportedTrial>, medium: Medium) -> Html {
    let cell = shown.cell;
    let onward = (medium == Medium::Served).then(|| {
        let is_charted = !report.kind.is_experiment();
        let trials = TrialQuery { cell: Some(cell.cell), ..TrialQuery::default() };
        view! {
            <div class="actions">
                {report.has_answers().then(|| view! { <a class="button" href=links::trials_of(report, trials)>"Answers"</a> })}
                {is_charted.then(|| view! { <a class="button" href=links::series_trend(&report.campaign, cell.names())>"Trend"</a> })}
            </div>
        }
    });
    // All other links of a card lead to trials.
    let medium = if report.has_answers() { medium } else { Medium::File };
    let examples = examples.into_iter().map(|trial| {
        view! { <div class="example">{answer::messages(trial, 3)} {answer::marked(trial, answer::Window::EXAMPLE)}</div> }
    });
    let examples = examples.collect_view();
    view! {
        <section class="card cell" id=format!("cell-{}", cell.cell)>
            <header class="split">
                <h3><span>{shown.title.clone()}</span> {(report.kind == RunKind::Probe && cell.has_mode()).then(|| view! { <span class="tag">{format!("{} mode", cell.mode)}</span> })} {badges::rating(shown.rating)}</h3>
                {onward}
            </header>
            {(!report.withheld).then(|| view! { <p>{cell.diagnosis.clone()}</p> })}
            <div class="columns">
                <div><h4>"Through the gates"</h4> {funnel(cell)} {facts(shown.facts.clone())}</div>
                <div>{failures(report, cell, medium)} {unmeasured(report, cell, medium)}</div>
            </div>
            {slices::parts(&shown.parts)}
            {insights(report, shown, medium)}
            {(!examples.is_empty()).then(|| view! { <h4>"Answers that failed"</h4> <div class="columns">{examples}</div> })}
            {(!report.withheld).then(|| view! { <p class="advice"><strong>"Next: "</strong> {prose(&cell.advice)}</p> })}
        </section>
    }
    .rendered()
}

fn funnel(cell: &CellReport) -> Html {
    let counts = cell.counts;
    let stages = [
        ("Measured", counts.trials),
        ("Parsed", counts.parsed),
        ("Conformed", counts.conformant),
        ("Passed", counts.passed),
    ];
    let rows = stages.map(|(stage, count)| {
        view! {
            <tr>
                <th scope="row">{stage}</th>
                <td class="plot">{meter(count, counts.trials, "accent")}</td>
                <td class="number">{text::thousands(count)}</td>
                <td class="number muted">{text::percent(count, counts.trials)}</td>
            </tr>
        }
    });
    view! { <table class="bars funnel"><tbody>{rows}</tbody></table> }.rendered()
}

fn failures(report: &Report, cell: &CellReport, medium: Medium) -> Html {
    let most = cell.failures.first().map_or(0, |failure| failure.count);
    let rows = cell.failures.iter().take(SHOWN_FAILURES).map(|failure| {
        let example = view! { <strong>{text::harmless(&failure.label())}</strong> <span class="muted small">{text::harmless(&failure.example)}</span> };
        let all = medium.link(trials_link(report, cell, failure.tally()), text::count(failure.count, "trial"));
        bar_row(medium.example(report, failure.example_trial, example), meter(failure.count, most, "bad"), all)
    });
    let no_reasons = if cell.counts.passed == cell.counts.trials {
        "No answer failed."
    } else if report.withheld {
        "The reasons quote answers, which your role does not see."
    } else {
        "The reasons are on the tab Answers."
    };
    let more = cell.failures.len().saturating_sub(SHOWN_FAILURES);
    view! {
        <h4>"Why answers failed"</h4>
        {(most == 0).then(|| view! { <p class="muted">{no_reasons}</p> })}
        <table class="bars histogram"><tbody>{rows.collect_view()}</tbody></table>
        {(more > 0).then(|| view! { <p class="muted small">{format!("And {} that came up less often.", text::count(more as u64, "reason"))}</p> })}
    }
    .rendered()
}

fn unmeasured(report: &Report, cell: &CellReport, medium: Medium) -> Option<Html> {
    let most = cell.unmeasured_by.first()?.count;
    let rows = cell.unmeasured_by.iter().map(|fault| {
        let label = view! { <strong>{fault.reason.words()}</strong> <span class="muted small">{fault.example.clone()}</span> };
        let all = medium.link(trials_link(report, cell, Tally::Unmeasured(fault.reason)), text::count(fault.count, "trial"));
        bar_row(label.rendered(), meter(fault.count, most, "plain"), all)
    });
    Some(view! { <h4>"Unmeasured, and left out of the rate"</h4> <table class="bars histogram"><tbody>{rows.collect_view()}</tbody></table> }.rendered())
}

fn trials_link(report: &Report, cell: &CellReport, reason: Tally) -> String {
    links::trials_of(
        report,
        TrialQuery { cell: Some(cell.cell), reason: Some(Reason(reason)), ..TrialQuery::default() },
    )
}

fn bar_row(label: Html, bar: Html, count: Html) -> Html {
    view! { <tr><th scope="row">{label}</th> <td class="plot">{bar}</td> <td class="number">{count}</td></tr> }.rendered()
}
