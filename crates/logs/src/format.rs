//! Tells the format of one JSON record by its keys, and reads it.

mod anthropic_batch;
mod bedrock;
mod captured;
mod envelope;
pub mod export;
mod failure;
pub mod key;
mod langchain;
mod langfuse;
mod litellm;
mod logged;
mod members;
mod message;
mod openai_batch;
pub mod otel;
mod output;
pub mod plain;
mod reply;
mod usage;

use probity_provider::Json;

use crate::{Entry, item::Item};
use members::LineCounter;
pub use members::Members;

/// `None` if the record is not in this format. Plain records are what no other format claims.
type Format<T> = fn(u64, &Members) -> Option<T>;
const FORMATS: [Format<Entry>; 3] = [export::read, openai_batch::read, anthropic_batch::read];
/// A record of these holds any number of model calls, or none.
const TRACES: [Format<Vec<Item>>; 6] =
    [otel::read_batch, bedrock::read, langfuse::read, litellm::read, otel::read_flat, page];

pub fn read(line: u64, json: Json) -> Vec<Item> {
    if !json.is_object() {
        return vec![
            Entry::bad(line, r#"the record is not a JSON object; write it as {"output": "…"}"#).into(),
        ];
    }
    let members = Members::of(json);
    match known(line, &members) {
        Some(items) => plain::with_labels(items, &members),
        None => vec![plain::read(line, &members).into()],
    }
}

/// Whether this is a record of some format, and not just any JSON.
pub fn is_record(json: Json) -> bool {
    let members = Members::of(json);
    members.has_output() || known(0, &members).is_some()
}

fn known(line: u64, record: &Members) -> Option<Vec<Item>> {
    let entry = FORMATS.iter().find_map(|format| format(line, record));
    // A plain record may keep the reply that its text came from.
    let is_reply =
        || !record.get("output").raw().starts_with(b"\"") && reply::is_one(|name| record.get(name));
    match entry.or_else(|| is_reply().then(|| reply::read(line, 200, record.whole))) {
        Some(entry) => Some(vec![entry.into()]),
        None => TRACES.iter().find_map(|format| format(line, record)),
    }
}

/// A page of Langfuse's or LiteLLM's API, or a trace of Langfuse's, whose own `output` is no model's.
fn page(line: u64, page: &Members) -> Option<Vec<Item>> {
    let is_trace = page.find("trace").or(page.find("htmlPath")).or(page.find("projectId")).is_some();
    let observations = page.find("observations").filter(|_| is_trace);
    let rows =
        observations.or(page.find("data").filter(|_| !page.has_output())).filter(|rows| rows.is_array())?;
    let read = |line, row| {
        let row = Members::of(row);
        let items = langfuse::read(line, &row).or_else(|| litellm::read(line, &row))?;
        Some(plain::with_labels(items, &row))
    };
    match rows.items().next() {
        Some(_) => drop(rows.items().find_map(|row| read(line, row))?),
        None => drop(observations.or(page.find("meta")).or(page.find("total"))?),
    }
    let mut lines = LineCounter::new(line, page.whole);
    let unknown = |line| vec![Entry::bad(line, "an item of the page is no observation or spend log").into()];
    let rows = rows.items().map(|row| (lines.line_of(row), row));
    Some(rows.flat_map(|(line, row)| read(line, row).unwrap_or_else(|| unknown(line))).collect())
}
