//! The support tickets that a simulator answers with by default.

use std::sync::LazyLock;

use rand::{Rng, RngExt};
use serde_json::{Value, json};

/// The schema that the default answers conform to, and that every kind of failure breaks.
pub fn ticket_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "ticket_id": {"type": "string", "pattern": "^TCK-\\d{4,}$"},
            "severity": {"type": "string", "enum": ["low", "medium", "high"]},
            "summary": {"type": "string", "minLength": 10}
        },
        "required": ["ticket_id", "severity", "summary"],
        "additionalProperties": false
    })
}

pub static DEFAULT: LazyLock<Value> = LazyLock::new(|| ticket(1042, INCIDENTS[0]));

const INCIDENTS: [(&str, &str); 8] = [
    ("high", "Checkout times out for customers who pay by card"),
    ("high", "Nobody can sign in since the morning deploy"),
    ("medium", "The monthly export leaves out its last row"),
    ("low", "The invoice footer shows the old address"),
    ("high", "Password reset emails arrive an hour late"),
    ("medium", "Search ignores accented characters"),
    ("high", "Orders are charged twice after a retry"),
    ("low", "The settings page flickers in dark mode"),
];

pub fn draw(rng: &mut impl Rng) -> Value {
    ticket(rng.random_range(1000..100_000), INCIDENTS[rng.random_range(0..INCIDENTS.len())])
}

fn ticket(number: u32, (severity, summary): (&str, &str)) -> Value {
    json!({"ticket_id": format!("TCK-{number}"), "severity": severity, "summary": summary})
}
