//! The dashboard's addresses. A view lives wholly in its URL.

use probity_domain::RunId;
use probity_report::{HourQuery, Point, Report, RunQuery, TrendQuery, TrialQuery};
use serde::Serialize;

pub fn with_query(path: &str, query: &impl Serialize) -> String {
    match serde_html_form::to_string(query).unwrap_or_default() {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

pub fn run(id: RunId) -> String {
    format!("/runs/{id}")
}

/// A hash comes from a case, which anyone may have written.
pub(crate) fn file(hash: &str) -> String {
    format!("/api/v1/files/{}", hash.replace(|character: char| !character.is_ascii_hexdigit(), ""))
}

pub(crate) fn runs(query: &RunQuery) -> String {
    with_query("/runs", query)
}

pub(crate) fn cell(id: RunId, cell: u32) -> String {
    format!("/runs/{id}#cell-{cell}")
}

/// A day of production calls, or one hour of it. For any other run, `hour` is `None`.
pub(crate) fn period(id: RunId, hour: Option<u8>) -> String {
    with_query(&run(id), &HourQuery { hour })
}

pub(crate) fn point(point: &Point) -> String {
    format!("{}#cell-{}", period(point.run, point.hour), point.cell)
}

/// Within the report's hour, if it has one.
pub(crate) fn trials_of(report: &Report, query: TrialQuery) -> String {
    trials(report.run, &TrialQuery { hour: report.hour(), ..query })
}

pub fn trials(id: RunId, query: &TrialQuery) -> String {
    with_query(&format!("/runs/{id}/trials"), query)
}

pub(crate) fn trial(report: &Report, trial: u64) -> String {
    with_query(&format!("/runs/{}/trials/{trial}", report.run), &HourQuery { hour: report.hour() })
}

pub(crate) fn trends(query: &TrendQuery) -> String {
    with_query("/trends", query)
}

pub(crate) fn campaign_trends(campaign: &str) -> String {
    trends(&TrendQuery { campaign: Some(campaign.to_owned()), ..TrendQuery::default() })
}

pub(crate) fn series_trend(campaign: &str, [model, schema, prompt]: [&str; 3]) -> String {
    let only = |name: &str| vec![name.to_owned()];
    let campaign = Some(campaign.to_owned());
    trends(&TrendQuery {
        campaign,
        model: only(model),
        schema: only(schema),
        prompt: only(prompt),
        ..TrendQuery::default()
    })
}
