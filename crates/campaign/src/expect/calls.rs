//! Labels where tools are offered: `{tool: NAME, arguments: {…}}`, `{tool: null}`, or a list of calls.

use probity_domain::ExpectedCall;
use probity_grade::{Tools, push_key};
use serde_json::{Map, Value, json};

use super::{add_fields, literal, text::Notation};
use crate::{
    call_key::{ARGUMENTS, call_key},
    error::{CampaignError, Result, quoted, suggest},
    fields::Fields,
    values::fold,
};

const FORM: &str = "write `{tool: NAME, arguments: {…}}`, `{tool: null}` for no call, or a list of calls";

/// Turns the labels of one case, as they were written, into a list of [`ExpectedCall`]s.
pub(super) fn fit(
    written: Map<String, Value>,
    notation: Notation,
    tools: &Tools,
    fields: &Fields,
) -> Result<Map<String, Value>> {
    let listed = written.iter().find(|(name, _)| call_key(name).as_deref() == Some(ExpectedCall::KEY));
    let items = match listed.map(|(_, list)| structured(list)) {
        None if written.is_empty() => return Ok(written),
        None => vec![written.into()],
        Some(Value::Array(items)) if written.len() == 1 && items.len() <= ExpectedCall::MAX => items,
        Some(_) => {
            return Err(CampaignError::new(
                format!("a case expects one list of up to {} calls", ExpectedCall::MAX),
                FORM,
            ));
        }
    };
    let calls = items.into_iter().filter_map(|item| call(item, notation, tools, fields).transpose());
    let calls = calls.collect::<Result<Vec<_>>>()?;
    if calls.is_empty() && tools.choice.demands_call()
        || calls.iter().any(|call| !tools.choice.allows(&call.tool))
    {
        let message =
            format!("this label can never match, as `tool_choice` is {}", quoted(tools.choice.name()));
        return Err(CampaignError::new(message, "change it, or use `tool_choice: auto`"));
    }
    Ok(Map::from_iter([(ExpectedCall::KEY.to_owned(), json!(calls))]))
}

/// `None` for no call.
fn call(written: Value, notation: Notation, tools: &Tools, fields: &Fields) -> Result<Option<ExpectedCall>> {
    let members = match written.get("function").cloned().unwrap_or(written) {
        Value::Object(members) => members,
        name => Map::from_iter([("tool".to_owned(), name)]),
    };
    let (mut name, mut arguments) = (None, Map::new());
    for (written, value) in members {
        match call_key(&written).as_deref().unwrap_or(&written) {
            "tool" | "name" => name = Some(value),
            "id" | "type" => {}
            ARGUMENTS | "input" | "parameters" => match structured(&value) {
                Value::Object(members) => arguments.extend(members),
                Value::Null => {}
                _ => return Err(CampaignError::new("a call's `arguments` must be a map", FORM)),
            },
            path if let Some(path) = path.strip_prefix("arguments.") => {
                drop(arguments.insert(path.to_owned(), value))
            }
            other => {
                return Err(CampaignError::new(format!("{} is no part of a tool call", quoted(other)), FORM));
            }
        }
    }
    let Some(tool) = tool(name, tools)? else {
        let is_blank = |value: &Value| {
            value.is_null() || value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("null"))
        };
        return match arguments.values().all(is_blank) {
            true => Ok(None),
            false => Err(CampaignError::new("this case expects no call, and also its arguments", FORM)),
        };
    };
    let (mut prefix, mut fitted) = (String::new(), Map::new());
    push_key(&mut prefix, &tool);
    let path = |key: String| {
        let path = format!("{prefix}.{key}");
        fields.path_spelling(&path).unwrap_or(path)
    };
    add_fields(
        arguments.into_iter().map(|(key, value)| (path(key), value)).collect(),
        notation,
        fields,
        &mut fitted,
    )?;
    let arguments = fitted.into_iter().map(|(path, label)| (path[prefix.len() + 1..].to_owned(), label));
    Ok(Some(ExpectedCall { arguments: arguments.collect(), tool }))
}

fn tool(written: Option<Value>, tools: &Tools) -> Result<Option<String>> {
    let names: Vec<_> = tools.names().collect();
    let name = match (&written, &names[..]) {
        (Some(Value::Null), _) => return Ok(None),
        (Some(Value::String(name)), _) => name.trim(),
        (None, [only]) => only,
        _ => return Err(CampaignError::new("this label names no `tool`", FORM)),
    };
    let alike = || names.iter().find(|offered| fold(offered) == fold(name));
    match names.iter().find(|offered| **offered == name).or_else(alike) {
        Some(offered) => Ok(Some((*offered).to_owned())),
        None if matches!(fold(name).as_str(), "null" | "none") => Ok(None),
        None => Err(CampaignError::new(format!("no tool is named {}", quoted(name)), suggest(name, &names))),
    }
}

fn structured(value: &Value) -> Value {
    match value.as_str() {
        Some(text) if text.eq_ignore_ascii_case("null") => Value::Null,
        text => text.and_then(literal::read).unwrap_or_else(|| value.clone()),
    }
}
