//! JSON Lines: one record on each line.

use probity_provider::Json;
use probity_reader::Window;
use serde::de::IgnoredAny;

use crate::{Entry, LogError, format, item::Item};

pub fn next(window: &mut Window) -> Result<Option<Vec<Item>>, LogError> {
    loop {
        let line = window.line;
        let length = match window.line_length()? {
            Some(0) => return Ok(None),
            Some(length) => length,
            None => {
                window.skip_line()?;
                return Ok(Some(vec![Entry::too_long(line).into()]));
            }
        };
        let record = record(line, &window.ahead()[..length]);
        window.consume(length);
        if record.is_some() {
            return Ok(record);
        }
    }
}

fn record(line: u64, bytes: &[u8]) -> Option<Vec<Item>> {
    // Files that were joined end to end keep their byte order marks, and DOS ends a file with Ctrl-Z.
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_end();
    if matches!(bytes, b"" | b"\x1a") {
        return None;
    }
    let bytes = bytes.strip_suffix(b",").filter(|record| record.ends_with(b"}")).unwrap_or(bytes);
    let json = Json::whole(bytes);
    let checked = if json.is_object() { Ok(IgnoredAny) } else { serde_json::from_slice(bytes) };
    Some(match checked {
        Ok(IgnoredAny) => format::read(line, json),
        Err(error) => {
            let near =
                bytes.iter().skip(error.column().saturating_sub(16)).take(32).copied().collect::<Vec<_>>();
            let near = String::from_utf8_lossy(&near);
            let cause = format!("{} at column {}, near `{near}`", broken(&error), error.column());
            vec![Entry::bad(line, cause).into()]
        }
    })
}

/// serde_json's words without its position, which counts from the start of the record.
pub fn broken(error: &serde_json::Error) -> String {
    let words = error.to_string();
    match words.split_once(" at line ") {
        _ if error.is_eof() => "the record is cut off".to_owned(),
        Some((cause, _)) => format!("not valid JSON: {cause}"),
        None => format!("not valid JSON: {words}"),
    }
}
