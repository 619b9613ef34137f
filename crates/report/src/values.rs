//! Which wrong values a field had, and which values of an enum were taken for which.

use std::collections::BTreeMap;

use probity_domain::{Tally, TallyCount};
use serde_json::Value;

use crate::{Choice, FieldAccuracy, WrongValue};

/// For each path.
const MAX_WRONG_VALUES: usize = 10;

/// `tallies` are in order of frequency.
pub(crate) fn add_to(mut fields: Vec<FieldAccuracy>, tallies: &[TallyCount]) -> Vec<FieldAccuracy> {
    let positions: BTreeMap<_, _> = fields.iter().map(|field| field.path.clone()).zip(0..).collect();
    // A made-up item belongs to a list, which may be labelled only by its columns.
    let owner = |path: &str| -> Option<usize> {
        let outward = path.rmatch_indices(['.', '[']).map(|(end, _)| &path[..end]);
        let holder = [path].into_iter().chain(outward).find_map(|path| positions.get(path));
        let column = || positions.range(path.to_owned()..).next().filter(|(own, _)| own.starts_with(path));
        holder.or_else(|| Some(column()?.1)).copied()
    };
    // Text that was cut short is no longer JSON.
    let read = |json: &str| serde_json::from_str(json).unwrap_or_else(|_| Value::from(json));
    let mut kept = BTreeMap::<_, usize>::new();
    for TallyCount { tally, count, example, example_trial, .. } in tallies {
        match tally {
            Tally::WrongValue { path, given } if let Some(field) = owner(path) => {
                let kept = kept.entry(path).or_default();
                *kept += 1;
                fields[field].wrong_values.extend((*kept <= MAX_WRONG_VALUES).then(|| WrongValue {
                    path: path.clone(),
                    value: read(given),
                    count: *count,
                    example_trial: *example_trial,
                    expected: if example.is_empty() { Value::Null } else { read(example) },
                    made_up: example.is_empty(),
                }));
            }
            Tally::Choice { path, expected, given } if let Some(field) = owner(path) => {
                let choice = Choice {
                    path: path.clone(),
                    expected: read(expected),
                    given: read(given),
                    count: *count,
                };
                fields[field].confusion.push(choice);
            }
            _ => {}
        }
    }
    fields
}
