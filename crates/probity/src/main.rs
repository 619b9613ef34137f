//! The `probity` command: arguments, wiring and terminal output.

mod arguments;
mod commands;
mod failure;
mod local;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use tracing_subscriber::EnvFilter;

use crate::arguments::Arguments;

#[tokio::main]
async fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let filter = EnvFilter::try_from_env("PROBITY_LOG").unwrap_or_else(|_| EnvFilter::new("error"));
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(anstream::stderr).init();
    commands::dispatch(arguments).await.unwrap_or_else(|failure| failure.explain()).into()
}
