//! One campaign: how it stands, what it is, and what has happened to it.

use jiff::Timestamp;
use leptos::prelude::*;
use probity_domain::{Plan, RunKind, text};
use probity_report::{
    AppliedCampaign, CampaignDetail, ComparePageQuery, EventQuery, RunQuery, RunSummary, Trends, Version,
};

use super::schedules::{orders, state};
use crate::{
    Page, Viewer,
    html::{Html, Rendered},
    links,
    parts::{
        Medium, answer,
        concerns::concerns,
        downloads,
        events::{Place, event_list},
        facts,
        frame::{Frame, Section, heading},
        prose, records, run_list,
        standings::standings,
        trend_charts::{Titles, trend_charts},
    },
};

const SHOWN_VERSIONS: usize = 12;
const SHOWN_EVENTS: usize = 5;
const SHOWN_TEXTS: usize = 20;

pub fn campaign_page(detail: &CampaignDetail, trends: &Trends, now: Timestamp, viewer: &Viewer) -> Page {
    let (name, campaign) = (&detail.name, Some(detail.name.clone()));
    let actions = detail.overview.is_some().then(|| {
        let compare = links::with_query(
            "/compare",
            &ComparePageQuery { campaign: campaign.clone(), ..ComparePageQuery::default() },
        );
        view! {
            {(!detail.runs.is_empty()).then(|| view! { <a class="button" href=compare>"Compare"</a> })}
            <a class="button" href=links::campaign_trends(name)>"Trends"</a>
            {downloads(links::period_reports(name))}
        }
    });
    let headline = detail
        .overview
        .as_ref()
        .map_or("No probe or production call has been measured yet.".to_owned(), |overview| {
            overview.headline.clone()
        });
    let lists = [
        (None, "All runs"),
        (Some(RunKind::Traffic), "Days of traffic"),
        (Some(RunKind::AuditedDay), "Audited days"),
    ];
    let sources = Vec::from_iter(
        detail
            .overview
            .iter()
            .flat_map(|overview| &overview.production)
            .map(|calls| calls.source == RunKind::Traffic),
    );
    let lists = lists.into_iter().filter(|(kind, _)| {
        kind.map_or(!detail.runs.is_empty(), |kind| sources.contains(&(kind == RunKind::Traffic)))
    });
    let lists = lists.map(|(kind, label)| view! { <a class="button" href=links::runs(&RunQuery { campaign: campaign.clone(), kind, ..RunQuery::default() })>{label}</a> });
    let all_events = links::with_query("/events", &EventQuery { campaign: campaign.clone(), before: None });

    let body = view! {
        {heading(vec![("Overview".to_owned(), "/".to_owned())], name.clone(), headline, actions)}
        {concerns(&Vec::from_iter(&detail.concerns), false, now, viewer)}
        {detail.overview.as_ref().map(|overview| view! { <section class="card campaign">{standings(overview, now, viewer)}</section> })}
        {(!trends.series.is_empty()).then(|| trend_charts(trends, &Titles::among(&trends.series), None, viewer, Medium::Served))}
        <div class="columns">
            {detail.plan.as_ref().map(definition)}
            <div class="stack spaced">{schedule(detail.applied.as_ref(), viewer)} {versions(&detail.versions, viewer)}</div>
        </div>
        {detail.overview.is_some().then(|| runs("Runs", lists.collect_view(), &detail.runs, viewer))}
        {(!detail.experiments.is_empty()).then(|| runs("Experiments", view! { <span class="muted small">"Replays and steps of a search. They move no trend or alert."</span> }, &detail.experiments, viewer))}
        {event_list(&detail.events[..detail.events.len().min(SHOWN_EVENTS)], Place::Elsewhere, viewer).map(|list| view! {
            <div class="split"><h2 class="section">"Events"</h2> <a class="button" href=all_events>"All events"</a></div> {list}
        })}
    };
    let simulated = detail.plan.as_ref().is_some_and(|plan| plan.simulated)
        || detail.overview.as_ref().is_some_and(|it| it.is_simulated());
    Frame { simulated, ..Frame::new(name, Section::Overview) }.around(body.rendered())
}

fn definition(plan: &Plan) -> Html {
    let listed = |names: Vec<String>| Some(names.join(", ")).filter(|list| !list.is_empty());
    let checks = &plan.checks;
    let grounded = checks.grounded.iter().map(|check| format!("{} is in {}", check.field, check.source));
    let known = [
        ("models", listed(plan.models.iter().map(|model| model.name.clone()).collect())),
        ("cases", (!plan.cases.is_implied()).then(|| text::thousands(plan.cases.count))),
        (
            "trials",
            (plan.trials > 0 && !plan.models.is_empty())
                .then(|| format!("{} in each cell", text::thousands(plan.trials.into()))),
        ),
        ("required", plan.require.map(|require| format!("a lower bound of {require}"))),
        ("slices", listed(plan.slicing.by.clone())),
        ("checks", listed(checks.rules.iter().map(|rule| rule.name.clone()).chain(grounded).collect())),
        ("repair", (plan.repair > 0).then(|| format!("up to {}", text::count(plan.repair.into(), "call")))),
        ("hard cases", listed(plan.perturb.iter().map(ToString::to_string).collect())),
    ];
    let prompts =
        plan.prompts.iter().map(|prompt| (format!("Prompt {}", prompt.name), prompt.text_by_role()));
    let schemas = plan.schemas.iter().map(|schema| {
        (
            format!("{} {}", if schema.tools.is_some() { "Tools" } else { "Schema" }, schema.name),
            format!("{:#}", schema.shown()),
        )
    });
    let texts =
        prompts.take(SHOWN_TEXTS).chain(schemas.take(SHOWN_TEXTS)).filter(|(_, text)| !text.is_empty());
    view! {
        <section class="card" id="definition">
            <h2>"Definition"</h2>
            {facts(known.into_iter().filter_map(|(label, value)| Some((label, value?))))}
            {texts.map(|(title, text)| view! { <details><summary>{title}</summary> {answer::plain(&text)}</details> }).collect_view()}
        </section>
    }
    .rendered()
}

fn schedule(applied: Option<&AppliedCampaign>, viewer: &Viewer) -> Html {
    let content = applied.map_or_else(
        || view! { <p class="muted">{prose("It runs when someone starts it. To have this server run it, add `schedule: 6h` and use `probity apply`.")}</p> }.rendered(),
        |applied| {
            let known = [
                ("runs", applied.schedule.clone()),
                ("next run", applied.next_run_at.map(|time| viewer.time(time))),
                ("canary", applied.watch.clone()),
                ("traffic", applied.traffic.clone()),
                ("keeps", applied.keep.clone()),
            ];
            view! { <div>{state(applied)}</div> {facts(known.into_iter().filter_map(|(label, value)| Some((label, value?))))} {viewer.may_act.then(|| orders(applied, viewer))} }.rendered()
        },
    );
    view! { <section class="card" id="schedule"><h2>"Schedule"</h2> {content}</section> }.rendered()
}

fn versions(versions: &[Version], viewer: &Viewer) -> Option<Html> {
    let version = |version: &Version| {
        let (words, href, label) = match &version.edit {
            Some((before, edit)) => (
                text::one_line(edit, 400),
                links::compare(Some(*before), version.first_run),
                "Compare with the one before",
            ),
            None => ("The earliest version.".to_owned(), links::run(version.first_run), "Its first run"),
        };
        view! { <li><p>{words}</p> <p class="muted small">{viewer.moment(version.since)} {format!(" · {} · ", text::count(version.runs, "run"))} <a href=href>{label}</a></p></li> }
    };
    let more = versions.len().saturating_sub(SHOWN_VERSIONS) as u64;
    let more = (more > 0).then(
        || view! { <p class="muted small">{format!("And {}.", text::count(more, "earlier version"))}</p> },
    );
    (!versions.is_empty()).then(|| {
        view! { <section class="card" id="versions"><h2>"Versions"</h2> <ol class="versions">{versions.iter().take(SHOWN_VERSIONS).map(version).collect_view()}</ol> {more}</section> }.rendered()
    })
}

fn runs(title: &'static str, beside: impl Rendered, runs: &[RunSummary], viewer: &Viewer) -> Html {
    let rows = runs.iter().map(|run| {
        let [started, _, status, cells, measured, lowers, id] = run_list::row(run, viewer);
        [started, run.kind.noun().rendered(), status, cells, measured, lowers, id]
    });
    let mut headings = run_list::HEADINGS;
    headings[1] = "Kind";
    view! {
        <section class="card listing">
            <header class="split"><h2>{title}</h2> <div class="actions">{beside}</div></header>
            {(!runs.is_empty()).then(|| records(title, headings, rows))}
        </section>
    }
    .rendered()
}
