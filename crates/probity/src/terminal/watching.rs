use probity_domain::{ArrivalResult, Event, text};
use probity_report::{AppliedCampaign, Arrivals, arrival_cause, arrival_origin, arrival_words};

use super::{
    layout::{TIME, labelled, paragraph},
    style,
};

pub fn schedules(campaigns: &[AppliedCampaign]) -> String {
    let entry = |applied: &AppliedCampaign| {
        let next = applied
            .next_run_at
            .map(|time| time.strftime(TIME).to_string())
            .or(applied.paused.then(|| "paused".to_owned()));
        let last = applied
            .last_run
            .zip(applied.last_run_at)
            .map(|(run, time)| format!("{run}, {}", time.strftime(TIME)));
        let rows = [
            ("schedule", applied.schedule.clone()),
            ("canary", applied.watch.clone()),
            ("traffic", applied.traffic.clone()),
            ("keeps", applied.keep.clone()),
            ("next run", next),
            ("last run", last.map(|last| if applied.running { last + ", running" } else { last })),
            ("trouble", applied.trouble.as_ref().map(|trouble| trouble.text.clone())),
            ("trouble", applied.canary_trouble.as_ref().map(|trouble| trouble.text.clone())),
        ];
        let name = format!(
            "{}{}",
            style::strong(&applied.campaign),
            if applied.simulated { " (simulated)" } else { "" }
        );
        paragraph("", &name)
            + &rows
                .iter()
                .filter_map(|(label, value)| Some(labelled(label, value.as_ref()?)))
                .collect::<String>()
    };
    campaigns.iter().map(entry).collect::<Vec<_>>().join("\n")
}

pub fn events(events: &[Event]) -> String {
    let entry = |event: &Event| {
        format!(
            "{} · {} · run {}\n{}",
            style::strong(event.kind),
            event.time.strftime(TIME),
            event.run,
            paragraph("  ", &event.text)
        )
    };
    events.iter().map(entry).collect::<Vec<_>>().join("\n")
}

pub fn arrivals(traffic: &Arrivals) -> String {
    let mut lines = String::new();
    for arrival in ArrivalResult::ALL.iter().flat_map(|result| traffic.with(std::slice::from_ref(result))) {
        let campaign =
            if arrival.campaign.is_empty() { String::new() } else { format!(" in {}", arrival.campaign) };
        lines += &format!(
            "{}{campaign} · {} · last at {}\n{}{}",
            style::strong(arrival_words(arrival.result)),
            text::count(arrival.count, "record"),
            arrival.last_at.strftime(TIME),
            paragraph("  ", &arrival_origin(arrival)),
            arrival_cause(arrival).map(|why| paragraph("  ", &why)).unwrap_or_default(),
        );
    }
    if traffic.waiting > 0 {
        lines +=
            &format!("Waiting for their span or their events: {}.\n", text::count(traffic.waiting, "call"));
    }
    if lines.is_empty() {
        lines +=
            "No traffic has arrived in the last 7 days. Point OTEL_EXPORTER_OTLP_ENDPOINT at the server.\n";
    }
    lines
}
