//! Splits one CSV row with the csv crate's parser. That parser forgives a stray quote, by dropping it or by
//! joining the rows that follow, so each quoted cell is compared with what was written.

use std::borrow::Cow;

use csv_core::{ReadFieldResult, Reader, ReaderBuilder, Terminator};

#[derive(Clone, Copy)]
pub struct Dialect {
    /// `None` in a table of one column.
    pub separator: Option<u8>,
    pub newline: u8,
    /// Typed as `a, b, c`, where the space belongs to the separator.
    pub spaced: bool,
}

pub struct Row<'a> {
    pub cells: Vec<Cow<'a, [u8]>>,
    /// With the line ending.
    pub length: usize,
    /// Whether a cell that is not quoted holds a doubled quote, as a line from inside a quoted cell does.
    pub has_loose_quotes: bool,
}

pub enum Break {
    /// The bytes end inside the row, and inside the quoted cell that opens at this offset if there is one.
    Unfinished(Option<usize>),
    /// The cell that opens with a quote at this offset does not end with its closing quote.
    StrayQuote(usize),
    /// A value stands beyond the last column.
    TooWide,
}

pub struct Splitter {
    pub dialect: Dialect,
    parser: Box<Reader>,
    unquoted: Vec<u8>,
}

impl Splitter {
    pub fn new(dialect: Dialect) -> Self {
        let parser = ReaderBuilder::new()
            .delimiter(dialect.separator.unwrap_or(dialect.newline))
            .terminator(Terminator::Any(dialect.newline))
            .build();
        Self { dialect, parser: Box::new(parser), unquoted: Vec::new() }
    }

    /// `ended` says that nothing follows `bytes`. Empty cells beyond `width` are dropped.
    pub fn row<'a>(&mut self, bytes: &'a [u8], ended: bool, width: usize) -> Result<Row<'a>, Break> {
        let Dialect { separator, newline, spaced } = self.dialect;
        if self.unquoted.len() < bytes.len() {
            self.unquoted = vec![0; bytes.len()];
        }
        // Before its first cell the parser skips blank lines, which callers must count. So it gets a dummy cell.
        self.parser.reset();
        self.parser.read_field(&[b'0', separator.unwrap_or(newline)], &mut [0; 2]);
        let mut row = Row { cells: Vec::new(), length: 0, has_loose_quotes: false };
        loop {
            let (start, rest) = (row.length, &bytes[row.length..]);
            let (result, read, copied) = self.parser.read_field(rest, &mut self.unquoted);
            let has_ending = read > 0 && matches!(result, ReadFieldResult::Field { .. });
            let is_quoted = rest.starts_with(b"\"");
            if !has_ending && !ended {
                return Err(Break::Unfinished(is_quoted.then_some(start)));
            }
            let is_last = !has_ending || rest[read - 1] == newline;
            let whole = &rest[..read - usize::from(has_ending)];
            let mut written = whole;
            while let (true, [before @ .., b'\r' | b'\x1a']) = (is_last, written) {
                written = before;
            }
            let cell = if is_quoted {
                let written = written.trim_ascii_end();
                let cell = &self.unquoted[..copied.saturating_sub(whole.len() - written.len())];
                let quotes = memchr::memchr_iter(b'"', cell).count();
                if !written.ends_with(b"\"") || written.len() != cell.len() + quotes + 2 {
                    return Err(Break::StrayQuote(start));
                }
                Cow::Owned(cell.to_vec())
            } else {
                row.has_loose_quotes |= written.windows(2).any(|pair| pair == b"\"\"");
                Cow::Borrowed(written)
            };
            if row.cells.len() < width {
                row.cells.push(cell);
            } else if !cell.trim_ascii().is_empty() {
                return Err(Break::TooWide);
            }
            row.length += read;
            if is_last {
                return Ok(row);
            }
            row.length += usize::from(spaced && rest.get(read) == Some(&b' '));
        }
    }
}
