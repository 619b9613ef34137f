//! Whether a field can hold a value, and why not.

use serde_json::Value;

use crate::fields::FieldType;

/// Gate A's limit.
const MAX_EXPONENT: u64 = 1000;

/// Why a value cannot be used.
pub(super) enum Misfit {
    /// Another schema version may still allow it.
    Type,
    /// The same, and completes "must …".
    Limit(String),
    /// The fault, as it reads after the value, and the fix.
    Spelling(&'static str, String),
}

pub(super) type Fitted<T> = std::result::Result<T, Misfit>;

/// The value as it is, if the field can hold it.
pub(super) fn admit(value: Value, field: &FieldType) -> Fitted<Value> {
    let has_type = match &value {
        // It says that the input lacks the field, whatever the schema demands.
        Value::Null => return Ok(value),
        Value::String(_) => field.allows("string"),
        Value::Bool(_) => field.allows("boolean"),
        Value::Number(number) => {
            let exponent = number.as_str().split_once(['e', 'E']).map_or("0", |(_, exponent)| exponent);
            let is_whole = number.as_f64().is_none_or(|number| number.fract() == 0.0);
            exponent.parse::<i64>().is_ok_and(|exponent| exponent.unsigned_abs() <= MAX_EXPONENT)
                && (field.allows("number") || field.allows("integer") && is_whole)
        }
        Value::Array(_) => field.allows("array"),
        Value::Object(_) => field.allows("object"),
    };
    if !has_type {
        return Err(Misfit::Type);
    }
    field.objection(&value).map_or(Ok(value), |demand| Err(Misfit::Limit(demand)))
}
