//! Streams the answers out of a production log, in flat memory.

mod entry;

use std::io::{self, Read};

pub use entry::{Entry, Unusable};

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("cannot read the log: {0}")]
    Io(#[from] io::Error),
}

pub struct Log;

pub fn read(_input: impl Read + Send + 'static) -> Result<Log, LogError> {
    Err(io::Error::from(io::ErrorKind::Unsupported).into())
}

impl Iterator for Log {
    type Item = Result<Entry, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        None
    }
}
