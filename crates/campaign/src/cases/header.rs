//! Finds a table's separator and header row, by looking for the variables that the campaign uses.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use super::{
    ID,
    row::{NO_SEPARATOR, Row, rows},
};
use crate::{
    error::Result,
    expect::EXPECT,
    source::{Place, Source},
    values::fold,
};

const SEPARATORS: &[u8] = b",;\t|";
/// How far down the header may be.
const ROWS_SEARCHED: usize = 30;

/// The separator and the header, unless the file is blank.
pub(super) fn find(
    source: &Arc<Source>,
    wanted: &BTreeSet<&str>,
    warnings: &mut Vec<String>,
) -> Result<Option<(u8, Row)>> {
    let (start, declared) = declared_separator(&source.text);
    let wanted: HashSet<_> = wanted.iter().copied().chain([ID]).map(fold).collect();
    let readings = declared.map_or(SEPARATORS, std::slice::from_ref).iter().filter_map(|separator| {
        Reading::new(rows(&source.text, start, *separator).take(ROWS_SEARCHED).collect(), *separator, &wanted)
    });
    let Some(best) = readings.min_by_key(|reading| Reverse((reading.matches, reading.width))) else {
        return Ok(None);
    };
    let (header, place) = (&best.rows[best.header], |row: &Row| Place::new(source, row.span.clone()));
    let mut below = best.rows[best.header + 1..].iter();
    if header.filled() == 1
        && best.matches > 0
        && let Some(rival) = below.find(|row| row.filled() > 1 && matches(row, &wanted) == best.matches)
    {
        return Err(place(header).error(
            format!("either this line or line {} could be the header", source.line_of(rival.span.start)),
            "remove the title above the header, or put the other line's value in double quotes",
        ));
    }
    if let Some(skipped) = best.rows[..best.header].iter().find(|row| row.filled() >= header.filled().max(2))
    {
        warnings.push(place(skipped).warning("this row is above the header, so it is not a case"));
    }
    // With one column, nothing tells which separator the spreadsheet would have quoted.
    let separator = if header.cells.len() == 1 && declared.is_none() { NO_SEPARATOR } else { best.separator };
    Ok(Some((separator, header.clone())))
}

/// Excel's `sep=;` line: where the table starts, and the separator.
fn declared_separator(text: &str) -> (usize, Option<&u8>) {
    let line = text.split_inclusive('\n').next().unwrap_or_default();
    match line.trim_start_matches('"').as_bytes().split_at_checked(4) {
        Some((prefix, [separator, ..]))
            if prefix.eq_ignore_ascii_case(b"sep=") && separator.is_ascii() && *separator != b'\n' =>
        {
            (line.len(), Some(separator))
        }
        _ => (0, None),
    }
}

/// The top of the file, as one separator splits it.
struct Reading {
    separator: u8,
    rows: Vec<Row>,
    header: usize,
    /// How many wanted variables and expectations the header names.
    matches: usize,
    width: usize,
}

impl Reading {
    fn new(rows: Vec<Row>, separator: u8, wanted: &HashSet<String>) -> Option<Self> {
        let scores = rows.iter().map(|row| matches(row, wanted)).enumerate();
        let (header, matches) = scores.min_by_key(|(_, matches)| Reverse(*matches))?;
        if matches > 0 {
            return Some(Self { separator, width: rows[header].cells.len(), rows, header, matches });
        }
        // With no name to go by, the header is the first row that is as wide as a typical one.
        let mut widths: Vec<_> = rows.iter().map(Row::filled).collect();
        widths.sort_unstable();
        let width = widths[widths.len() / 2];
        let header = rows.iter().position(|row| row.filled() >= width)?;
        Some(Self { separator, rows, header, matches, width })
    }
}

fn matches(row: &Row, wanted: &HashSet<String>) -> usize {
    let is_known = |name: &String| {
        let first = name.split('.').next().unwrap_or_default();
        wanted.contains(name) || [EXPECT, "expected", "expectedoutput"].contains(&first)
    };
    row.cells.iter().map(fold).filter(is_known).collect::<HashSet<_>>().len()
}
