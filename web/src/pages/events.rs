use leptos::prelude::*;
use probity_domain::{Event, EventKind, EventSource};
use probity_report::{EventQuery, Measure, TrendQuery};

use crate::{
    Page,
    html::{Html, Rendered},
    links,
    parts::{
        badges, campaign_filter, downloads, empty,
        frame::{Frame, Section, heading},
        pager, time,
    },
};

pub fn events_page(events: &[Event], query: &EventQuery, campaigns: &[String]) -> Page {
    let page = |before| links::with_query("/events", &EventQuery { before, ..query.clone() });
    let older = events
        .last()
        .filter(|_| events.len() as u32 >= EventQuery::PAGE)
        .map(|event| ("Older", page(Some(event.id))));
    let list = match events {
        [] => empty(
            "No events",
            view! { <p>"An event is raised when a provider changes its model, a pass rate moves, a new shape or a field's nulls become common, traffic stops, or a probe cannot be made."</p> },
        ),
        _ => event_list(events, true),
    };
    let files = downloads(vec![("These events, as JSON", links::with_query("/api/v1/events", query))]);
    let body = view! {
        {heading(Vec::new(), "Events", "One for each change, newest first.", files)}
        {campaign_filter("/events", query.campaign.as_deref(), campaigns)}
        {list}
        {pager(query.before.map(|_| ("Newest", page(None))), older)}
    };
    Frame { simulated: events.iter().any(|event| event.simulated), ..Frame::new("Events", Section::Events) }
        .around(body.rendered())
}

pub(super) fn event_list(events: &[Event], with_run: bool) -> Html {
    let entries = events.iter().map(|event| entry(event, with_run));
    view! { <section class="card events">{entries.collect_view()}</section> }.rendered()
}

fn entry(event: &Event, with_run: bool) -> Html {
    let trend = TrendQuery {
        campaign: Some(event.campaign.clone()),
        // Production's name for a model would leave out the probe beside it.
        model: Vec::from_iter((event.source == EventSource::Probe).then(|| event.model.clone())),
        gate: (event.kind == EventKind::NullRise).then_some(Measure::Nulls),
        ..TrendQuery::default()
    };
    view! {
        <article>
            <div>{badges::event(event.kind)} <p class="muted small">{time::moment(event.time)}</p></div>
            <p>{event.text.clone()}</p>
            <div class="actions">{with_run.then(|| view! { <a class="button" href=event.path()>{if event.began.is_some() { "Answers" } else { "Run" }}</a> })} <a class="button" href=links::trends(&trend)>"Trend"</a></div>
        </article>
    }
    .rendered()
}
