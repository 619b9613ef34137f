//! A cell's tool use, shapes, fields, repairs and repeatability, where they have something to tell.

use leptos::prelude::*;
use probity_domain::text;
use probity_report::{CellReport, CellView, Diff, Report, Selection, TrialQuery, share};

use super::{
    Medium, answer,
    listings::{shares, titled},
    matching,
};
use crate::{
    charts::meter,
    html::{Html, Rendered},
    links,
};

pub fn insights(report: &Report, shown: &CellView, medium: Medium) -> Html {
    let tool_use = shares("Tool use", ["Step", "Share", "#Answers"], &shown.tool_steps, "accent");
    let confusions = shares(
        "Confused tools, of the answers that were to call each",
        ["Called", "Share", "#Answers"],
        &shown.confusions,
        "bad",
    );
    (
        matching::near_miss(shown),
        tool_use,
        confusions,
        fields(shown),
        perturbed(report, shown, medium),
        matching::lists(shown),
        matching::wrong_values(report, shown, medium),
        matching::confusions(shown),
        shapes(report, shown, medium),
        nulls(shown),
        repairs(report, shown, medium),
        repeatability(shown.cell),
    )
        .rendered()
}

fn fields(shown: &CellView) -> Option<Html> {
    let rows = shown.fields.iter().map(|row| {
        let field = row.item;
        view! {
            <tr>
                <th scope="row"><code>{field.path.clone()}</code></th>
                <td class="plot">{meter(field.right, field.checked, "accent")}</td>
                <td class="number">{format!("{} / {}", field.right, field.checked)}</td>
                <td class="number">{row.rate.clone()}</td>
                <td>{row.detail.clone()}</td>
            </tr>
        }
        .rendered()
    });
    titled(
        "Accuracy of the conformant answers by field, least accurate first",
        &["Field", "Accuracy", "#Right", "#Rate and bounds", "Errors"],
        rows,
    )
}

fn perturbed(report: &Report, shown: &CellView, medium: Medium) -> Option<Html> {
    let rows = shown.perturbed.iter().map(|row| {
        let (item, (edit, _)) = (row.item, row.item.words());
        let example = item
            .example
            .clone()
            .zip(item.example_trial)
            .map(|(example, trial)| medium.example(report, trial, example));
        view! {
            <tr>
                <th scope="row"><code>{item.path.clone()}</code> {format!(" {edit}")}</th>
                <td class="number">{format!("{} / {}", item.count, item.chances)}</td>
                <td class="number">{row.rate.clone()}</td>
                <td>{row.detail.clone()}</td>
                <td>{example}</td>
            </tr>
        }
        .rendered()
    });
    titled(
        "Hard cases, apart from the pass rate",
        &["Field", "#Wrong", "#Rate and bounds", "Left out", "Example"],
        rows,
    )
}

fn shapes(report: &Report, shown: &CellView, medium: Medium) -> Option<Html> {
    let rows = shown.shapes.iter().map(|row| {
        let shape = row.item;
        let example = text::one_line(&row.detail, 56);
        view! {
            <tr>
                <th scope="row" title=shape.paths.join(", ")>{text::one_line(&shape.difference, 56)}</th>
                <td class="number">{text::thousands(shape.count)}</td>
                <td class="number">{row.rate.clone()}</td>
                <td>{(!example.is_empty()).then(|| medium.example(report, shape.example_trial, view! { <code>{example}</code> }))}</td>
            </tr>
        }
        .rendered()
    });
    titled(
        "Shapes of the parsed answers, commonest first",
        &["Difference from the schema", "#Answers", "#Share and bounds", "Example"],
        rows,
    )
}

fn nulls(shown: &CellView) -> Option<Html> {
    let parsed = shown.cell.counts.parsed;
    let rows = shown.nulls.iter().map(|row| {
        view! {
            <tr>
                <th scope="row"><code>{row.item.path.clone()}</code></th>
                <td class="plot">{meter(row.item.count, parsed, "accent")}</td>
                <td class="number">{text::thousands(row.item.count)}</td>
                <td class="number">{row.rate.clone()}</td>
            </tr>
        }
        .rendered()
    });
    titled(
        "Nulls in the parsed answers, commonest first",
        &["Field", "Share", "#Answers", "#Rate and bounds"],
        rows,
    )
}

fn repairs(report: &Report, shown: &CellView, medium: Medium) -> Option<Html> {
    let cell = shown.cell;
    let rows = shown.repairs.iter().map(|row| {
        let attempt = row.item;
        view! {
            <tr>
                <th scope="row">{attempt.attempt}</th>
                <td class="number">{format!("{} / {}", attempt.rescued, attempt.attempted)}</td>
                <td class="number">{row.rate.clone()}</td>
                <td>{row.detail.clone()}</td>
            </tr>
        }
        .rendered()
    });
    let escalated =
        TrialQuery { cell: Some(cell.cell), outcome: Some(Selection::Escalated), ..TrialQuery::default() };
    let escalated =
        medium.link(links::trials(report.run, &escalated), text::count(cell.repair.escalated, "trial"));
    let table = titled("Repair calls", &["Call", "#Rescued", "#Pass rate after it", "It took"], rows)?;
    Some(view! { {table} <p class="small">"Still failing, to escalate: " {escalated}</p> }.rendered())
}

fn repeatability(cell: &CellReport) -> Option<Html> {
    let repeatability = cell.repeatability.as_ref()?;
    let rows = repeatability.cases.iter().map(|case| {
        let commonest = (case.commonest * case.answers as f64).round() as u64;
        view! {
            <tr>
                <th scope="row">{text::one_line(&case.case, 40)}</th>
                <td class="number">{case.answers}</td>
                <td class="number">{case.distinct_texts}</td>
                <td class="number">{case.distinct_values}</td>
                <td class="number">{share(commonest, case.answers, case.lower, case.upper)}</td>
            </tr>
        }
        .rendered()
    });
    let cases = titled(
        "Cases that varied most",
        &["Case", "#Answers", "#Distinct texts", "#Distinct values", "#Commonest text"],
        rows,
    );
    let open = repeatability.deterministic == Some(false);
    Some(view! { <details class="more" open=open><summary>"Repeatability"</summary> {cases} {repeatability.diff.as_ref().map(diff)}</details> }.rendered())
}

fn diff(diff: &Diff) -> Html {
    let title =
        format!("Trial {} (struck out) against trial {} (underlined)", diff.first_trial, diff.second_trial);
    view! { <h4>{title}</h4> {answer::diff(&diff.pieces)} }.rendered()
}
