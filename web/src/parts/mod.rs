//! Pieces that several pages share.

pub mod account;
pub mod answer;
pub mod badges;
pub mod cell_card;
pub mod concerns;
pub mod conversation;
pub mod day;
pub mod differences;
pub mod events;
mod field_map;
pub mod forms;
pub mod frame;
pub mod grid;
pub mod insights;
mod keywords;
pub mod layout;
mod listings;
mod matching;
pub mod matrix;
pub mod ranking;
mod replay;
pub mod run_body;
pub mod run_frame;
pub mod run_list;
pub mod slices;
pub mod standings;
pub mod trend_charts;
pub mod trend_filters;
mod which_model;

use leptos::prelude::*;
use probity_report::Report;

use crate::{
    html::{Html, Rendered},
    links,
};

/// Whether a page is served, or is a file that can link to nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Served,
    File,
}

impl Medium {
    pub fn link(self, href: String, content: impl Rendered) -> Html {
        match self {
            Self::Served => view! { <a href=href>{content}</a> }.rendered(),
            Self::File => content.rendered(),
        }
    }

    /// A link to a trial, unless its text was not kept.
    pub fn example(self, report: &Report, trial: u64, content: impl Rendered) -> Html {
        let medium = if report.keeps_example(trial) { self } else { Self::File };
        medium.link(links::trial(report, trial), content)
    }
}

/// Text in which `backticks` mark code, as in the report's sentences.
pub fn prose(text: &str) -> Html {
    let pieces =
        text.split('`').enumerate().filter(|(_, piece)| !piece.is_empty()).map(|(position, piece)| {
            let piece = piece.to_owned();
            if position % 2 == 1 { view! { <code>{piece}</code> }.rendered() } else { piece.rendered() }
        });
    pieces.collect_view().rendered()
}

/// Labelled values.
pub fn facts<L: ToString>(facts: impl IntoIterator<Item = (L, String)>) -> Html {
    let rows =
        facts.into_iter().map(|(label, value)| view! { <dt>{label.to_string()}</dt> <dd>{value}</dd> });
    view! { <dl class="facts">{rows.collect_view()}</dl> }.rendered()
}

/// A row of large numbers with their labels.
pub fn figures(figures: impl IntoIterator<Item = (&'static str, String)>) -> Html {
    let figures =
        figures.into_iter().map(|(label, value)| view! { <div><dt>{label}</dt> <dd>{value}</dd></div> });
    view! { <dl class="figures">{figures.collect_view()}</dl> }.rendered()
}

/// A table that scrolls sideways on a narrow screen. A heading that starts with `#` is of a number column.
pub fn table(label: &str, headings: &[&str], rows: Vec<Html>) -> Html {
    let headings = headings.iter().map(|heading| {
        let class = heading.starts_with('#').then_some("number");
        view! { <th scope="col" class=class>{heading.trim_start_matches('#').to_owned()}</th> }
    });
    view! {
        <div class="scroll" role="group" tabindex="0" aria-label=label.to_owned()>
            <table>
                <thead><tr>{headings.collect_view()}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .rendered()
}

/// A table whose rows are things with names. Its texts wrap, and on a phone each row becomes a block of labelled values.
pub fn records<const N: usize>(
    label: &str,
    headings: [&str; N],
    rows: impl IntoIterator<Item = [Html; N]>,
) -> Html {
    let row = |values: [Html; N]| {
        let values = values.into_iter().zip(headings).enumerate().map(|(column, (value, heading))| match column {
            0 => view! { <th scope="row">{value}</th> }.rendered(),
            _ => {
                let class = heading.starts_with('#').then_some("number");
                view! { <td class=class data-label=heading.trim_start_matches('#').to_owned()>{value}</td> }.rendered()
            }
        });
        view! { <tr>{values.collect_view()}</tr> }.rendered()
    };
    view! { <div class="records">{table(label, &headings, rows.into_iter().map(row).collect())}</div> }
        .rendered()
}

/// A card with [`records`] under a title.
pub fn listing<const N: usize>(
    title: &'static str,
    headings: [&str; N],
    rows: Vec<[Html; N]>,
    if_empty: &str,
) -> Html {
    let content = if rows.is_empty() {
        view! { <p class="muted">{prose(if_empty)}</p> }.rendered()
    } else {
        records(title, headings, rows)
    };
    view! { <section class="card listing"><h2>{title}</h2> {content}</section> }.rendered()
}

/// Links to the pages before and after this one, as labels with their addresses.
pub fn pager(earlier: Option<(&'static str, String)>, later: Option<(&'static str, String)>) -> Option<Html> {
    let button = |rel| move |(label, href)| view! { <a class="button" rel=rel href=href>{label}</a> };
    (earlier.is_some() || later.is_some()).then(|| {
        view! { <nav class="pager" aria-label="Pages">{earlier.map(button("prev"))} {later.map(button("next"))}</nav> }.rendered()
    })
}

pub fn empty(title: impl Into<String>, body: impl Rendered) -> Html {
    view! { <section class="card empty"><h2>{title.into()}</h2> {body}</section> }.rendered()
}

/// A button that opens a list of downloads, as labels with their addresses.
pub fn downloads(files: Vec<(&'static str, String)>) -> Html {
    let files = files.into_iter().map(|(label, href)| view! { <a href=href download>{label}</a> });
    view! {
        <details class="menu" id="downloads">
            <summary class="button">"Download"</summary>
            <div class="menu-list end">{files.collect_view()}</div>
        </details>
    }
    .rendered()
}

/// A word that a reader may not know, which explains itself where it stands.
pub fn term(word: &'static str) -> Html {
    let meaning = match word.to_lowercase().as_str() {
        "cell" => "One model with one prompt and one schema. Each is measured by itself.",
        "verdict" => "What to do with it, by its lower bound. “Ready to ship” takes 0.95.",
        _ => {
            "The share of good answers that the evidence can vouch for. At 0.95, at least 95 in 100 answers are likely to pass."
        }
    };
    view! { <span class="term" tabindex="0" data-meaning=meaning>{word} <span class="unseen">{format!(": {meaning}")}</span></span> }.rendered()
}

/// Links of which one is the page's own, as labels with their addresses.
pub fn tabs(tabs: impl IntoIterator<Item = (&'static str, String, bool)>) -> Html {
    let tabs = tabs.into_iter().map(|(label, href, is_current)| view! { <a class="button" href=href aria-current=is_current.then_some("true")>{label}</a> });
    view! { <div class="tabs">{tabs.collect_view()}</div> }.rendered()
}
