use probity_domain::Event;
use probity_report::AppliedCampaign;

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
            ("next run", next),
            ("last run", last),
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
