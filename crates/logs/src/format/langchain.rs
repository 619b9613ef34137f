//! LangChain's messages and results, in each of the ways that it serialises them.

use probity_domain::Answer;
use probity_provider::Json;

use super::{logged, message, reply, usage};
use crate::Unusable;

const MESSAGE_TYPES: [&str; 3] = ["ai", "AIMessage", "AIMessageChunk"];
const MESSAGE_KEYS: [&str; 4] =
    ["additional_kwargs", "response_metadata", "usage_metadata", "invalid_tool_calls"];
const ONE_CHUNK: &str = "the output is one chunk of a stream; log the sum of the chunks";

/// `None` unless `output` is a model's message, a generation, a result, or what `include_raw` returns.
pub fn read(serialised: Json) -> Option<Result<Answer, Unusable>> {
    let output = fields(serialised);
    let generations = output.get("generations").first();
    let generation = fields(if generations.is_array() { generations.first() } else { generations });
    if generation.is_object() && (generations.is_array() || is_generation(generation)) {
        return read_generation(generation);
    }
    if is_generation(output) {
        return read_generation(output);
    }
    let raw = Some(output.get("raw")).filter(|_| output.members().any(|(key, _)| key.is("parsed")));
    read_message(raw.unwrap_or(serialised), None)
}

/// `dumpd` puts an object's fields under `kwargs`, and `message_to_dict` under `data`.
fn fields(object: Json) -> Json {
    let inner = match object.get("lc").is_null() {
        false => object.get("kwargs"),
        true if has_message_type(object) => object.get("data"),
        true => object,
    };
    if inner.is_object() { inner } else { object }
}

fn has_message_type(object: Json) -> bool {
    let class = object.get("id").items().last().unwrap_or_default();
    MESSAGE_TYPES.iter().any(|name| object.get("type").is(name) || class.is(name))
}

fn is_generation(object: Json) -> bool {
    ["ChatGeneration", "ChatGenerationChunk", "Generation"].iter().any(|name| object.get("type").is(name))
        || object.members().any(|(key, _)| key.is("generation_info") || key.is("generationInfo"))
}

fn read_generation(generation: Json) -> Option<Result<Answer, Unusable>> {
    let ending = message::ending(generation.first_of(&["generation_info", "generationInfo"]));
    read_message(generation.get("message"), ending.clone())
        .or_else(|| Some(logged::answer(generation.get("text").bytes()?, ending)))
}

fn read_message(object: Json, ending: Option<String>) -> Option<Result<Answer, Unusable>> {
    let message = fields(object);
    let has = |name: &str| message.members().any(|(key, _)| key.is(name));
    // JavaScript's messages have no type, and neither has one that was cut down to its base class.
    let is_untyped = !has("type") && !has("role") && !has("lc") && object.get("lc").is_null();
    let is_message = has_message_type(object) || is_untyped && MESSAGE_KEYS.into_iter().any(has);
    if !is_message || !has("content") || message.get("content").get("parts").is_array() {
        return None;
    }
    let metadata = message.get("response_metadata");
    // Where the SDK raised an error on a reply, LangChain keeps that reply here.
    let body = metadata.get("body");
    if reply::is_one(|name| body.get(name)) {
        return Some(reply::answer(body));
    }
    let ending = ending.or_else(|| message::ending(metadata));
    if ending.is_none() && message.get("chunk_position").raw() == b"null" {
        return Some(Err(Unusable::unreadable(ONE_CHUNK)));
    }
    Some(message::answer_of(message, ending).map(|answer| Answer {
        usage: usage::read(message.get("usage_metadata")),
        served_model: logged::name(metadata.first_of(&["model_name", "model"])),
        reply_id: logged::name(metadata.get("id")),
        ..answer
    }))
}
