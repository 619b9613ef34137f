use jiff::Timestamp;
use leptos::prelude::*;
use probity_report::AppliedCampaign;

use crate::{
    Page, Viewer,
    html::{Html, Rendered},
    links,
    parts::{
        badges, empty,
        frame::{Frame, Section, heading},
        prose, records,
    },
};

pub fn schedules_page(campaigns: &[AppliedCampaign], now: Timestamp, viewer: &Viewer) -> Page {
    let (label, rows) = ("Applied campaigns", campaigns.iter().map(|campaign| row(campaign, now, viewer)));
    let list = match campaigns {
        [] => empty(
            "No campaign has been applied",
            view! { <p>{prose("Add `schedule: 6h` to a campaign, then run `probity apply FILE --server URL`.")}</p> },
        ),
        _ => {
            let table = match viewer.may_act {
                true => {
                    records(label, ["Campaign", "State", "Schedule", "Next run", "Last run", "Actions"], rows)
                }
                false => records(
                    label,
                    ["Campaign", "State", "Schedule", "Next run", "Last run"],
                    rows.map(|[values @ .., _]| values),
                ),
            };
            view! { <section class="card flush">{table}</section> }.rendered()
        }
    };
    let body =
        (heading(Vec::new(), "Schedules", "The campaigns that this server probes by itself.", ()), list);
    Frame {
        simulated: campaigns.iter().any(|campaign| campaign.simulated),
        live: campaigns.iter().any(|campaign| campaign.running),
        ..Frame::new("Schedules", Section::Schedules)
    }
    .around(body.rendered())
}

fn row(applied: &AppliedCampaign, now: Timestamp, viewer: &Viewer) -> [Html; 6] {
    let schedule = applied
        .schedule
        .clone()
        .unwrap_or_else(|| if applied.probes { "–" } else { "Traffic only" }.to_owned());
    let canary = applied
        .watch
        .as_ref()
        .map(|watch| view! { <div class="muted small">{format!("canary {watch}")}</div> });
    let last = applied
        .last_run
        .zip(applied.last_run_at)
        .map(|(run, at)| view! { <a href=links::run(run)>{viewer.ago(at, now)}</a> });
    [
        view! { <a href=links::campaign(&applied.campaign)>{applied.campaign.clone()}</a> {badges::simulated(applied.simulated)} }.rendered(),
        state(applied),
        (schedule, canary).rendered(),
        applied.next_run_at.map_or_else(|| if applied.paused { "Paused" } else { "–" }.rendered(), |time| viewer.moment(time)),
        last.rendered(),
        orders(applied, viewer),
    ]
}

pub(super) fn state(applied: &AppliedCampaign) -> Html {
    let troubles = applied.trouble.iter().chain(&applied.canary_trouble);
    let troubles = troubles.map(|trouble| view! { <p class="muted small trouble">{prose(&trouble.text)} " " <a href=links::run(trouble.run)>"Details"</a></p> });
    (badges::schedule(applied), troubles.collect_view()).rendered()
}

pub(super) fn orders(applied: &AppliedCampaign, viewer: &Viewer) -> Html {
    let button = |action: &'static str, label: &'static str, question: Option<String>| {
        view! {
            <form method="post" action="/schedules" data-confirm=question>
                <input type="hidden" name="campaign" value=applied.campaign.clone() />
                <button class="button" name="action" value=action>{label}</button>
            </form>
        }
    };
    let buttons = [
        (applied.probes && !applied.running).then(|| button("run", "Run now", None)),
        Some(if applied.paused { button("resume", "Resume", None) } else { button("pause", "Pause", None) }),
        viewer.administers.then(|| button(
            "remove",
            "Remove",
            Some(format!(
                "Stop watching {}? A run that it has in progress is cancelled. Its runs and events are kept.",
                applied.campaign
            )),
        )),
    ];
    view! { <div class="actions in-row">{buttons}</div> }.rendered()
}
