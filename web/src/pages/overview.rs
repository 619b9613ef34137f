//! What needs attention, and then each campaign, worst first.

use jiff::Timestamp;
use leptos::prelude::*;
use probity_domain::text;
use probity_report::{CampaignOverview, Overview, OverviewQuery, RunSummary};

use crate::{
    Page, Viewer,
    html::{Html, Rendered},
    links,
    parts::{
        badges,
        concerns::concerns,
        empty,
        forms::{filters, search},
        frame::{Frame, Section, heading},
        listing, prose,
        standings::standings,
        term,
    },
};

/// The campaigns after these get a line each.
const SHOWN_IN_FULL: usize = 5;

pub fn overview_page(overview: &Overview, query: &OverviewQuery, now: Timestamp, viewer: &Viewer) -> Page {
    let all = &overview.campaigns;
    let frame = Frame {
        simulated: all.iter().any(CampaignOverview::is_simulated),
        live: all.iter().filter_map(|campaign| campaign.latest.as_ref()).any(RunSummary::is_live),
        ..Frame::new("Overview", Section::Overview)
    };
    if all.is_empty() {
        return frame.around(first_steps("Overview"));
    }
    let found = Vec::from_iter(
        all.iter().filter(|campaign| query.search.as_ref().is_none_or(|text| campaign.mentions(text))),
    );
    let problems = Vec::from_iter(
        overview
            .concerns
            .iter()
            .filter(|concern| found.iter().any(|campaign| campaign.campaign == concern.campaign)),
    );
    let attention = concerns(&problems, true, now, viewer).unwrap_or_else(|| {
        let words = if found.is_empty() {
            "No campaign or model has that in its name."
        } else if found.len() < all.len() {
            "Nothing needs attention in the campaigns that match."
        } else {
            "Nothing needs attention."
        };
        view! { <section class="card calm" id="attention"><p>{words}</p></section> }.rendered()
    });
    let (first, rest) = found.split_at(found.len().min(SHOWN_IN_FULL));
    let line = |campaign: &&CampaignOverview| {
        let last = campaign.latest.as_ref().map(|run| viewer.ago(run.started_at, now));
        [name(campaign), campaign.headline.clone().rendered(), last.rendered()]
    };
    let about = view! { "Whether each model’s answers can be relied on. Each " {term("cell")} " is judged by its " {term("lower bound")} "." };
    let body = view! {
        {heading(Vec::new(), "Overview", about, (all.len() > 1).then(|| filters("/", search("Search", "search", query.search.as_ref(), "Campaign or model"))))}
        {attention}
        {(found.len() > 1).then(|| view! { <h2 class="section">{text::count(found.len() as u64, "campaign")} <span class="muted small">"worst first"</span></h2> })}
        {first.iter().map(|campaign| card(campaign, now, viewer)).collect_view()}
        {(!rest.is_empty()).then(|| listing("The others", ["Campaign", "How it stands", "#Last run"], rest.iter().map(line).collect(), ""))}
    };
    frame.around(body.rendered())
}

pub(super) fn first_steps(title: &'static str) -> Html {
    let steps = view! {
        <p>"Write a campaign and run it against this database. Its bounds will appear here."</p>
        <pre class="raw"><code>"probity init\nprobity run probity.yaml"</code></pre>
        <p class="muted">{prose("To look around first, `probity demo` serves a month of simulated history.")}</p>
    };
    (heading(Vec::new(), title, (), ()), empty("No runs yet", steps)).rendered()
}

fn name(campaign: &CampaignOverview) -> Html {
    view! { <a class="quiet" href=links::campaign(&campaign.campaign)>{campaign.campaign.clone()}</a> {badges::simulated(campaign.is_simulated())} }.rendered()
}

fn card(campaign: &CampaignOverview, now: Timestamp, viewer: &Viewer) -> Html {
    view! {
        <section class="card campaign">
            <header class="split">
                <div><h2>{name(campaign)}</h2> <p class="lead">{campaign.headline.clone()}</p></div>
                <div class="actions">
                    {campaign.latest.as_ref().map(|latest| view! { <a class="button" href=links::run(latest.run)>"Last run"</a> })}
                    <a class="button" href=links::campaign_trends(&campaign.campaign)>"Trends"</a>
                </div>
            </header>
            {standings(campaign, now, viewer)}
        </section>
    }
    .rendered()
}
