//! A cell's near misses, lists, wrong values and confusion tables.

use leptos::prelude::*;
use probity_domain::text;
use probity_report::{CellView, ConfusionView, Report};

use super::{
    Medium,
    listings::{shares, titled},
    table,
};
use crate::html::{Html, Rendered};

const SHOWN_CONFUSIONS: usize = 6;

pub fn near_miss(shown: &CellView) -> Option<Html> {
    let (sentence, lines) = shown.near_miss.as_ref()?;
    Some(view! { <div class="advice near-miss"><p>{sentence.clone()}</p> <pre class="raw"><code>{lines.join("\n")}</code></pre></div> }.rendered())
}

pub fn lists(shown: &CellView) -> Html {
    let rows = shown.lists.iter().map(|list| {
        let figures = list.counts.iter().chain([&list.precision, &list.recall]);
        let figures = figures.map(|figure| view! { <td class="number">{figure.clone()}</td> }).collect_view();
        view! { <tr><th scope="row"><code>{list.name.to_owned()}</code></th> {figures}</tr> }.rendered()
    });
    let headings = [
        "List",
        "#Found",
        "#Missed",
        "#Made up",
        "#Of each, with a wrong field",
        "#Precision and bounds",
        "#Recall and bounds",
    ];
    let fields = shown.lists.iter().flat_map(|list| &list.fields);
    (
        titled("Items of lists", &headings, rows),
        shares("Fields that were wrong in paired items", ["Field", "Accuracy", "#Right"], fields, "accent"),
    )
        .rendered()
}

pub fn wrong_values(report: &Report, shown: &CellView, medium: Medium) -> Option<Html> {
    let rows = shown.wrong_values.iter().map(|field| {
        let rows = field.values.iter().enumerate().map(|(position, wrong)| {
            let path = (position == 0).then(|| view! { <th scope="row" rowspan=field.values.len()><code>{field.path.to_owned()}</code></th> });
            let value = medium.example(report, wrong.example_trial, view! { <code>{wrong.value.clone()}</code> });
            view! { <tr>{path} <td>{value}</td> <td><code>{wrong.expected.clone()}</code></td> <td class="number">{wrong.count.clone()}</td></tr> }
        });
        rows.collect_view().rendered()
    });
    let table = titled(
        "Commonest wrong values",
        &["Field", "Given", "Expected, in one such answer", "#Answers"],
        rows,
    )?;
    let note = shown.wrong_values_note.clone().map(|note| view! { <p class="muted small">{note}</p> });
    Some(view! { <div class="wrong-values">{table} {note}</div> }.rendered())
}

pub fn confusions(shown: &CellView) -> Option<Html> {
    let tables = shown.confused_values.iter().take(SHOWN_CONFUSIONS).map(confusion).collect_view();
    (!shown.confused_values.is_empty()).then(|| view! { <div class="confusions">{tables}</div> }.rendered())
}

fn confusion(shown: &ConfusionView) -> Html {
    let rows = shown.rows.iter().zip(&shown.choices).enumerate().map(|(row, (counts, expected))| {
        let squares = counts.iter().enumerate().map(|(column, count)| {
            let class = match count {
                0 => "number muted",
                _ if column == row => "number right",
                _ => "number wrong",
            };
            view! { <td class=class>{text::thousands(*count)}</td> }
        });
        view! { <tr><th scope="row">{expected.clone()}</th> {squares.collect_view()}</tr> }.rendered()
    });
    let choices: Vec<_> = shown.choices.iter().map(|choice| format!("#{choice}")).collect();
    let headings: Vec<_> =
        ["Expected ↓ Given →"].into_iter().chain(choices.iter().map(String::as_str)).collect();
    let title = format!("Confusion table of {}", shown.path);
    let note = shown.note.clone().map(|note| view! { <p class="muted small">{note}</p> });
    view! { <div class="listing"><h4>{title.clone()}</h4> {table(&title, &headings, rows.collect())} {note}</div> }.rendered()
}
