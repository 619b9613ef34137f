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
mod message;
mod openai_batch;
mod otel;
mod output;
pub mod plain;
mod reply;
mod request;
mod usage;

use probity_provider::Json;

use crate::{Entry, item::Item};

/// A record's top level, split once.
pub struct Members<'a> {
    whole: Json<'a>,
    each: Vec<(Vec<u8>, Json<'a>)>,
}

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
    let Some(mut items) = known(line, &members) else { return vec![plain::read(line, &members).into()] };
    items.iter_mut().filter_map(Item::entry_mut).for_each(|entry| plain::add_labels(entry, &members));
    items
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
        let mut items = langfuse::read(line, &row).or_else(|| litellm::read(line, &row))?;
        items.iter_mut().filter_map(Item::entry_mut).for_each(|entry| plain::add_labels(entry, &row));
        Some(items)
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

impl<'a> Members<'a> {
    fn of(whole: Json<'a>) -> Self {
        Self { whole, each: whole.members().map(|(name, value)| (name.content(), value)).collect() }
    }

    fn find(&self, name: &str) -> Option<Json<'a>> {
        self.each.iter().find(|(key, _)| key == name.as_bytes()).map(|(_, value)| *value)
    }

    fn get(&self, name: &str) -> Json<'a> {
        self.find(name).unwrap_or_default()
    }

    /// The first of these that is not null.
    fn first_of(&self, names: &[&str]) -> Json<'a> {
        names.iter().map(|name| self.get(name)).find(|value| !value.is_null()).unwrap_or_default()
    }

    fn has_output(&self) -> bool {
        self.each.iter().any(|(name, _)| name.eq_ignore_ascii_case(b"output"))
    }

    /// The id of a batch's request, unless the record is a plain one that kept it.
    fn custom_id(&self) -> Option<Json<'a>> {
        self.find("custom_id").filter(|_| !self.has_output())
    }
}

/// Finds the lines of a record's parts, taken in their order.
struct LineCounter<'a> {
    line: u64,
    rest: &'a [u8],
}

impl<'a> LineCounter<'a> {
    fn new(line: u64, record: Json<'a>) -> Self {
        Self { line, rest: record.raw() }
    }

    fn line_of(&mut self, part: Json) -> u64 {
        let offset = part.raw().as_ptr().addr().saturating_sub(self.rest.as_ptr().addr());
        let (passed, rest) = self.rest.split_at(offset.min(self.rest.len()));
        self.line += memchr::memchr_iter(b'\n', passed).count() as u64;
        self.rest = rest;
        self.line
    }
}
