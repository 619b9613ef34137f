//! Tells the format of one JSON record by its keys, and reads it.

mod anthropic_batch;
pub mod export;
pub mod key;
mod openai_batch;
pub mod plain;
mod reply;

use probity_provider::Json;

use crate::Entry;

/// A record's top level, split once.
pub struct Members<'a>(Vec<(Vec<u8>, Json<'a>)>);

/// `None` if the record is not in this format. Plain records are what no other format claims.
type Format = fn(u64, &Members) -> Option<Entry>;
const FORMATS: [Format; 3] = [export::read, openai_batch::read, anthropic_batch::read];

pub fn read(line: u64, json: Json) -> Entry {
    if !json.is_object() {
        return Entry::bad(line, r#"the record is not a JSON object; write it as {"output": "…"}"#);
    }
    let members = Members::of(json);
    match FORMATS.iter().find_map(|format| format(line, &members)) {
        Some(entry) => entry,
        None if reply::is_one(&members) => reply::read(line, 200, json),
        None => plain::read(line, &members),
    }
}

/// Whether this is a record of some format, and not just any JSON.
pub fn is_record(json: Json) -> bool {
    let members = Members::of(json);
    members.0.iter().any(|(name, _)| name.eq_ignore_ascii_case(b"output"))
        || reply::is_one(&members)
        || FORMATS.iter().any(|format| format(0, &members).is_some())
}

impl<'a> Members<'a> {
    fn of(json: Json<'a>) -> Self {
        Self(json.members().map(|(name, value)| (name.content(), value)).collect())
    }

    fn find(&self, name: &str) -> Option<Json<'a>> {
        self.0.iter().find(|(key, _)| key == name.as_bytes()).map(|(_, value)| *value)
    }

    fn get(&self, name: &str) -> Json<'a> {
        self.find(name).unwrap_or_default()
    }

    /// The id of a batch's request, unless the record is a plain one that kept it.
    fn custom_id(&self) -> Option<Json<'a>> {
        self.find("custom_id")
            .filter(|_| !self.0.iter().any(|(name, _)| name.eq_ignore_ascii_case(b"output")))
    }
}
