//! The cells of a run, best lower bound first. The table is the chart and its text equivalent at once.

use leptos::prelude::*;
use probity_domain::text;
use probity_report::{CellView, Report, RunPageQuery};

use super::{badges, layout::Layout, term};
use crate::{
    charts::interval,
    html::{Html, Rendered},
    links,
};

/// `views` may be only the best of its cells.
pub fn ranking(report: &Report, views: &[CellView], layout: &Layout) -> Html {
    let rows = views.iter().map(|shown| {
        let cell = shown.cell;
        view! {
            <tr data-cell=cell.cell>
                <th scope="row" class="name"><a href=layout.cell_link(report, cell.cell)>{shown.title.clone()}</a></th>
                <td class="number passed">{format!("{} / {}", shown.passed, shown.trials)}</td>
                <td class="number lower"><strong>{shown.lower.clone()}</strong></td>
                <td class="number upper muted">{shown.upper.clone()}</td>
                <td class="plot">{interval::bar(shown, report)}</td>
                <td class="judgement">{badges::rating(shown.rating)} </td>
            </tr>
        }
    });
    view! {
        <section class="card" id="ranking">
            <header><h2>"Ranked by lower bound"</h2> <p class="muted">"The dot is the pass rate, and the bar its 95% interval. A name opens its details."</p></header>
            <table class="ranking">
                <thead>
                    <tr>
                        <th scope="col" class="name">{term("Cell")}</th>
                        <th scope="col" class="number passed">"Passed"</th>
                        <th scope="col" class="number lower">{term("Lower")}</th>
                        <th scope="col" class="number upper">"Upper"</th>
                        <th scope="col" class="plot">{interval::scale(report)}</th>
                        <th scope="col" class="judgement">{term("Verdict")}</th>
                    </tr>
                </thead>
                <tbody>{rows.collect_view()}</tbody>
            </table>
            {(views.len() < report.cells.len()).then(|| view! {
                <div class="pager"><a class="button" href=links::run_view(report.run, RunPageQuery { all: true, ..layout.query }, "ranking")>{format!("Show all {}", text::count(report.cells.len() as u64, "cell"))}</a></div>
            })}
        </section>
    }
    .rendered()
}
