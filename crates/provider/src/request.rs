//! What is sent: an API's own fields, with the user's `params` on top.

use std::{borrow::Cow, fmt::Display};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use probity_domain::{Content, Fault, FaultKind, Format, Message, Mode, Model, Prompt, RepairTurn, Role};
use serde_json::{Map, Value, json};

use crate::blocks::{Block, Turn, arguments};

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
    /// The prompt's, and then those of any repairs.
    pub(crate) fn messages(&self) -> Vec<Cow<'a, Message>> {
        let repairs = self.repairs.iter().flat_map(|turn| {
            let answer = if turn.answer.trim().is_empty() { BLANK_ANSWER } else { &turn.answer };
            [Message::of(Role::Assistant, answer), Message::of(Role::User, &turn.feedback)]
        });
        self.prompt.messages.iter().map(Cow::Borrowed).chain(repairs.map(Cow::Owned)).collect()
    }

    /// For the APIs that give it a field of its own, which must not be blank.
    pub(crate) fn system(&self) -> Option<String> {
        let system =
            self.prompt.messages.iter().filter(|message| message.role == Role::System).map(Message::text);
        system.filter(|text| !text.trim().is_empty()).reduce(|all, next| format!("{all}\n\n{next}"))
    }

    /// For those APIs, whose two sides also take turns. A tool's result is on the user's side.
    pub(crate) fn turns(&self, mut write: impl FnMut(Block) -> Value) -> Vec<Turn> {
        let mut turns = Vec::<Turn>::new();
        for message in self.messages().iter().filter(|message| message.role != Role::System) {
            let mut blocks = Vec::new();
            match &message.result_of {
                Some(call) => blocks.push(write(Block::Result(call, &message.text()))),
                None => {
                    let is_alone = message.content.len() == 1 && message.tool_calls.is_empty();
                    blocks.extend(message.content.iter().filter_map(|content| match content {
                        Content::Text(text) => {
                            (is_alone || !text.trim().is_empty()).then(|| write(Block::Text(text)))
                        }
                        Content::File(file) => Some(write(Block::File(file))),
                    }));
                }
            }
            blocks.extend(
                message
                    .tool_calls
                    .iter()
                    .map(|call| write(Block::Call(call, arguments(call).unwrap_or_default()))),
            );
            let is_model = message.role == Role::Assistant;
            match turns.last_mut().filter(|turn| turn.is_model == is_model) {
                Some(turn) => turn.blocks.append(&mut blocks),
                None => turns.push(Turn { is_model, blocks }),
            }
        }
        turns
    }

    /// A recorded request is asked as it was, unless the model has a mode of its own and the request no tools.
    pub(crate) fn format(&self, missing_modes: &[Mode]) -> Option<Format> {
        if self.model.mode != Mode::Prompt && self.prompt.tools.is_none() {
            return None;
        }
        let recorded = self.prompt.format.clone().filter(|format| !missing_modes.contains(&format.mode));
        Some(recorded.unwrap_or(Format { mode: Mode::Prompt, name: None, strict: false }))
    }
}

/// Gives a mode's fields a recorded schema's name and strictness.
pub fn as_recorded(fields: &mut Value, format: &Format) {
    for (key, value) in fields.as_object_mut().into_iter().flatten() {
        match (key.as_str(), &format.name) {
            ("name", Some(name)) => *value = json!(name),
            ("strict", _) => *value = json!(format.strict),
            _ => as_recorded(value, format),
        }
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
    mode: Mode,
    moves: &[Move],
    request: &Request,
) -> Result<Value, Fault> {
    let schema_at = fill(&mut mode_fields, request.prompt.schema.as_ref().unwrap_or(request.schema));
    merge(&mut body, mode_fields);
    let schema_in = |body: &Value| body.pointer(schema_at.as_ref()?).map(Value::to_string);
    let schema = schema_in(&body);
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
pub fn merge(target: &mut Value, addition: Value) {
    match (target, addition) {
        (Value::Object(target), Value::Object(addition)) => {
            for (name, value) in addition {
                merge(target.entry(name).or_insert(Value::Null), value);
            }
        }
        (target, addition) => *target = addition,
    }
}
