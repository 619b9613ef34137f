//! What is sent: an API's own fields, with the user's `params` on top.

use std::fmt::Display;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use probity_domain::{Fault, FaultKind, Model, Prompt, RepairTurn};
use serde_json::{Map, Value, json};

/// The APIs demand a name for a schema and for a tool.
pub const NAME: &str = "answer";
/// Placeholders in a mode's fields. Inside `json!`, the schema itself would pass through a serialiser.
pub const SCHEMA: &str = "<schema>";
pub const SCHEMA_AS_TEXT: &str = "<schema as text>";
/// Stands for a blank answer in a repair, since several APIs refuse an empty turn.
const BLANK_ANSWER: &str = "(empty)";

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub model: &'a Model,
    pub schema: &'a Value,
    pub prompt: &'a Prompt,
    /// Earlier answers that failed, each with its feedback. They follow the prompt as plain text in every mode.
    pub repairs: &'a [RepairTurn],
}

impl<'a> Request<'a> {
    /// The role and text of each turn. `assistant` is the API's name for the model's role.
    pub(crate) fn turns(&self, assistant: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let repairs = self.repairs.iter().flat_map(move |turn| {
            let answer = if turn.answer.trim().is_empty() { BLANK_ANSWER } else { &turn.answer };
            [(assistant, answer), ("user", &turn.feedback)]
        });
        [("user", self.prompt.user.as_str())].into_iter().chain(repairs)
    }

    /// For the APIs that give it a field of its own, which must not be blank.
    pub(crate) fn system(&self) -> Option<&'a str> {
        self.prompt.system.as_deref().filter(|system| !system.trim().is_empty())
    }
}

/// A setting's common name, and the group and name under which an API wants it.
pub type Move = (&'static str, &'static str, &'static str);

pub fn segment(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Adds a mode's fields with the schema in its place, and then `params`, which must leave the schema alone.
pub fn complete(
    mut body: Value,
    mut mode_fields: Value,
    moves: &[Move],
    request: &Request,
) -> Result<Value, Fault> {
    let schema_at = fill(&mut mode_fields, request.schema);
    merge(&mut body, mode_fields);
    let schema_in = |body: &Value| body.pointer(schema_at.as_ref()?).map(Value::to_string);
    let (schema, mode) = (schema_in(&body), request.model.mode);
    apply(&mut body, &request.model.params, moves);
    if schema_in(&body) != schema {
        let words = format!("`params` would change the schema that `{mode}` mode sends; take it out of them");
        return Err(Fault::new(FaultKind::Rejected, words));
    }
    Ok(body)
}

/// Replaces the placeholder, if there is one, and returns a JSON pointer to its place.
fn fill(fields: &mut Value, schema: &Value) -> Option<String> {
    let below = |step: &dyn Display, part: &mut Value| Some(format!("/{step}{}", fill(part, schema)?));
    *fields = match fields {
        Value::Object(members) => return members.iter_mut().find_map(|(key, part)| below(key, part)),
        Value::Array(items) => return items.iter_mut().zip(0..).find_map(|(part, at)| below(&at, part)),
        Value::String(text) if text == SCHEMA => schema.clone(),
        Value::String(text) if text == SCHEMA_AS_TEXT => schema.to_string().into(),
        _ => return None,
    };
    Some(String::new())
}

/// A setting under the API's own name comes last, so it wins over the common name.
fn apply(body: &mut Value, params: &Map<String, Value>, moves: &[Move]) {
    let mut params = params.clone();
    for &(common, group, name) in moves {
        let value = match params.shift_remove(common) {
            Some(Value::String(one)) if common == "stop" => json!([one]),
            Some(value) => value,
            None => continue,
        };
        merge(&mut body[group][name], value);
    }
    merge(body, Value::Object(params));
}

/// Objects are merged key by key. Anything else is replaced.
fn merge(target: &mut Value, addition: Value) {
    match (target, addition) {
        (Value::Object(target), Value::Object(addition)) => {
            for (name, value) in addition {
                merge(target.entry(name).or_insert(Value::Null), value);
            }
        }
        (target, addition) => *target = addition,
    }
}
