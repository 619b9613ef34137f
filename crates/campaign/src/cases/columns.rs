//! What each column of a table holds, going by its header.

use std::collections::{BTreeSet, HashSet};

use super::{ID, collector::check_variable_name, row::Row};
use crate::{
    error::{CampaignError, Result, quoted},
    expect::{EXPECT, Role, role},
    fields::Fields,
    source::Place,
    values::fold,
};

pub(super) struct Column {
    /// A variable's name, or else the header as written.
    pub name: String,
    pub role: Role,
}

impl Column {
    pub(super) fn is_id(&self) -> bool {
        self.name == ID
    }
}

/// `None` stands for a column without a header.
pub(super) fn columns(header: &Row, wanted: &BTreeSet<&str>, fields: &Fields) -> Result<Vec<Option<Column>>> {
    let place = &header.place;
    let mut taken = HashSet::new();
    let read = |cell: &str| {
        if cell.is_empty() {
            return Ok(None);
        }
        let column = column(cell, wanted, fields, place).map_err(|error| place.blame(error))?;
        let name = match &column.role {
            Role::Field(path) => format!("{EXPECT}.{path}"),
            _ => column.name.clone(),
        };
        if !taken.insert(name.clone()) {
            return Err(place.error(format!("two columns are named {}", quoted(&name)), "rename one of them"));
        }
        Ok(Some(column))
    };
    header.cells.iter().map(|cell| cell.trim()).map(read).collect()
}

fn column(cell: &str, wanted: &BTreeSet<&str>, fields: &Fields, place: &Place) -> Result<Column> {
    let folded = fold(cell);
    if let Some((_, path)) = cell.split_once('.').filter(|(first, _)| fold(first) == EXPECT) {
        let path = fields.spelling(path.trim()).unwrap_or_else(|| path.trim().to_owned());
        fields.check(&path).map_err(|fault| CampaignError::new(fault.message, fault.help))?;
        return Ok(Column { name: cell.to_owned(), role: Role::Field(path) });
    }
    let used = wanted.get(cell).or_else(|| wanted.iter().find(|name| fold(name) == folded));
    let column = match used.filter(|_| folded != EXPECT) {
        Some(name) => Column { name: (*name).to_owned(), role: Role::Variable },
        None => match role(cell, fields)? {
            role @ (Role::Field(_) | Role::Answer | Role::Assertion) => {
                return Ok(Column { name: cell.to_owned(), role });
            }
            role => Column { name: snake_case(cell), role },
        },
    };
    check_variable_name(&column.name, place)?;
    Ok(column)
}

/// So that the spelling of a column that nothing uses does not start a new revision.
fn snake_case(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join("_").to_lowercase()
}
