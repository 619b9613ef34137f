//! A request's tools, `tool_choice` and `response_format` as Chat Completions writes them, from any API's spelling.

use serde_json::{Map, Value, json};

use super::{
    messages::{into_map, items, object},
    take,
};

const SCHEMAS: [&str; 5] =
    ["parameters", "input_schema", "inputSchema", "parametersJsonSchema", "parameters_json_schema"];
const GEMINI_SCHEMAS: [&str; 4] =
    ["responseJsonSchema", "response_json_schema", "responseSchema", "response_schema"];

/// A tool that the provider defines, such as a search, stays as it is.
pub fn tools(logged: Value) -> Vec<Value> {
    let declarations =
        items(parsed(logged)).into_iter().filter_map(|tool| into_map(parsed(tool))).flat_map(|mut tool| {
            take(&mut tool, &["functionDeclarations", "function_declarations"])
                .map_or_else(|| vec![tool.into()], items)
        });
    declarations.filter_map(into_map).filter(|tool| !tool.contains_key("cachePoint")).map(tool).collect()
}

fn tool(mut logged: Map<String, Value>) -> Value {
    let is_function = logged.get("type").is_none_or(|kind| kind == "function")
        || SCHEMAS.iter().any(|key| logged.get(*key).is_some_and(|schema| !schema.is_null()));
    if !is_function {
        return logged.into();
    }
    let mut inner = take(&mut logged, &["function", "toolSpec"]).and_then(into_map).unwrap_or(logged);
    let Some(name) = take(&mut inner, &["name"]).filter(Value::is_string) else { return inner.into() };
    let schema = take(&mut inner, &SCHEMAS).map(parsed).map(|mut schema| match schema.get_mut("json") {
        Some(of_bedrock) => parsed(of_bedrock.take()),
        None => schema,
    });
    let members = [
        ("name", Some(name)),
        ("description", take(&mut inner, &["description"]).filter(Value::is_string)),
        ("parameters", schema.filter(Value::is_object)),
        ("strict", take(&mut inner, &["strict"]).filter(Value::is_boolean)),
    ];
    let function = members.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
    object([("type", "function".into()), ("function", Value::Object(function.collect()))])
}

pub fn name_of(tool: &Value) -> Option<&str> {
    [&tool["function"], &tool["custom"], tool].into_iter().find_map(|holder| holder["name"].as_str())
}

pub fn choice(logged: &Value) -> Option<Value> {
    let allowed = [&logged["allowedFunctionNames"], &logged["allowed_function_names"]];
    let only =
        allowed.into_iter().find(|names| names[1].is_null() && !names[0].is_null()).map(|names| &names[0]);
    let names = [&logged["function"]["name"], &logged["tool"]["name"], &logged["name"], &logged["toolName"]];
    if let Some(name) = names.into_iter().chain(only).find_map(Value::as_str) {
        return Some(json!({"type": "function", "function": {"name": name}}));
    }
    let only_key = || logged.as_object()?.keys().next().map(String::as_str);
    let word =
        [logged, &logged["mode"], &logged["type"]].into_iter().find_map(Value::as_str).or_else(only_key)?;
    match word.to_lowercase().as_str() {
        "required" | "any" => Some("required".into()),
        "none" => Some("none".into()),
        _ => None,
    }
}

/// Wherever a body of some API has it.
pub fn format_in(body: &mut Map<String, Value>) -> Option<Value> {
    let mut at = |key: &str, pointer: &str| body.get_mut(key)?.pointer_mut(pointer).map(Value::take);
    let of_bedrock = at("outputConfig", "/textFormat/structure/jsonSchema");
    let nested = at("text", "/format").or_else(|| at("output_config", "/format"));
    if let Some(mut named) = of_bedrock.and_then(into_map) {
        return Some(with_schema(parsed(take(&mut named, &["schema"])?), named));
    }
    let own = take(body, &["response_format", "responseFormat", "output_format", "text_format"]);
    own.or(nested).or_else(|| take(body, &GEMINI_SCHEMAS)).and_then(format).or_else(|| {
        let media_type = take(body, &["responseMimeType", "response_mime_type"])?;
        (media_type == "application/json").then(|| json!({"type": "json_object"}))
    })
}

pub fn format(logged: Value) -> Option<Value> {
    let mut format = into_map(parsed(logged))?;
    match format.get("type").and_then(Value::as_str) {
        Some("text") => None,
        Some("json_object") => Some(json!({"type": "json_object"})),
        Some("json_schema" | "json") => {
            let mut named = take(&mut format, &["json_schema"]).and_then(into_map).unwrap_or(format);
            Some(with_schema(take(&mut named, &["schema"]).unwrap_or_default(), named))
        }
        _ => ["properties", "items", "$ref", "anyOf", "oneOf", "allOf", "additionalProperties"]
            .iter()
            .any(|keyword| format.contains_key(*keyword))
            .then(|| with_schema(format.into(), Map::new())),
    }
}

/// SDKs name a schema after its class, which is also its title.
fn with_schema(schema: Value, mut named: Map<String, Value>) -> Value {
    if !schema.is_object() {
        return json!({"type": "json_schema"});
    }
    let name = take(&mut named, &["name"]).unwrap_or_else(|| schema["title"].clone());
    let strict = named.get("strict").is_some_and(|strict| strict == true);
    let named = object([("name", name), ("strict", strict.into()), ("schema", schema)]);
    object([("type", "json_schema".into()), ("json_schema", named)])
}

pub fn lacks_its_schema(format: &Value) -> bool {
    format["type"] == "json_schema" && format["json_schema"].is_null()
}

/// Tables and attributes hold JSON as text.
fn parsed(value: Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(value)
}
