//! Short tables under a title, on a cell's card.

use leptos::prelude::*;
use probity_report::{Row, Share};

use super::table;
use crate::{
    charts::meter,
    html::{Html, Rendered},
};

const SHOWN_ROWS: usize = 12;

pub(super) fn titled(
    title: &'static str,
    headings: &[&str],
    rows: impl Iterator<Item = Html>,
) -> Option<Html> {
    let rows: Vec<_> = rows.take(SHOWN_ROWS).collect();
    (!rows.is_empty()).then(|| {
        view! { <div class="listing"><h4>{title}</h4> {table(title, headings, rows)}</div> }.rendered()
    })
}

pub(super) fn shares<'a>(
    title: &'static str,
    [subject, plot, counted]: [&str; 3],
    rows: impl IntoIterator<Item = &'a Row<'a, Share>>,
    tone: &'static str,
) -> Option<Html> {
    let rows = rows.into_iter().map(|row| {
        let Share { count, of, .. } = *row.item;
        view! {
            <tr>
                <th scope="row">{row.detail.clone()}</th>
                <td class="plot">{meter(count, of, tone)}</td>
                <td class="number">{format!("{count} / {of}")}</td>
                <td class="number">{row.rate.clone()}</td>
            </tr>
        }
        .rendered()
    });
    titled(title, &[subject, plot, counted, "#Rate and bounds"], rows)
}
