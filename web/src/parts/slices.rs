//! Slices and required fields, for one cell and side by side, and a run's doubtful labels.

use leptos::prelude::*;
use probity_domain::text;
use probity_report::{CellSlices, DoubtfulLabelView, PartView, Report, SliceGrid};

use super::{Medium, badges, table};
use crate::{
    charts::meter,
    html::{Html, Rendered},
    links,
};

const SHOWN_LABELS: usize = 50;

pub fn parts(parts: &[PartView]) -> Option<Html> {
    let rows = parts.iter().map(|part| {
        view! {
            <tr>
                <th scope="row">{part.title.clone()}</th>
                <td class="plot">{meter(part.passed, part.trials, if part.misses() || part.is_weak { "bad" } else { "accent" })}</td>
                <td class="number">{part.score.clone()}</td>
                <td class="number"><strong>{part.lower.clone()}</strong> <span class="muted">{format!("–{}", part.upper)}</span></td>
                <td>{badges::part(part)}</td>
            </tr>
        }
        .rendered()
    });
    let headings = ["Slice", "Rate", "#Passed", "#Bounds", "Standing"];
    (!parts.is_empty())
        .then(|| view! { <div class="listing slices"><h4>"Slices"</h4> {table("Slices", &headings, rows.collect())}</div> }.rendered())
}

pub fn grid(all: &[CellSlices]) -> Option<Html> {
    let SliceGrid { cells, rows } = SliceGrid::of(all)?;
    let rows = rows.iter().map(|(title, parts)| {
        let squares = parts.iter().map(|part| view! { <td>{part.as_ref().map(square)}</td> });
        view! { <tr><th scope="row">{title.clone()}</th> {squares.collect_view()}</tr> }.rendered()
    });
    let headings: Vec<_> =
        ["Slice"].into_iter().chain(cells.iter().map(|cell| cell.title.as_str())).collect();
    let scope =
        if cells.len() < all.len() { format!(", for the best {} cells", cells.len()) } else { String::new() };
    let card = view! {
        <section class="card" id="slices">
            <header><h2>"By slice"</h2> <p class="muted">{format!("The lower bound of each slice{scope}.")}</p></header>
            <div class="matrix">{table("Lower bounds by slice", &headings, rows.collect())}</div>
        </section>
    };
    Some(card.rendered())
}

fn square(part: &PartView) -> Html {
    let tone = match part.required {
        Some((_, false)) => "bad",
        _ if part.is_weak => "poor",
        Some((_, true)) => "good",
        None => "plain",
    };
    view! {
        <div class=format!("square {tone}")>
            <strong>{part.lower.clone()}</strong> <span>{part.score.clone()}</span> <span>{part.note()}</span>
        </div>
    }
    .rendered()
}

pub fn doubtful_labels(report: &Report, medium: Medium) -> Option<Html> {
    let (lead, labels) = report.doubtful_label_views()?;
    let rows = labels.iter().take(SHOWN_LABELS).map(|DoubtfulLabelView { label, agreement }| {
        view! {
            <tr>
                <th scope="row">{text::one_line(&label.case, 40)} <div class="small">{medium.link(links::trial(report, label.example_trial), format!("Trial {}", label.example_trial))}</div></th>
                <td><code>{label.path.clone()}</code></td>
                <td class="value"><code>{label.value.clone()}</code></td>
                <td class="value"><code>{label.label.clone()}</code></td>
                <td>{agreement.clone()}</td>
            </tr>
        }
        .rendered()
    });
    let more = report.doubtful_label_count.saturating_sub(SHOWN_LABELS as u64);
    let headings = ["Case", "Field", "Answer", "Label", "Given by"];
    let card = view! {
        <section class="card" id="doubtful-labels">
            <header><h2>"Doubtful labels"</h2> <p class="muted">{lead}</p></header>
            <div class="listing">{table("Doubtful labels", &headings, rows.collect())}</div>
            {(more > 0).then(|| view! { <p class="muted small">{format!("And {} more.", text::thousands(more))}</p> })}
        </section>
    };
    Some(card.rendered())
}
