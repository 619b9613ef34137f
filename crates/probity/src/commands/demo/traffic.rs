//! The simulated app's own calls. A few days ago its shop began to print order numbers in a new form, for which the
//! model answers null. The schema allows that, and no probe asks about such an order, so only the traffic shows it.

use std::{ops::Range, time::Duration};

use probity_domain::{DAY_MS, HOUR_MS, Millis, short_hash, timestamp};
use probity_store::Store;
use probity_traffic::Ingest;
use serde_json::{Value, json};

use super::story;
use crate::failure::{Failure, Result};

/// A call may come this often, and does so more by day than by night: about 480 a day.
const SLOT_MS: Millis = 90_000;
const COMPLAINTS: [(&str, &str); 4] = [
    ("high", "My card was charged twice"),
    ("medium", "The parcel has not moved for a week"),
    ("medium", "The wrong size was delivered"),
    ("low", "The invoice shows my old address"),
];

pub struct App {
    ingest: Ingest,
    store: Store,
    new_numbers_since: Millis,
    sent_until: Millis,
}

impl App {
    /// `today` is the time at which the demo's history ends.
    pub fn new(ingest: Ingest, store: Store, today: Millis) -> Self {
        let [sent_until, new_numbers_since] =
            [story::TRAFFIC_DAYS, story::NEW_ORDER_NUMBERS].map(|days_ago| today - days_ago * DAY_MS);
        Self { ingest, store, new_numbers_since, sent_until }
    }

    /// Sends the calls up to the store's present time, as a log.
    pub async fn catch_up(&mut self) -> Result<()> {
        let now = self.store.read().await?.now().max(self.sent_until);
        let log = self.log(self.sent_until / SLOT_MS..now / SLOT_MS);
        self.sent_until = now;
        if !log.is_empty() {
            self.ingest.log(None, log.into_bytes()).await.map_err(Failure::incomplete)?;
        }
        Ok(())
    }

    /// It also does the upkeep that raises events and deletes old text.
    pub async fn keep_calling(mut self) {
        while self.catch_up().await.is_ok() && self.ingest.catch_up().await.is_ok() {
            tokio::time::sleep(Duration::from_millis(SLOT_MS as u64)).await;
        }
    }

    fn log(&self, slots: Range<i64>) -> String {
        slots.filter_map(|slot| self.call(slot)).map(|call| format!("{call}\n")).collect()
    }

    fn call(&self, slot: i64) -> Option<Value> {
        let time = slot * SLOT_MS;
        // Counted from the change, so that every start of the demo draws the same answers.
        let place = (slot - self.new_numbers_since / SLOT_MS).to_le_bytes();
        let draw = |what: &str, sides: u64| short_hash(&[&place[..], what.as_bytes()]).unsigned_abs() % sides;
        let hours_from_noon = (time % DAY_MS / HOUR_MS - 12).unsigned_abs();
        if draw("call", 100) >= 80 - 5 * hours_from_noon {
            return None;
        }
        let (number, (severity, complaint)) =
            (10_000 + draw("order", 90_000), COMPLAINTS[draw("complaint", 4) as usize]);
        let (mention, order_id) = match draw("mention", 100) {
            0..3 => (String::new(), None),
            3..33 if time >= self.new_numbers_since => (format!(" My order is #B{number}."), None),
            _ => (format!(" My order is ORD-{number}."), Some(format!("ORD-{number}"))),
        };
        let severity = if draw("failure", 200) == 0 { "urgent" } else { severity };
        let ticket_id = format!("TCK-{}", 1_000 + draw("ticket", 90_000));
        let ticket =
            json!({"ticket_id": ticket_id, "severity": severity, "summary": complaint, "order_id": order_id});
        Some(json!({
            "id": format!("call-{slot}"),
            "time": timestamp(time),
            "service": story::SERVICE,
            "model": "atlas-large-001",
            "prompt": "v2",
            "input": format!("{complaint}.{mention}"),
            "output": ticket.to_string(),
            "simulated": true,
        }))
    }
}
