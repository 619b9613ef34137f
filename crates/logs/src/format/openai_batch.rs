//! A line of the output file or the error file of OpenAI's Batch API.

use probity_domain::{Fault, FaultKind};
use probity_provider::Json;

use super::{Members, failure, logged, reply};
use crate::Entry;

pub fn read(line: u64, record: &Members) -> Option<Entry> {
    let id = logged::name(record.custom_id()?);
    let (response, error) = (record.get("response"), record.get("error"));
    let entry =
        if response.get("body").is_object() || !response.get("status_code").is_null() && error.is_null() {
            let status = response.get("status_code").count().and_then(|status| status.try_into().ok());
            reply::read(line, status.unwrap_or(200), response.get("body"))
        } else if !error.is_null() {
            Entry::of(line, failure::of_request(fault(error)))
        } else if record.find("body").or(record.find("params")).is_some() {
            Entry::bad(line, "this is a batch's request, not its result; use the batch's output file")
        } else {
            return None;
        };
    Some(Entry { id, ..entry })
}

fn fault(error: Json) -> Fault {
    let code = error.get("code").text();
    let kind = match code.as_deref() {
        Some("batch_expired" | "request_timeout") => FaultKind::Deadline,
        _ => FaultKind::Rejected,
    };
    let words = error.get("message").text().or(code).or(error.text());
    Fault::new(kind, words.as_deref().unwrap_or("the request failed"))
}
