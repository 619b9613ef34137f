//! Numbers as spreadsheets write them.

use probity_grade::are_thousands;
use serde_json::Number;

use super::misfit::{Fitted, Misfit};

const GROUP_MARKS: [char; 8] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

/// What the point in `1.200` is known to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Point {
    /// Other cells of the column show it.
    Decimal,
    /// A decimal point, by the custom of the file's format.
    Usual,
    Unknown,
}

impl Point {
    /// What one cell tells of its column. After `1.5` a point is decimal; after `1,5` or `1.200.000` it may not be.
    pub(crate) fn shown_by(cell: &str) -> Option<Self> {
        let cell = cell.trim();
        read(cell, Self::Unknown).ok()?;
        if cell.matches('.').count() > 1 {
            return Some(Self::Unknown);
        }
        decimal_mark(cell).map(|mark| if mark == '.' { Self::Decimal } else { Self::Unknown })
    }
}

/// Such as `1.23E+11`.
pub(super) fn is_shortened(text: &str) -> bool {
    let Some((digits, exponent)) = text.trim().trim_start_matches('-').split_once("E+") else { return false };
    let (whole, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, "0"));
    whole.len() == 1 && [whole, fraction, exponent].into_iter().all(is_digits)
}

/// Drops the zeros that say nothing, so that every spelling of a number gives the same revision.
pub(super) fn read(text: &str, point: Point) -> Fitted<Number> {
    let sign = if text.starts_with(['-', '−']) { "-" } else { "" };
    let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let mark = decimal_mark(digits);
    let (whole, fraction) = mark.and_then(|mark| digits.rsplit_once(mark)).unwrap_or((digits, "0"));
    if !is_digits(fraction) || !(is_whole_part(whole) || whole.is_empty() && mark.is_some()) {
        return Err(Misfit::Type);
    }
    let may_be_thousands = is_digits(whole) && are_thousands(&[whole, fraction]) && exponent.is_empty();
    if may_be_thousands && (mark == Some(',') || point == Point::Unknown) {
        let help = format!("write {sign}{whole}{fraction} or {sign}{whole}.{fraction}0");
        return Err(Misfit::Spelling("may have a thousands separator or a decimal mark", help));
    }
    let whole = whole.replace(GROUP_MARKS, "");
    let plain = format!("{sign}{:0>1}.{}", whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    format!("{}{}", plain.trim_end_matches('.'), exponent.to_lowercase()).parse().map_err(|_| Misfit::Type)
}

/// For a field of integers, where `1.200` can only be a thousand and more, but `63.000` may be 63.
pub(super) fn read_whole(text: &str, point: Point) -> Fitted<Number> {
    let is_decimal = point == Point::Decimal && text.contains('.');
    match read(text, if is_decimal { point } else { Point::Unknown }) {
        Err(Misfit::Spelling(fault, _)) if text.ends_with("000") => {
            let whole = &text[..text.len() - ".000".len()];
            Err(Misfit::Spelling(fault, format!("write {whole}000 or {whole}")))
        }
        Err(Misfit::Spelling(..)) => read(&text.replace(['.', ','], ""), point),
        other => other,
    }
}

/// As a code has, such as `02134`.
pub(super) fn has_leading_zero(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
}

/// Such as `$5`, `about 12` or `inf`, and unlike a code such as `INV-12`.
pub(super) fn is_amount_in_words(text: &str) -> bool {
    let mut words =
        text.split_whitespace().map(|word| word.trim_matches(|mark: char| !mark.is_alphanumeric()));
    words.any(|word| {
        !matches!(read(word, Point::Usual), Err(Misfit::Type))
            || word.contains(|digit: char| digit.is_numeric() && !digit.is_ascii())
            || ["inf", "infinity"].contains(&word.to_lowercase().as_str())
    })
}

/// The last point or comma, unless it occurs twice and so groups thousands.
fn decimal_mark(text: &str) -> Option<char> {
    text.chars().rfind(|mark| matches!(mark, '.' | ',')).filter(|mark| text.matches(*mark).count() == 1)
}

fn is_whole_part(text: &str) -> bool {
    let Some(mark) = text.chars().find(|mark| GROUP_MARKS.contains(mark)) else { return is_digits(text) };
    let groups: Vec<_> = text.split(mark).collect();
    // Only India groups by two, and it does so with commas: `12.03.200` is no number.
    let is_usual = mark == ',' || groups[1..].iter().all(|group| group.len() == 3);
    is_usual && groups.iter().copied().all(is_digits) && are_thousands(&groups)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
