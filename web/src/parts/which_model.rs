//! The first thing on a run's page: which cell to use.

use leptos::prelude::*;
use probity_report::{Offer, Price, Report, RunPageQuery};

use super::{layout::Layout, tabs};
use crate::{
    charts::trade_off::{class, plot},
    html::{Html, Rendered},
    links,
    parts::Medium,
};

const NAMED: usize = 10;

pub fn which_model(report: &Report, layout: &Layout) -> Option<Html> {
    let prices = report.has_rivals().then(|| report.prices())?;
    let price = layout.query.plot.filter(|price| prices.contains(price)).or(prices.first().copied());
    let trade_off = report.trade_off(price.unwrap_or(Price::Cost));
    let switch = (prices.len() > 1 && layout.medium == Medium::Served).then(|| {
        tabs([(Price::Cost, "Cost"), (Price::Latency, "Latency")].map(|(plot, label)| {
            (
                label,
                links::run_view(report.run, RunPageQuery { plot: Some(plot), ..layout.query }, "which-model"),
                plot == trade_off.price,
            )
        }))
    });

    // Of many, those worth choosing between are named.
    let is_choice = |offer: &Offer| trade_off.choice == Some(offer.cell.cell);
    let mut named = Vec::from_iter(trade_off.offers.iter().enumerate());
    named.sort_by_key(|(_, offer)| (!is_choice(offer), !offer.is_on_frontier));
    named.truncate(NAMED);
    named.sort_by_key(|(rank, _)| *rank);
    let named = Vec::from_iter(named.into_iter().map(|(_, offer)| offer));
    let items = named.iter().enumerate().map(|(position, offer)| {
        view! {
            <li class=class(&trade_off, offer).replace("point ", "")>
                <span class="flag">{position + 1}</span>
                <a class="name" href=layout.cell_link(report, offer.cell.cell)>{report.title_of(offer.cell)} {offer.objection.clone().map(|objection| view! { <span class="tag">{objection}</span> })}</a>
                <strong>{report.shown(offer.cell.lower)}</strong>
                <span class="price">{report.shown_price(trade_off.price, offer.cell, offer.amount)}</span>
            </li>
        }
    });
    let unplotted =
        report.cells.iter().filter(|cell| cell.counts.is_evidence()).count() - trade_off.offers.len();
    let lack =
        if trade_off.price == Price::Cost { "no price or no passed answer" } else { "no known latency" };
    let unplotted = (unplotted > 0).then(|| format!(" {unplotted} with {lack} cannot be plotted."));
    let chart = price.map(|_| {
        view! {
            <div class="trade-off">
                {plot(report, &trade_off, &named, layout.medium, |cell| layout.cell_link(report, cell))}
                <div class="stack">
                    <ol class="offers">{items.collect_view()}</ol>
                    <p class="muted small">"Up and to the left is better. The line is the frontier: nothing beats a cell on it in both ways." {unplotted}</p>
                </div>
            </div>
        }
    });
    let card = view! {
        <section class="card" id="which-model">
            <header class="split"><h2>"Which model"</h2> {switch}</header>
            <p class="lead">{trade_off.recommendation.clone()}</p>
            {chart}
        </section>
    };
    Some(card.rendered())
}
