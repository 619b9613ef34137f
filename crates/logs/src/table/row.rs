//! Splits one row. The csv crate cannot serve: it holds a row of any length, and after a stray quote it
//! joins the rows that follow without a word.

use std::borrow::Cow;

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
    StrayQuote,
    /// A value stands beyond the last column.
    TooWide,
}

impl Dialect {
    /// `ended` says that nothing follows `bytes`. Empty cells beyond `width` are dropped.
    pub fn row(self, bytes: &[u8], ended: bool, width: usize) -> Result<Row<'_>, Break> {
        let mut row = Row { cells: Vec::new(), length: 0, has_loose_quotes: false };
        let mut start = 0;
        loop {
            let quoted = match bytes.get(start) {
                Some(b'"') => Some(closing_quote(bytes, start + 1).ok_or(Break::Unfinished(Some(start)))?),
                _ => None,
            };
            let from = quoted.map_or(start, |closing| closing + 1);
            let end =
                match memchr::memchr2(self.separator.unwrap_or(self.newline), self.newline, &bytes[from..]) {
                    Some(length) => from + length,
                    None if ended => bytes.len(),
                    None => return Err(Break::Unfinished(quoted.map(|_| start))),
                };
            let is_last = bytes.get(end).is_none_or(|byte| *byte == self.newline);
            let mut bare = &bytes[from..end];
            while let (true, [rest @ .., b'\r' | b'\x1a']) = (is_last, bare) {
                bare = rest;
            }
            let cell = match quoted {
                Some(_) if !bare.trim_ascii().is_empty() => return Err(Break::StrayQuote),
                Some(closing) => unescaped(&bytes[start + 1..closing]),
                None => {
                    row.has_loose_quotes |= bare.windows(2).any(|pair| pair == b"\"\"");
                    Cow::Borrowed(bare)
                }
            };
            if row.cells.len() < width {
                row.cells.push(cell);
            } else if !cell.trim_ascii().is_empty() {
                return Err(Break::TooWide);
            }
            if is_last {
                return Ok(Row { length: bytes.len().min(end + 1), ..row });
            }
            start = end + 1 + usize::from(self.spaced && bytes.get(end + 1) == Some(&b' '));
        }
    }
}

fn closing_quote(bytes: &[u8], mut from: usize) -> Option<usize> {
    loop {
        let quote = from + memchr::memchr(b'"', &bytes[from..])?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}

fn unescaped(inner: &[u8]) -> Cow<'_, [u8]> {
    if !inner.contains(&b'"') {
        return Cow::Borrowed(inner);
    }
    let (mut cell, mut is_second) = (inner.to_vec(), true);
    cell.retain(|byte| {
        is_second ^= *byte == b'"';
        *byte != b'"' || is_second
    });
    Cow::Owned(cell)
}
