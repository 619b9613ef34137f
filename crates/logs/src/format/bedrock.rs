//! A record of Bedrock's model invocation log.

use probity_domain::Answer;
use probity_provider::Json;

use super::{Members, captured, failure::Failure, logged, message};
use crate::{
    Entry, Unusable,
    item::{Identity, Item, Place},
    request::Request,
};

const IN_S3: &str = "Bedrock put the body of the reply in S3, so it is not in the log";
const NO_BODY: &str = "the record has no `outputBodyJson`; switch on the delivery of text data";
const STREAMED: &str = "the reply is logged as the events of a stream, which are not read";

pub fn read(line: u64, record: &Members) -> Option<Vec<Item>> {
    let (output, model) = (record.get("output"), logged::name(record.get("modelId")));
    let body = output.get("outputBodyJson");
    if !record.get("schemaType").is("ModelInvocationLog") && (body.is_null() || model.is_none()) {
        return None;
    }
    let has_no_text = |model: &String| ["embed", "rerank"].iter().any(|kind| model.contains(kind));
    if model.as_ref().is_some_and(has_no_text) {
        return Some(vec![Item::Step(Place::default())]);
    }
    let error = record.get("errorCode").text();
    let failed = error.is_some();
    let answer = match error {
        Some(code) => {
            Failure::saying(record.get("errorMessage").text().into_iter().chain([code])).answer(None)
        }
        None if body.is_array() => Err(Unusable::unreadable(STREAMED)),
        None if !output.get("outputBodyS3Path").is_null() && body.is_null() => {
            Err(Unusable::unreadable(IN_S3))
        }
        None if body.is_null() => Err(Unusable::unreadable(NO_BODY)),
        None => captured::wrapped(body, None).unwrap_or_else(|| own_form(body)),
    };
    let latency_ms = body.get("metrics").get("latencyMs").count().map(|millis| millis as u32);
    let mut request = Request::default();
    request.add_input(&record.get("input").get("inputBodyJson").content());
    let entry =
        Entry { id: logged::name(record.get("requestId")), model, latency_ms, ..Entry::of(line, answer) };
    let entry = request.into_entry(entry);
    let identity =
        Identity { place: Place::of(None, entry.id.as_deref(), None), failed, ..Identity::default() };
    Some(vec![Item::Call(entry.at(record.get("timestamp").text()), identity)])
}

/// `InvokeModel` passes on each maker's own body: Llama's, Mistral's, Titan's, or that of the early Claude.
fn own_form(body: Json) -> Result<Answer, Unusable> {
    let first = body.first_of(&["outputs", "results"]).first();
    let result = if first.is_object() { first } else { body };
    let text = result.first_of(&["generation", "text", "outputText", "completion"]).bytes();
    let text = text.ok_or_else(|| captured::unknown_envelope("it is the body of `InvokeModel`"))?;
    logged::answer(text, message::ending(result).or_else(|| result.get("completionReason").text()))
}
