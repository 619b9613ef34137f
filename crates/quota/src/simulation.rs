//! Drives a ledger against a model of a provider in simulated time, a millisecond at a step.

use probity_domain::{Ceilings, Limit, RateSignals, Resource, Ticket};

use crate::{Ending, Ledger, Reply};

const START: f64 = 1.8e9;
const STEP: f64 = 0.001;
/// How far ahead the coordinator books calls.
const HORIZON: f64 = 0.2;

#[derive(Clone, Copy)]
struct Scene {
    resource: Resource,
    limit: f64,
    window_s: f64,
    burst: f64,
    /// What the provider takes from its bucket for a call.
    cost: f64,
    headers: bool,
    retry_after: bool,
    /// Calls a second by another client.
    rival: f64,
    /// Refuses every nth call whatever its bucket holds.
    refuse_every: u64,
    latency: f64,
    concurrency: usize,
    answers: u64,
    ceilings: Ceilings,
}

const PLAIN: Scene = Scene {
    resource: Resource::Requests,
    limit: 600.0,
    window_s: 60.0,
    burst: 10.0,
    cost: 1.0,
    headers: true,
    retry_after: true,
    rival: 0.0,
    refuse_every: 0,
    latency: 0.2,
    concurrency: 32,
    answers: 300,
    ceilings: Ceilings { rpm: None, tpm: None, concurrency: None },
};

#[derive(Debug)]
struct Outcome {
    used: f64,
    refused: f64,
    seconds: f64,
}

impl Scene {
    fn play(self) -> Outcome {
        let (refill, mut ledger) = (self.limit / self.window_s, Ledger::default());
        let (mut level, mut rival_due, mut last_start) = (self.burst, START, START);
        let (mut sent, mut accepted, mut answered) = (0, 0, 0);
        let mut booked: Vec<(f64, Ticket)> = Vec::new();
        let mut replies: Vec<(f64, Ticket, Ending, RateSignals)> = Vec::new();
        let mut now = START;
        while answered < self.answers {
            now += STEP;
            assert!(now < START + 3600.0, "stalled after {answered} answers");
            level = (level + refill * STEP).min(self.burst);
            if self.rival > 0.0 && now >= rival_due {
                rival_due += 1.0 / self.rival;
                level -= if level >= self.cost { self.cost } else { 0.0 };
            }
            for (_, ticket) in booked.extract_if(.., |(arrival, _)| *arrival <= now) {
                sent += 1;
                let taken = level >= self.cost && (self.refuse_every == 0 || sent % self.refuse_every != 0);
                if taken {
                    (level, accepted, last_start) = (level - self.cost, accepted + 1, now);
                }
                let (ending, latency) = if taken {
                    (Ending::Answered { tokens: 100 }, self.latency)
                } else {
                    (Ending::Throttled, 0.005)
                };
                replies.push((
                    now + latency + jitter(sent) * latency,
                    ticket,
                    ending,
                    self.signals(level, taken),
                ));
            }
            for (_, ticket, ending, signals) in replies.extract_if(.., |reply| reply.0 <= now) {
                answered += u64::from(ending != Ending::Throttled);
                ledger.settle("m", self.ceilings, &Reply { ticket, ending, signals: &signals, now });
            }
            let window = if ledger.knows_pace("m") {
                self.concurrency
            } else {
                self.concurrency.min(1 + 3 * answered as usize)
            };
            while booked.len() + replies.len() < window && accepted + (booked.len() as u64) < self.answers {
                let at = ledger.opening("m", self.ceilings, 100, now).at;
                if at > now + HORIZON {
                    break;
                }
                let ticket = ledger.charge("m", self.ceilings, 100, at);
                booked.push((at + 0.02 * jitter(ticket.serial), ticket));
            }
        }
        let seconds = last_start - START;
        let available = self.burst / self.cost + (refill / self.cost - self.rival) * seconds;
        Outcome { used: accepted as f64 / available, refused: 1.0 - accepted as f64 / sent as f64, seconds }
    }

    fn signals(&self, level: f64, taken: bool) -> RateSignals {
        let refill = self.limit / self.window_s;
        let limit = Limit {
            resource: self.resource,
            limit: Some(self.limit as u64),
            remaining: Some(level as u64),
            reset_s: Some((self.burst - level) / refill),
            window_s: self.window_s,
        };
        RateSignals {
            limits: self.headers.then_some(limit).into_iter().collect(),
            retry_after_s: (!taken && self.retry_after)
                .then(|| ((self.cost - level) / refill).ceil().max(1.0)),
        }
    }

    fn holds(self, used: f64, refused: f64) {
        let outcome = self.play();
        assert!(outcome.used >= used && outcome.refused <= refused, "{outcome:?}");
    }
}

/// Between 0 and 1, the same on every run.
fn jitter(seed: u64) -> f64 {
    (seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as f64 / f64::from(1 << 24)
}

#[test]
fn an_announced_request_limit_is_filled_without_refusals() {
    PLAIN.holds(0.97, 0.0);
    Scene { limit: 1200.0, answers: 600, ..PLAIN }.holds(0.97, 0.0);
    Scene { latency: 1.5, answers: 1000, ..PLAIN }.holds(0.96, 0.0);
}

#[test]
fn a_bucket_of_one_call_is_kept_to() {
    Scene { limit: 60.0, burst: 1.0, answers: 60, ..PLAIN }.holds(0.93, 0.0);
}

#[test]
fn a_token_limit_is_filled_whatever_the_provider_charges() {
    let tokens = Scene { resource: Resource::Tokens, limit: 60_000.0, burst: 2000.0, cost: 100.0, ..PLAIN };
    tokens.holds(0.95, 0.01);
    Scene { cost: 1000.0, limit: 600_000.0, burst: 20_000.0, ..tokens }.holds(0.95, 0.01);
    Scene { cost: 40.0, answers: 600, ..tokens }.holds(0.95, 0.01);
}

#[test]
fn a_daily_allowance_is_spent_and_not_spread_over_the_day() {
    let outcome = Scene { limit: 10_000.0, burst: 10_000.0, window_s: 86_400.0, ..PLAIN }.play();
    assert!(outcome.seconds < 5.0 && outcome.refused == 0.0, "{outcome:?}");
}

#[test]
fn another_client_on_the_account_is_given_room() {
    Scene { rival: 5.0, ..PLAIN }.holds(0.9, 0.02);
}

#[test]
fn a_limit_that_is_not_announced_is_found() {
    let silent = Scene { headers: false, answers: 600, ..PLAIN };
    silent.holds(0.85, 0.05);
    Scene { retry_after: false, ..silent }.holds(0.85, 0.05);
    Scene { limit: 60.0, burst: 5.0, answers: 400, ..silent }.holds(0.85, 0.06);
}

#[test]
fn refusals_that_no_pace_would_prevent_do_not_stall_the_run() {
    let outcome = Scene { headers: false, burst: 1e6, refuse_every: 10, answers: 100, ..PLAIN }.play();
    assert!(outcome.seconds < 60.0, "{outcome:?}");
}

#[test]
fn the_users_ceilings_hold_below_the_providers_limit() {
    for ceilings in
        [Ceilings { rpm: Some(120), ..PLAIN.ceilings }, Ceilings { tpm: Some(12_000), ..PLAIN.ceilings }]
    {
        let outcome = Scene { ceilings, answers: 121, ..PLAIN }.play();
        assert!((60.0..61.0).contains(&outcome.seconds), "{outcome:?}");
    }
}

#[test]
fn correcting_a_mistyped_ceiling_clears_its_wait() {
    let tpm = |tpm| Ceilings { tpm: Some(tpm), ..PLAIN.ceilings };
    let mut ledger = Ledger::default();
    ledger.charge("m", tpm(30), 2100, START);
    assert_eq!(ledger.opening("m", tpm(30), 2100, START).at, START + 4200.0);
    assert_eq!(ledger.opening("m", tpm(30_000), 2100, START).at, START + 4.2);
}

#[test]
fn forgetting_a_model_lifts_the_providers_wait_but_not_the_users() {
    let (mut ledger, ceilings) = (Ledger::default(), Ceilings { rpm: Some(1), ..PLAIN.ceilings });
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
