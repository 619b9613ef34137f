//! What people are shown of wrong values, and of the values of an enum that were taken for each other.

use std::{cmp::Reverse, collections::BTreeMap};

use probity_domain::{FieldDetails, text};
use serde_json::Value;

use crate::{CellReport, Choice};

const SHOWN_WRONG_VALUES: usize = 3;

const SHOWN_CHOICES: usize = 12;

const SHOWN_MIX_UPS: usize = 3;

const SHOWN_CHARS: usize = 60;

/// One field's commonest wrong values. They quote answers, so Markdown leaves them out.
pub struct WrongValuesView<'a> {
    pub path: &'a str,
    pub values: Vec<WrongValueView>,
    pub sentence: String,
}

pub struct WrongValueView {
    pub value: String,
    pub count: String,
    pub expected: String,
    pub example_trial: u64,
}

/// An enum that was wrong at least once. It quotes only the schema and the labels.
pub struct ConfusionView<'a> {
    pub path: &'a str,
    /// Of the rows, which are labels, and of the columns, which are answers.
    pub choices: Vec<String>,
    pub rows: Vec<Vec<u64>>,
    /// Says so, where the table has only the values that were confused most.
    pub note: Option<String>,
    pub sentence: String,
}

fn by_path<'a, T>(items: impl Iterator<Item = &'a T>, path: fn(&T) -> &str) -> Vec<(&'a str, Vec<&'a T>)> {
    let paths = items.map(|item| (path(item), item));
    paths.fold(Vec::new(), |mut groups, (path, item)| {
        match groups.iter_mut().find(|(own, _)| *own == path) {
            Some((_, items)) => items.push(item),
            None => groups.push((path, vec![item])),
        }
        groups
    })
}

fn shown(value: &Value) -> String {
    text::one_line(&value.to_string(), SHOWN_CHARS)
}

/// An enum's are told by its table.
pub(crate) fn wrong_values(cell: &CellReport) -> Vec<WrongValuesView<'_>> {
    let is_enum =
        |path: &str| cell.fields.iter().flat_map(|field| &field.confusion).any(|choice| choice.path == path);
    let groups = by_path(cell.fields.iter().flat_map(|field| &field.wrong_values), |value| &value.path);
    let views = groups.into_iter().filter(|(path, _)| !is_enum(path) || path.ends_with("[]")).map(
        |(path, values)| {
            let values = values.iter().take(SHOWN_WRONG_VALUES).map(|it| WrongValueView {
                value: shown(&it.value),
                count: text::thousands(it.count),
                expected: if it.made_up { "no such item".to_owned() } else { shown(&it.expected) },
                example_trial: it.example_trial,
            });
            let values: Vec<_> = values.collect();
            let words =
                values.iter().map(|it| format!("{} × {} (such as for {})", it.count, it.value, it.expected));
            WrongValuesView {
                path,
                sentence: format!("{path}: {}", words.collect::<Vec<_>>().join(", ")),
                values,
            }
        },
    );
    views.collect()
}

pub(crate) fn sampling_note(cell: &CellReport) -> Option<String> {
    let has_some = cell.fields.iter().any(|field| !field.wrong_values.is_empty());
    (has_some && cell.counts.conformant - cell.counts.passed > FieldDetails::SAMPLED_ANSWERS).then(|| {
        format!(
            "Counted in the first {} conformant answers that failed.",
            text::thousands(FieldDetails::SAMPLED_ANSWERS)
        )
    })
}

pub(crate) fn confusions(cell: &CellReport) -> Vec<ConfusionView<'_>> {
    let groups = by_path(cell.fields.iter().flat_map(|field| &field.confusion), |choice| &choice.path);
    groups.into_iter().filter_map(|(path, choices)| confusion(path, &choices)).collect()
}

fn confusion<'a>(path: &'a str, choices: &[&Choice]) -> Option<ConfusionView<'a>> {
    let name = |value: &Value| match value.as_str() {
        Some(name) if !name.trim().is_empty() && name != "null" => text::one_line(name, SHOWN_CHARS),
        _ => shown(value),
    };
    let (mut squares, mut errors) = (BTreeMap::<_, u64>::new(), BTreeMap::<_, u64>::new());
    for choice in choices {
        let (expected, given) = (name(&choice.expected), name(&choice.given));
        let wrong = if expected == given { 0 } else { choice.count };
        [&expected, &given].into_iter().for_each(|name| *errors.entry(name.clone()).or_default() += wrong);
        *squares.entry((expected, given)).or_default() += choice.count;
    }
    let mut mix_ups: Vec<_> = squares.iter().filter(|((expected, given), _)| expected != given).collect();
    mix_ups.sort_by_key(|(_, count)| Reverse(**count));
    let words = mix_ups.iter().take(SHOWN_MIX_UPS).map(|((expected, given), count)| {
        let due = squares.iter().filter(|((own, _), _)| own == expected).map(|(_, count)| count).sum();
        format!("{given} in place of {expected}, {}", text::out_of(**count, due))
    });
    let sentence = format!("{path}: {}", words.reduce(|all, next| all + "; " + &next)?);

    let mut names: Vec<_> = errors.keys().cloned().collect();
    names.sort_by_key(|name| Reverse(errors[name]));
    let note = (names.len() > SHOWN_CHOICES)
        .then(|| format!("The {SHOWN_CHOICES} most confused of {} values.", names.len()));
    names.truncate(SHOWN_CHOICES);
    names.sort();
    let count = |expected: &String, given: &String| {
        squares.get(&(expected.clone(), given.clone())).copied().unwrap_or_default()
    };
    let rows =
        names.iter().map(|expected| names.iter().map(|given| count(expected, given)).collect()).collect();
    Some(ConfusionView { path, choices: names, rows, note, sentence })
}
