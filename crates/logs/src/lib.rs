//! Streams the answers out of a production log, in flat memory.
//!
//! `layout` tells how the log is laid out. `lines`, `values` and `table` cut it into records, and the modules
//! of `format` read one record each. `deduplicator` merges the records of a call that was logged twice, and
//! `day_order` settles dates such as `03/04/2026`. `read_ahead` does all that on a thread of its own, and
//! `live` reads an app's requests with the same parts.

mod alteration;
pub mod date;
mod day_order;
mod deduplicator;
mod entry;
mod error;
mod format;
mod item;
mod layout;
mod lines;
mod live;
mod marks;
mod origin;
mod read_ahead;
mod request;
mod table;
mod time;
mod values;

use std::io::Read;

use day_order::DayOrder;
use deduplicator::{Deduplicator, Models};
pub use deduplicator::{LeftOut, plain_name};
use encoding_rs_io::DecodeReaderBytesBuilder;
use entry::MAX_RECORD_BYTES;
pub use entry::{Entry, Unusable};
pub use error::LogError;
use layout::Layout;
pub use live::{Delivery, LiveReader, Part, PartKind};
pub use marks::Marks;
pub use origin::Origin;
use probity_reader::Window;
pub use read_ahead::ReadAhead;

/// The entries of a log, in its order. It ends after an error.
pub struct Log {
    window: Window,
    layout: Layout,
    deduplicator: Deduplicator,
    day_order: DayOrder,
    first: Option<Entry>,
    has_records: bool,
    ended: bool,
    /// It comes after the entries that were read before it.
    error: Option<LogError>,
}

/// Reads as far as the first entry, so that a log of the wrong kind, or with no entry, is refused here.
pub fn read(input: impl Read + Send + 'static) -> Result<Log, LogError> {
    read_knowing(input, Models::default())
}

fn read_knowing(input: impl Read + Send + 'static, models: Models) -> Result<Log, LogError> {
    // UTF-8 passes untouched, since invalid bytes in an answer are evidence.
    let input = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut window = Window::open(input, MAX_RECORD_BYTES)?;
    let mut log = Log {
        layout: Layout::of(&mut window)?,
        window,
        deduplicator: Deduplicator::knowing(models),
        day_order: DayOrder::default(),
        first: None,
        has_records: false,
        ended: false,
        error: None,
    };
    let first = log.next();
    log.first =
        Some(first.ok_or(if log.has_records { LogError::NoModelCall } else { LogError::Empty })??);
    Ok(log)
}

impl Log {
    /// The records so far that gave no entry.
    pub fn left_out(&self) -> LeftOut {
        self.deduplicator.left_out
    }

    fn ready(&mut self) -> Option<Entry> {
        loop {
            if let Some(entry) = self.day_order.take(false) {
                return Some(entry);
            }
            let Some(entry) = self.deduplicator.take() else { return self.day_order.take(self.ended) };
            if let Some(entry) = self.day_order.add(entry) {
                return Some(entry);
            }
        }
    }

    fn read_record(&mut self) {
        let record = match &mut self.layout {
            Layout::Lines => lines::next(&mut self.window),
            Layout::Values(values) => values.next(&mut self.window),
            Layout::Table(table) => table.next(&mut self.window).map(|row| Some(vec![row?.into()])),
        };
        if let Ok(Some(items)) = record {
            self.has_records = true;
            items.into_iter().for_each(|item| self.deduplicator.add(item));
        } else {
            self.error = record.err();
            self.ended = true;
            self.deduplicator.finish();
        }
    }
}

impl Iterator for Log {
    type Item = Result<Entry, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.first.take().or_else(|| self.ready()) {
                Some(entry) => return Some(Ok(entry)),
                None if self.ended => return self.error.take().map(Err),
                None => self.read_record(),
            }
        }
    }
}

#[cfg(test)]
mod tests;
