//! What the ledger promises, each over several seeds.

use probity_domain::{Ceilings, Limit, RateSignals, Resource};

use super::{
    START, Scene,
    provider::{Headers, Quota},
};
use crate::{Ending, Ledger, Reply};

const SEEDS: u64 = 3;

const REQUESTS: Quota = Quota {
    resource: Resource::Requests,
    limit: 600.0,
    window_s: 60.0,
    burst: 10.0,
    fixed_window: false,
    change: (0.0, 1.0),
    separate: false,
    cost: (1.0, 1.0),
    cost_step: 0.0,
    headers: Headers::Exact,
    rounding: 1,
    retry_after: true,
    rival: None,
    strays: &[],
    noise: 0.0,
};
const TOKENS: Quota =
    Quota { resource: Resource::Tokens, limit: 600_000.0, burst: 20_000.0, cost: (1e3, 1e3), ..REQUESTS };
const SILENT: Quota = Quota { headers: Headers::None, ..REQUESTS };
const UNLIMITED: Quota = Quota { burst: 1e9, ..SILENT };

const NO_CEILINGS: Ceilings = Ceilings { rpm: None, tpm: None, concurrency: None };

fn scene(quota: Quota, answers: usize) -> Scene {
    let ceilings = NO_CEILINGS;
    Scene { quota, models: 1, latency: 0.2, refusal_latency: 0.005, concurrency: 32, answers, ceilings }
}

impl Scene {
    #[track_caller]
    fn holds(self, used: f64, refused: f64) {
        for outcome in (0..SEEDS).map(|seed| self.play(seed)) {
            let fair = outcome.least_share >= 0.5;
            assert!(outcome.used >= used && outcome.refused <= refused && fair, "{outcome:?} in {self:?}");
        }
    }

    #[track_caller]
    fn ends_within(self, seconds: f64) {
        for outcome in (0..SEEDS).map(|seed| self.play(seed)) {
            assert!(outcome.seconds <= seconds, "{outcome:?} in {self:?}");
        }
    }
}

#[test]
fn an_announced_request_limit_is_filled_without_refusals() {
    for headers in [Headers::Exact, Headers::WholeSecondReset, Headers::NoReset] {
        scene(Quota { headers, ..REQUESTS }, 300).holds(0.97, 0.0);
    }
    scene(Quota { limit: 1200.0, ..REQUESTS }, 600).holds(0.97, 0.0);
    Scene { latency: 1.5, ..scene(REQUESTS, 2000) }.holds(0.97, 0.0);
}

#[test]
fn thousands_of_slow_calls_fill_a_large_limit() {
    // Answers take 5 s on average, and nothing else starts before the first.
    let large = scene(Quota { limit: 60_000.0, burst: 1000.0, ..REQUESTS }, 250_000);
    let outcome = Scene { latency: 3.3, concurrency: 5000, ..large }.play(0);
    assert!(outcome.used >= 0.97 && outcome.refused == 0.0, "{outcome:?}");
}

#[test]
fn a_bucket_of_one_call_is_kept_to() {
    scene(Quota { limit: 60.0, burst: 1.0, ..REQUESTS }, 60).holds(0.93, 0.0);
}

#[test]
fn a_token_limit_is_filled_whatever_the_provider_charges() {
    let whole = Quota { limit: 60_000.0, burst: 60_000.0, cost: (100.0, 100.0), ..TOKENS };
    for quota in [
        TOKENS,
        Quota { burst: 2000.0, ..whole },
        Quota { burst: 2000.0, cost: (40.0, 40.0), ..whole },
        Quota { cost: (500.0, 1500.0), ..TOKENS },
        Quota { cost: (500.0, 1500.0), rounding: 1000, headers: Headers::WholeSecondReset, ..TOKENS },
        whole,
        Quota { cost: (500.0, 1500.0), ..whole },
        Quota { cost: (50.0, 150.0), rounding: 1000, headers: Headers::WholeSecondReset, ..whole },
        Quota { cost: (500.0, 1500.0), rounding: 1000, headers: Headers::NoReset, ..whole },
    ] {
        scene(quota, 1000).holds(0.95, 0.01);
    }
}

#[test]
fn a_daily_allowance_is_spent_and_not_spread_over_the_day() {
    scene(Quota { limit: 10_000.0, burst: 10_000.0, window_s: 86_400.0, ..REQUESTS }, 300).ends_within(5.0);
}

#[test]
fn a_fixed_window_is_filled() {
    let fixed = Quota { burst: 600.0, fixed_window: true, ..REQUESTS };
    scene(fixed, 1750).holds(0.97, 0.01);
    Scene { models: 4, ..scene(fixed, 1790) }.holds(0.97, 0.02);
    scene(Quota { headers: Headers::None, ..fixed }, 1790).holds(0.85, 0.05);
    scene(Quota { headers: Headers::None, retry_after: false, ..fixed }, 1790).holds(0.85, 0.05);
}

#[test]
fn another_client_on_the_account_is_given_room() {
    for quota in [REQUESTS, SILENT] {
        scene(Quota { rival: Some((1, 0.2)), ..quota }, 600).holds(0.85, 0.05);
        scene(Quota { rival: Some((5, 1.0)), ..quota }, 600).holds(0.85, 0.05);
        scene(Quota { rival: Some((50, 10.0)), burst: 100.0, ..quota }, 600).holds(0.85, 0.05);
        // No reserve helps against a burst that takes the whole bucket.
        scene(Quota { rival: Some((10, 2.0)), ..quota }, 600).holds(0.85, 0.1);
    }
}

#[test]
fn a_limit_that_is_not_announced_is_found() {
    scene(SILENT, 600).holds(0.85, 0.05);
    Scene { refusal_latency: 0.1, ..scene(SILENT, 1200) }.holds(0.85, 0.05);
    Scene { latency: 1.5, ..scene(SILENT, 600) }.holds(0.85, 0.05);
    scene(Quota { retry_after: false, ..SILENT }, 600).holds(0.85, 0.05);
    scene(Quota { limit: 60.0, burst: 5.0, ..SILENT }, 400).holds(0.85, 0.05);
    scene(Quota { limit: 60.0, burst: 1.0, ..SILENT }, 400).holds(0.85, 0.05);
    scene(Quota { burst: 600.0, ..SILENT }, 1500).holds(0.85, 0.05);
    scene(Quota { limit: 3000.0, burst: 50.0, ..SILENT }, 3000).holds(0.85, 0.05);
}

#[test]
fn a_limit_that_changes_is_followed() {
    for change in [(15.0, 0.5), (15.0, 2.0)] {
        scene(Quota { change, ..REQUESTS }, 450).holds(0.95, 0.02);
        scene(Quota { change, ..TOKENS }, 450).holds(0.95, 0.02);
        Scene { models: 4, ..scene(Quota { change, ..REQUESTS }, 450) }.holds(0.95, 0.02);
        scene(Quota { change, ..SILENT }, 900).holds(0.85, 0.05);
    }
}

#[test]
fn models_behind_one_quota_share_it() {
    for models in [2, 4, 8] {
        Scene { models, ..scene(REQUESTS, 300) }.holds(0.95, 0.02);
        Scene { models, ..scene(TOKENS, 600) }.holds(0.95, 0.02);
    }
    let four = |quota, answers| Scene { models: 4, ..scene(quota, answers) };
    Scene { latency: 1.5, ..four(REQUESTS, 600) }.holds(0.95, 0.02);
    four(Quota { burst: 600.0, ..REQUESTS }, 1500).holds(0.95, 0.02);
    four(Quota { cost_step: 500.0, ..TOKENS }, 600).holds(0.95, 0.02);
    four(Quota { limit: 120.0, burst: 3.0, ..REQUESTS }, 300).holds(0.95, 0.07);
    four(Quota { rival: Some((1, 0.2)), ..REQUESTS }, 600).holds(0.85, 0.05);
    four(SILENT, 600).holds(0.85, 0.08);
}

#[test]
fn models_with_equal_quotas_of_their_own_each_get_the_full_pace() {
    for models in [2, 4] {
        let apart = |quota| Scene {
            models,
            concurrency: 64,
            ..scene(Quota { separate: true, ..quota }, 300 * models)
        };
        // A model alone takes 30 s.
        apart(REQUESTS).ends_within(33.0);
        apart(Quota { burst: 600.0, ..REQUESTS }).ends_within(31.0);
        apart(Quota { burst: 3.0, ..REQUESTS }).ends_within(34.0);
        apart(TOKENS).holds(0.85, 0.01);
        apart(Quota { limit: 60_000.0, burst: 60_000.0, ..TOKENS }).holds(0.95, 0.01);
        apart(SILENT).holds(0.85, 0.08);
    }
    let unequal = Quota { separate: true, limit: 60_000.0, burst: 60_000.0, cost_step: 300.0, ..TOKENS };
    Scene { models: 2, ..scene(unequal, 600) }.holds(0.95, 0.01);
}

#[test]
fn one_models_spent_daily_allowance_does_not_stop_another() {
    for order in [["spent", "fresh"], ["fresh", "spent"]] {
        let mut ledger = Ledger::default();
        for (second, model) in order.into_iter().cycle().take(6).enumerate() {
            let (now, round) = (START + second as f64, second as u64 / 2);
            let remaining = Some(if model == "spent" { 2 } else { 900 } - round);
            let (resource, limit) = (Resource::Requests, Some(1000));
            let limits = vec![Limit { resource, limit, remaining, reset_s: None, window_s: 86_400.0 }];
            let (signals, ending) =
                (&RateSignals { limits, retry_after_s: None }, Ending::Answered { tokens: 1 });
            let ticket = ledger.charge(model, NO_CEILINGS, 1, now);
            ledger.settle(model, NO_CEILINGS, &Reply { ticket, ending, signals, now });
        }
        let wait = |model| ledger.opening(model, NO_CEILINGS, 1, START + 6.0).at - (START + 6.0);
        assert!(wait("fresh") == 0.0 && wait("spent") > 60.0, "{ledger:?}");
    }
}

#[test]
fn another_client_on_one_models_own_quota_does_not_slow_the_others() {
    let quota = Quota { separate: true, rival: Some((5, 1.0)), ..REQUESTS };
    let outcome = Scene { models: 3, ..scene(quota, 1500) }.play(0);
    assert!(outcome.used >= 0.95 && outcome.refused <= 0.01, "{outcome:?}");
}

#[test]
fn a_stray_refusal_costs_little_more_than_its_pause_and_the_next_run_nothing() {
    let slow = |strays| Scene { latency: 0.67, concurrency: 8, ..scene(Quota { strays, ..UNLIMITED }, 100) };
    let clean = slow(&[]).play(0).seconds;
    for strays in [&[1][..], &[2], &[5], &[12], &[50], &[3, 6], &[5, 30], &[20, 22, 70]] {
        slow(strays).ends_within(clean + 1.0 + 2.0 * strays.len() as f64);
        let mut ledger = Ledger::default();
        slow(strays).play_on(&mut ledger, START, 0);
        let next = slow(&[]).play_on(&mut ledger.clone(), START + 300.0, 0).seconds;
        let next_with_stray = slow(&[10]).play_on(&mut ledger, START + 300.0, 0).seconds;
        assert!(next < clean + 1.0 && next_with_stray < clean + 4.0, "{strays:?}: {next}, {next_with_stray}");
    }
}

#[test]
fn refusals_that_no_pace_would_prevent_do_not_stall_the_run() {
    // This takes 20 s without refusals. Their pauses alone make that 22, 27, 42 and 76 s on average.
    let noisy = |noise| Scene { latency: 0.33, concurrency: 8, ..scene(Quota { noise, ..UNLIMITED }, 300) };
    for (scene, seconds) in [
        (noisy(0.01), 27.0),
        (noisy(0.03), 42.0),
        (noisy(0.1), 72.0),
        (noisy(0.3), 190.0),
        (Scene { quota: Quota { retry_after: false, ..noisy(0.1).quota }, ..noisy(0.1) }, 40.0),
        (scene(Quota { noise: 0.1, ..REQUESTS }, 300), 72.0),
    ] {
        let mean = (0..20).map(|seed| scene.play(seed).seconds).sum::<f64>() / 20.0;
        assert!(mean <= seconds, "{mean} s in {scene:?}");
    }
}

#[test]
fn the_users_ceilings_hold_below_the_providers_limit() {
    for ceilings in
        [Ceilings { rpm: Some(120), ..NO_CEILINGS }, Ceilings { tpm: Some(12_000), ..NO_CEILINGS }]
    {
        let outcome = Scene { ceilings, ..scene(REQUESTS, 121) }.play(0);
        assert!((60.0..61.0).contains(&outcome.seconds), "{outcome:?}");
    }
}

#[test]
fn correcting_a_mistyped_ceiling_clears_its_wait() {
    let tpm = |tpm| Ceilings { tpm: Some(tpm), ..NO_CEILINGS };
    let mut ledger = Ledger::default();
    ledger.charge("m", tpm(30), 2100, START);
    assert_eq!(ledger.opening("m", tpm(30), 2100, START).at, START + 4200.0);
    assert_eq!(ledger.opening("m", tpm(30_000), 2100, START).at, START + 4.2);
}

#[test]
fn forgetting_a_model_lifts_the_providers_wait_but_not_the_users() {
    let (mut ledger, ceilings) = (Ledger::default(), Ceilings { rpm: Some(1), ..NO_CEILINGS });
    let ticket = ledger.charge("m", ceilings, 100, START);
    let signals = RateSignals { limits: Vec::new(), retry_after_s: Some(600.0) };
    ledger.settle("m", ceilings, &Reply { ticket, ending: Ending::Throttled, signals: &signals, now: START });
    let wait = |ledger: &Ledger| {
        let opening = ledger.opening("m", ceilings, 100, START);
        (opening.at - START, opening.by_ceiling)
    };
    assert_eq!(wait(&ledger), (600.0, false));
    ledger.forget("m");
    assert_eq!(wait(&ledger), (60.0, true));
}
