//! A scriptable LLM provider over real HTTP on 127.0.0.1, for tests, benchmarks and the demo.

mod api;
mod bucket;
mod chat;
mod fault;
mod ledger;
mod listener;
mod output;
mod script;
mod server;
mod ticket;

pub use ledger::{Recorded, Stats};
pub use script::{Behaviour, Failure, FaultRule, Quota, Script, SimulatedFault, Wrapping};
pub use server::Simulator;
pub use ticket::ticket_schema;
