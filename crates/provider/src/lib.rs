//! One HTTP call to an LLM provider, and what its reply means. It never retries.

mod anthropic;
mod body;
mod chat;
mod client;
mod errors;
mod json;
mod key;
mod reply;
mod responses;
mod said;
mod signals;
mod transport;

pub use client::{Client, Request, SetupError};
pub use json::Json;
pub use reply::{Reply, read_stored};
pub use transport::install_tls;
