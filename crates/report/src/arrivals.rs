//! What live traffic has arrived, and what became of it.

use jiff::Timestamp;
use probity_domain::{Arrival, ArrivalResult};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::AppliedCampaign;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Arrivals {
    #[schema(value_type = String, format = DateTime)]
    pub now: Timestamp,
    /// The applied campaigns that have `traffic`.
    pub campaigns: Vec<AppliedCampaign>,
    /// Those seen in the last 7 days, latest first.
    pub arrivals: Vec<Arrival>,
    /// Calls whose span or events have come, and that wait for the rest.
    pub waiting: u64,
}

impl Arrivals {
    pub fn with(&self, results: &[ArrivalResult]) -> impl Iterator<Item = &Arrival> {
        self.arrivals.iter().filter(|arrival| results.contains(&arrival.result))
    }

    pub fn count(&self, result: ArrivalResult) -> u64 {
        self.with(&[result]).map(|arrival| arrival.count).sum()
    }

    /// Of calls that a campaign has counted.
    pub fn latest_of(&self, campaign: &str) -> Option<Timestamp> {
        let counted = self.with(&[ArrivalResult::Graded, ArrivalResult::Unmeasured]);
        counted.filter(|arrival| arrival.campaign == campaign).map(|arrival| arrival.last_at).max()
    }
}

pub fn arrival_words(result: ArrivalResult) -> &'static str {
    match result {
        ArrivalResult::Graded => "Graded",
        ArrivalResult::Unmeasured => "Unmeasured",
        ArrivalResult::Unmatched => "Matched nothing",
        ArrivalResult::Repeat => "Counted already",
        ArrivalResult::NoModelCall => "No model call",
    }
}

/// Only the latest cause is kept, and earlier records may have had another.
pub fn arrival_cause(arrival: &Arrival) -> Option<String> {
    arrival.why.as_ref().map(|why| if arrival.count > 1 { format!("The latest: {why}") } else { why.clone() })
}

/// `service checkout, span chat gpt-4o, model gpt-4o`, in the words that `traffic` takes.
pub fn arrival_origin(Arrival { service, span, model, .. }: &Arrival) -> String {
    let known = [("service", service), ("span", span), ("model", model)]
        .into_iter()
        .filter(|(_, value)| !value.is_empty());
    let known = Vec::from_iter(known.map(|(key, value)| format!("{key} `{value}`")));
    if known.is_empty() { "no service or model".to_owned() } else { known.join(", ") }
}
