//! Tells from the top of a log how its records are laid out.

use probity_provider::Json;
use probity_reader::Window;

use crate::{
    LogError, format,
    table::{Header, Table},
    values::Values,
};

pub enum Layout {
    Lines,
    Values(Values),
    Table(Table),
}

const NOT_TEXT: [(&[u8], &str, &str); 5] = [
    (b"\x1f\x8b", "compressed with gzip", "unpack it, or pipe it in through `gzip -dc`"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", "unpack it, or pipe it in through `zstd -dc`"),
    (b"PK\x03\x04", "a zip archive or an .xlsx workbook", "unpack the archive, or save the sheet as CSV"),
    (b"\xd0\xcf\x11\xe0", "an .xls workbook", "save it as CSV"),
    (b"PAR1\x15", "a Parquet file", "export it as JSON Lines"),
];

impl Layout {
    /// For a table, this also takes the header out of the window.
    pub fn of(window: &mut Window) -> Result<Self, LogError> {
        let top = window.ahead().trim_ascii_start();
        if let Some((_, kind, fix)) = NOT_TEXT.into_iter().find(|(magic, ..)| top.starts_with(magic)) {
            return Err(LogError::NotText { kind, fix });
        }
        let lines = || {
            top.split(|byte| *byte == window.newline).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
        };
        let first = lines().next().unwrap_or_default();
        if opens_values(first, top) {
            return Ok(Self::Values(Values::default()));
        }
        // One sound record outweighs a broken first line, whatever that looks like.
        if lines().any(|line| format::is_record(Json::whole(line))) {
            return Ok(Self::Lines);
        }
        let header = Header::find(window);
        if let Some(header) = header.as_ref().filter(|header| header.has_output()) {
            return Ok(Self::Table(Table::under(header, window)?));
        }
        // In a CSV cell, the quote would be doubled.
        let opens_object = |line: &[u8]| line.starts_with(b"{\"") && !line.starts_with(b"{\"\"");
        let is_one_long_line = !window.ended && lines().nth(1).is_none();
        match header {
            _ if lines().any(opens_object) || is_one_long_line => Ok(Self::Lines),
            _ if top.contains(&0) => Err(LogError::NotText {
                kind: "binary, or UTF-16 without a byte order mark",
                fix: "save it as JSON Lines or CSV in UTF-8",
            }),
            Some(header) if !first.starts_with(b"{") => Err(header.lacks_output()),
            _ => Ok(Self::Lines),
        }
    }
}

/// Whether the log begins an array of objects, or an object that spans lines.
fn opens_values(first_line: &[u8], top: &[u8]) -> bool {
    let next = top.get(1..).and_then(|rest| rest.trim_ascii_start().first());
    match (first_line, next) {
        (b"[", _) | ([b'[', ..], Some(b'{' | b']')) | (b"{", Some(b'"')) => true,
        ([b'{', ..], _) => Json::whole(Json::beginning(top).raw()).raw().len() > first_line.len(),
        _ => false,
    }
}
