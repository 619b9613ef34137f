//! A case's `expect`. A value that no answer could equal would pass for the model's fault, so it is
//! respelt where its meaning is certain, and otherwise refused.

mod date;
mod logged;
mod number;

use std::collections::HashMap;

use serde_json::{Map, Value};

pub use self::logged::LoggedExpectations;
pub(crate) use self::number::Point;
use crate::{
    document::Cursor,
    error::{CampaignError, Result, quoted},
    fields::{FieldType, Fields},
    source::Place,
};

pub(crate) const EXPECT: &str = "expect";

pub(crate) struct Expectations<'a> {
    pub fields: &'a Fields<'a>,
    types_by_path: HashMap<String, Vec<FieldType>>,
}

/// Why a value cannot be used.
enum Misfit {
    /// Another schema version may still allow it.
    Type,
    /// The fault, as it reads after the value, and the fix.
    Spelling(&'static str, String),
}

type Reading<T> = std::result::Result<T, Misfit>;

impl<'a> Expectations<'a> {
    pub(crate) fn new(fields: &'a Fields<'a>) -> Self {
        Self { fields, types_by_path: HashMap::new() }
    }

    /// The `expect` map of a case in YAML or JSON, by path.
    pub(crate) fn read_map(&mut self, at: Cursor) -> Result<Map<String, Value>> {
        if !at.is_map() {
            let help = "give each field its value, as in `expect: {amount: 310.5, date: null}`";
            return Err(at.error("`expect` must be a map", help));
        }
        let mut expect = Map::new();
        self.flatten("", at, &mut expect)?;
        Ok(expect)
    }

    /// `None` for an empty cell, which expects nothing.
    pub(crate) fn read_cell(
        &mut self,
        path: &str,
        cell: &str,
        point: Point,
        place: &Place,
    ) -> Result<Option<Value>> {
        let value = match cell.trim() {
            "" => return Ok(None),
            cell if cell.eq_ignore_ascii_case("null") => Value::Null,
            cell if path.contains("[]") => serde_json::from_str(cell).map_or(cell.into(), Value::Array),
            cell => cell.into(),
        };
        self.fit(path, value, point, place).map(Some)
    }

    pub(crate) fn types(&mut self, path: &str, place: &Place) -> Result<&[FieldType]> {
        if !self.types_by_path.contains_key(path) {
            self.fields.check(path).map_err(|fault| place.error(fault.message, fault.help))?;
            self.types_by_path.insert(path.to_owned(), self.fields.types(path));
        }
        Ok(&self.types_by_path[path])
    }

    fn flatten(&mut self, prefix: &str, map: Cursor, expect: &mut Map<String, Value>) -> Result<()> {
        for (key, at) in map.entries() {
            let path = format!("{prefix}{key}");
            if at.entries().next().is_some() {
                self.flatten(&format!("{path}."), at, expect)?;
                continue;
            }
            if at.is_blank() {
                let help = "write `null` if the input lacks it, or remove it to expect nothing";
                return Err(at.error(format!("{} has no value", quoted(&path)), help));
            }
            self.types(&path, &at.key_place())?;
            let value = self.fit(&path, at.to_json(), Point::Decimal, &at.place())?;
            if expect.insert(path.clone(), value).is_some() {
                return Err(at.key_place().error(format!("{} is expected twice", quoted(&path)), "keep one"));
            }
        }
        Ok(())
    }

    fn fit(&mut self, path: &str, value: Value, point: Point, place: &Place) -> Result<Value> {
        let versions = self.types(path, place)?;
        let fit_one = |value: Value| {
            fit_versions(&value, versions, point)
                .map_err(|misfit| place.blame(refusal(misfit, path, &value, versions)))
        };
        fit_elements(value, path.matches("[]").count(), &fit_one)
    }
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
