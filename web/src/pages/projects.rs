//! What each project has spent.

use leptos::prelude::*;
use probity_domain::{Spending, text};
use probity_report::ProjectSummary;

use crate::{
    Page,
    charts::meter,
    html::{Html, Rendered},
    parts::{
        downloads,
        frame::{Frame, Section, heading},
        listing,
    },
};

pub fn projects_page(projects: &[ProjectSummary]) -> Page {
    let mut earlier = Vec::from_iter(
        projects.iter().flat_map(|project| project.earlier.iter().map(move |spent| (project, spent))),
    );
    earlier.sort_by_key(|(_, spent)| std::cmp::Reverse(&spent.month));
    let earlier = earlier.into_iter().map(|(project, spent)| {
        let [calls, tokens, cost] = amounts(spent);
        [spent.month.clone().rendered(), project.name.to_string().rendered(), calls, tokens, cost]
    });
    let about = "What this server’s workers have spent for each project, by calendar month in UTC. Cost is by the campaigns’ own prices.";
    let body = view! {
        {heading(Vec::new(), "Spending", about, downloads(vec![("All of this, as JSON", "/api/v1/projects".to_owned())]))}
        {listing("This month", ["Project", "#Calls", "#Tokens", "#Cost", "Budget", "Endpoints"], projects.iter().map(row).collect(), "")}
        {listing("Earlier months", ["Month", "Project", "#Calls", "#Tokens", "#Cost"], earlier.collect(), "No call was made before this month.")}
    };
    Frame::new("Spending", Section::None).around(body.rendered())
}

fn row(project: &ProjectSummary) -> [Html; 6] {
    let budget = project.percent_used().map(|percent| {
        let tone = match percent {
            100.. => "bad",
            80.. => "poor",
            _ => "accent",
        };
        view! { <div class="budget">{format!("{percent}% of {}", project.allowance.budget)} {meter(percent.min(100), 100, tone)}</div> }.rendered()
    });
    let [calls, tokens, cost] = amounts(&project.spent);
    [
        view! { <a href=format!("/p/{}/", project.name)>{project.name.to_string()}</a> }.rendered(),
        calls,
        tokens,
        cost,
        budget.unwrap_or_else(|| view! { <span class="muted">"none"</span> }.rendered()),
        project.allowance.shown_endpoints().rendered(),
    ]
}

fn amounts(spent: &Spending) -> [Html; 3] {
    [text::thousands(spent.calls), spent.shown_tokens(), spent.shown_cost()].map(Rendered::rendered)
}
