//! What the store needs of a database's driver.
//!
//! The futures are boxed, as an `async fn` is compiled again in every crate that awaits it, with its driver below it.

use std::sync::Arc;

use futures_util::future::BoxFuture;

use crate::{Result, dialect::Dialect, row::Row, sql::Statement};

pub(crate) const READERS: u32 = 8;

pub(crate) type SharedPool = Arc<dyn Pool>;

pub(crate) trait Pool: Send + Sync {
    fn dialect(&self) -> Dialect;

    /// Waits for as long as all are in use.
    fn acquire(&self) -> BoxFuture<'_, Result<Box<dyn Connection>>>;

    /// Waits for the connections that are in use.
    fn close(&self) -> BoxFuture<'_, ()>;
}

/// Dropping one returns it to its pool.
pub(crate) trait Connection: Send {
    /// The rows of each statement.
    fn run(&mut self, statements: Vec<Statement>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>>;

    /// Any number of statements that take no values.
    fn run_script(&mut self, script: &'static str) -> BoxFuture<'_, Result<()>>;

    /// For a connection whose state is unknown. Closing it rolls back.
    fn discard(self: Box<Self>);
}
