//! Cases from CSV and TSV files, as spreadsheets save them.

use std::{collections::BTreeSet, sync::Arc};

use serde_json::{Map, Value};

use super::{
    Cases, ID,
    columns::{Column, columns},
    header,
    row::{Row, rows},
};
use crate::{
    error::{Result, quoted},
    expect::{self, Notation, Point, Role, foreign},
    fields::Fields,
    source::{Place, Source},
};

pub(super) fn read(
    source: &Arc<Source>,
    wanted: &BTreeSet<&str>,
    fields: &Fields,
    cases: &mut Cases,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let Some((separator, header)) = header::find(source, wanted, warnings)? else { return Ok(()) };
    header.check_quotes(source, separator)?;
    let columns = columns(&header, wanted, fields, &Place::new(source, header.span.clone()))?;
    // Files that were joined end to end repeat their header.
    let is_case = |row: &Row| header.filled() == 1 || row.cells != header.cells;
    let body = || rows(&source.text, header.span.end, separator).filter(is_case);
    let spaced = header.is_spaced();
    let has_id = |row: &Row| {
        let mut cells = columns.iter().zip(&row.cells);
        cells.any(|(column, cell)| column.as_ref().is_some_and(Column::is_id) && !cell.trim().is_empty())
    };
    let identified = body().any(|row| has_id(&row));
    let points = points(body(), &columns, separator);
    let mut remaining = body().enumerate().peekable();
    while let Some((position, row)) = remaining.next() {
        row.check_quotes(source, separator)?;
        let place = Place::new(source, row.span.clone());
        if spaced && row.cells.iter().skip(1).any(|cell| cell.starts_with(" \"")) {
            return Err(
                place.error("a space stands before a quoted value", "remove the space after the separator")
            );
        }
        let is_last = remaining.peek().is_none();
        if header.filled() > 1
            && (position == 0 && row.looks_like_units() || is_last && row.looks_like_totals())
        {
            let help = "remove the row; if it is a case, move it to the middle of the file";
            return Err(place.error("this row looks like units or totals, not a case", help));
        }
        let row = if spaced { row.unspaced() } else { row };
        check_width(&row, &columns, separator, &place)?;
        if identified && !has_id(&row) {
            return Err(place
                .error("this row has no `id`, and others do", "give it one, or remove it if it is no case"));
        }
        let (mut variables, mut expect) = (Map::new(), Map::new());
        for ((column, cell), point) in columns.iter().zip(&row.cells).zip(&points) {
            let Some(Column { name, role }) = column else { continue };
            let notation = Notation::of_cell(role, cell, *point);
            let (cell, blame) = (Value::from(cell), |error| place.blame(error));
            let Some(labels) = foreign::labels(name, role, &cell, fields).map_err(blame)? else {
                variables.insert(name.clone(), cell);
                continue;
            };
            expect::add_labels(labels, notation, fields, &mut expect).map_err(blame)?;
        }
        let id = variables.get(ID).and_then(Value::as_str).map(str::to_owned);
        cases.add(id.as_deref(), variables, expect, place)?;
    }
    Ok(())
}

/// For each column, whether `1.200` is known to be a decimal. Where a semicolon separates, it may not be.
fn points(body: impl Iterator<Item = Row>, columns: &[Option<Column>], separator: u8) -> Vec<Point> {
    let is_expect =
        |column: &Option<Column>| matches!(column, Some(Column { role: Role::Field(_) | Role::Answer, .. }));
    let mut shown = vec![None; columns.len()];
    for row in body.take_while(|_| columns.iter().any(is_expect)) {
        for ((column, cell), shown) in columns.iter().zip(&row.cells).zip(&mut shown) {
            if is_expect(column) && *shown != Some(Point::Unknown) {
                *shown = Point::shown_by(cell).or(*shown);
            }
        }
    }
    let usual = if separator == b';' { Point::Unknown } else { Point::Usual };
    shown.into_iter().map(|shown| shown.unwrap_or(usual)).collect()
}

fn check_width(row: &Row, columns: &[Option<Column>], separator: u8, place: &Place) -> Result<()> {
    let separator = quoted(&char::from(separator).escape_default().to_string());
    // An unnamed first column is the row number that pandas and R write.
    let mut cells = row.cells.iter().enumerate().skip(1);
    if let Some((stray, _)) = cells
        .find(|(position, cell)| !cell.trim().is_empty() && !matches!(columns.get(*position), Some(Some(_))))
    {
        return Err(place.error(
            format!("this row has a value in column {}, which has no header", stray + 1),
            format!("name the column; or, if a value holds a {separator}, put that value in double quotes"),
        ));
    }
    match columns.iter().skip(row.cells.len()).flatten().next() {
        None => Ok(()),
        Some(column) => Err(place.error(
            format!("this row ends before the column {}", quoted(&column.name)),
            format!(
                "add a {separator} for each empty cell, quote a value that spans lines, or remove the row"
            ),
        )),
    }
}
