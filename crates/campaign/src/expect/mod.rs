//! A case's labels. A value that no answer could equal would pass for the model's fault, so it is
//! respelt where its meaning is certain, and otherwise refused.

mod date;
pub(crate) mod foreign;
mod literal;
mod logged;
mod misfit;
mod names;
mod number;
mod text;
mod value;

use serde_json::{Map, Value, map::Entry};

pub use self::logged::LoggedExpectations;
use self::value::fit;
pub(crate) use self::{
    names::{Role, Roles, role},
    number::Point,
    value::fit_cell,
};
use crate::{
    document::Cursor,
    error::{CampaignError, Result, quoted},
    fields::Fields,
};

pub(crate) const EXPECT: &str = "expect";

/// How a label was written, which decides how far its spelling can be trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    /// As text, whatever it stands for.
    Cell(Point),
    /// In YAML, with no quotes.
    Unquoted,
    /// In JSON, or in YAML with quotes.
    Json,
}

impl Notation {
    pub(crate) fn of(at: Cursor) -> Self {
        if at.is_unquoted_yaml() { Self::Unquoted } else { Self::Json }
    }

    /// Of the labels in a cell, which may hold a whole answer in JSON.
    pub(crate) fn of_cell(role: &Role, cell: &str, point: Point) -> Self {
        if !matches!(role, Role::Field(_)) && cell.contains('{') { Self::Json } else { Self::Cell(point) }
    }

    fn point(self) -> Point {
        if let Self::Cell(point) = self { point } else { Point::Usual }
    }
}

/// Adds the `expect` map of a case in YAML or JSON, by path.
pub(crate) fn add_map(
    prefix: &str,
    map: Cursor,
    fields: &Fields,
    expect: &mut Map<String, Value>,
) -> Result<()> {
    for (key, at) in map.entries() {
        let path = format!("{prefix}{key}");
        if at.entries().next().is_some() {
            add_map(&format!("{path}."), at, fields, expect)?;
            continue;
        }
        if at.is_blank() {
            return Err(blank(&path, at));
        }
        fields.check(&path).map_err(|fault| at.key_place().error(fault.message, fault.help))?;
        let label =
            fit(&path, at.to_json(), Notation::of(at), fields).map_err(|error| at.place().blame(error))?;
        insert(expect, path, label).map_err(|error| at.key_place().blame(error))?;
    }
    Ok(())
}

pub(crate) fn blank(path: &str, at: Cursor) -> CampaignError {
    let help = "write `null` if the input lacks it, or remove it to expect nothing";
    at.error(format!("{} has no value", quoted(path)), help)
}

/// Adds labels that are given by path or as nested maps.
pub(crate) fn add_labels(
    labels: Map<String, Value>,
    notation: Notation,
    fields: &Fields,
    expect: &mut Map<String, Value>,
) -> Result<()> {
    for (path, value) in labels {
        match value {
            Value::Object(nested) if !nested.is_empty() => {
                let nested = nested.into_iter().map(|(key, value)| (format!("{path}.{key}"), value));
                add_labels(nested.collect(), notation, fields, expect)?;
            }
            value => {
                fields.check(&path).map_err(|fault| CampaignError::new(fault.message, fault.help))?;
                let label = fit(&path, value, notation, fields)?;
                insert(expect, path, label)?;
            }
        }
    }
    Ok(())
}

pub(crate) fn insert(expect: &mut Map<String, Value>, path: String, label: Value) -> Result<()> {
    match expect.entry(path) {
        Entry::Occupied(other) if *other.get() != label => {
            return Err(CampaignError::new(format!("{} is expected twice", quoted(other.key())), "keep one"));
        }
        entry => entry.or_insert(label),
    };
    Ok(())
}
