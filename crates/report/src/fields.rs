//! What came of each field that cases expect something of, and how often fields are null.

use std::collections::BTreeMap;

use probity_domain::{Finding, Tally, TallyCount};
use probity_stats::{wilson, wilson_of_rate};

use crate::{FieldAccuracy, Incidence, NullRate};

const MAX_NULLS: usize = 200;

fn findings(tallies: &[TallyCount]) -> impl Iterator<Item = (&String, Finding, u64)> {
    tallies.iter().filter_map(|count| match &count.tally {
        Tally::Field { path, finding } => Some((path, *finding, count.count)),
        _ => None,
    })
}

/// Least accurate first.
pub(crate) fn accuracy(tallies: &[TallyCount]) -> Vec<FieldAccuracy> {
    let mut by_path: BTreeMap<_, FieldAccuracy> = BTreeMap::new();
    for (path, finding, count) in findings(tallies) {
        let field = by_path.entry(path).or_default();
        field.checked += count;
        *match finding {
            Finding::Right | Finding::RightNull => &mut field.right,
            Finding::WrongValue => &mut field.wrong_value,
            Finding::Invented => &mut field.invented,
            Finding::SilentNull => &mut field.silent_null,
            Finding::PlaceholderForNull | Finding::PlaceholderForValue => &mut field.placeholder,
        } += count;
    }
    let rated = by_path.into_iter().map(|(path, field)| {
        let bounds = wilson(field.right, field.checked);
        FieldAccuracy {
            path: path.clone(),
            rate: field.right as f64 / field.checked as f64,
            lower: bounds.lower,
            upper: bounds.upper,
            ..field
        }
    });
    let mut fields: Vec<_> = rated.collect();
    fields.sort_by(|left, right| left.rate.total_cmp(&right.rate));
    fields
}

/// Invented values where `null` is what cases expect, and otherwise silent nulls.
pub(crate) fn incidence(tallies: &[TallyCount], null: bool) -> Incidence {
    let (mut chances, mut count) = (0, 0);
    for (_, finding, times) in findings(tallies).filter(|(_, finding, _)| finding.expects_null() == null) {
        chances += times;
        count += if matches!(finding, Finding::Invented | Finding::PlaceholderForNull | Finding::SilentNull) {
            times
        } else {
            0
        };
    }
    let rate = (chances > 0).then(|| count as f64 / chances as f64);
    let bounds = wilson_of_rate(rate.unwrap_or_default(), effective_answers(tallies, null));
    Incidence { chances, count, rate, lower: bounds.lower, upper: bounds.upper }
}

/// Kish's effective size: one sample for each answer, and fewer where some answers weigh more than others.
fn effective_answers(tallies: &[TallyCount], of_nulls: bool) -> u64 {
    let (mut sum, mut squares) = (0, 0);
    for count in tallies {
        if let Tally::Expecting { null, fields } = count.tally
            && null == of_nulls
        {
            let (answers, fields) = (u128::from(count.count), u128::from(fields));
            (sum, squares) = (sum + answers * fields, squares + answers * fields * fields);
        }
    }
    (sum * sum / squares.max(1)) as u64
}

/// In the order of `tallies`.
pub(crate) fn nulls(tallies: &[TallyCount], parsed: u64) -> Vec<NullRate> {
    let rate = |count: &TallyCount| {
        let (Tally::Null(path), bounds) = (&count.tally, wilson(count.count, parsed)) else { return None };
        Some(NullRate {
            path: path.clone(),
            count: count.count,
            rate: count.count as f64 / parsed as f64,
            lower: bounds.lower,
            upper: bounds.upper,
        })
    };
    tallies.iter().filter_map(rate).take(MAX_NULLS).collect()
}
