//! The `output` of a plain record: the model's own text, or whatever a program logged in its place.

use probity_domain::{Answer, text};
use probity_provider::{Completion, Json};
use serde_json::{Map, Value, json};

use super::{captured, envelope, failure::Failure, logged, message};
use crate::{
    Entry, Unusable,
    alteration::{SHORTENED, marks_a_cut},
    request::Request,
};

const ERROR_KEYS: [&str; 6] =
    ["error", "error_type", "error_message", "exception", "error.type", "exception.type"];
/// What a table holds where there was no error.
const NO_ERROR: [&str; 11] = ["", "0", "-", "false", "no", "none", "null", "nan", "n/a", "ok", "{}"];
const BARE_MESSAGE: &str = "the output is a message in a string, which either the model or its logger wrote; \
    log the message's content, or the message as an object";

#[derive(Default)]
pub struct Output {
    pub bytes: Option<Vec<u8>>,
    /// It is an object or an array, and no string.
    pub is_nested: bool,
    pub finish_reason: Option<String>,
}

impl Output {
    pub fn read_into(self, mut entry: Entry) -> Entry {
        let is_blank = self.bytes.as_ref().is_none_or(|bytes| bytes.trim_ascii().is_empty());
        let instead = is_blank.then(|| self.answer_elsewhere(&entry.variables)).flatten();
        let opened = self.bytes.as_ref().and_then(|bytes| self.open(bytes));
        let mut variables = entry.variables.iter();
        let is_marked = variables.any(|(name, value)| marks_a_cut(name.as_bytes(), || json_in(value)));
        let written =
            self.bytes.map(|bytes| logged::answer(bytes, self.finish_reason).and_then(captured::intact));
        let answer = match (instead, opened, written) {
            _ if is_marked => Err(Unusable::unreadable(SHORTENED)),
            (Some(answer), ..) | (None, None, Some(answer)) => answer,
            (None, Some(opened), written) => {
                entry.unopened = written.and_then(Result::ok).map(Box::new);
                opened
            }
            (None, None, None) => Err(Unusable::bad_line(no_output(&entry.variables))),
        };
        let served_model = answer.as_ref().ok().and_then(|answer| answer.served_model.clone());
        let latency = entry
            .variables
            .get("latency_ms")
            .and_then(|millis| str::from_utf8(&json_in(millis)).ok()?.trim().parse::<f64>().ok());
        let latency_ms = latency.filter(|millis| *millis > 0.0).map(|millis| millis.ceil() as u32);
        request_in(&entry.variables).into_entry(Entry {
            model: entry.model.or(served_model),
            answer,
            latency_ms,
            ..entry
        })
    }

    /// `None` unless `bytes` are an envelope.
    fn open(&self, bytes: &[u8]) -> Option<Result<Answer, Unusable>> {
        let (sign, ending) = (envelope::sign_in(bytes), self.finish_reason.clone());
        // A model may write a tool call or a list of parts as its text, and that is then its answer.
        if sign.is_none() && !self.is_nested {
            let is_message =
                memchr::memmem::find(bytes, b"\"role\"").is_some() && message::is_message(Json::whole(bytes));
            return is_message.then(|| Err(Unusable::unreadable(BARE_MESSAGE)));
        }
        captured::wrapped(Json::whole(bytes), ending)
            .or_else(|| Some(Err(captured::unknown_envelope(&sign?))))
    }

    /// A record without text may hold tool calls, reasoning, or the error that came in place of an answer.
    fn answer_elsewhere(&self, variables: &Map<String, Value>) -> Option<Result<Answer, Unusable>> {
        let calls = variables.get("tool_calls").map(json_in);
        let calls = calls.and_then(|calls| serde_json::from_slice::<Vec<Value>>(&calls).ok());
        if let Some(calls) = calls.filter(|calls| !calls.is_empty()) {
            let message = json!({"tool_calls": calls}).to_string();
            return Some(message::answer_of(Json::whole(message.as_bytes()), self.finish_reason.clone()));
        }
        let errors = ERROR_KEYS.iter().filter_map(|key| variables.get(*key)).flat_map(|error| match error {
            Value::Object(parts) => parts.values().collect(),
            Value::Array(parts) => parts.iter().collect(),
            error => vec![error],
        });
        let words = errors.map(|error| String::from_utf8_lossy(&json_in(error)).trim().to_owned());
        let failure =
            Failure::saying(words.filter(|words| !NO_ERROR.contains(&words.to_lowercase().as_str())));
        if !failure.messages.is_empty() {
            let answer = failure.answer(None);
            // Beside empty text, an unknown error may be the program's own complaint about that text.
            if answer.is_ok() || failure.is_an_outage() || self.bytes.is_none() {
                return Some(answer);
            }
        }
        let reasoning =
            ["reasoning_content", "reasoning"].iter().find_map(|key| variables.get(*key)?.as_str())?;
        let completion = Completion { reasoning: reasoning.into(), ..Completion::default() };
        self.bytes
            .is_some()
            .then(|| completion.logged(self.finish_reason.clone()).map_err(Unusable::unanswered))
    }
}

/// An `input` that is a bare text is no request: a prompt that the record does not hold was put around it.
fn request_in(variables: &Map<String, Value>) -> Request {
    let structured = |name: &str| match variables.get(name)? {
        Value::String(text) if text.starts_with(['[', '{']) => serde_json::from_str(text).ok(),
        value => (value.is_array() || value.is_object()).then(|| value.clone()),
    };
    let has_turns = |value: &Value| value.get("messages").unwrap_or(value)[0].get("role").is_some();
    let mut request = Request::default();
    let body = structured("request")
        .filter(|body| has_turns(body) || body.get("model").is_some() || body.get("contents").is_some());
    let conversations = ["messages", "input", "prompt"].into_iter().filter_map(structured).filter(has_turns);
    body.into_iter().chain(conversations).for_each(|logged| request.add(logged));
    let beside = ["tools", "tool_choice", "response_format"].into_iter();
    let beside =
        beside.chain(["system", "temperature", "max_tokens"].into_iter().filter(|_| request.has_messages()));
    let beside = beside.filter_map(|name| {
        Some((name.to_owned(), structured(name).or_else(|| variables.get(name).cloned())?))
    });
    request.add_parameters(Map::from_iter(beside).into());
    request
}

/// A table holds JSON as text.
fn json_in(variable: &Value) -> Vec<u8> {
    variable.as_str().map_or_else(|| variable.to_string(), str::to_owned).into_bytes()
}

fn no_output(variables: &Map<String, Value>) -> String {
    let others: Vec<_> =
        variables.keys().take(5).map(|name| format!("`{}`", text::one_line(name, 40))).collect();
    let others =
        if others.is_empty() { String::new() } else { format!(" (the record has {})", others.join(", ")) };
    format!("`output` is missing or null{others}; put the model's text there")
}
