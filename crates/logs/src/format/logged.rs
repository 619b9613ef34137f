//! A name or an answer that a log holds as bare text.

use probity_domain::{Answer, text};
use probity_provider::{Completion, Json};

use crate::Unusable;

/// A name from another format, safe to store and show.
pub fn name(json: Json) -> Option<String> {
    json.text().map(|name| text::harmless(&name))
}

pub fn answer(text: Vec<u8>, finish_reason: Option<String>) -> Result<Answer, Unusable> {
    Completion { text, ..Completion::default() }.logged(finish_reason).map_err(Unusable::unanswered)
}
