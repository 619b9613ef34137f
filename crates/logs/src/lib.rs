//! Streams the answers out of a production log, in flat memory.
//!
//! `layout` tells how the log is laid out. `lines`, `values` and `table` cut it into records, and the modules
//! of `format` read one record each.

mod entry;
mod error;
mod format;
mod layout;
mod lines;
mod table;
mod time;
mod values;
mod window;

use std::io::Read;

pub use entry::{Entry, Unusable};
pub use error::LogError;
use layout::Layout;
use window::Window;

/// A longer record is a bad line.
pub const MAX_RECORD_BYTES: usize = 16 << 20;

/// The entries of a log, in its order. It ends after an error.
pub struct Log {
    window: Window,
    layout: Layout,
    first: Option<Entry>,
    failed: bool,
}

/// Reads as far as the first record, so that a log of the wrong kind, or with no record, is refused here.
pub fn read(input: impl Read + Send + 'static) -> Result<Log, LogError> {
    let mut window = Window::open(input)?;
    let layout = Layout::of(&mut window)?;
    let mut log = Log { window, layout, first: None, failed: false };
    log.first = Some(log.next().ok_or(LogError::Empty)??);
    Ok(log)
}

impl Iterator for Log {
    type Item = Result<Entry, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.first.is_some() || self.failed {
            return self.first.take().map(Ok);
        }
        let next = match &mut self.layout {
            Layout::Lines => lines::next(&mut self.window),
            Layout::Values(values) => values.next(&mut self.window),
            Layout::Table(table) => table.next(&mut self.window),
        };
        self.failed = next.is_err();
        next.transpose()
    }
}

#[cfg(test)]
mod tests;
