//! Cases from CSV and TSV files, as spreadsheets save them.

use serde_json::{Map, Value};

use super::{
    ID,
    collector::Collector,
    columns::{Column, columns},
    header,
    input::Input,
    row::{Row, Rows},
};
use crate::{
    error::{CampaignError, Result, quoted},
    expect::{self, Notation, Point, Role, foreign},
    fields::{FieldType, Fields},
};

pub(super) fn read(mut input: Input, collector: &mut Collector, warnings: &mut Vec<String>) -> Result<()> {
    let (wanted, fields) = (collector.wanted, collector.fields);
    let Some((separator, header)) = header::find(&mut input, wanted, warnings)? else { return Ok(()) };
    let columns = columns(&header, wanted, fields)?;
    let points = points(body(&mut input, separator, &header)?, &columns, separator)?;
    let types: Vec<_> = columns.iter().map(|column| single_value_types(column.as_ref()?, fields)).collect();
    let (spaced, has_columns) = (header.is_spaced(), header.filled() > 1);
    let (mut ids, mut is_first) = (Ids::default(), true);
    let mut rows = body(&mut input, separator, &header)?.peekable();
    while let Some(row) = rows.next() {
        let mut row = row?.checked()?;
        if spaced && row.cells.iter().skip(1).any(|cell| cell.starts_with(" \"")) {
            let help = "remove the space after the separator";
            return Err(row.place.error("a space stands before a quoted value", help));
        }
        if has_columns && (is_first && row.is_units() || rows.peek().is_none() && row.is_totals()) {
            let help = "remove the row; if it is a case, move it to the middle of the file";
            return Err(row.place.error("this row looks like units or totals, not a case", help));
        }
        is_first = false;
        if spaced {
            row.remove_spaces();
        }
        check_width(&row, &columns, separator)?;
        ids.check(&row, &columns)?;
        let (mut variables, mut expect) = (Map::new(), Map::with_capacity(columns.len()));
        let blame = |error| row.place.blame(error);
        for (position, (column, cell)) in columns.iter().zip(row.cells).enumerate() {
            let Some(Column { name, role }) = column else { continue };
            let (notation, text) = (Notation::of_cell(role, &cell, points[position]), cell.trim());
            if let (Role::Field(path), Some(types)) = (role, &types[position])
                && !text.is_empty()
                && !text.starts_with(['[', '{', '`'])
            {
                let label = expect::fit_cell(path, text, notation, types).map_err(blame)?;
                expect::insert(&mut expect, path.clone(), label).map_err(blame)?;
                continue;
            }
            let cell = Value::from(cell);
            let Some(labels) = foreign::labels(name, role, &cell, fields).map_err(blame)? else {
                variables.insert(name.clone(), cell);
                continue;
            };
            expect::add_labels(labels, notation, fields, &mut expect).map_err(blame)?;
        }
        let id = variables.get(ID).and_then(Value::as_str).map(str::to_owned);
        collector.add(id.as_deref(), variables, expect, &row.place)?;
    }
    Ok(())
}

/// The rows below the header. Files that were joined end to end repeat it, and those rows are left out.
fn body(input: &mut Input, separator: Option<u8>, header: &Row) -> Result<impl Iterator<Item = Result<Row>>> {
    let has_columns = header.filled() > 1;
    let rows = Rows::from_line(input, header.next_line, separator)?;
    Ok(rows.filter(move |row| !(has_columns && row.as_ref().is_ok_and(|row| row.cells == header.cells))))
}

/// What the schemas say of a column's field, unless the field is inside a list. Looking it up for each cell is slow.
fn single_value_types<'a>(column: &'a Column, fields: &'a Fields) -> Option<Vec<FieldType<'a>>> {
    let Role::Field(path) = &column.role else { return None };
    (!path.contains("[]") && fields.check(path).is_ok()).then(|| fields.types(path))
}

/// For each column, whether `1.200` is known to be a decimal. Where a semicolon separates, it may not be.
fn points(
    body: impl Iterator<Item = Result<Row>>,
    columns: &[Option<Column>],
    separator: Option<u8>,
) -> Result<Vec<Point>> {
    let is_label =
        |column: &Option<Column>| matches!(column, Some(Column { role: Role::Field(_) | Role::Answer, .. }));
    let mut shown = vec![None; columns.len()];
    for row in body.take_while(|_| columns.iter().any(is_label)) {
        for ((column, cell), shown) in columns.iter().zip(&row?.checked()?.cells).zip(&mut shown) {
            if is_label(column) && *shown != Some(Point::Unknown) && cell.contains(['.', ',']) {
                *shown = Point::shown_by(cell).or(*shown);
            }
        }
    }
    let usual = if separator == Some(b';') { Point::Unknown } else { Point::Usual };
    Ok(shown.into_iter().map(|shown| shown.unwrap_or(usual)).collect())
}

/// Either every row has an `id`, or none has.
#[derive(Default)]
struct Ids {
    some_row_has_one: bool,
    first_row_without: Option<CampaignError>,
}

impl Ids {
    fn check(&mut self, row: &Row, columns: &[Option<Column>]) -> Result<()> {
        let mut cells = columns.iter().zip(&row.cells);
        if cells.any(|(column, cell)| column.as_ref().is_some_and(Column::is_id) && !cell.trim().is_empty()) {
            self.some_row_has_one = true;
        } else if self.first_row_without.is_none() {
            let help = "give it one, or remove it if it is no case";
            self.first_row_without = Some(row.place.error("this row has no `id`, and others do", help));
        }
        self.first_row_without.take_if(|_| self.some_row_has_one).map_or(Ok(()), Err)
    }
}

fn check_width(row: &Row, columns: &[Option<Column>], separator: Option<u8>) -> Result<()> {
    let separator = || quoted(&char::from(separator.unwrap_or(b',')).escape_default().to_string());
    // An unnamed first column is the row number that pandas and R write.
    let mut cells = row.cells.iter().enumerate().skip(1);
    if let Some((stray, _)) = cells
        .find(|(position, cell)| !cell.trim().is_empty() && !matches!(columns.get(*position), Some(Some(_))))
    {
        return Err(row.place.error(
            format!("this row has a value in column {}, which has no header", stray + 1),
            format!(
                "name the column; or, if a value holds a {}, put that value in double quotes",
                separator()
            ),
        ));
    }
    match columns.iter().skip(row.cells.len()).flatten().next() {
        None => Ok(()),
        Some(column) => Err(row.place.error(
            format!("this row ends before the column {}", quoted(&column.name)),
            format!(
                "add a {} for each empty cell, quote a value that spans lines, or remove the row",
                separator()
            ),
        )),
    }
}
