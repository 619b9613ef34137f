//! Finds a lasting change in a series of runs, and not merely a low point.
//!
//! The history is split in two at each of its latest runs. A split is weighed by the beta-binomial Bayes
//! factor, with Jeffreys priors, of two rates against one.

use serde::{Deserialize, Serialize};
use statrs::function::beta::ln_beta;

use crate::Sample;

const SPLITS: usize = 20;
const LOG_EVIDENCE: f64 = 6.0;

/// The runs of a series since its last change, each with a `T` that says which run it was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History<T> {
    /// Runs too old to be a split.
    earlier: Sample,
    recent: Vec<(T, Sample)>,
    /// How many of `recent` were known when the last change was found. A split among them would be that
    /// change again.
    spent: usize,
    /// Falls that no rise has answered yet.
    fallen: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change<T> {
    pub fell: bool,
    pub last_before: T,
    pub first_after: T,
    pub before: Sample,
    pub after: Sample,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self { earlier: Sample::default(), recent: Vec::new(), spent: 0, fallen: 0 }
    }
}

impl<T: Clone> History<T> {
    pub fn runs(&self) -> impl Iterator<Item = &T> {
        self.recent.iter().map(|(run, _)| run)
    }

    /// Returns a fall, or a rise after a fall. The history starts again from any split that it finds.
    pub fn add(&mut self, run: T, sample: Sample) -> Option<Change<T>> {
        self.recent.push((run, sample));
        if self.recent.len() > SPLITS + 1 {
            self.earlier = self.earlier + self.recent.remove(0).1;
            self.spent = self.spent.saturating_sub(1);
        }
        let total =
            |runs: &[(T, Sample)]| runs.iter().fold(Sample::default(), |sum, (_, sample)| sum + *sample);
        let splits = (self.spent.max(1)..self.recent.len()).map(|split| {
            let (before, after) = (self.earlier + total(&self.recent[..split]), total(&self.recent[split..]));
            (
                log_likelihood(before) + log_likelihood(after) - log_likelihood(before + after),
                split,
                before,
                after,
            )
        });
        let (_, split, before, after) =
            splits.max_by(|left, right| left.0.total_cmp(&right.0)).filter(|best| best.0 >= LOG_EVIDENCE)?;
        let (fell, had_fallen) = (after.rate() < before.rate(), self.fallen > 0);
        let change = Change {
            fell,
            last_before: self.recent[split - 1].0.clone(),
            first_after: self.recent[split].0.clone(),
            before,
            after,
        };
        self.recent.drain(..split);
        (self.earlier, self.spent) = (Sample::default(), self.recent.len());
        self.fallen = if fell { self.fallen + 1 } else { self.fallen.saturating_sub(1) };
        (fell || had_fallen).then_some(change)
    }
}

fn log_likelihood(sample: Sample) -> f64 {
    ln_beta(sample.passed as f64 + 0.5, sample.failed() as f64 + 0.5) - ln_beta(0.5, 0.5)
}

#[cfg(test)]
mod tests {
    use rand::{SeedableRng, rngs::StdRng};

    use super::*;
    use crate::draw;

    /// The days on which daily runs of 50 raise an alert, each with whether it is a fall.
    fn alerts(seed: u64, phases: &[(f64, u32)]) -> Vec<(u32, bool)> {
        let (mut random, mut history) = (StdRng::seed_from_u64(seed), History::default());
        let rates = phases.iter().flat_map(|(rate, days)| std::iter::repeat_n(*rate, *days as usize));
        (0..)
            .zip(rates)
            .filter_map(|(day, rate)| Some((day, history.add(day, draw(&mut random, rate, 50))?.fell)))
            .collect()
    }

    #[test]
    #[expect(clippy::print_stdout, reason = "docs/statistics.md quotes these figures")]
    fn a_steady_series_is_quiet_and_a_fall_is_caught_soon() {
        let false_alarms =
            (0..400).filter(|seed| !alerts(*seed, &[(0.95, 365)]).is_empty()).count() as f64 / 400.0;
        let median_runs = [0.85, 0.6].map(|rate| {
            let caught = |seed| {
                alerts(seed, &[(0.95, 30), (rate, 30)])
                    .iter()
                    .find(|(day, fell)| *fell && *day >= 30)
                    .map_or(99, |(day, _)| day - 29)
            };
            let mut runs: Vec<_> = (0..401).map(caught).collect();
            runs.sort_unstable();
            runs[200]
        });
        println!(
            "{false_alarms:.3} of steady years raise an alert; median runs to catch a fall: {median_runs:?}"
        );
        assert!(false_alarms <= 0.05 && median_runs[0] <= 4 && median_runs[1] == 1);
    }

    #[test]
    fn a_change_raises_one_alert_and_a_rise_alone_raises_none() {
        let kinds =
            |seed, phases: &[_]| alerts(seed, phases).into_iter().map(|(_, fell)| fell).collect::<Vec<_>>();
        let as_told = (0..100)
            .filter(|seed| kinds(*seed, &[(0.95, 30), (0.7, 30), (0.95, 30)]) == [true, false])
            .count();
        assert!(as_told >= 97, "{as_told}");
        assert_eq!(kinds(1, &[(0.6, 30), (0.95, 30)]), [false; 0]);
    }
}
