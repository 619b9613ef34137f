//! One HTTP call to an LLM provider, and what its reply means. It never retries.

mod body;
mod chat;
mod client;
mod errors;
mod json;
mod key;
mod reply;
mod signals;
mod transport;

pub use client::{Client, Request, SetupError};
pub use reply::Reply;
pub use transport::install_tls;
