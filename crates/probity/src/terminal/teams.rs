//! Projects, tokens, webhooks and activity.

use jiff::Timestamp;
use probity_domain::{Activity, Token, text};
use probity_report::{ProjectSummary, WebhookState};

use super::{
    layout::{labelled, paragraph},
    style,
    table::{self, Align::*},
};

pub fn projects(projects: &[ProjectSummary]) -> String {
    let entry = |project: &ProjectSummary| {
        let (allowance, spent) = (&project.allowance, &project.spent);
        let used =
            project.percent_used().map(|percent| format!(" a month, {percent}% spent")).unwrap_or_default();
        let amounts = format!(
            "{}; tokens: {}; cost: {}",
            text::count(spent.calls, "call"),
            spent.shown_tokens(),
            spent.shown_cost()
        );
        let rows = [
            ("endpoints", text::harmless(&allowance.shown_endpoints())),
            ("budget", format!("{}{used}", allowance.budget)),
            (&spent.month, amounts),
        ];
        paragraph("", &style::strong(&project.name))
            + &rows.map(|(label, value)| labelled(label, &value)).concat()
    };
    Vec::from_iter(projects.iter().map(entry)).join("\n")
}

pub fn tokens(tokens: &[Token]) -> String {
    let row = |token: &Token| {
        let project = token.project.as_ref().map_or("(all)".to_owned(), ToString::to_string);
        let end = if token.expired { "expired".to_owned() } else { minute(token.expires_at) };
        [token.name.clone(), project, token.role.to_string(), minute(token.used_at), end]
    };
    let heading = ["name", "project", "role", "last used (UTC)", "ends"].map(style::faint);
    table::lines([Left; 5], &Vec::from_iter([heading].into_iter().chain(tokens.iter().map(row)))).join("\n")
        + "\n"
}

pub fn webhooks(webhooks: &[WebhookState]) -> String {
    let entry = |webhook: &WebhookState| {
        let rows = [
            ("format", Some(webhook.format.clone())),
            ("events", Some(webhook.events.join(", "))),
            ("trouble", webhook.trouble()),
        ];
        paragraph("", &style::strong(text::harmless(&webhook.name)))
            + &String::from_iter(rows.into_iter().filter_map(|(label, value)| Some(labelled(label, &value?))))
    };
    Vec::from_iter(webhooks.iter().map(entry)).join("\n")
}

pub fn activity(entries: &[Activity]) -> String {
    let row = |entry: &Activity| {
        [
            entry.id.to_string(),
            minute(Some(entry.time)),
            text::harmless(&entry.author),
            format!("{} {}", entry.action.words(), text::harmless(&entry.subject)),
        ]
    };
    let heading = ["", "time (UTC)", "who", "what"].map(style::faint);
    table::lines(
        [Right, Left, Left, Left],
        &Vec::from_iter([heading].into_iter().chain(entries.iter().map(row))),
    )
    .join("\n")
        + "\n"
}

fn minute(time: Option<Timestamp>) -> String {
    time.map_or("never".to_owned(), |time| time.strftime("%F %H:%M").to_string())
}
