use jiff::Timestamp;
use leptos::prelude::*;
use probity_report::AppliedCampaign;

use crate::{
    Page,
    html::{Html, Rendered},
    links,
    parts::{
        badges, empty,
        frame::{Frame, Section, heading},
        prose, table, time,
    },
};

pub fn schedules_page(campaigns: &[AppliedCampaign], now: Timestamp, may_act: bool) -> Page {
    let headings = ["Campaign", "Schedule", "Canary", "Next run", "Last run", "Actions"];
    let list = match campaigns {
        [] => empty(
            "No campaign has been applied",
            view! { <p>{prose("Add `schedule: 6h` to a campaign, then run `probity apply FILE --server URL`.")}</p> },
        ),
        _ => {
            let rows = campaigns.iter().map(|campaign| row(campaign, now, may_act)).collect();
            view! { <section class="card flush">{table("Applied campaigns", &headings[..5 + usize::from(may_act)], rows)}</section> }.rendered()
        }
    };
    let body =
        (heading(Vec::new(), "Schedules", "The campaigns that this server probes by itself.", ()), list);
    Frame {
        simulated: campaigns.iter().any(|campaign| campaign.simulated),
        ..Frame::new("Schedules", Section::Schedules)
    }
    .around(body.rendered())
}

fn row(applied: &AppliedCampaign, now: Timestamp, may_act: bool) -> Html {
    let button = |action: &'static str, label: &'static str, question: Option<String>| {
        view! {
            <form method="post" action="/schedules" data-confirm=question>
                <input type="hidden" name="campaign" value=applied.campaign.clone() />
                <button class="button" name="action" value=action>{label}</button>
            </form>
        }
    };
    let buttons = [
        applied.probes.then(|| button("run", "Run now", None)),
        Some(if applied.paused { button("resume", "Resume", None) } else { button("pause", "Pause", None) }),
        Some(button(
            "remove",
            "Remove",
            Some(format!(
                "Stop watching {}? A run that it has in progress is cancelled. Its runs and events are kept.",
                applied.campaign
            )),
        )),
    ];
    let next = applied
        .next_run_at
        .map_or_else(|| if applied.paused { "Paused" } else { "–" }.rendered(), time::moment);
    let last = applied
        .last_run
        .zip(applied.last_run_at)
        .map(|(run, at)| view! { <a href=links::run(run)>{time::ago(at, now)}</a> });
    view! {
        <tr>
            <th scope="row"><a href=links::campaign_trends(&applied.campaign)>{applied.campaign.clone()}</a> {badges::simulated(applied.simulated)}</th>
            <td>{applied.schedule.clone().unwrap_or_else(|| if applied.probes { "–" } else { "Traffic only" }.to_owned())}</td>
            <td>{applied.watch.clone().unwrap_or_else(|| "–".to_owned())}</td>
            <td>{next}</td>
            <td>{last}</td>
            {may_act.then(|| view! { <td><div class="actions in-row">{buttons}</div></td> })}
        </tr>
    }
    .rendered()
}
