//! The demo's campaign with labels. After its provider's change, `atlas-mini` misreads German amounts.

use probity_domain::short_hash;
use probity_simulator::Behaviour;
use serde_json::{Value, json};

use super::story::{self, MODELS};

const CASES: u64 = 90;
const VENDORS: [&str; 6] =
    ["Harbour Books", "Nordlicht GmbH", "Atelier Morel", "Green Grocer", "Kessler & Sohn", "Hill Pharmacy"];
/// Its label has two digits swapped, so that every model seems to fail it.
const MISLABELLED: u64 = 39;

pub fn ran(days_ago: i64) -> bool {
    days_ago <= 14 && days_ago % 2 == 0
}

pub fn campaign() -> Value {
    json!({
        "name": "invoices",
        "schema": {
            "type": "object",
            "properties": {
                "vendor": {"type": "string"},
                "total": {"type": "number"},
                "currency": {"enum": ["EUR", "GBP"]},
                "due_date": {"type": ["string", "null"]},
            },
            "required": ["vendor", "total", "currency", "due_date"],
            "additionalProperties": false,
        },
        "prompt": "Give the vendor, total, currency and due_date of this invoice as JSON.\n\n{{ invoice }}",
        "cases": Vec::from_iter((0..CASES).map(case)),
        "by": ["lang"],
        "trials": CASES,
        "require": 0.85,
    })
}

pub fn behaviours(days_ago: i64) -> impl Iterator<Item = Behaviour> {
    MODELS.into_iter().flat_map(move |(model, _)| {
        (0..CASES).map(move |number| Behaviour {
            prompt_contains: Some(id(number)),
            outputs: vec![answer(model, number, days_ago).to_string()],
            ..story::behaviour_of(model, days_ago)
        })
    })
}

fn id(number: u64) -> String {
    format!("INV-{}", 2_000 + number)
}

fn language(number: u64) -> &'static str {
    ["en", "de", "fr"][number as usize % 3]
}

fn draw(number: u64, what: &str, sides: u64) -> u64 {
    short_hash(&[&number.to_le_bytes(), what.as_bytes()]).unsigned_abs() % sides
}

fn truth(number: u64) -> Value {
    let due_date = (draw(number, "due", 4) > 0).then(|| format!("2027-03-{}", 10 + draw(number, "day", 18)));
    json!({
        "vendor": VENDORS[draw(number, "vendor", 6) as usize],
        "total": if number == MISLABELLED { 1_892.5 } else { 1_100.5 + draw(number, "total", 8_000) as f64 },
        "currency": if language(number) == "en" { "GBP" } else { "EUR" },
        "due_date": due_date,
    })
}

fn case(number: u64) -> Value {
    let mut label = truth(number);
    let whole = label["total"].as_f64().unwrap_or_default() as u64;
    let (thousands, rest) = (whole / 1000, whole % 1000);
    let (total, due) = match language(number) {
        "en" => (format!("Total due: £{thousands},{rest:03}.50"), "Pay by"),
        "de" => (format!("Gesamtbetrag: {thousands}.{rest:03},50 €"), "Zahlbar bis"),
        _ => (format!("Total TTC : {thousands} {rest:03},50 €"), "À régler avant le"),
    };
    let due = label["due_date"].as_str().map(|date| format!("\n{due} {date}")).unwrap_or_default();
    let invoice = format!("{}\n{}\n{total}{due}", label["vendor"].as_str().unwrap_or_default(), id(number));
    if number == MISLABELLED {
        label["total"] = json!(1_982.5);
    }
    json!({"id": id(number).to_lowercase(), "invoice": invoice, "lang": language(number), "expect": label})
}

fn answer(model: &str, number: u64, days_ago: i64) -> Value {
    let mut answer = truth(number);
    let errs_one_in = |sides| draw(number, &format!("{model} {days_ago}"), sides) == 0;
    match model {
        "atlas-mini"
            if story::has_regressed(days_ago) && language(number) == "de" && draw(number, "comma", 5) > 0 =>
        {
            answer["total"] = json!((answer["total"].as_f64().unwrap_or_default() * 10.0).round() / 1e4);
        }
        "atlas-mini" if errs_one_in(60) => answer["due_date"] = json!("2027-03-01"),
        "wren-3b" if answer["due_date"].is_null() && draw(number, "invents", 3) > 0 => {
            answer["due_date"] = json!("2027-03-31")
        }
        "wren-3b" if errs_one_in(14) => answer["vendor"] = json!(id(number)),
        _ => {}
    }
    answer
}
