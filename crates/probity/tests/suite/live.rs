//! The real ingest and database under a stopped clock, with the test in an app's place.

use probity_coordinator::Coordinator;
use probity_domain::{Counts, Millis, Run, RunKind};
use probity_simulator::Script;
use probity_store::{Clock, RunFilter, Store, TrialFilter, TrialRecord};
use probity_traffic::{Ingest, Receipt};
use serde_json::{Value, json};

use crate::{
    database::Database,
    project::{Project, project_on},
    recordings::INVOICE,
};

/// 10 January 2027, 12:00 UTC.
pub const NOON: Millis = 1_799_582_400_000;
pub const RIGHT: &str = r#"{"vendor": "Birch", "total": 12}"#;
pub const WRONG: &str = r#"{"vendor": "Birch"}"#;

pub struct Live {
    pub clock: Clock,
    pub store: Store,
    pub ingest: Ingest,
    pub project: Project,
}

impl Live {
    /// The project has `invoice.json`.
    pub async fn start(database: &Database) -> Self {
        let clock = Clock::stopped_at(NOON);
        let store = database.open().await.with_clock(clock.clone());
        let project = project_on(database, Script::default()).await;
        project.write("invoice.json", INVOICE);
        Self { ingest: Ingest::new(store.clone(), Default::default()), clock, store, project }
    }

    pub async fn apply(&self, campaign: &str) {
        self.project.write("campaign.yaml", campaign);
        Coordinator::local(self.store.clone()).apply(&self.project.load().unwrap().plan).await.unwrap();
    }

    pub async fn send(&self, service: &str, spans: impl IntoIterator<Item = Value>) -> Receipt {
        self.ingest.otlp(export(service, spans).into_bytes()).await.unwrap()
    }

    /// Oldest first.
    pub async fn days(&self, campaign: &str) -> Vec<Run> {
        let campaign = Some(campaign.to_owned());
        let filter = RunFilter { campaign, kind: Some(RunKind::Traffic), limit: 100, ..RunFilter::default() };
        self.store.read().await.unwrap().runs(&filter).await.unwrap().into_iter().rev().collect()
    }

    /// Over all of its days and cells: the passed, measured and unmeasured calls.
    pub async fn counts(&self, campaign: &str) -> [u64; 3] {
        let days = self.days(campaign).await.iter().map(|day| day.id).collect();
        let cells = self.store.read().await.unwrap().cells_of(days).await.unwrap();
        let total = cells.values().flatten().map(|cell| cell.counts).fold(Counts::default(), Counts::and);
        [total.passed, total.trials, total.unmeasured]
    }

    pub async fn kept(&self, day: &Run) -> Vec<TrialRecord> {
        let all = TrialFilter { limit: 100_000, ..TrialFilter::default() };
        self.store.read().await.unwrap().trials(day.id, &all).await.unwrap()
    }
}

pub fn export(service: &str, spans: impl IntoIterator<Item = Value>) -> String {
    let resource = json!({"attributes": [attribute("service.name", service)]});
    let scope = json!({"scope": {"name": "test"}, "spans": Vec::from_iter(spans)});
    json!({"resourceSpans": [{"resource": resource, "scopeSpans": [scope]}]}).to_string()
}

pub fn attribute(key: &str, value: &str) -> Value {
    json!({"key": key, "value": {"stringValue": value}})
}

/// A call of `gpt-4o` about an invoice from Birch, in today's conventions. `number` gives it its ids.
pub fn span(number: u64, time: Millis, answer: &str) -> Value {
    let message =
        |role, text| json!([{"role": role, "parts": [{"type": "text", "content": text}]}]).to_string();
    let attributes = [
        attribute("gen_ai.operation.name", "chat"),
        attribute("gen_ai.request.model", "gpt-4o"),
        attribute("gen_ai.response.model", "gpt-4o-2024-08-06"),
        attribute("gen_ai.input.messages", &message("user", "Birch billed 12.")),
        attribute("gen_ai.output.messages", &message("assistant", answer)),
    ];
    json!({
        "traceId": format!("{:032x}", number + 1), "spanId": format!("{:016x}", number + 1), "name": "chat gpt-4o",
        "startTimeUnixNano": format!("{time}000000"), "endTimeUnixNano": format!("{}000000", time + 250),
        "attributes": attributes,
    })
}

pub fn with(mut span: Value, key: &str, value: &str) -> Value {
    span["attributes"].as_array_mut().unwrap().insert(0, attribute(key, value));
    span
}
