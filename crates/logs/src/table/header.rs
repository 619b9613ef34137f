//! Finds a table's separator and its header row, below any title.

use std::cmp::Reverse;

use probity_domain::text::one_line;
use probity_reader::{
    Dialect, Splitter, Window,
    spreadsheet::{SEPARATORS, declared_separator},
};

use crate::{LogError, format::key::Key};

/// How many lines down the header may be, not counting blank ones.
const LINES_SEARCHED: usize = 30;

pub struct Header {
    pub(super) line: u64,
    pub(super) names: Vec<String>,
    pub(super) dialect: Dialect,
    /// The offset of the first row.
    pub(super) end: usize,
}

impl Header {
    /// The first of the lines that name the most columns of a log.
    pub fn find(window: &Window) -> Option<Self> {
        let (top, newline) = (window.ahead(), window.newline);
        let declared = declared_separator(top);
        let separators = declared.as_ref().map_or(SEPARATORS, std::slice::from_ref);
        let lines =
            (1..).zip(top.split_inclusive(|byte| *byte == newline)).scan(0, |start, (line, bytes)| {
                Some((line, std::mem::replace(start, *start + bytes.len()), bytes))
            });
        let lines =
            lines.skip(usize::from(declared.is_some())).filter(|(.., bytes)| !bytes.trim_ascii().is_empty());
        let candidates = lines.take(LINES_SEARCHED).flat_map(|(line, start, bytes)| {
            separators.iter().filter_map(move |separator| {
                let spaced = bytes.split(|byte| byte == separator).skip(1).all(|cell| cell.starts_with(b" "));
                let dialect = Dialect { separator: Some(*separator), newline, spaced };
                let row = Splitter::new(dialect).row(&top[start..], window.ended, usize::MAX).ok()?;
                let names = row.cells.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned());
                // With one column, nothing tells which separator the writer would have quoted.
                let dialect =
                    Dialect { separator: dialect.separator.filter(|_| row.cells.len() > 1), ..dialect };
                Some(Self { line, names: names.collect(), dialect, end: start + row.length })
            })
        });
        candidates.min_by_key(|header| {
            let known = header.keys().filter(|key| !matches!(key, Key::Variable(_))).count();
            Reverse((known, header.keys().count() > 1))
        })
    }

    pub fn has_output(&self) -> bool {
        self.keys().any(|key| key == Key::Output)
    }

    pub fn lacks_output(&self) -> LogError {
        LogError::NoOutputColumn { line: self.line, header: one_line(&self.names.join(", "), 120) }
    }

    fn keys(&self) -> impl Iterator<Item = Key> {
        self.names.iter().filter(|name| !name.is_empty()).map(|name| Key::of(name))
    }
}
