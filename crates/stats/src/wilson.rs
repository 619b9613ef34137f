/// The 97.5th percentile of the standard normal distribution.
const Z: f64 = 1.959_963_984_540_054;

/// A two-sided interval, at 95% unless its maker says otherwise.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub lower: f64,
    pub upper: f64,
}

/// Wilson's score interval (1927), without continuity correction. It holds for a number of trials that
/// was fixed beforehand. No trials give 0 to 1.
pub fn wilson(passed: u64, trials: u64) -> Bounds {
    wilson_of_rate(passed as f64 / trials as f64, trials)
}

/// Wilson's interval around any mean of `samples` values between 0 and 1. Such values vary no more than
/// passes and failures with the same mean, so the interval errs on the wide side.
pub fn wilson_of_rate(rate: f64, samples: u64) -> Bounds {
    score_interval(rate, samples, Z)
}

pub(crate) fn score_interval(rate: f64, samples: u64, z: f64) -> Bounds {
    if samples == 0 {
        return Bounds { lower: 0.0, upper: 1.0 };
    }
    let n = samples as f64;
    let centre = rate + z * z / (2.0 * n);
    let margin = z * (rate * (1.0 - rate) / n + z * z / (4.0 * n * n)).sqrt();
    let scale = 1.0 + z * z / n;
    // The ends are exact in theory, and rounding must not put 20 of 20 above its own upper bound.
    Bounds {
        lower: if rate <= 0.0 { 0.0 } else { (centre - margin) / scale },
        upper: if rate >= 1.0 { 1.0 } else { (centre + margin) / scale },
    }
}

/// The fewest trials at which `rate` has a lower bound of `target`, if it ever has.
pub fn trials_to_reach(target: f64, rate: f64) -> Option<u64> {
    if rate <= target {
        return None;
    }
    // The lower bound solves (rate − target)² = Z² · target · (1 − target) / n.
    let exact = Z * Z * target * (1.0 - target) / (rate - target).powi(2);
    let near = (exact.floor() as u64).max(1);
    (near..=near.saturating_add(2)).find(|trials| wilson_of_rate(rate, *trials).lower >= target)
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn bounds_match_the_published_values() {
        let table = [
            (17, 20, 0.6396, 0.9476),
            (20, 20, 0.8389, 1.0),
            (0, 20, 0.0, 0.1611),
            (81, 263, 0.2553, 0.3662),
            (850, 1000, 0.8265, 0.8708),
            (0, 0, 0.0, 1.0),
        ];
        for (passed, trials, lower, upper) in table {
            let bounds = wilson(passed, trials);
            assert!((bounds.lower - lower).abs() < 5e-5 && (bounds.upper - upper).abs() < 5e-5, "{bounds:?}");
        }
    }

    #[test]
    fn a_lower_bound_of_95_takes_73_straight_passes() {
        assert_eq!(trials_to_reach(0.95, 1.0), Some(73));
        assert_eq!(trials_to_reach(0.95, 0.95), None);
        assert_eq!(trials_to_reach(1.0, 1.0), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn bounds_hold_the_rate_and_rise_with_passes(trials in 1u64..100_000, share in 0.0..1.0) {
            let passed = (trials as f64 * share) as u64;
            let (bounds, rate) = (wilson(passed, trials), passed as f64 / trials as f64);
            prop_assert!(0.0 <= bounds.lower && bounds.lower <= rate && rate <= bounds.upper && bounds.upper <= 1.0);
            prop_assert!(wilson(passed + 1, trials).lower > bounds.lower);
        }

        #[test]
        fn the_trials_needed_are_the_fewest(target in 0.05..0.98, lead in 0.001..0.02) {
            let needed = trials_to_reach(target, target + lead).unwrap();
            prop_assert!(wilson_of_rate(target + lead, needed).lower >= target);
            prop_assert!(wilson_of_rate(target + lead, needed - 1).lower < target);
        }
    }
}
