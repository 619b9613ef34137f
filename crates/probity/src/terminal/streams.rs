//! Standard output and standard error.

use std::{
    fmt::Display,
    io::{self, Write},
};

use super::style;
use crate::failure::{Failure, Result};

pub fn print(text: &str) -> Result<()> {
    written(anstream::stdout().write_all(text.as_bytes())).map(drop)
}

/// Returns whether anyone is still reading.
pub fn print_bytes(bytes: &[u8]) -> Result<bool> {
    written(io::stdout().write_all(bytes))
}

/// A reader that has had enough, such as `head`, is no error.
fn written(result: io::Result<()>) -> Result<bool> {
    match result.and_then(|()| io::stdout().flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Failure::incomplete(format!("cannot write the output: {error}"))),
    }
}

pub fn note(text: impl Display) {
    // With standard error gone there is nobody to tell.
    let _ = writeln!(anstream::stderr(), "{text}");
}

pub fn warn(text: &str) {
    note(format!("{} {text}", style::caution("warning:")));
}
