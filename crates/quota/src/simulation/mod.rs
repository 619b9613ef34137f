//! Drives a ledger as the coordinator and a worker do, against a model of a provider, in simulated time.

mod any_signals;
mod provider;
mod scenes;

use std::collections::BTreeMap;

use probity_domain::{Ceilings, RateSignals, Ticket};
use rand::{RngExt, SeedableRng, rngs::SmallRng};

use self::provider::{Provider, Quota};
use crate::{Ending, Ledger, Reply};

const START: f64 = 1.8e9;
/// How far ahead the coordinator books calls.
const HORIZON: f64 = 0.2;
const ASK_AGAIN: f64 = 0.05;
/// The most that a call is late in reaching the provider.
const JITTER: f64 = 0.02;
const MODELS: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];

#[derive(Clone, Copy, Debug)]
struct Scene {
    quota: Quota,
    models: usize,
    /// An answer takes from one to two times this.
    latency: f64,
    /// How long a refusal takes.
    refusal_latency: f64,
    concurrency: usize,
    /// Of all models together.
    answers: usize,
    ceilings: Ceilings,
}

#[derive(Debug)]
struct Outcome {
    /// Accepted calls, as a share of what the quota offered until the last of them.
    used: f64,
    refused: f64,
    seconds: f64,
    /// The answers of the model with the fewest, as a share of an even split.
    least_share: f64,
}

enum Event {
    Ask,
    Arrival(usize, Ticket),
    Reply(usize, Ticket, Ending, RateSignals),
}

#[derive(Clone, Default)]
struct Model {
    in_flight: usize,
    answers: usize,
    /// Until then the worker gives back the calls that it has not started.
    paused_until: f64,
}

struct Play<'a> {
    scene: Scene,
    ledger: &'a mut Ledger,
    models: Vec<Model>,
    /// By microsecond, then by order of entry.
    events: BTreeMap<(u64, u64), Event>,
    entered: u64,
    random: SmallRng,
}

impl Scene {
    fn play(self, seed: u64) -> Outcome {
        self.play_on(&mut Ledger::default(), START, seed)
    }

    fn play_on(self, ledger: &mut Ledger, start: f64, seed: u64) -> Outcome {
        let mut provider = Provider::new(self.quota, self.models, seed);
        let (models, random) = (vec![Model::default(); self.models], SmallRng::seed_from_u64(!seed));
        let mut play = Play { scene: self, ledger, models, events: BTreeMap::new(), entered: 0, random };
        play.enter(start, Event::Ask);
        let mut now = start;
        while play.total(|model| model.answers) < self.answers {
            let ((micros, _), event) = play.events.pop_first().unwrap();
            now = micros as f64 / 1e6;
            assert!(now < start + 3600.0, "stalled: {self:?}");
            match event {
                Event::Ask => play.enter(now + ASK_AGAIN, Event::Ask),
                Event::Arrival(model, _) if now < play.models[model].paused_until => {
                    play.models[model].in_flight -= 1;
                }
                Event::Arrival(model, ticket) => {
                    let (ending, signals) = provider.call(model, now - start);
                    let usual = if ending == Ending::Throttled { self.refusal_latency } else { self.latency };
                    let latency = usual * play.random.random_range(1.0..2.0);
                    play.enter(now + latency, Event::Reply(model, ticket, ending, signals));
                    continue;
                }
                Event::Reply(model, ticket, ending, signals) => {
                    play.record(model, &Reply { ticket, ending, signals: &signals, now });
                }
            }
            play.grant(now);
        }
        let fewest = play.models.iter().map(|model| model.answers).min().unwrap();
        let least_share = (fewest * self.models) as f64 / self.answers as f64;
        Outcome { used: provider.used(), refused: provider.refused(), seconds: now - start, least_share }
    }
}

impl Play<'_> {
    fn enter(&mut self, at: f64, event: Event) {
        self.entered += 1;
        self.events.insert(((at * 1e6) as u64, self.entered), event);
    }

    fn total(&self, count: impl Fn(&Model) -> usize) -> usize {
        self.models.iter().map(count).sum()
    }

    fn record(&mut self, model: usize, reply: &Reply<'_>) {
        self.ledger.settle(MODELS[model], self.scene.ceilings, reply);
        let model = &mut self.models[model];
        model.in_flight -= 1;
        model.answers += usize::from(reply.ending != Ending::Throttled);
        if let Some(wait) = reply.signals.retry_after_s {
            model.paused_until = model.paused_until.max(reply.now + wait.min(2.0));
        }
    }

    /// Of the models that may call, the one that is furthest behind goes next.
    fn grant(&mut self, now: f64) {
        let Scene { ceilings, concurrency, answers, .. } = self.scene;
        while self.total(|model| model.in_flight) < concurrency
            && self.total(|model| model.in_flight + model.answers) < answers
        {
            let offers = self.models.iter().zip(MODELS).enumerate().filter_map(|(position, (model, id))| {
                let has_room =
                    model.in_flight <= 3 * model.answers || (model.answers > 0 && self.ledger.knows_pace(id));
                let at = self.ledger.opening(id, ceilings, 100, now).at;
                (has_room && at <= now + HORIZON).then_some((model.in_flight + model.answers, position, at))
            });
            let Some((_, model, at)) = offers.min_by_key(|offer| offer.0) else { break };
            let ticket = self.ledger.charge(MODELS[model], ceilings, 100, at);
            self.models[model].in_flight += 1;
            let late = self.random.random_range(0.0..JITTER);
            self.enter(at + late, Event::Arrival(model, ticket));
        }
    }
}
