//! A case's labels. A value that no answer could equal would pass for the model's fault, so it is
//! respelt where its meaning is certain, and otherwise refused.

mod calls;
mod date;
pub(crate) mod foreign;
mod literal;
mod misfit;
mod names;
mod number;
mod text;
mod value;

use serde_json::{Map, Value};

use self::value::fit;
pub(crate) use self::{
    foreign::insert,
    literal::read as read_literal,
    names::{Role, Roles, role},
    number::Point,
    text::Notation,
    value::fit_cell,
};
use crate::{
    document::Cursor,
    error::{CampaignError, Result, quoted},
    fields::Fields,
    values::fold,
};

/// Adds the `expect` map of a case in YAML or JSON, by path.
pub(crate) fn add_map(
    prefix: &str,
    map: Cursor,
    fields: &Fields,
    expect: &mut Map<String, Value>,
) -> Result<()> {
    for (key, at) in map.entries() {
        let path = format!("{prefix}{key}");
        if fields.tools().is_some() && !at.is_blank() {
            insert(expect, path, at.to_json()).map_err(|error| at.key_place().blame(error))?;
            continue;
        }
        if at.entries().next().is_some() {
            add_map(&format!("{path}."), at, fields, expect)?;
            continue;
        }
        if at.is_blank() {
            return Err(blank(&path, at));
        }
        fields.check(&path).map_err(|error| at.key_place().blame(error))?;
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

/// Adds labels that are given by path or as nested maps. Those of tool calls wait for [`finish`].
pub(crate) fn add_labels(
    labels: Map<String, Value>,
    notation: Notation,
    fields: &Fields,
    expect: &mut Map<String, Value>,
) -> Result<()> {
    match fields.tools() {
        Some(_) => labels.into_iter().try_for_each(|(key, label)| insert(expect, key, label)),
        None => add_fields(labels, notation, fields, expect),
    }
}

/// Once all labels of a case are added. An argument can be read only when its tool is known.
pub(crate) fn finish(
    expect: Map<String, Value>,
    notation: Notation,
    fields: &Fields,
) -> Result<Map<String, Value>> {
    match fields.tools() {
        Some(tools) => calls::fit(expect, notation, tools, fields),
        None => Ok(expect),
    }
}

fn add_fields(
    labels: Map<String, Value>,
    notation: Notation,
    fields: &Fields,
    expect: &mut Map<String, Value>,
) -> Result<()> {
    for (path, value) in labels {
        match value {
            Value::Object(nested) if !nested.is_empty() => {
                let nested = nested.into_iter().map(|(key, value)| (format!("{path}.{key}"), value));
                add_fields(nested.collect(), notation, fields, expect)?;
            }
            value => {
                fields.check(&path)?;
                let label = fit(&path, value, notation, fields)?;
                insert(expect, path, label)?;
            }
        }
    }
    Ok(())
}

/// Holds the labels that a log's lines bring along to the same rules as a case file's.
pub struct LoggedExpectations {
    pub fields: Fields,
    roles: Roles,
}

impl LoggedExpectations {
    pub fn new(fields: Fields) -> Self {
        Self { fields, roles: Roles::default() }
    }

    /// Moves labels such as `expected_output` or `gold_total` from a line's variables to its `expect`, or says
    /// why one cannot be applied. Call [`Self::fit`] next.
    pub fn adopt(
        &mut self,
        variables: &mut Map<String, Value>,
        expect: &mut Map<String, Value>,
        read_by_checks: &[String],
    ) -> std::result::Result<(), String> {
        let mut adopt = |name: &str, value: &Value| {
            let role = self.roles.of(name, &self.fields)?;
            // In a log, an output is a model's.
            if role == Role::Output {
                return Ok(false);
            }
            let Some(labels) = foreign::labels(name, &role, value, &self.fields)? else { return Ok(false) };
            labels.into_iter().try_for_each(|(path, label)| insert(expect, path, label))?;
            Ok(role != Role::Holder)
        };
        for (name, value) in std::mem::take(variables) {
            let is_read = read_by_checks.iter().any(|read| *read == name || fold(read) == fold(&name));
            if is_read || !adopt(&name, &value).map_err(CampaignError::with_help)? {
                variables.insert(name, value);
            }
        }
        Ok(())
    }

    /// Respells each value as an answer would have it, or says why no answer could.
    pub fn fit(&self, expect: &mut Map<String, Value>) -> std::result::Result<(), String> {
        // A log is read a line at a time, so no other cell can tell what the point in `1.200` is.
        let (notation, mut fitted) = (Notation::Cell(Point::Unknown), Map::new());
        add_labels(std::mem::take(expect), notation, &self.fields, &mut fitted)
            .map_err(CampaignError::with_help)?;
        *expect = finish(fitted, notation, &self.fields).map_err(CampaignError::with_help)?;
        Ok(())
    }
}
