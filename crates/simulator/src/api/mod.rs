//! An exchange in terms that every API shares, and the way to each API's own form.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod openai;
mod responses;

use std::time::UNIX_EPOCH;

use axum::{
    http::{
        HeaderMap, HeaderName, StatusCode,
        header::{AUTHORIZATION, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{
    Failure,
    bucket::Admission,
    output::{Intent, Output},
    question::Question,
};

/// One API's wire form.
pub trait Api: Sync {
    fn serves(&self, path: &str) -> bool;

    fn key<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        bearer(headers)
    }

    fn question(&self, request: &Incoming) -> Result<Question, Denial>;

    fn completion(&self, completion: &Completion) -> Response;

    fn denial(&self, denial: &Denial) -> Response;

    fn quota_headers(&self, _: &Admission) -> Vec<(String, String)> {
        Vec::new()
    }

    fn request_id_header(&self) -> Option<&'static str>;

    /// A reply up to the first character of its answer.
    fn opening(&self) -> &'static str;
}

pub fn at(path: &str) -> Option<&'static dyn Api> {
    let apis: [&dyn Api; 5] =
        [&chat::Chat, &responses::Responses, &anthropic::Anthropic, &gemini::Gemini, &bedrock::Bedrock];
    apis.into_iter().find(|api| api.serves(path))
}

pub struct Incoming<'a> {
    pub path: &'a str,
    pub headers: &'a HeaderMap,
    pub body: &'a [u8],
}

impl Incoming<'_> {
    fn json<T: DeserializeOwned>(&self) -> Result<T, Denial> {
        serde_json::from_slice(self.body).map_err(|error| Denial::Malformed(error.to_string()))
    }
}

pub struct Completion<'a> {
    /// The request's number, which makes ids fresh.
    pub number: u64,
    pub question: &'a Question,
    pub output: &'a Output,
    pub reasoning: Option<&'a str>,
    pub served_model: &'a str,
    pub fingerprint: Option<&'a str>,
    pub reply_id: Option<&'a str>,
}

/// Tokens of one call.
struct Usage {
    input: u64,
    answer: u64,
    reasoning: u64,
    /// The answer and the reasoning.
    output: u64,
    total: u64,
}

/// An answer in an API that carries a tool's arguments as an object.
enum Parsed<'a> {
    Text,
    Call(&'a str, Map<String, Value>),
    Refusal,
    Truncated,
    /// Also a call whose arguments are no object, since such an API cannot carry them.
    GenerationFailed,
}

/// A part of a scripted reply to a request with tools.
#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Piece {
    Text { text: String },
    Call { name: String, arguments: Value },
}

impl Completion<'_> {
    /// The API's own form of each [`Piece`], if the script lists some. `call` takes an id, a name and arguments.
    fn pieces(
        &self,
        text: impl Fn(&str) -> Value,
        call: impl Fn(String, &str, &Value) -> Value,
    ) -> Option<Vec<Value>> {
        let pieces: Vec<Piece> = serde_json::from_str(self.tool().map(|_| &self.output.text)?).ok()?;
        let written = pieces.iter().enumerate().map(|(position, piece)| match piece {
            Piece::Text { text: words } => text(words),
            Piece::Call { name, arguments } => {
                call(format!("call_{}_{position}", self.number), name, arguments)
            }
        });
        (!pieces.is_empty()).then(|| written.collect())
    }
    fn fails_by(&self, failure: Failure) -> bool {
        self.output.intent == Intent::Fail(failure)
    }

    /// The tool that the model calls, unless it writes a message.
    fn tool(&self) -> Option<&str> {
        let writes = self.fails_by(Failure::NoJson) || self.fails_by(Failure::Refusal);
        self.question.tool.as_deref().filter(|_| !writes)
    }

    fn parsed(&self) -> Parsed<'_> {
        match (self.output.intent, self.tool()) {
            (Intent::Fail(Failure::Refusal), _) => Parsed::Refusal,
            (Intent::Fail(Failure::Truncated), _) => Parsed::Truncated,
            (Intent::Fail(Failure::GenerationFailed), _) => Parsed::GenerationFailed,
            (_, None) => Parsed::Text,
            (_, Some(tool)) => serde_json::from_str(&self.output.text)
                .map_or(Parsed::GenerationFailed, |arguments| Parsed::Call(tool, arguments)),
        }
    }

    fn usage(&self) -> Usage {
        let input = tokens(&self.question.prompt);
        let answer = tokens(&self.output.text);
        let reasoning = self.reasoning.map_or(0, tokens);
        Usage { input, answer, reasoning, output: answer + reasoning, total: input + answer + reasoning }
    }

    fn id(&self, prefix: &str) -> String {
        // The time keeps ids fresh from one simulator to the next.
        let micros = UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        self.reply_id.map_or_else(|| format!("{prefix}sim-{micros:x}-{}", self.number), str::to_owned)
    }
}

/// An error of the provider's own.
#[derive(Debug)]
pub enum Denial {
    WrongKey(String),
    Malformed(String),
    UnknownModel(String),
    /// With the state of the quota, unless the script keeps that secret.
    Throttled(Option<Admission>),
    TooLarge,
}

/// Four bytes to a token.
fn tokens(text: &str) -> u64 {
    text.len().div_ceil(4) as u64
}

/// Joins contents that are each a string, or a list of parts with a `text`.
fn prompt<'a>(contents: impl IntoIterator<Item = &'a Value>) -> String {
    let texts = contents.into_iter().flat_map(|content| match content {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => Vec::from_iter(content.as_str()),
    });
    texts.collect::<Vec<_>>().join("\n")
}

#[derive(serde::Deserialize)]
struct Message {
    #[serde(default)]
    role: String,
    #[serde(default)]
    content: Value,
}

impl Message {
    fn is_answer(&self) -> bool {
        self.role == "assistant"
    }
}

#[derive(serde::Deserialize)]
struct Named {
    name: String,
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    header(headers, AUTHORIZATION.as_str())?.strip_prefix("Bearer ")
}

pub fn json_reply(status: StatusCode, body: impl IntoResponse) -> Response {
    (status, [(CONTENT_TYPE, "application/json")], body).into_response()
}

/// Leaves out any that HTTP cannot carry.
pub fn add_headers(
    reply: &mut Response,
    headers: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) {
    for (name, value) in headers {
        if let (Ok(name), Ok(value)) = (name.as_ref().parse::<HeaderName>(), value.as_ref().parse()) {
            reply.headers_mut().insert(name, value);
        }
    }
}
