//! The messages of OpenTelemetry's protocol, OTLP.
//!
//! [`split`] turns an export request of any size, in either encoding, into small requests in OTLP's JSON form,
//! which is what `probity-logs` reads. `wire` cuts protobuf into fields, `schema` names them, and `transcode`
//! writes them as JSON. `pieces` gathers the records, and [`reply`] holds what a server answers.
//!
//! Generated types would be simpler, but they can take a hundred times the memory of the request, and one invalid
//! string would make them refuse all of it.

mod pieces;
pub mod reply;
mod schema;
mod transcode;
mod wire;

use pieces::Pieces;
pub use pieces::{MAX_RECORD_BYTES, PIECE_BYTES};
use probity_provider::Json;
use schema::Message;
use serde::de::IgnoredAny;
use wire::Malformed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Traces,
    Logs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Protobuf,
    Json,
}

#[derive(Debug, PartialEq)]
pub enum SplitError<E> {
    /// Why this is no export request.
    Unreadable(String),
    /// What `take` returned.
    Stopped(E),
}

impl<E> From<Malformed> for SplitError<E> {
    fn from(_: Malformed) -> Self {
        Self::Unreadable("the body is cut off, or is not OTLP's protobuf".to_owned())
    }
}

/// Hands `take` the request's records in order, as requests in JSON of about [`PIECE_BYTES`] at most. Returns how
/// many records it left out, for being malformed, nested too deeply or larger than [`MAX_RECORD_BYTES`].
pub fn split<E>(
    signal: Signal,
    encoding: Encoding,
    request: &[u8],
    mut take: impl FnMut(Vec<u8>) -> Result<(), E>,
) -> Result<u64, SplitError<E>> {
    let mut pieces = Pieces::new(signal.lists(), request.len(), &mut take);
    match encoding {
        Encoding::Protobuf => read_protobuf(signal, request, &mut pieces)?,
        Encoding::Json => read_json(signal, request, &mut pieces)?,
    }
    pieces.finish()
}

impl Signal {
    /// The keys of a request's three nested lists.
    fn lists(self) -> [&'static str; 3] {
        match self {
            Self::Traces => ["resourceSpans", "scopeSpans", "spans"],
            Self::Logs => ["resourceLogs", "scopeLogs", "logRecords"],
        }
    }
}

/// Both signals nest alike: field 1 describes a resource or a scope, and field 2 lists what it holds.
fn read_protobuf<E>(signal: Signal, request: &[u8], pieces: &mut Pieces<E>) -> Result<(), SplitError<E>> {
    let kind = if signal == Signal::Traces { Message::Span } else { Message::LogRecord };
    let description = |kind, holder| {
        let message = wire::messages(holder, 1).next().unwrap_or(Ok(&[]));
        message.and_then(|message| transcode::to_json(kind, message)).ok()
    };
    for resource in wire::messages(request, 1) {
        let resource = resource?;
        pieces.start_resource(description(Message::Resource, resource));
        for scope in wire::messages(resource, 2) {
            let scope = scope?;
            pieces.start_scope(description(Message::Scope, scope));
            for record in wire::messages(scope, 2) {
                pieces.add(transcode::to_json(kind, record?).ok().as_deref())?;
            }
        }
    }
    Ok(())
}

fn read_json<E>(signal: Signal, request: &[u8], pieces: &mut Pieces<E>) -> Result<(), SplitError<E>> {
    let [resources, scopes, records] = signal.lists();
    let text = request.strip_prefix("\u{feff}".as_bytes()).unwrap_or(request);
    let request = Json::whole(text);
    let list = request.get(resources);
    let is_empty =
        request.is_object() && request.members().all(|(key, list)| key.is(resources) && list.is_null());
    if !list.is_array() && !is_empty {
        return Err(SplitError::Unreadable(match serde_json::from_slice::<IgnoredAny>(text) {
            Err(error) => format!("the body is not JSON: {error}"),
            Ok(_) => format!("the body has no list `{resources}`; send other logs to /api/v1/ingest"),
        }));
    }
    let description = |json: Json| Some(if json.is_object() { json.raw() } else { b"{}" }.to_vec());
    for resource in list.items() {
        pieces.start_resource(description(resource.get("resource")));
        for scope in resource.get(scopes).items() {
            pieces.start_scope(description(scope.get("scope")));
            for record in scope.get(records).items() {
                pieces.add(record.is_object().then(|| record.raw()))?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;
