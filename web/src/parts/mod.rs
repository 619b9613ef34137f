//! Pieces that several pages share.

pub mod answer;
pub mod badges;
pub mod cell_card;
pub mod conversation;
pub mod day;
pub mod frame;
pub mod insights;
mod keywords;
mod matching;
pub mod matrix;
pub mod ranking;
mod replay;
pub mod run_body;
pub mod slices;
pub mod time;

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
        <div class="scroll" role="region" tabindex="0" aria-label=label.to_owned()>
            <table>
                <thead><tr>{headings.collect_view()}</tr></thead>
                <tbody>{rows}</tbody>
            </table>
        </div>
    }
    .rendered()
}

/// A card with a table under a title.
pub fn listing(title: &'static str, headings: &[&str], rows: Vec<Html>, if_empty: &str) -> Html {
    let content = if rows.is_empty() {
        view! { <p class="muted">{prose(if_empty)}</p> }.rendered()
    } else {
        table(title, headings, rows)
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

/// Narrows a list to one campaign.
pub fn campaign_filter(action: &'static str, chosen: Option<&str>, campaigns: &[String]) -> Html {
    view! {
        <form class="filters" action=action>
            {campaign_select(chosen, campaigns)}
            <button class="button no-script">"Apply"</button>
        </form>
    }
    .rendered()
}

pub fn campaign_select(chosen: Option<&str>, campaigns: &[String]) -> Html {
    let options = [(String::new(), "All".to_owned())]
        .into_iter()
        .chain(campaigns.iter().map(|name| (name.clone(), name.clone())));
    select("Campaign", "campaign", chosen.unwrap_or_default(), options.collect())
}

/// A labelled `<select>`. Options are values with their labels.
pub fn select(label: &'static str, name: &'static str, chosen: &str, options: Vec<(String, String)>) -> Html {
    let options = options.into_iter().map(|(value, label)| {
        let selected = value == chosen;
        view! { <option value=value selected=selected>{label}</option> }
    });
    view! { <label class="field"><span>{label}</span> <select name=name id=name>{options.collect_view()}</select></label> }.rendered()
}
