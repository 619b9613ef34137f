//! One HTTP call to an LLM provider, and what its reply means. It never retries.

mod anthropic;
mod bedrock;
mod body;
mod chat;
mod client;
mod errors;
mod finish;
mod gemini;
mod headers;
mod json;
mod key;
mod model_failure;
mod offer;
mod reply;
mod request;
mod responses;
mod said;
mod signals;
mod transport;
mod usage;

pub use client::{Client, SetupError};
pub use json::Json;
pub use model_failure::failed_generation_in;
pub use reply::{Reply, read_stored};
pub use request::Request;
pub use said::{Said, ToolCall};
pub use signals::read as read_signals;
pub use transport::install_tls;
