//! What a run's pages share: the way back up, and the tabs between them.

use jiff::Timestamp;
use leptos::prelude::*;
use probity_domain::{Outline, RunId, RunKind, Status};
use probity_report::{CaseQuery, Report, RunSummary, TrialQuery};

use super::{
    badges,
    frame::{Frame, Section, heading},
};
use crate::{
    Viewer,
    html::{Html, Rendered},
    links,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Tab {
    Summary,
    Cases,
    Answers,
}

pub struct RunFrame<'a> {
    run: RunId,
    kind: RunKind,
    campaign: &'a str,
    status: Status,
    simulated: bool,
    started_at: Timestamp,
    author: Option<&'a str>,
    source: Option<RunId>,
    /// Of production calls: the day or the hour in words, and whether it is still open.
    period: Option<(String, bool)>,
    hour: Option<u8>,
    tabs: Vec<Tab>,
}

impl<'a> RunFrame<'a> {
    /// A file has no `outline`, and no tabs.
    pub fn of(report: &'a Report, outline: Option<&Outline>) -> Self {
        let Report { run, kind, status, simulated, started_at, source, .. } = *report;
        let source = source.filter(|_| kind == RunKind::Regrade);
        let has_cases =
            outline.is_some_and(|outline| outline.has_cases || outline.is_of_log()) && !kind.is_day();
        let tabs = [Tab::Summary, Tab::Cases, Tab::Answers]
            .into_iter()
            .filter(|tab| report.has_answers() && (has_cases || *tab != Tab::Cases));
        let period = report.period_words().zip(report.day.as_ref().map(|day| day.open));
        Self {
            run,
            kind,
            campaign: &report.campaign,
            author: report.author.as_deref(),
            status,
            simulated,
            started_at,
            source,
            period,
            hour: report.hour(),
            tabs: tabs.collect(),
        }
    }

    pub fn with_cases(summary: &'a RunSummary) -> Self {
        let RunSummary { run, kind, status, simulated, started_at, .. } = *summary;
        let tabs = vec![Tab::Summary, Tab::Cases, Tab::Answers];
        Self {
            run,
            kind,
            campaign: &summary.campaign,
            status,
            simulated,
            started_at,
            source: None,
            author: None,
            period: None,
            hour: None,
            tabs,
        }
    }

    pub fn name(&self) -> String {
        self.period.as_ref().map_or_else(|| format!("Run {}", self.run), |(words, _)| words.clone())
    }

    pub fn frame(&self, title: &str) -> Frame {
        Frame {
            simulated: self.simulated,
            ..Frame::new(format!("{title} · {}", self.campaign), Section::Runs)
        }
    }

    pub fn title(&self) -> Html {
        let status =
            if matches!(self.period, Some((_, true))) { badges::open() } else { badges::status(self.status) };
        view! { <span>{self.campaign.to_owned()}</span> {badges::kind(self.kind)} <span id="status">{status}</span> }.rendered()
    }

    pub fn subtitle(&self, viewer: &Viewer) -> Html {
        let id = view! { <code>{self.run.to_string()}</code> };
        match &self.period {
            Some((period, _)) => (format!("Production calls of {period} · "), id).rendered(),
            None => (
                "Run ",
                id,
                " · ",
                viewer.moment(self.started_at),
                self.author.map(|author| format!(" · by {author}")),
                self.source.map(|source| format!(" · the answers of run {source}")),
            )
                .rendered(),
        }
    }

    pub fn heading(&self, current: Tab, actions: impl Rendered, viewer: &Viewer) -> Html {
        let tabs = self.tabs.iter().map(|tab| {
            let (label, href) = self.tab(*tab);
            view! { <a href=href aria-current=(*tab == current).then_some("page")>{label}</a> }
        });
        let tabs = (!self.tabs.is_empty())
            .then(|| view! { <nav class="views" aria-label="This run">{tabs.collect_view()}</nav> });
        (heading(self.trail(), self.title(), self.subtitle(viewer), actions), tabs).rendered()
    }

    /// The way back up from a page below a tab.
    pub fn trail_through(&self, tab: Tab) -> Vec<(String, String)> {
        let (label, href) = self.tab(tab);
        self.trail()
            .into_iter()
            .chain([(self.name(), self.tab(Tab::Summary).1), (label.to_owned(), href)])
            .collect()
    }

    fn trail(&self) -> Vec<(String, String)> {
        vec![
            ("Overview".to_owned(), "/".to_owned()),
            (self.campaign.to_owned(), links::campaign(self.campaign)),
        ]
    }

    fn tab(&self, tab: Tab) -> (&'static str, String) {
        match tab {
            Tab::Summary => ("Summary", links::period(self.run, self.hour)),
            Tab::Cases => ("Cases", links::cases(self.run, &CaseQuery::default())),
            Tab::Answers => {
                ("Answers", links::trials(self.run, &TrialQuery { hour: self.hour, ..TrialQuery::default() }))
            }
        }
    }
}
