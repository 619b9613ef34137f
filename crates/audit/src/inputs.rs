//! Tells which answers are to the same input, where no plan numbers the cases.

use std::collections::HashSet;

use probity_domain::{Case, Recorded, Slicing, short_hash};
use serde_json::Value;

/// Keeps memory flat. Later inputs all count as repeats, which can hide a weak slice but not make one up.
const MAX_REMEMBERED: usize = 200_000;

/// Of the campaign's case at `listed`, or else of the line's longest text, or else of its id. `None` where a
/// line has none of them, and so can only be taken as new.
pub(crate) fn input_key(case: &Case, listed: Option<usize>) -> Option<i64> {
    if let Some(position) = listed {
        return Some(position as i64);
    }
    // A code such as `de` or a request's id is no input.
    let is_input = |value: &&Value| {
        Slicing::slice_of(value).is_none_or(|short| short.split_whitespace().nth(2).is_some())
    };
    let variables =
        case.variables.iter().filter(|(name, _)| *name != Recorded::VARIABLE).map(|(_, value)| value);
    let input = variables.filter(is_input).map(Value::to_string).max_by_key(String::len);
    let id = || Some(case.id.clone()).filter(|id| *id != Case::default().id);
    input.or_else(id).map(|input| short_hash(&[input.as_bytes()]))
}

#[derive(Default)]
pub(crate) struct SeenInputs(HashSet<(u32, i64)>);

impl SeenInputs {
    pub fn is_repeat(&mut self, cell: u32, key: i64) -> bool {
        self.0.len() == MAX_REMEMBERED || !self.0.insert((cell, key))
    }
}
