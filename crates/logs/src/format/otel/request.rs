//! Where each convention puts a call's request.

use probity_domain::RequestGap;
use serde_json::{Map, Value};

use super::span::Span;
use crate::request::Request;

/// The attributes that hold one parameter each, under its name in a request's body.
const PARAMETERS: [&str; 3] = ["gen_ai.request.", "llm.request.", "langfuse.observation.metadata."];

pub fn read(span: &Span) -> Request {
    let (attributes, mut request) = (&span.attributes, Request::default());
    let json = |key: &str| attributes.get(key).map(as_json);
    // A span has room for only so many attributes, and a flattened list takes many.
    let has_lost_some = span.record.get("droppedAttributesCount").count().is_some_and(|dropped| dropped > 0);
    if let Some(input) =
        attributes.first_of(&["gen_ai.input.messages", "ai.prompt.messages", "langfuse.observation.input"])
    {
        request.add_input(&input);
    }
    // Only a whole body is to be preferred to the flattened messages.
    let mut value = attributes.get("input.value").filter(|_| !request.has_messages());
    if let Some(text) = value.take_if(|text| text.starts_with(b"{\"")) {
        match serde_json::from_slice::<Value>(&text) {
            Ok(body) if body.get("model").is_some() => request.add(body),
            Ok(_) => value = Some(text),
            // The limit that cut it has cut every long message too.
            Err(_) => request.note(RequestGap::Shortened),
        }
    }
    for list in ["llm.input_messages", "gen_ai.prompt"] {
        if !request.has_messages() && attributes.has_any_under(list) {
            request.add_messages(attributes.unflattened(list).into());
            if has_lost_some && request.has_messages() {
                request.note(RequestGap::Shortened);
            }
        }
    }
    if !request.has_messages() {
        let in_event = || span.events("gen_ai.content.prompt").find_map(|event| event.get("gen_ai.prompt"));
        let rest = attributes.get("gen_ai.prompt").or_else(in_event).or(value);
        rest.into_iter().for_each(|input| request.add_input(&input));
    }
    match attributes.get("gen_ai.system_instructions") {
        Some(parts) if parts.starts_with(b"[{") && serde_json::from_slice::<Value>(&parts).is_err() => {
            request.note(RequestGap::Shortened);
        }
        system => system.into_iter().for_each(|system| request.add_system(as_json(system))),
    }
    if attributes.mark_a_cut_input() {
        request.note(RequestGap::Shortened);
    }

    ["gen_ai.tool.definitions", "ai.prompt.tools"]
        .into_iter()
        .filter_map(json)
        .for_each(|tools| request.add_tools(tools));
    if !request.has("tools") && !has_lost_some {
        let described = attributes
            .unflattened("llm.tools")
            .into_iter()
            .map(|mut tool| as_tool(tool["json_schema"].take()));
        request.add_tools(described.chain(attributes.unflattened("llm.request.functions")).collect());
    }
    let schemas = ["gen_ai.request.structured_output_schema", "ai.schema"];
    schemas.into_iter().filter_map(json).for_each(|schema| request.add_format(schema));
    let listed = ["llm.invocation_parameters", "langfuse.observation.model.parameters"];
    listed.into_iter().filter_map(json).for_each(|parameters| request.add_parameters(parameters));
    let apart = PARAMETERS.into_iter().flat_map(|prefix| attributes.under(prefix));
    let apart = apart
        .filter(|(name, _)| is_parameter(name))
        .filter_map(|(name, value)| Some((name.to_owned(), as_json(value()?))));
    let choice = json("ai.prompt.toolChoice").map(|choice| ("tool_choice".to_owned(), choice));
    request.add_parameters(Map::from_iter(apart.chain(choice)).into());
    if attributes.name("gen_ai.output.type").is_some_and(|kind| kind == "json")
        || attributes.has_any_under("ai.response.object")
    {
        request.add_unknown_format();
    }
    request
}

/// Langfuse's metadata may hold anything, under any name.
fn is_parameter(name: &str) -> bool {
    !name.contains('.') && !["structured_output_schema", "system", "instructions", "config"].contains(&name)
}

/// One that was cut off has no name, so that no call is taken for one to an unknown tool.
fn as_tool(described: Value) -> Value {
    described.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_else(|| Map::new().into())
}

fn as_json(content: Vec<u8>) -> Value {
    serde_json::from_slice(&content).unwrap_or_else(|_| String::from_utf8_lossy(&content).into())
}

/// The message of an event such as `gen_ai.user.message`, whose body need not name its role.
pub fn turn(span: &Span) -> Option<Value> {
    let name = span.event_name()?;
    let role = name.strip_prefix("gen_ai.")?.strip_suffix(".message")?;
    let mut message = match as_json(span.body()) {
        Value::Object(message) => message,
        _ => Map::new(),
    };
    message.entry("role").or_insert_with(|| role.into());
    Some(message.into())
}
