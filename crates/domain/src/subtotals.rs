//! A cell's counts by slice and by field, each with the bound that it must reach.

use std::{collections::BTreeMap, fmt};

use probity_stats::{Sample, is_clearly_above, is_clearly_below};
use serde::{Deserialize, Serialize};

use crate::{CaseTraits, Counts, Method, Slicing};

/// Variables that `by` does not name are counted too, up to this many, until they show more values than this.
const MAX_UNASKED_VARIABLES: usize = 32;
const MAX_UNASKED_VALUES: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Subtotals {
    pub variables: Vec<SlicedVariable>,
    pub fields: Vec<RequiredField>,
    /// Measured trials whose input had come before. Counted only where a log decides the inputs.
    pub repeats: Sample,
    /// Under `stop_early`: every bound is clearly reached, or one is clearly missed.
    pub decided: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SlicedVariable {
    pub name: String,
    /// `by` or `each` names it.
    pub is_asked: bool,
    pub required: Option<f64>,
    /// By value. The empty one is for cases that have none.
    pub slices: BTreeMap<String, Subtotal>,
    /// It showed too many values, so its slices are gone.
    pub has_overflowed: bool,
}

/// Counts the trials whose case labels the field, however far their answers came.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequiredField {
    pub path: String,
    pub required: f64,
    pub total: Subtotal,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Subtotal {
    pub trials: u64,
    pub passed: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub unmeasured: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub redrawn: u64,
    /// Only in a slice of [`Subtotal::KEYWORD`]: the answers that broke that keyword, and the requests that were turned down.
    #[serde(skip_serializing_if = "is_default")]
    pub broke: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub rejected: u64,
    /// As in [`Subtotals::repeats`].
    #[serde(skip_serializing_if = "is_default")]
    pub repeats: Sample,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A bound of `require` that a cell does not reach.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Miss {
    Overall(f64),
    Slice(f64),
    Field(f64),
}

impl fmt::Display for Miss {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Overall(bound) => write!(formatter, "{bound}"),
            Self::Slice(bound) => write!(formatter, "{bound} in a slice"),
            Self::Field(bound) => write!(formatter, "{bound} in a field"),
        }
    }
}

/// A slice or a field that `require` holds to a bound.
#[derive(Clone, Copy)]
pub struct Held<'a> {
    /// A variable, or a field's path.
    name: &'a str,
    /// `None` for a field.
    value: Option<&'a str>,
    pub required: f64,
    pub total: Subtotal,
}

impl Held<'_> {
    pub fn title(&self) -> String {
        self.value.map_or(self.name.to_owned(), |value| slice_title(self.name, value))
    }
}

/// `lang = de`, or `no lang` for the empty value.
pub fn slice_title(variable: &str, value: &str) -> String {
    if value.is_empty() { format!("no {variable}") } else { format!("{variable} = {value}") }
}

impl Subtotals {
    pub fn new(slicing: &Slicing, require: Option<f64>) -> Self {
        let variable = |name: &String| {
            let listed = slicing.each.get(name);
            SlicedVariable {
                name: name.clone(),
                is_asked: true,
                required: listed.and(require),
                slices: listed
                    .into_iter()
                    .flatten()
                    .map(|value| (value.clone(), Subtotal::default()))
                    .collect(),
                has_overflowed: false,
            }
        };
        let field = |(path, required): (&String, &f64)| RequiredField {
            path: path.clone(),
            required: *required,
            total: Subtotal::default(),
        };
        Self {
            variables: slicing.by.iter().map(variable).collect(),
            fields: slicing.fields.iter().map(field).collect(),
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        is_default(self)
    }

    /// The subtotal of each slice that this case is in, with its variable's position and its value. New ones start here.
    pub fn slices_of<'a>(&mut self, case: &'a CaseTraits) -> Vec<(usize, &'a str, &mut Subtotal)> {
        for (name, _) in case.slices.iter().filter(|(name, _)| name != "id") {
            let unasked = self.variables.iter().filter(|known| !known.is_asked).count();
            if unasked == MAX_UNASKED_VARIABLES {
                break;
            }
            if !self.variables.iter().any(|known| Slicing::is_same_variable(&known.name, name)) {
                self.variables.push(SlicedVariable { name: name.clone(), ..SlicedVariable::default() });
            }
        }
        let counted = self.variables.iter_mut().enumerate().filter(|(_, variable)| !variable.has_overflowed);
        let slices = counted.filter_map(|(position, variable)| {
            let value = case.value_of(&variable.name);
            Some((position, value, variable.slice(value)?))
        });
        slices.collect()
    }

    /// For a resume, which tries those trials again.
    pub fn forget_all_unmeasured(&mut self) {
        let slices = self.variables.iter_mut().flat_map(|variable| variable.slices.values_mut());
        slices
            .chain(self.fields.iter_mut().map(|field| &mut field.total))
            .for_each(|total| (total.unmeasured, total.rejected) = (0, 0));
    }

    /// For a trial of this case that is to be counted anew.
    pub fn forget_unmeasured(&mut self, case: &CaseTraits) {
        let forget = |total: &mut Subtotal| total.unmeasured = total.unmeasured.saturating_sub(1);
        self.slices_of(case).into_iter().for_each(|(.., total)| forget(total));
        self.fields
            .iter_mut()
            .filter(|field| case.labels(&field.path))
            .for_each(|field| forget(&mut field.total));
    }

    pub fn holds_any(&self) -> bool {
        !self.fields.is_empty() || self.variables.iter().any(|variable| variable.required.is_some())
    }

    pub fn held(&self) -> impl Iterator<Item = Held<'_>> {
        let slices = self.variables.iter().flat_map(|variable| {
            variable.slices.iter().filter_map(|(value, total)| {
                Some(Held {
                    name: &variable.name,
                    value: Some(value),
                    required: variable.required?,
                    total: *total,
                })
            })
        });
        slices.chain(self.fields.iter().map(|field| Held {
            name: &field.path,
            value: None,
            required: field.required,
            total: field.total,
        }))
    }

    /// The first slice or field that is not shown to reach its bound.
    pub fn miss(&self, method: Method) -> Option<Miss> {
        let mut overflowed = self.variables.iter().filter(|variable| variable.has_overflowed);
        overflowed.find_map(|variable| variable.required).map(Miss::Slice).or_else(|| {
            let held = self.held().find(|held| {
                !held.total.reaches(held.required, method) || held.total.is_in_doubt(held.required, method)
            })?;
            Some(if held.value.is_some() { Miss::Slice(held.required) } else { Miss::Field(held.required) })
        })
    }

    /// The first whose unmeasured trials could matter. An outage of 4% of a cell may be half of a slice.
    pub fn first_in_doubt(&self, method: Method) -> Option<Held<'_>> {
        self.held().find(|held| held.total.is_in_doubt(held.required, method))
    }

    /// Sequential bounds hold at any count, so this may be asked after every trial. As in a cell's own rule,
    /// unmeasured trials count as failures towards a pass, so that they cannot overturn it.
    pub fn decide(&mut self, cell: Counts, require: f64) {
        let overall = Subtotal {
            trials: cell.trials,
            passed: cell.passed,
            unmeasured: cell.unmeasured,
            ..Subtotal::default()
        };
        let all = || self.held().map(|held| (held.total, held.required)).chain([(overall, require)]);
        let is_above = |(total, bound): (Subtotal, f64)| {
            is_clearly_above(Sample { passed: total.passed, trials: total.trials + total.unmeasured }, bound)
        };
        self.decided =
            all().all(is_above) || all().any(|(total, bound)| is_clearly_below(total.sample(), bound));
    }
}

impl SlicedVariable {
    fn slice(&mut self, value: &str) -> Option<&mut Subtotal> {
        if value.is_empty() && !self.is_asked {
            return None;
        }
        let most = if self.is_asked { Slicing::MAX_VALUES } else { MAX_UNASKED_VALUES };
        if self.slices.len() >= most && !self.slices.contains_key(value) {
            self.slices.clear();
            self.has_overflowed = true;
            return None;
        }
        Some(self.slices.entry(value.to_owned()).or_default())
    }
}

impl Subtotal {
    /// A variable whose values start with a keyword of JSON Schema, such as `format: date`.
    pub const KEYWORD: &str = "keyword";

    pub fn sample(self) -> Sample {
        Sample { passed: self.passed, trials: self.trials }
    }

    pub fn reaches(self, bound: f64, method: Method) -> bool {
        self.trials > 0
            && match method {
                Method::Wilson => method.bounds(self.passed, self.trials).lower >= bound,
                // The same question, at a hundredth of the cost of the bounds.
                Method::Sequential => is_clearly_above(self.sample(), bound),
            }
    }

    /// By the rules that make a cell incomplete.
    pub fn is_in_doubt(self, bound: f64, method: Method) -> bool {
        let Self { trials, passed, unmeasured, redrawn, .. } = self;
        let counts = Counts { trials, passed, unmeasured, redrawn, method, ..Counts::default() };
        counts.has_too_many_unmeasured() || counts.could_overturn(bound)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(lang: &str) -> CaseTraits {
        CaseTraits { slices: vec![("Lang".into(), lang.into())], labelled: Vec::new() }
    }

    fn gated(values: &[&str]) -> Subtotals {
        let each = [("lang".to_owned(), values.iter().map(|value| value.to_string()).collect())].into();
        Subtotals::new(&Slicing { by: vec!["lang".into()], each, ..Slicing::default() }, Some(0.8))
    }

    fn pass(subtotals: &mut Subtotals, lang: &str) {
        for (.., total) in subtotals.slices_of(&case(lang)) {
            *total = Subtotal { trials: 30, passed: 30, ..Subtotal::default() };
        }
    }

    #[test]
    fn a_slice_without_a_trial_misses_and_keeps_a_cell_from_stopping() {
        let (mut subtotals, cell) =
            (gated(&["de", "en"]), Counts { trials: 60, passed: 60, ..Counts::default() });
        for (lang, miss) in [("en", Some(Miss::Slice(0.8))), ("de", None)] {
            pass(&mut subtotals, lang);
            subtotals.decide(cell, 0.8);
            assert_eq!((subtotals.miss(Method::Sequential), subtotals.decided), (miss, miss.is_none()));
        }
    }

    #[test]
    fn a_variable_with_too_many_values_is_dropped_and_cannot_meet_its_bound() {
        for (mut subtotals, most, miss) in
            [(gated(&[]), 50, Some(Miss::Slice(0.8))), (Subtotals::default(), 12, None)]
        {
            (0..most).for_each(|value| pass(&mut subtotals, &value.to_string()));
            assert_eq!((subtotals.variables[0].slices.len(), subtotals.miss(Method::Wilson)), (most, None));
            ["one more", "0"].iter().for_each(|value| pass(&mut subtotals, value));
            assert_eq!((subtotals.variables[0].slices.len(), subtotals.miss(Method::Wilson)), (0, miss));
        }
    }
}
