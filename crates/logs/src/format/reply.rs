//! A provider's reply body, logged as it came or inside a batch result.

use probity_provider::{Json, read_stored};

use super::Members;
use crate::{Entry, Unusable};

pub fn is_one(record: &Members) -> bool {
    let object = record.get("object");
    object.is("chat.completion") && record.get("choices").is_array()
        || object.is("response") && record.get("output").is_array()
        || record.get("type").is("message")
            && record.get("role").is("assistant")
            && record.get("content").is_array()
}

pub fn read(line: u64, status: u16, body: Json) -> Entry {
    let answer = read_stored(status, body).map_err(Unusable::unanswered);
    let (id, model) = match &answer {
        Ok(answer) => (answer.reply_id.clone(), answer.served_model.clone()),
        Err(_) => (None, super::plain::name(body.get("model"))),
    };
    // Some servers write 0 for a time that they do not keep.
    let created =
        body.get("created").text().or_else(|| body.get("created_at").text()).filter(|time| time != "0");
    Entry { id, model, ..Entry::of(line, answer) }.at(created)
}
