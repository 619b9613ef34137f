//! Finds a lasting change in a series of runs, and not merely a low point.
//!
//! The history is split in two at each of its latest runs. A split is weighed by the beta-binomial Bayes
//! factor, with Jeffreys priors, of two rates against one. A real rate wanders from run to run, so the trials of
//! a large run are worth less than their number, and the counts are scaled down to match.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use statrs::function::beta::ln_beta;

use crate::Sample;

const SPLITS: usize = 20;
/// With one run a day. More runs are more chances of a false alert, and raise it a little faster than in proportion.
const LOG_EVIDENCE: f64 = 6.0;
/// Where the campaign was edited, so that the split was not picked for its contrast.
const LOG_EVIDENCE_AT_EDIT: f64 = 3.0;
/// On top, for a rise that follows no fall. Starting again from a lucky run would make the next one look like a fall.
const LOG_EVIDENCE_OF_GAIN: f64 = 5.0;
const SMALLEST_CHANGE: f64 = 0.02;
/// The wander that is assumed counts as much as this many runs of the series' own.
const ASSUMED_RUNS: f64 = 8.0;
const DAY_MS: f64 = 86_400_000.0;

/// The runs of a series since its last change, each with a `T` that says which run it was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History<T> {
    /// Runs too old to be a split.
    earlier: Runs,
    /// Each with whether it follows an edit.
    recent: Vec<(T, Sample, bool)>,
    /// How many of `recent` were known when the last change was found. A split among them would be that
    /// change again.
    known: usize,
    /// Falls that no rise has answered yet.
    fallen: u32,
    /// Each run counts for less as it ages, by a factor of e a day.
    runs_lately: f64,
    latest_ms: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change<T> {
    pub fell: bool,
    /// A rise after a fall.
    pub recovered: bool,
    pub last_before: T,
    pub first_after: T,
    pub before: Sample,
    pub after: Sample,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self {
            earlier: Runs::default(),
            recent: Vec::new(),
            known: 0,
            fallen: 0,
            runs_lately: 0.0,
            latest_ms: 0,
        }
    }
}

impl<T: Clone> History<T> {
    pub fn runs(&self) -> impl Iterator<Item = &T> {
        self.recent.iter().map(|(run, ..)| run)
    }

    /// The history starts again from any change that it finds.
    pub fn add(&mut self, run: T, sample: Sample, time_ms: i64, follows_edit: bool) -> Option<Change<T>> {
        let days = (time_ms - self.latest_ms).max(0) as f64 / DAY_MS;
        let runs_a_day = self.runs_lately * (-days).exp();
        (self.runs_lately, self.latest_ms) = (runs_a_day + 1.0, time_ms);
        self.recent.push((run, sample, follows_edit));
        if self.recent.len() > SPLITS + 1 {
            self.earlier = self.earlier.and(self.recent.remove(0).1);
            self.known = self.known.saturating_sub(1);
        }

        let sum = |start, runs: &[(T, Sample, bool)]| runs.iter().map(|run| run.1).fold(start, Runs::and);
        let splits = (self.known.max(1)..self.recent.len()).map(|split| {
            let before = sum(self.earlier, &self.recent[..split]);
            let after = sum(Runs::default(), &self.recent[split..]);
            let is_gain = self.fallen == 0 && after.total.rate() > before.total.rate();
            let needed = match self.recent[split].2 {
                true => LOG_EVIDENCE_AT_EDIT,
                false => {
                    LOG_EVIDENCE
                        + 1.2 * runs_a_day.max(1.0).ln()
                        + if is_gain { LOG_EVIDENCE_OF_GAIN } else { 0.0 }
                }
            };
            (log_evidence(before, after) - needed, split, before.total, after.total)
        });
        let (_, split, before, after) = splits
            .filter(|(surplus, _, before, after)| {
                *surplus >= 0.0 && (after.rate() - before.rate()).abs() >= SMALLEST_CHANGE
            })
            .max_by(|left, right| left.0.total_cmp(&right.0))?;
        let (last_before, first_after) = (self.recent[split - 1].0.clone(), self.recent[split].0.clone());
        self.recent.drain(..split);
        (self.earlier, self.known) = (Runs::default(), self.recent.len());
        let fell = after.rate() < before.rate();
        let recovered = !fell && self.fallen > 0;
        self.fallen = self.fallen + u32::from(fell) - u32::from(recovered);
        Some(Change { fell, recovered, last_before, first_after, before, after })
    }
}

/// Of `splits`, the one at which two rates explain the samples best, where the later rate is the lower one if it `fell`.
pub fn likeliest_split(samples: &[Sample], splits: RangeInclusive<usize>, fell: bool) -> Option<usize> {
    let sum = |samples: &[Sample]| samples.iter().fold(Sample::default(), |sum, one| sum + *one);
    let log_likelihood = |side: Sample| ln_beta(side.passed as f64 + 0.5, side.failed() as f64 + 0.5);
    let weighed = splits.filter_map(|split| {
        let (before, after) =
            samples.split_at_checked(split).map(|(before, after)| (sum(before), sum(after)))?;
        let is_alike = if fell { after.rate() < before.rate() } else { after.rate() > before.rate() };
        is_alike.then(|| (log_likelihood(before) + log_likelihood(after), split))
    });
    weighed.max_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, split)| split)
}

/// Enough of some runs to tell their rate, and how much it wanders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Runs {
    count: f64,
    total: Sample,
    /// The sum of each run's passes times its rate.
    squares: f64,
    /// The sum of the squares of the runs' trials.
    squared_sizes: f64,
}

impl Runs {
    fn and(self, run: Sample) -> Self {
        Self {
            count: self.count + 1.0,
            total: self.total + run,
            squares: self.squares + run.passed as f64 * run.rate(),
            squared_sizes: self.squared_sizes + (run.trials as f64).powi(2),
        }
    }

    /// Of the run that a trial is typically in.
    fn size(self) -> f64 {
        self.squared_sizes / self.total.trials as f64
    }

    /// How many times as much a run of `size` varies as its trials alone would make it: Pearson's chi-square over
    /// its degrees of freedom, shrunk toward an assumed wander of 1 or 2 points.
    fn dispersion_at(self, size: f64) -> f64 {
        let rate = (self.total.passed as f64 + 0.5) / (self.total.trials as f64 + 1.0);
        let variance = rate * (1.0 - rate);
        let wander: f64 = if size <= 200.0 { 0.01 } else { 0.02 };
        // A rate near 1 has less room to wander than one of 0.95.
        let assumed = 1.0 + (size - 1.0) * wander.powi(2) / variance.max(0.95 * 0.05);
        let degrees = self.count - 1.0;
        // The size of equal runs that would show as much of the wander.
        let shown_at = (self.total.trials as f64 - self.size()) / degrees.max(1.0);
        if size > 2.0 * shown_at {
            // Small runs cannot show how large ones vary.
            return assumed;
        }
        let chi_square = (self.squares - self.total.passed as f64 * self.total.rate()) / variance;
        let seen = degrees + (chi_square - degrees) * size / shown_at;
        ((seen + ASSUMED_RUNS * assumed) / (degrees + ASSUMED_RUNS)).max(1.0)
    }
}

fn log_evidence(before: Runs, after: Runs) -> f64 {
    let [one, two] = [before, after].map(|side| {
        [side.total.passed, side.total.failed()].map(|count| count as f64 / before.dispersion_at(side.size()))
    });
    let log_likelihood = |[passed, failed]: [f64; 2]| ln_beta(passed + 0.5, failed + 0.5) - ln_beta(0.5, 0.5);
    log_likelihood(one) + log_likelihood(two) - log_likelihood([one[0] + two[0], one[1] + two[1]])
}

#[cfg(test)]
#[expect(clippy::print_stdout, reason = "docs/reference/statistics.md quotes these figures")]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};
    use statrs::distribution::{ContinuousCDF, Normal};

    use super::*;
    use crate::draw;

    const DAY: i64 = DAY_MS as i64;

    /// Runs at a mean rate, with a standard deviation between them.
    #[derive(Clone, Copy)]
    struct Phase {
        rate: f64,
        wander: f64,
        trials: u64,
        runs: usize,
    }

    fn year(trials: u64, wander: f64) -> Phase {
        Phase { rate: 0.95, wander, trials, runs: 365 }
    }

    /// The runs that show a change, each with whether it is a fall.
    fn changes(seed: u64, every_ms: i64, phases: &[Phase]) -> Vec<(i64, bool)> {
        let (mut random, mut history) = (StdRng::seed_from_u64(seed), History::default());
        let runs = phases.iter().flat_map(|phase| std::iter::repeat_n(phase, phase.runs));
        let found = (0..).zip(runs).filter_map(|(run, phase)| {
            let step = phase.wander * Normal::standard().inverse_cdf(random.random_range(1e-9..1.0));
            let sample = draw(&mut random, (phase.rate + step).min(1.0), phase.trials);
            Some((run, history.add(run, sample, run * every_ms, false)?.fell))
        });
        found.collect()
    }

    fn share_that_falls(series: u64, every_ms: i64, phases: &[Phase]) -> f64 {
        let falls = |seed: &u64| changes(*seed, every_ms, phases).iter().any(|(_, fell)| *fell);
        (0..series).filter(falls).count() as f64 / series as f64
    }

    #[test]
    fn a_rate_that_wanders_raises_few_alerts_in_a_year() {
        let designs = [(50, 0.0), (50, 0.01), (1_000, 0.01), (1_000, 0.02), (20_000, 0.01), (20_000, 0.02)];
        for (trials, wander) in designs {
            let share = share_that_falls(400, DAY, &[year(trials, wander)]);
            println!("daily runs of {trials}, wander {wander}: {share:.3} of years raise a regression");
            assert!(share <= 0.05);
        }
        let grown = [Phase { runs: 60, ..year(50, 0.02) }, Phase { runs: 60, ..year(20_000, 0.02) }];
        assert!(share_that_falls(200, DAY, &grown) <= 0.05);
    }

    #[test]
    fn hourly_runs_raise_few_alerts_in_a_year() {
        let share = share_that_falls(200, DAY / 24, &[Phase { runs: 24 * 365, ..year(20, 0.0) }]);
        println!("hourly runs of 20: {share:.3} of years raise a regression");
        assert!(share <= 0.05);
    }

    #[test]
    fn a_fall_is_caught_soon() {
        for (trials, wander, rate, most) in
            [(50, 0.0, 0.85, 4), (50, 0.01, 0.85, 4), (50, 0.01, 0.6, 1), (1_000, 0.01, 0.9, 3)]
        {
            let steady = Phase { runs: 30, ..year(trials, wander) };
            let caught = |seed| {
                let changes = changes(seed, DAY, &[steady, Phase { rate, ..steady }]);
                changes.iter().find(|(run, fell)| *fell && *run >= 30).map_or(99, |(run, _)| run - 29)
            };
            let mut runs: Vec<_> = (0..401).map(caught).collect();
            runs.sort_unstable();
            println!(
                "daily runs of {trials}, wander {wander}: a fall to {rate} takes a median of {}",
                runs[200]
            );
            assert!(runs[200] <= most);
        }
    }

    #[test]
    fn a_change_is_found_once() {
        let steady = Phase { runs: 30, ..year(50, 0.0) };
        let phases = [steady, Phase { rate: 0.7, ..steady }, steady];
        let kinds = |seed| changes(seed, DAY, &phases).into_iter().map(|(_, fell)| fell).collect::<Vec<_>>();
        let as_told = (0..100).filter(|seed| kinds(*seed) == [true, false]).count();
        assert!(as_told >= 97, "{as_told}");
    }

    #[test]
    fn a_model_that_never_failed_is_not_taken_to_wander_more() {
        let perfect = Phase { rate: 1.0, runs: 3, ..year(1_000, 0.0) };
        assert_eq!(changes(1, DAY, &[perfect, Phase { rate: 0.9, runs: 1, ..perfect }]), [(3, true)]);
    }
}
