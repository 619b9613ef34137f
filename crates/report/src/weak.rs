//! Finds the slices that do clearly worse than the rest of their cell, whether or not `by` names their variable.

use std::collections::HashMap;

use probity_domain::{RunCell, SlicedCases, Subtotal};
use probity_stats::{CaseResults, Sample, level_for};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Slice;

/// Fewer cases are not looked at, and so cost the other slices no evidence.
const FEWEST_CASES: u64 = 3;
/// A large run can prove a gap that nobody would act on.
const SMALLEST_GAP: f64 = 0.02;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WeakSlice {
    pub by: String,
    pub value: Option<String>,
    pub trials: u64,
    pub passed: u64,
    /// The cell's other trials.
    pub other_trials: u64,
    pub other_passed: u64,
}

impl WeakSlice {
    pub(crate) fn is(&self, slice: &Slice) -> bool {
        self.by == slice.by && self.value == slice.value
    }

    pub(crate) fn title(&self) -> String {
        probity_domain::slice_title(&self.by, self.value.as_deref().unwrap_or_default())
    }
}

/// For each of `cells`, clearest first. Where all are equal, one run in twenty at most has any.
pub(crate) fn weak_slices(cells: &[RunCell], cases: &[SlicedCases]) -> Vec<Vec<WeakSlice>> {
    let mut by_cell: HashMap<u32, Vec<_>> = HashMap::new();
    cases.iter().for_each(|group| by_cell.entry(group.cell).or_default().push(group));
    let looked_at: Vec<_> = cells
        .iter()
        .map(|cell| candidates(cell, by_cell.get(&cell.index).map_or(&[], Vec::as_slice)))
        .collect();
    let level = level_for(looked_at.iter().map(Vec::len).sum());
    let clear = |mut candidates: Vec<(f64, WeakSlice)>| {
        candidates.retain(|(chance, slice)| {
            let rest = slice.other_passed as f64 / slice.other_trials as f64;
            *chance <= level && rest - slice.passed as f64 / slice.trials as f64 >= SMALLEST_GAP
        });
        candidates.sort_by(|left, right| left.0.total_cmp(&right.0));
        candidates.into_iter().map(|(_, slice)| slice).collect()
    };
    looked_at.into_iter().map(clear).collect()
}

/// Each slice that is looked at, with the chance of doing so badly by luck. `cases` is empty unless they repeat.
fn candidates(cell: &RunCell, cases: &[&SlicedCases]) -> Vec<(f64, WeakSlice)> {
    let (subtotals, whole) = (&cell.progress.subtotals, cell.counts.sample());
    let (mut all, mut by_slice) = (CaseResults::default(), HashMap::<_, CaseResults>::new());
    for group in cases {
        all.add(group.result, group.cases);
        for (variable, value) in &group.slices {
            by_slice.entry((*variable, value)).or_default().add(group.result, group.cases);
        }
    }
    if cases.is_empty() {
        all = first_answers(whole, subtotals.repeats);
    }
    let mut candidates = Vec::new();
    for (position, variable) in subtotals.variables.iter().enumerate().filter(|_| cell.counts.is_evidence()) {
        for (value, total) in &variable.slices {
            let own = match cases {
                [] => first_answers(total.sample(), total.repeats),
                _ => by_slice.remove(&(position, value)).unwrap_or_default(),
            };
            if own.cases() < FEWEST_CASES || all.cases() < own.cases() + FEWEST_CASES {
                continue;
            }
            let Subtotal { trials, passed, .. } = *total;
            let slice = WeakSlice {
                by: variable.name.clone(),
                value: Some(value.clone()).filter(|value| !value.is_empty()),
                trials,
                passed,
                other_trials: whole.trials - trials,
                other_passed: whole.passed - passed,
            };
            candidates.push((own.chance_among(&all), slice));
        }
    }
    candidates
}

fn first_answers(all: Sample, repeats: Sample) -> CaseResults {
    CaseResults::of_single_trials(Sample {
        passed: all.passed - repeats.passed,
        trials: all.trials - repeats.trials,
    })
}

#[cfg(test)]
mod tests {
    use probity_domain::{CaseTraits, CellLabel, CellProgress, Counts, Mode};
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    /// Each case has one value of each variable. The first variable's first value is the slice under test.
    #[derive(Clone, Copy, Debug)]
    struct Design {
        cells: u32,
        cases: u64,
        repeats: u64,
        values: &'static [u64],
        rate: f64,
        /// Each case always passes or always fails, in every cell: the worst for a test that counts trials.
        is_up_to_the_case: bool,
    }

    const PLAIN: Design =
        Design { cells: 1, cases: 360, repeats: 1, values: &[10, 4], rate: 0.95, is_up_to_the_case: false };

    fn run(design: Design, slice_rate: f64, random: &mut StdRng) -> Vec<Vec<WeakSlice>> {
        let case = |number: u64| {
            let value = |(variable, values): (usize, &u64)| {
                let value = if variable == 0 { number % values } else { random.random_range(0..*values) };
                (variable.to_string(), value.to_string())
            };
            let slices = design.values.iter().enumerate().map(value).collect();
            let rate = if number.is_multiple_of(design.values[0]) { slice_rate } else { design.rate };
            let rate = if design.is_up_to_the_case { f64::from(random.random_bool(rate)) } else { rate };
            (CaseTraits { slices, labelled: Vec::new() }, rate)
        };
        let cases: Vec<_> = (0..design.cases).map(case).collect();
        let (mut cells, mut groups) = (Vec::new(), Vec::new());
        for index in 0..design.cells {
            let [model, schema, prompt, revision] = Default::default();
            let label = CellLabel { model, schema, prompt, mode: Mode::Prompt, revision };
            let mut cell =
                RunCell { index, label, counts: Counts::default(), progress: CellProgress::default() };
            for (traits, rate) in &cases {
                let trials = design.repeats;
                let passed = (0..trials).filter(|_| random.random_bool(*rate)).count() as u64;
                cell.counts.trials += trials;
                cell.counts.passed += passed;
                let slices =
                    cell.progress.subtotals.slices_of(traits).into_iter().map(|(variable, value, total)| {
                        total.trials += trials;
                        total.passed += passed;
                        (variable, value.to_owned())
                    });
                let group = SlicedCases {
                    cell: index,
                    slices: slices.collect(),
                    result: Sample { passed, trials },
                    cases: 1,
                };
                groups.extend((trials > 1).then_some(group));
            }
            cells.push(cell);
        }
        weak_slices(&cells, &groups)
    }

    #[test]
    #[expect(clippy::print_stdout, reason = "docs/reference/statistics.md quotes these figures")]
    fn equal_slices_are_called_weak_in_at_most_one_run_in_twenty() {
        let designs = [
            PLAIN,
            Design { cases: 600, values: &[2], rate: 0.5, ..PLAIN },
            Design { cells: 4, cases: 100, values: &[5, 3], rate: 0.8, ..PLAIN },
            Design { cases: 60, repeats: 10, values: &[4, 3], rate: 0.9, ..PLAIN },
            Design { cases: 60, repeats: 10, values: &[4, 3], rate: 0.8, is_up_to_the_case: true, ..PLAIN },
        ];
        let mut random = StdRng::seed_from_u64(16);
        for design in designs {
            let alarms =
                (0..1000).filter(|_| !run(design, design.rate, &mut random).concat().is_empty()).count();
            println!("{alarms} of 1,000 runs name a weak slice: {design:?}");
            assert!(alarms <= 50);
        }
    }

    #[test]
    #[expect(clippy::print_stdout, reason = "docs/reference/statistics.md quotes these figures")]
    fn a_slice_that_is_much_weaker_is_named() {
        let repeated = Design { cases: 60, repeats: 10, values: &[4, 3], ..PLAIN };
        let table = [
            (PLAIN, 0.67, 0.9),
            (PLAIN, 0.85, 0.1),
            (Design { cases: 1200, ..PLAIN }, 0.85, 0.7),
            (repeated, 0.67, 0.9),
            (Design { is_up_to_the_case: true, ..repeated }, 0.67, 0.2),
        ];
        let mut random = StdRng::seed_from_u64(16);
        for (design, slice_rate, least) in table {
            let is_it = |slice: &WeakSlice| slice.title() == "0 = 0";
            let named =
                (0..200).filter(|_| run(design, slice_rate, &mut random)[0].iter().any(is_it)).count();
            println!("{named} of 200 runs name a slice at {slice_rate}: {design:?}");
            assert!(named as f64 >= least * 200.0);
        }
    }
}
