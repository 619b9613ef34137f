//! One HTTP call to an LLM provider, and what its reply means. It never retries.
//!
//! A [`Client`] turns a [`Request`] into a body through the [`Protocol`] of its endpoint's API, which has a file in
//! `api`, and sends it. `reply` reads what comes back: the same protocol finds the model's [`Completion`], or
//! `errors` names the fault, and `signals` reads the rate limits. Keys are scrubbed from the [`Reply`].
//! `stream` first puts the events of a streamed reply together into a whole one.
//!
//! An [`AppClient`] calls a team's own service or program in place of a model. `identity` gets and renews a cloud's
//! credentials, which take the place of a key.

mod api;
mod app;
mod blocks;
mod body;
mod child;
mod client;
mod completion;
mod errors;
mod finish;
mod headers;
mod identity;
mod json;
mod key;
mod limits;
mod model_failure;
mod offer;
mod protocol;
mod reply;
mod request;
mod setup;
mod signals;
mod stream;
mod transport;
mod usage;
mod vertex;

pub use api::protocol;
pub use app::AppClient;
pub use blocks::data_url;
pub use body::Body;
pub use child::{ProcessGroup, child_command, without_inherited_keys};
pub use client::Client;
pub use completion::{Completion, ToolCall};
pub use errors::kind_by_status;
pub use json::Json;
pub use limits::refusal;
pub use model_failure::failed_generation_in;
pub use protocol::{Facts, Owner, Protocol};
pub use reply::{Reply, read_stored};
pub use request::Request;
pub use setup::SetupError;
pub use signals::read as read_signals;
pub use stream::{assemble, refused_stream};
pub use transport::{builder as client_builder, install_tls};
