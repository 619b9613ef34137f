//! What live traffic has arrived, and why any of it was not graded.

use leptos::prelude::*;
use probity_domain::{Arrival, ArrivalResult, text};
use probity_report::{AppliedCampaign, Arrivals, arrival_cause, arrival_origin, arrival_words};

use crate::{
    Page, Viewer,
    html::{Html, Rendered},
    links,
    parts::{
        badges, downloads, empty, figures,
        frame::{Frame, Section, heading},
        listing, prose,
    },
};

pub fn traffic_page(traffic: &Arrivals, viewer: &Viewer) -> Page {
    use ArrivalResult::{Graded, NoModelCall, Repeat, Unmatched, Unmeasured};
    let about = "The live calls that have reached this server in the last 7 days, and what became of them.";
    let files = downloads(vec![("All of this, as JSON", "/api/v1/traffic".to_owned())]);
    let rows = |results: &[ArrivalResult]| {
        Vec::from_iter(traffic.with(results).map(|arrival| arrival_row(arrival, traffic, viewer)))
    };
    let headings = ["Origin", "What became of it", "#Records", "Last seen"];
    let arrived = if traffic.arrivals.is_empty() && traffic.waiting == 0 {
        let advice = "Set `OTEL_EXPORTER_OTLP_ENDPOINT` to this server's address in an app that is traced with \
            OpenTelemetry, and switch on the capture of messages. Its calls show here within seconds.";
        empty("No traffic has arrived", view! { <p>{prose(advice)}</p> })
    } else {
        let totals =
            [Graded, Unmeasured, Unmatched].map(|result| (arrival_words(result), traffic.count(result)));
        let totals = totals.into_iter().chain([("Waiting for their other half", traffic.waiting)]);
        let problems = rows(&[Unmatched, Unmeasured]);
        view! {
            <section class="card">{figures(totals.map(|(label, count)| (label, text::thousands(count))))}</section>
            {(!problems.is_empty()).then(|| listing("Not graded", headings, problems, ""))}
            {listing("Graded", headings, rows(&[Graded]), "No call has been graded yet.")}
        }
        .rendered()
    };
    let campaigns =
        traffic.campaigns.iter().map(|campaign| campaign_row(campaign, traffic, viewer)).collect();
    let no_campaign = "No campaign has `traffic`, so only calls that carry their own schema or tools are graded. \
        Add `traffic: {service: NAME}` to one, and run `probity apply FILE --server URL`.";
    let left_out = rows(&[Repeat, NoModelCall]);
    let body = view! {
        {heading(Vec::new(), "Traffic", about, files)}
        {arrived}
        {listing("Campaigns", ["Campaign", "Takes", "Keeps", "Last call"], campaigns, no_campaign)}
        {(!left_out.is_empty()).then(|| listing("Left out", headings, left_out, ""))}
        <p class="muted">"Whoever can open this page can read the prompts and answers that are kept."</p>
    };
    let simulated = traffic.campaigns.iter().any(|campaign| campaign.simulated);
    Frame { live: true, simulated, ..Frame::new("Traffic", Section::Traffic) }.around(body.rendered())
}

fn arrival_row(arrival: &Arrival, traffic: &Arrivals, viewer: &Viewer) -> [Html; 4] {
    let campaign = (!arrival.campaign.is_empty()).then(|| view! { " in " <a class="underlined" href=links::campaign(&arrival.campaign)>{arrival.campaign.clone()}</a> });
    [
        prose(&arrival_origin(arrival)),
        (
            arrival_words(arrival.result),
            campaign,
            arrival_cause(arrival).map(|why| view! { <div class="muted">{prose(&why)}</div> }),
        )
            .rendered(),
        text::thousands(arrival.count).rendered(),
        viewer.ago(arrival.last_at, traffic.now),
    ]
}

fn campaign_row(applied: &AppliedCampaign, traffic: &Arrivals, viewer: &Viewer) -> [Html; 4] {
    [
        view! { <a href=links::campaign(&applied.campaign)>{applied.campaign.clone()}</a> {badges::simulated(applied.simulated)} }.rendered(),
        applied.traffic.clone().rendered(),
        applied.keep.clone().rendered(),
        traffic.latest_of(&applied.campaign).map_or_else(|| "None yet".rendered(), |time| viewer.ago(time, traffic.now)),
    ]
}
