//! Whatever a provider says, and in whatever order, the ledger can be stored and read back.

use probity_domain::{Ceilings, Limit, RateSignals, Resource};
use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use super::{MODELS, START};
use crate::{Ending, Ledger, Reply};

const COUNTS: [u64; 7] = [0, 1, 2, 9, 600, 1_000_000_000_000_000, u64::MAX];
const TIMES: [f64; 7] = [0.0, 1e-300, 0.001, 1.0, 59.9, 900.0, 2_678_400.0];

#[test]
fn no_signals_make_the_state_infinite_or_nan() {
    for seed in 0..300 {
        let random = &mut SmallRng::seed_from_u64(seed);
        let (mut ledger, mut now, mut flying) = (Ledger::default(), START, Vec::new());
        // Limits that recur are what lets models share buckets and costs be measured.
        let usual = signals(random).limits;
        for _ in 0..random.random_range(0..200) {
            now += pick(random, &[0.0, 0.0, 0.0, 0.01, 0.01, 1.0, -1.0, 100.0]);
            let (model, tokens) = (pick(random, &MODELS[..3]), pick(random, &COUNTS));
            let rpm = maybe(random, &[0, 1, u32::MAX]);
            let ceilings = Ceilings { rpm, tpm: maybe(random, &COUNTS), concurrency: None };
            let opening = ledger.opening(model, ceilings, tokens, now);
            assert!(opening.at.is_finite() && opening.per_minute.is_none_or(f64::is_finite), "seed {seed}");
            match random.random_range(0..40) {
                0 => ledger.forget(model),
                1 => ledger.forget_what_is_stale(now),
                2..20 if !flying.is_empty() => {
                    let (model, ticket) = flying.swap_remove(random.random_range(0..flying.len()));
                    let ending =
                        pick(random, &[Ending::Answered { tokens }, Ending::Throttled, Ending::Failed]);
                    let mut signals = signals(random);
                    if random.random_bool(0.8) {
                        let recur = |limit: &Limit| Limit { remaining: maybe(random, &COUNTS), ..*limit };
                        signals.limits = usual.iter().map(recur).collect();
                    }
                    ledger.settle(model, ceilings, &Reply { ticket, ending, signals: &signals, now });
                }
                _ => {
                    let at = pick(random, &[now, opening.at]);
                    flying.push((model, ledger.charge(model, ceilings, tokens, at)));
                }
            }
        }
        let state = format!("{ledger:?}");
        assert!(
            !["NaN", "inf,", "inf }", "inf)"].iter().any(|bad| state.contains(bad)),
            "seed {seed}: {state}"
        );
        serde_json::from_str::<Ledger>(&serde_json::to_string(&ledger).unwrap()).unwrap();
    }
}

fn signals(random: &mut SmallRng) -> RateSignals {
    let limits = (0..random.random_range(0..3)).map(|_| Limit {
        resource: pick(random, &[Resource::Requests, Resource::Tokens]),
        limit: maybe(random, &COUNTS),
        remaining: maybe(random, &COUNTS),
        reset_s: maybe(random, &TIMES),
        window_s: pick(random, &[1.0, 60.0, 60.0, 86_400.0]),
    });
    RateSignals { limits: limits.collect(), retry_after_s: maybe(random, &TIMES) }
}

fn pick<T: Copy>(random: &mut SmallRng, values: &[T]) -> T {
    *values.choose(random).unwrap()
}

fn maybe<T: Copy>(random: &mut SmallRng, values: &[T]) -> Option<T> {
    random.random_bool(0.8).then(|| pick(random, values))
}
