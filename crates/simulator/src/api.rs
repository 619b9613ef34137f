//! An exchange in terms that every API shares, and the way to each API's own form.

use axum::{
    http::{HeaderMap, StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};

use crate::{bucket::Admission, chat, output::Output};

#[derive(Clone, Copy, Debug)]
pub enum Api {
    Chat,
}

/// What a request asks for.
#[derive(Debug, Default)]
pub struct Question {
    pub model: String,
    /// The text of all messages.
    pub prompt: String,
    /// The tool to call, if one is offered.
    pub tool: Option<String>,
    pub output_cap: Option<u64>,
    /// Whether it holds an assistant turn.
    pub is_repair: bool,
}

pub struct Completion<'a> {
    /// The request's number, which makes ids fresh.
    pub number: u64,
    pub question: &'a Question,
    pub output: &'a Output,
    pub served_model: &'a str,
    pub fingerprint: Option<&'a str>,
    pub reply_id: Option<&'a str>,
}

/// An error of the provider's own.
#[derive(Debug)]
pub enum Denial {
    WrongKey(String),
    Malformed(String),
    UnknownModel(String),
    Throttled,
    TooLarge,
}

/// Four bytes to a token.
pub fn tokens(text: &str) -> u64 {
    text.len().div_ceil(4) as u64
}

impl Api {
    pub fn at(path: &str) -> Option<Self> {
        (path == "/v1/chat/completions").then_some(Self::Chat)
    }

    pub fn key(self, headers: &HeaderMap) -> Option<&str> {
        match self {
            Self::Chat => chat::key(headers),
        }
    }

    pub fn question(self, body: &[u8]) -> Result<Question, Denial> {
        match self {
            Self::Chat => chat::question(body),
        }
    }

    pub fn completion(self, completion: &Completion) -> Response {
        let body = match self {
            Self::Chat => chat::completion(completion),
        };
        json_reply(StatusCode::OK, body.to_string())
    }

    pub fn denial(self, denial: &Denial) -> Response {
        let (status, body) = match self {
            Self::Chat => chat::denial(denial),
        };
        json_reply(status, body.to_string())
    }

    pub fn quota_headers(self, admission: &Admission) -> Vec<(&'static str, String)> {
        match self {
            Self::Chat => chat::quota_headers(admission),
        }
    }

    /// A reply up to the first character of its answer.
    pub fn opening(self) -> &'static str {
        match self {
            Self::Chat => chat::OPENING,
        }
    }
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
        if let (Ok(name), Ok(value)) =
            (name.as_ref().parse::<axum::http::HeaderName>(), value.as_ref().parse())
        {
            reply.headers_mut().insert(name, value);
        }
    }
}
