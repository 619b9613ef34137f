//! The lines that spreadsheets and their users put around a table's data.

const UNITS: &[&str] = &["$", "€", "£", "%", "USD", "EUR", "GBP", "kg", "km", "cm", "ms", "°C"];
const TOTALS: &[&str] = &["total", "totals", "grand total", "sum"];

/// The separators that a table may have, unless it declares one.
pub const SEPARATORS: &[u8] = b",;\t|";

/// From Excel's `sep=;` line, at the top of a file.
pub fn declared_separator(top: &[u8]) -> Option<u8> {
    let (prefix, rest) = top.strip_prefix(b"\"").unwrap_or(top).split_at_checked(4)?;
    let separator = *rest.first().filter(|byte| byte.is_ascii() && !b"\r\n".contains(byte))?;
    prefix.eq_ignore_ascii_case(b"sep=").then_some(separator)
}

/// Whether the trimmed cells that are not empty are all labels such as `$` or `(per day)`.
pub fn is_units<'a>(mut values: impl Iterator<Item = &'a [u8]>) -> bool {
    values.all(|cell| match cell {
        [b'(', inner @ .., b')'] => inner.len() <= 10,
        [b'[', bare @ .., b']'] | bare => UNITS.iter().any(|unit| unit.as_bytes() == bare),
    })
}

/// Whether they are a label such as `Total:`, and then no words and no JSON.
pub fn is_totals<'a>(mut values: impl Iterator<Item = &'a [u8]>) -> bool {
    let label = values.next().unwrap_or_default();
    let label = label.strip_suffix(b":").unwrap_or(label);
    let is_text = |character: char| character.is_alphabetic() || matches!(character, '{' | '[');
    TOTALS.iter().any(|total| label.eq_ignore_ascii_case(total.as_bytes()))
        && values.all(|cell| !String::from_utf8_lossy(cell).contains(is_text))
}
