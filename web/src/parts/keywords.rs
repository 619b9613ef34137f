//! Which keywords each endpoint enforces.

use leptos::prelude::*;
use probity_report::{Enforcement, KeywordResult, KeywordTable};

use super::table;
use crate::html::{Html, Rendered};

pub fn keywords(found: &KeywordTable) -> Html {
    let result = |result: &KeywordResult| match result.finding {
        Enforcement::Broken | Enforcement::Rejected => {
            view! { <td><strong>{result.words()}</strong></td> }.rendered()
        }
        Enforcement::NotBroken => view! { <td>{result.words()}</td> }.rendered(),
        Enforcement::Untempted | Enforcement::Unmeasured => {
            view! { <td class="muted">{result.words()}</td> }.rendered()
        }
    };
    let rows = found.rows.iter().map(|row| {
        view! { <tr><th scope="row"><code>{row.keyword.clone()}</code></th> {row.results.iter().map(result).collect_view()}</tr> }.rendered()
    });
    let headings: Vec<_> = ["Keyword"].into_iter().chain(found.models.iter().map(String::as_str)).collect();
    view! {
        <section class="card">
            <h2>"What each endpoint enforces"</h2>
            {table("Keywords by model", &headings, rows.collect())}
        </section>
    }
    .rendered()
}
