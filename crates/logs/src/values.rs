//! JSON records that may span or share lines: the items of an array, or pretty-printed objects in a row.

use std::io;

use probity_provider::Json;
use probity_reader::Window;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::Deserializer;

use crate::{Entry, LogError, MAX_RECORD_BYTES, format, item::Item, lines::broken};

#[derive(Default)]
pub struct Values {
    /// How far into its line the next record starts.
    indent: usize,
    /// Whether another record ends on the line where the next starts.
    shares_line: bool,
    in_array: bool,
    opener_line: u64,
}

impl Values {
    pub fn next(&mut self, window: &mut Window) -> Result<Option<Vec<Item>>, LogError> {
        if !self.skip_punctuation(window)? {
            return Ok(None);
        }
        let line = window.line;
        let read = match length(window)? {
            Some(Ok(length)) => {
                let record = format::read(line, Json::beginning(&window.ahead()[..length]));
                window.consume(length);
                Ok(record)
            }
            Some(Err(error)) => Err(error),
            None => IgnoredAny::deserialize(&mut Deserializer::from_reader(&mut *window))
                .map(|_| vec![Entry::too_long(line).into()]),
        };
        match read {
            Ok(record) => {
                self.shares_line = true;
                Ok(Some(record))
            }
            Err(error) if error.is_io() => Err(io::Error::from(error).into()),
            Err(error) => self.recover(window, line, &error).map(|entry| Some(vec![entry.into()])),
        }
    }

    /// False at the end of the log.
    fn skip_punctuation(&mut self, window: &mut Window) -> io::Result<bool> {
        let (newline, mut line) = (window.newline, window.line);
        let found = window.skip_until(|byte| {
            match byte {
                _ if byte == newline => {
                    (self.indent, self.shares_line, line) = (0, false, line + 1);
                    return false;
                }
                b'[' if !self.in_array => (self.in_array, self.opener_line) = (true, line),
                b']' => self.in_array = false,
                // The bytes of a byte order mark and Ctrl-Z come from files that were joined.
                b' ' | b'\t' | b'\r' | b'\n' | b',' | 0xef | 0xbb | 0xbf | 0x1a => {}
                _ => return true,
            }
            self.indent += 1;
            false
        })?;
        Ok(found.is_some())
    }

    /// Brackets cannot be trusted in a broken record, so the next is found by its place on a line.
    fn recover(
        &mut self,
        window: &mut Window,
        line: u64,
        error: &serde_json::Error,
    ) -> Result<Entry, LogError> {
        let lost = || LogError::BrokenArray { line, cause: broken(error) };
        if self.shares_line && !error.is_eof() {
            return Err(lost());
        }
        let (newline, own_indent, mut indent) = (window.newline, self.indent, None);
        let found = window.skip_until(|byte| {
            indent = match (byte, indent) {
                _ if byte == newline => Some(0),
                (b'{', Some(indent)) if indent <= own_indent => return true,
                (b' ' | b'\t' | b',', Some(indent)) => Some(indent + 1),
                _ => None,
            };
            false
        })?;
        if found.is_none() && line == self.opener_line && !error.is_eof() {
            return Err(lost());
        }
        (self.indent, self.shares_line) = (indent.unwrap_or(0), false);
        Ok(Entry::bad(line, broken(error)))
    }
}

/// The length of the value ahead. `None` if it is over the limit.
fn length(window: &mut Window) -> io::Result<Option<serde_json::Result<usize>>> {
    loop {
        let mut ahead = window.ahead();
        if !window.ended {
            // A number that the window cuts would read as complete, or as invalid.
            let end = ahead.iter().rposition(|byte| !b"0123456789-+.eE".contains(byte));
            ahead = &ahead[..end.map_or(0, |end| end + 1)];
        }
        let mut values = Deserializer::from_slice(ahead).into_iter::<IgnoredAny>();
        match values.next() {
            Some(Ok(_)) => {
                return Ok((values.byte_offset() <= MAX_RECORD_BYTES).then(|| Ok(values.byte_offset())));
            }
            Some(Err(error)) if !error.is_eof() || window.ended => return Ok(Some(Err(error))),
            _ if window.grow()? => {}
            _ => return Ok(None),
        }
    }
}
