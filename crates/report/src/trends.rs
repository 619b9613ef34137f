//! The series that a request for trends gets, as JSON or CSV.

use jiff::Timestamp;
use probity_domain::{CostBound, text};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Measure, Point, Series,
    export::{csv_rows, or_blank},
};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Trends {
    pub gate: Measure,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub from: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub to: Option<Timestamp>,
    /// The range holds more runs or days than `limit`, and the earliest are left out.
    pub truncated: bool,
    /// Where the gate is `field`: the one that is shown, and all that the latest runs judged, least accurate first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// Where the gate is `cost`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
    pub series: Vec<Series>,
}

impl Trends {
    /// A cost or a latency in words.
    pub fn shown_amount(&self, amount: f64, bound: CostBound) -> String {
        match &self.currency {
            Some(currency) => bound.shown(amount, currency),
            None => text::duration(amount as u64),
        }
    }

    pub fn to_csv(&self) -> Vec<u8> {
        let [whole, part] = match self.gate {
            Measure::Shapes | Measure::Nulls => ["parsed", self.gate.name()],
            Measure::Field => ["checked", "right"],
            Measure::Cost | Measure::Latency => ["trials", "passed"],
            gate => ["trials", gate.name()],
        };
        type Column = (&'static str, fn(&Series, &Point) -> String);
        let columns: [Column; 20] = [
            ("campaign", |series, _| series.campaign.clone()),
            ("model", |series, _| series.model.clone()),
            ("schema", |series, _| series.schema.clone()),
            ("prompt", |series, _| series.prompt.clone()),
            ("source", |series, _| series.source.to_string()),
            ("subject", |series, _| or_blank(series.subject.as_ref())),
            ("time", |_, point| point.time.to_string()),
            ("run", |_, point| point.run.to_string()),
            ("status", |_, point| point.status.to_string()),
            ("revision", |_, point| point.revision.clone()),
            (whole, |_, point| point.of.to_string()),
            (part, |_, point| point.count.to_string()),
            ("unmeasured", |_, point| point.counts.unmeasured.to_string()),
            ("rate", |_, point| or_blank(point.rate)),
            ("lower", |_, point| or_blank(point.rate.and(Some(point.lower)))),
            ("upper", |_, point| or_blank(point.rate.and(Some(point.upper)))),
            ("simulated", |series, _| series.simulated.to_string()),
            ("period", |_, point| or_blank(point.period)),
            ("open", |_, point| point.open.to_string()),
            ("amount", |_, point| or_blank(point.amount)),
        ];
        let rows = self.series.iter().flat_map(|series| {
            series.points.iter().map(|point| columns.map(|(_, value)| value(series, point)))
        });
        csv_rows([columns.map(|(name, _)| name.to_owned())].into_iter().chain(rows))
    }
}
