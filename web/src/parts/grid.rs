//! Cases by cells, with passes out of trials in each square.

use leptos::prelude::*;
use probity_domain::text;
use probity_report::{CaseGrid, GridColumn, GridRow, GridSquare};

use crate::{
    html::{Html, Rendered},
    links,
};

pub const SHOWN_COLUMNS: usize = 40;

/// With `can_pick`, each row has a box to tick, for the form around it.
pub fn grid(label: &'static str, grid: &CaseGrid, rows: &[GridRow], can_pick: bool) -> Html {
    let heading = |column: &GridColumn| {
        let rate = (column.trials > 0)
            .then(|| view! { <span class="rate" title="Passed, in the cases that match">{text::percent(column.passed, column.trials)}</span> });
        view! { <th scope="col" title=column.title.clone()><span class="clamp">{column.title.clone()}</span> {rate}</th> }
    };
    let row = |row: &GridRow| {
        let id = text::one_line(&row.id, 200);
        let pick = can_pick.then(|| view! { <input type="checkbox" name="id" value=row.id.clone() aria-label=format!("Pick case {id}") /> });
        view! {
            <tr>
                <th scope="row">
                    <div class="case">{pick} <a href=links::case(grid.run.run, &row.id)><strong>{id}</strong> <span class="muted">{row.input.clone()}</span></a></div>
                </th>
                {row.squares.iter().take(SHOWN_COLUMNS).map(|square| view! { <td>{tile(square.as_ref())}</td> }).collect_view()}
            </tr>
        }
    };
    view! {
        <div class="scroll tiles cases" role="region" tabindex="0" aria-label=label>
            <table>
                <thead><tr><th scope="col">"Case"</th> {grid.columns.iter().take(SHOWN_COLUMNS).map(heading).collect_view()}</tr></thead>
                <tbody>{rows.iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .rendered()
}

pub fn tile(square: Option<&GridSquare>) -> Html {
    let Some(&GridSquare { passed, trials, before, change }) = square else {
        return view! { <span class="tile none">"–"</span> }.rendered();
    };
    let tone = match passed {
        0 => "none-passed",
        _ if passed == trials => "all-passed",
        _ => "some-passed",
    };
    let was = before
        .filter(|_| change.is_some())
        .map(|before| view! { <span class="was">{format!("{}/{} → ", before.passed, before.trials)}</span> });
    view! { <span class=format!("tile {tone}{}", if change.is_some() { " changed" } else { "" })>{was} {format!("{passed}/{trials}")}</span> }.rendered()
}
