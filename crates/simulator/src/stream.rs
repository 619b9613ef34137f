//! Sends a reply as a stream. Each API's events are derived from the whole reply, so the two always agree.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod responses;

use std::io;

use axum::{
    body::{Body, Bytes, to_bytes},
    http::{HeaderValue, Uri, header::CONTENT_TYPE},
    response::Response,
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::Value;

use crate::{StreamEnding, Streaming, fault};

pub use self::bedrock::frame;

/// One API's form of a stream.
trait Form: Sync {
    fn events(&self, reply: &Value, chunk_chars: usize) -> Vec<Bytes>;

    fn error(&self, message: &str) -> Bytes;

    fn content_type(&self) -> &'static str {
        "text/event-stream"
    }
}

/// A request that asks for a stream.
pub struct StreamRequest {
    /// Where the same request would go for a whole reply.
    pub unstreamed_path: String,
    form: &'static dyn Form,
}

impl StreamRequest {
    pub fn of(uri: &Uri, body: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Options {
            stream: bool,
            #[serde(default)]
            stream_options: Value,
        }
        let path = uri.path();
        // Without `alt=sse`, Gemini sends one JSON array, which is not simulated.
        if let Some(model) =
            path.strip_suffix(":streamGenerateContent").filter(|_| uri.query() == Some("alt=sse"))
        {
            return Some(Self { unstreamed_path: format!("{model}:generateContent"), form: &gemini::Gemini });
        }
        if let Some(model) = path.strip_suffix("/converse-stream") {
            return Some(Self { unstreamed_path: format!("{model}/converse"), form: &bedrock::Bedrock });
        }
        let options = serde_json::from_slice::<Options>(body).ok().filter(|options| options.stream)?;
        let form: &dyn Form = match path.rsplit('/').next()? {
            "completions" if options.stream_options["include_usage"] == true => {
                &chat::Chat { with_usage: true }
            }
            "completions" => &chat::Chat { with_usage: false },
            "responses" => &responses::Responses,
            "messages" => &anthropic::Anthropic,
            _ => return None,
        };
        Some(Self { unstreamed_path: path.to_owned(), form })
    }

    /// `number` is the request's, from 1. A stream without an end ends when `stopped` does.
    pub async fn answer(
        &self,
        whole: Response,
        streaming: &Streaming,
        number: u64,
        stopped: impl Future<Output = ()> + Send + 'static,
    ) -> Response {
        let whole = to_bytes(whole.into_body(), usize::MAX).await.unwrap_or_default();
        let mut events =
            self.form.events(&serde_json::from_slice(&whole).unwrap_or_default(), streaming.chunk_chars);
        let turn = (number as usize - 1).checked_rem(streaming.endings.len());
        let ending = turn.map_or(StreamEnding::Complete, |turn| streaming.endings[turn]);
        if ending != StreamEnding::Complete {
            events.truncate(events.len() / 2);
        }
        if ending == StreamEnding::Error {
            events.push(self.form.error("The simulated stream failed."));
        }
        let last = events.last().cloned().unwrap_or_default();
        // The pause makes the server send each event by itself.
        let events = stream::iter(events).then(async |event| {
            tokio::task::yield_now().await;
            event
        });
        let mut reply = match ending {
            StreamEnding::Cut => fault::cut_after(events),
            StreamEnding::Stall => fault::cut_after(events.chain(stream::pending()).take_until(stopped)),
            StreamEnding::Endless => fault::cut_after(events.chain(stream::repeat(last)).take_until(stopped)),
            _ => Response::new(Body::from_stream(events.map(io::Result::Ok))),
        };
        reply.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(self.form.content_type()));
        reply
    }
}

/// Of a string. Anything else has none.
fn pieces(text: &Value, chunk_chars: usize) -> Vec<String> {
    let characters = Vec::from_iter(text.as_str().unwrap_or_default().chars());
    characters.chunks(chunk_chars.max(1)).map(String::from_iter).collect()
}

/// Of arguments that the whole reply holds as an object. An empty one is not written out.
fn pieces_of_object(arguments: &Value, chunk_chars: usize) -> Vec<String> {
    match arguments.as_object().is_some_and(|fields| fields.is_empty()) {
        true => vec![String::new()],
        false => pieces(&arguments.to_string().into(), chunk_chars),
    }
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

/// A copy of an object, with the members of `changes` in place of its own.
fn with(object: &Value, changes: Value) -> Value {
    let mut fields = object.as_object().cloned().unwrap_or_default();
    fields.extend(changes.as_object().cloned().unwrap_or_default());
    fields.into()
}

/// A server-sent event, named after its `type` if it has one.
fn sse(event: &Value) -> Bytes {
    let name = event["type"].as_str().map(|name| format!("event: {name}\n"));
    format!("{}data: {event}\n\n", name.unwrap_or_default()).into()
}
