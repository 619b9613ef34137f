//! A scriptable LLM provider over real HTTP on 127.0.0.1, for tests, benchmarks and the demo.
//!
//! The path of a request chooses the API: OpenAI's Chat Completions or Responses, Anthropic's Messages,
//! Gemini's `generateContent` or Bedrock's Converse. Each streams when it is asked to.

mod api;
mod bucket;
mod fault;
mod ledger;
mod listener;
mod output;
mod question;
mod script;
mod server;
mod stream;
mod ticket;

pub use ledger::{Recorded, Stats};
pub use script::{
    Behaviour, Failure, FaultRule, Quota, Script, SimulatedFault, StreamEnding, Streaming, Wrapping,
};
pub use server::Simulator;
pub use stream::frame;
pub use ticket::ticket_schema;
