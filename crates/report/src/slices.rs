//! A cell's slices and required fields, and how they stand to `require`.

use probity_domain::{Held, Method, RunCell, Slicing, Subtotal, slice_title, text};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// The trials whose case has one value of a variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Slice {
    pub by: String,
    /// Null for the cases that have no value.
    pub value: Option<String>,
    /// Measured trials.
    pub trials: u64,
    pub passed: u64,
    pub lower: f64,
    pub upper: f64,
    /// Present where `each` names the variable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub meets_require: Option<bool>,
}

/// A field that `require` holds to a bound of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FieldRequirement {
    pub path: String,
    pub required: f64,
    /// Measured trials whose case labels the field, whether or not their answers parsed and conformed.
    pub trials: u64,
    /// Those that had it right.
    pub passed: u64,
    pub lower: f64,
    pub upper: f64,
    pub meets_require: bool,
}

impl Slice {
    pub(crate) fn of(by: &str, value: &str, total: Subtotal, method: Method) -> Self {
        let bounds = method.bounds(total.passed, total.trials);
        Self {
            by: by.to_owned(),
            value: Some(value.to_owned()).filter(|value| !value.is_empty()),
            trials: total.trials,
            passed: total.passed,
            lower: bounds.lower,
            upper: bounds.upper,
            meets_require: None,
        }
    }

    pub fn title(&self) -> String {
        slice_title(&self.by, self.value.as_deref().unwrap_or_default())
    }
}

fn meets(total: Subtotal, required: f64, method: Method) -> bool {
    total.reaches(required, method) && !total.is_in_doubt(required, method)
}

/// In the order of `by`, and then by value. Copies of one answer support no bound.
pub(crate) fn slices(cell: &RunCell) -> Vec<Slice> {
    let method = cell.counts.method;
    let asked = cell.progress.subtotals.variables.iter().filter(|variable| variable.is_asked);
    let slices = asked.filter(|_| !cell.counts.looks_cached()).flat_map(|variable| {
        variable.slices.iter().map(move |(value, total)| Slice {
            meets_require: variable.required.map(|required| meets(*total, required, method)),
            ..Slice::of(&variable.name, value, *total, method)
        })
    });
    slices.collect()
}

pub(crate) fn required_fields(cell: &RunCell) -> Vec<FieldRequirement> {
    let method = cell.counts.method;
    let fields = cell.progress.subtotals.fields.iter().filter(|_| !cell.counts.looks_cached()).map(|field| {
        let bounds = method.bounds(field.total.passed, field.total.trials);
        FieldRequirement {
            path: field.path.clone(),
            required: field.required,
            trials: field.total.trials,
            passed: field.total.passed,
            lower: bounds.lower,
            upper: bounds.upper,
            meets_require: meets(field.total, field.required, method),
        }
    });
    fields.collect()
}

/// What keeps a cell's slices from being judged.
pub(crate) fn notices(cell: &RunCell) -> impl Iterator<Item = String> {
    let overflowed = cell
        .progress
        .subtotals
        .variables
        .iter()
        .filter(|variable| variable.is_asked && variable.has_overflowed);
    overflowed.map(|variable| {
        let effect = if variable.required.is_some() { ", and cannot meet `require`" } else { "" };
        format!("{} has over {} values, so it has no slices{effect}.", variable.name, Slicing::MAX_VALUES)
    })
}

pub(crate) fn unmeasured_notice(held: Held) -> String {
    let Subtotal { trials, unmeasured, redrawn, .. } = held.total;
    let redrawn = (redrawn > 0).then(|| format!(", and {redrawn} passed only after a missed deadline"));
    format!(
        "{} trials for {} went unmeasured{}. That is too many to hold it to {}.",
        text::out_of(unmeasured, trials + unmeasured),
        held.title(),
        redrawn.unwrap_or_default(),
        held.required
    )
}
