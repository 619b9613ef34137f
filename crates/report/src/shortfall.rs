//! Says in which slice or field a cell falls short, and what to do about it.

use probity_domain::{Miss, text};
use probity_stats::trials_to_reach;

use crate::{CellReport, FieldRequirement, Report, Slice, WeakSlice, distinct};

/// More trials than anyone would pay for are no advice.
const MOST_TRIALS: u64 = 20_000;
const MAX_NOTICES: usize = 3;

/// A slice or a field that misses its bound.
struct Shortfall {
    title: String,
    miss: Miss,
    required: f64,
    trials: u64,
    passed: u64,
    lower: f64,
}

/// Furthest from its bound first.
fn shortfalls(cell: &CellReport, require: Option<f64>) -> Vec<Shortfall> {
    let slices = cell.slices.iter().filter(|slice| slice.meets_require == Some(false)).filter_map(|slice| {
        let Slice { trials, passed, lower, .. } = *slice;
        let required = require?;
        Some(Shortfall { title: slice.title(), miss: Miss::Slice(required), required, trials, passed, lower })
    });
    let fields = cell.required_fields.iter().filter(|field| !field.meets_require).map(|field| {
        let FieldRequirement { required, trials, passed, lower, .. } = *field;
        let title = format!("the field {}", field.path);
        Shortfall { title, miss: Miss::Field(required), required, trials, passed, lower }
    });
    let mut all: Vec<_> = slices.chain(fields).collect();
    all.sort_by(|left, right| (left.lower - left.required).total_cmp(&(right.lower - right.required)));
    all
}

impl CellReport {
    /// Completes "misses": `the required 0.85 for lang = de: 24 of 36, lower bound 0.50`.
    pub fn shortfall(&self, require: Option<f64>) -> Option<String> {
        let all = shortfalls(self, require);
        let Shortfall { title, required, trials, passed, lower, .. } = all.first()?;
        let others: Vec<_> = all[1..].iter().map(|other| other.title.as_str()).collect();
        let others = match others.len() {
            0 => String::new(),
            1..=3 => format!("; also for {}", others.join(", ")),
            more => format!("; also for {more} more"),
        };
        let (score, lower) = (text::out_of(*passed, *trials), text::rate(*lower, &[*required]));
        Some(format!("the required {required} for {title}: {score}, lower bound {lower}{others}"))
    }

    /// Where it misses `require` in a slice or a field.
    pub(crate) fn partial_miss(&self, require: Option<f64>) -> Option<Miss> {
        // A variable with too many values has no slices to show.
        let unshown = require.filter(|_| self.meets_require == Some(false)).map(Miss::Slice);
        shortfalls(self, require).first().map(|shortfall| shortfall.miss).or(unshown)
    }
}

impl Report {
    /// `0.85`, or `0.85 for each lang, and 0.99 for total`.
    pub(crate) fn requirement(&self, require: f64) -> String {
        let slices =
            self.cells.iter().flat_map(|cell| &cell.slices).filter(|slice| slice.meets_require.is_some());
        let mut words = match distinct(slices.map(|slice| slice.by.as_str())).join(" and ") {
            each if each.is_empty() => require.to_string(),
            each => format!("{require} for each {each}"),
        };
        match self.cells.iter().map(|cell| &cell.required_fields[..]).find(|fields| !fields.is_empty()) {
            Some([only]) => words += &format!(" and {} for {}", only.required, only.path),
            Some(fields) => words += &format!(" and the bounds of {} fields", fields.len()),
            None => {}
        }
        words
    }
}

/// Whether the worst slice or field lacks trials, or passes.
pub(crate) fn advice(cell: &CellReport, require: Option<f64>) -> Option<String> {
    let Shortfall { title, required, trials, passed, .. } = shortfalls(cell, require).into_iter().next()?;
    let rate = if trials == 0 { 1.0 } else { passed as f64 / trials as f64 };
    Some(match needed(required, rate) {
        Some(needed) if needed > trials => {
            format!(
                "At its rate, {title} needs about {} of its own to reach {required}.",
                text::count(needed, "trial")
            )
        }
        Some(_) => format!("With `stop_early` off, the rate of {title} would do for {required}."),
        None => format!("Start with {title}, whose rate is too low for {required}."),
    })
}

impl CellReport {
    /// Completes "is": `clearly weaker for lang = de: 24 of 36, against 323 of 324 elsewhere`.
    pub(crate) fn weakness(&self) -> Option<String> {
        let (first, others) = self.weak_slices.split_first()?;
        let others = others.iter().take(3).map(WeakSlice::title).reduce(|list, title| list + ", " + &title);
        Some(format!(
            "clearly weaker for {}: {}, against {} elsewhere{}",
            first.title(),
            text::out_of(first.passed, first.trials),
            text::out_of(first.other_passed, first.other_trials),
            others.map(|others| format!("; also for {others}")).unwrap_or_default()
        ))
    }
}

pub(crate) fn weak_slice_notices(report: &Report) -> Vec<String> {
    let notice = |cell: &CellReport| Some(format!("{} is {}.", report.title_of(cell), cell.weakness()?));
    let mut notices: Vec<_> = report.cells.iter().filter_map(notice).collect();
    if notices.len() > MAX_NOTICES {
        let more = notices.split_off(MAX_NOTICES - 1).len();
        notices.push(format!("{more} more cells have a clearly weaker slice."));
    }
    notices
}

/// How many trials at `rate` prove `target`.
pub(crate) fn needed(target: f64, rate: f64) -> Option<u64> {
    trials_to_reach(target, rate).filter(|trials| *trials <= MOST_TRIALS)
}
