//! A run's cells by lower bound and by cost or latency, with their frontier.

use leptos::prelude::*;
use probity_domain::{Verdict, text};
use probity_report::{Offer, Price, Report, TradeOff};

use super::{axes::Scale, percent};
use crate::{
    html::{Html, Rendered},
    parts::Medium,
};

/// Prices that span more than this factor get a logarithmic scale.
const WIDEST_LINEAR: f64 = 8.0;

/// `numbered` are the offers that the list beside it names, in its order. `href` leads to a cell's details.
pub fn plot(
    report: &Report,
    trade_off: &TradeOff,
    numbered: &[&Offer],
    medium: Medium,
    href: impl Fn(u32) -> String,
) -> Html {
    let (offers, bound) = (&trade_off.offers, report.require.unwrap_or(Verdict::Ship.floor()));
    let scale = Scale::of_rates(
        offers
            .iter()
            .map(|offer| offer.cell.lower)
            .chain([bound - 0.01, (bound + 0.01).min(1.0)])
            .map(|rate| rate.max(0.0)),
    );
    let axis = PriceAxis::of(offers.iter().map(|offer| offer.amount));

    let ticks = axis.ticks().into_iter().map(|tick| {
        let label = if trade_off.price == Price::Cost { short_money(tick, &report.currency) } else { text::duration(tick as u64) };
        let x = percent(axis.along(tick));
        view! { <line class="grid" x1=x.clone() x2=x.clone() y1="0" y2="100%" /> <text x=x y="100%" dy="24" text-anchor="middle">{label}</text> }
    });
    let mut frontier = Vec::from_iter(offers.iter().filter(|offer| offer.is_on_frontier));
    frontier.sort_by(|left, right| left.amount.total_cmp(&right.amount));
    // Steps, as no model is to be had between two of them.
    let steps = frontier.iter().enumerate().map(|(position, offer)| {
        let (x, y) = (axis.along(offer.amount), scale.down(offer.cell.lower));
        if position == 0 { format!("M{x:.2} {y:.2}") } else { format!("H{x:.2}V{y:.2}") }
    });
    let steps = steps.collect::<String>() + "H100";

    // The choice is drawn last, so that nothing covers it.
    let mut order = Vec::from_iter(offers.iter().rev());
    order.sort_by_key(|offer| trade_off.choice == Some(offer.cell.cell));
    let points = order.into_iter().map(|offer| {
        let (cell, x, y) =
            (offer.cell, percent(axis.along(offer.amount)), percent(scale.down(offer.cell.lower)));
        let number =
            numbered.iter().position(|named| named.cell.cell == cell.cell).map(|position| position + 1);
        let label = format!(
            "{}{}\nLower bound {}{}\n{}",
            report.title_of(cell),
            number.map(|number| format!(", number {number}")).unwrap_or_default(),
            report.shown(cell.lower),
            offer.objection.as_ref().map(|objection| format!(", but {objection}")).unwrap_or_default(),
            price_words(report, trade_off, offer)
        );
        let dot = view! {
            <circle cx=x.clone() cy=y.clone() r=if number.is_some() { "10" } else { "4" } />
            {number.map(|number| view! { <text x=x y=y dy="4" text-anchor="middle">{number}</text> })}
        };
        super::point(
            medium,
            class(trade_off, offer),
            href(cell.cell),
            number.is_none().then_some("-1"),
            label,
            dot.rendered(),
        )
    });
    let name = if report.require.is_some() { "required" } else { "ship" };
    view! {
        <div class="chart scatter">
            <svg role="group" aria-label="Each cell by its lower bound and its price">
                <g aria-hidden="true">
                    <rect class="enough" width="100%" height=percent(scale.down(bound)) />
                    {ticks.collect_view()} {super::levels(scale, |tick| scale.shown_rate(tick))} {super::bar(scale, bound, name)}
                    <svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="frontier" d=steps /></svg>
                    <text class="axis" x="-34" y="-16">"↑ Lower bound"</text>
                    <text class="axis" x="100%" y="100%" dy="42" text-anchor="end">{format!("{} →", axis_words(trade_off.price))}</text>
                </g>
                {points.collect_view()}
            </svg>
        </div>
    }
    .rendered()
}

pub fn class(trade_off: &TradeOff, offer: &Offer) -> &'static str {
    match offer.is_on_frontier {
        _ if trade_off.choice == Some(offer.cell.cell) => "point offer chosen",
        true => "point offer efficient",
        false => "point offer",
    }
}

fn axis_words(price: Price) -> &'static str {
    if price == Price::Cost { "Cost of 1,000 passed answers" } else { "Median latency" }
}

fn price_words(report: &Report, trade_off: &TradeOff, offer: &Offer) -> String {
    format!(
        "{}: {}",
        axis_words(trade_off.price),
        report.shown_price(trade_off.price, offer.cell, offer.amount)
    )
}

/// A tick is round, so its last zeros say nothing.
fn short_money(amount: f64, currency: &str) -> String {
    let shown = text::money(amount, currency);
    let (number, code) = shown.split_at(shown.find(' ').unwrap_or(shown.len()));
    let cents = number.find('.').map_or(number.len(), |point| point + 3);
    format!("{}{}{code}", &number[..cents], number[cents..].trim_end_matches('0'))
}

#[derive(Clone, Copy)]
enum PriceAxis {
    Linear(Scale),
    /// The powers of ten at its ends.
    Logarithmic(f64, f64),
}

impl PriceAxis {
    fn of(amounts: impl Iterator<Item = f64> + Clone) -> Self {
        let (least, most) = (amounts.clone().fold(f64::MAX, f64::min), amounts.clone().fold(0.0, f64::max));
        match least > 0.0 && most / least > WIDEST_LINEAR {
            true => Self::Logarithmic(least.log10() - 0.2, most.log10() + 0.2),
            false => Self::Linear(Scale::from_zero(amounts.map(|amount| amount * 1.05))),
        }
    }

    fn along(self, amount: f64) -> f64 {
        match self {
            Self::Linear(scale) => scale.along(amount),
            Self::Logarithmic(from, to) => (amount.log10() - from) / (to - from) * 100.0,
        }
    }

    /// Few enough for a phone.
    fn ticks(self) -> Vec<f64> {
        let ticks: Vec<_> = match self {
            Self::Linear(scale) => scale.ticks().collect(),
            Self::Logarithmic(from, to) => {
                let all = (from.floor() as i32..=to as i32)
                    .flat_map(|power| [1.0, 3.0].map(|times| times * 10f64.powi(power)));
                all.filter(|tick| (2.0..=98.0).contains(&self.along(*tick))).collect()
            }
        };
        ticks.iter().copied().step_by(ticks.len().div_ceil(5).max(1)).collect()
    }
}
