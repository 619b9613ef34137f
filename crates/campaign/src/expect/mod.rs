//! A case's `expect`. A value that no answer could equal would pass for the model's fault, so it is
//! respelt where its meaning is certain, and otherwise refused.

mod date;
pub(crate) mod foreign;
mod literal;
mod logged;
mod names;
mod number;

use serde_json::{Map, Value};

pub use self::logged::LoggedExpectations;
pub(crate) use self::{
    names::{Role, role},
    number::Point,
};
use crate::{
    document::Cursor,
    error::{CampaignError, Result, quoted},
    fields::{FieldType, Fields},
};

pub(crate) const EXPECT: &str = "expect";

/// How a label was written, which decides how far its spelling can be trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    /// As text, whatever it stands for.
    Cell(Point),
    Json,
}

impl Notation {
    /// Of the labels in a cell, which may hold a whole answer in JSON.
    pub(crate) fn of_text(role: &Role, cell: &Value, point: Point) -> Self {
        let is_answer =
            !matches!(role, Role::Field(_)) && cell.as_str().is_some_and(|text| text.contains('{'));
        if is_answer { Self::Json } else { Self::Cell(point) }
    }
}

/// Why a value cannot be used.
enum Misfit {
    /// Another schema version may still allow it.
    Type,
    /// The fault, as it reads after the value, and the fix.
    Spelling(&'static str, String),
}

type Reading<T> = std::result::Result<T, Misfit>;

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
            fit(&path, at.to_json(), Notation::Json, fields).map_err(|error| at.place().blame(error))?;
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

fn insert(expect: &mut Map<String, Value>, path: String, label: Value) -> Result<()> {
    if expect.get(&path).is_some_and(|other| *other != label) {
        return Err(CampaignError::new(format!("{} is expected twice", quoted(&path)), "keep one"));
    }
    expect.insert(path, label);
    Ok(())
}

fn fit(path: &str, value: Value, notation: Notation, fields: &Fields) -> Result<Value> {
    let (value, point) = match (value.as_str().map(str::trim), notation) {
        (Some(cell), Notation::Cell(point)) if cell.eq_ignore_ascii_case("null") => (Value::Null, point),
        (Some(cell), Notation::Cell(point)) if path.contains("[]") => {
            (literal::read(cell).unwrap_or(cell.into()), point)
        }
        (Some(cell), Notation::Cell(point)) => (cell.into(), point),
        _ => (value, Point::Decimal),
    };
    let versions = fields.types(path);
    let fit_one = |value: Value| {
        fit_versions(&value, &versions, point).map_err(|misfit| refusal(misfit, path, &value, &versions))
    };
    fit_elements(value, path.matches("[]").count(), &fit_one)
}

/// For each `[]` of a path, a list gives one value for each element.
fn fit_elements(value: Value, lists: usize, fit_one: &impl Fn(Value) -> Result<Value>) -> Result<Value> {
    match value {
        Value::Array(values) if lists > 0 => {
            values.into_iter().map(|value| fit_elements(value, lists - 1, fit_one)).collect()
        }
        value => fit_one(value),
    }
}

fn fit_versions(value: &Value, versions: &[FieldType], point: Point) -> Reading<Value> {
    let mut readings = Vec::new();
    for field in versions {
        match fit_version(value, field, point) {
            Ok(reading) if !readings.contains(&reading) => readings.push(reading),
            Ok(_) | Err(Misfit::Type) => {}
            Err(misfit) => return Err(misfit),
        }
    }
    if readings.len() < 2 {
        return readings.pop().ok_or(Misfit::Type);
    }
    // The grader matches text to the number or boolean that it spells, so such text serves every version.
    match (value.as_str().map(serde_json::from_str), readings.iter().find(|reading| *reading != value)) {
        (Some(Ok(Value::Number(_) | Value::Bool(_))), _) | (_, None) => Ok(value.clone()),
        (_, Some(respelt)) => Err(Misfit::Spelling(
            "means one thing to one schema version and another to the next",
            format!("write {}", shown(respelt)),
        )),
    }
}

fn fit_version(value: &Value, field: &FieldType, point: Point) -> Reading<Value> {
    let allowed = match value {
        Value::String(text) => return read_text(text, field, point),
        // It says that the input lacks the field, whatever the schema demands.
        Value::Null => true,
        Value::Bool(_) => field.allows("boolean"),
        Value::Number(number) => {
            field.allows("number")
                || field.allows("integer") && number.as_f64().is_none_or(|number| number.fract() == 0.0)
        }
        Value::Array(_) => field.allows("array"),
        Value::Object(_) => field.allows("object"),
    };
    allowed.then(|| value.clone()).ok_or(Misfit::Type)
}

fn read_text(text: &str, field: &FieldType, point: Point) -> Reading<Value> {
    // Digits that were rounded away matter in an id or a count.
    if !field.allows("number")
        && (field.allows("string") || field.allows("integer"))
        && number::is_shortened(text)
    {
        let help = "format the column as text, and enter the value again with all of its digits";
        return Err(Misfit::Spelling("is a spreadsheet's short form of a long number", help.to_owned()));
    }
    if field.allows("string") {
        return match field.format.as_deref() {
            Some("date") => date::day(text.trim()).map(Value::from),
            Some("date-time") => date::moment(text.trim()).map(Value::from),
            _ => Ok(text.into()),
        };
    }
    let text = text.trim();
    let value = match (boolean(text), serde_json::from_str(text)) {
        (Some(flag), _) if field.allows("boolean") => flag.into(),
        (_, Ok(value @ (Value::Array(_) | Value::Object(_)))) => value,
        _ if field.allows("number") || field.allows("integer") => number::read(text, point)?.into(),
        _ => return Err(Misfit::Type),
    };
    fit_version(&value, field, point)
}

fn boolean(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "1" | "wahr" | "vrai" | "verdadero" => Some(true),
        "false" | "no" | "0" | "falsch" | "faux" | "falso" => Some(false),
        _ => None,
    }
}

fn refusal(misfit: Misfit, path: &str, value: &Value, versions: &[FieldType]) -> CampaignError {
    let subject = format!("{}, expected for {},", shown(value), quoted(path));
    if let Misfit::Spelling(fault, help) = misfit {
        return CampaignError::new(format!("{subject} {fault}"), help);
    }
    let mut types: Vec<_> = versions.iter().flat_map(|field| field.types.iter().copied()).collect();
    types.sort_unstable();
    types.dedup();
    let has = |name| types.contains(&name);
    let example = match value {
        Value::Number(_) | Value::Bool(_) if has("string") => "the value in quotes",
        _ if has("number") => "digits with no unit, such as 1200.50",
        _ if has("integer") => "a whole number, such as 1200",
        _ if has("boolean") => "`true` or `false`",
        _ if has("array") => r#"a JSON list, such as ["a", "b"]"#,
        _ if has("object") => "each of its fields under its own path",
        _ => "one piece of text",
    };
    CampaignError::new(
        format!("{subject} can never match: the field's type is {}", types.join(" or ")),
        format!("write {example}, or `null` if the input lacks it"),
    )
}

fn shown(value: &Value) -> String {
    value.as_str().map_or_else(|| quoted(&value.to_string()), quoted)
}
