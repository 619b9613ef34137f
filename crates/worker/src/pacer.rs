//! The worker's own token bucket for one model, tuned by the headers of its replies.
//!
//! The coordinator's ledger gives each call a start time. This bucket acts on a header at once, where the
//! ledger hears of it a round later, and keeps calls from bunching up after the worker has stalled.

use std::{
    num::NonZeroU32,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use governor::{
    Quota, RateLimiter,
    clock::Clock,
    middleware::NoOpMiddleware,
    state::{InMemoryState, NotKeyed},
};
use probity_domain::{Limit, RateSignals, Resource};
use tokio::time::Instant;

/// Long enough to cover the grants that were made before the ledger heard of the pause.
const LONGEST_PAUSE_S: f64 = 2.0;
/// A call whose turn is further off is given back, so that it does not keep a slot from other models.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(crate) struct Pacer(Mutex<State>);

#[derive(Default)]
struct State {
    /// With its pace in calls a second.
    bucket: Option<(f64, Bucket)>,
    paused_until: Option<Instant>,
}

type Bucket = RateLimiter<NotKeyed, InMemoryState, TokioClock, NoOpMiddleware<std::time::Instant>>;

impl Pacer {
    /// Waits for `start` and for a token. False if the call should be given back.
    pub async fn admit(&self, mut start: Instant) -> bool {
        loop {
            if start > Instant::now() {
                tokio::time::sleep_until(start).await;
            }
            let state = self.state();
            if state.paused_until.is_some_and(|until| Instant::now() < until) {
                return false;
            }
            let Some(Err(not_yet)) = state.bucket.as_ref().map(|(_, bucket)| bucket.check()) else {
                return true;
            };
            start = not_yet.earliest_possible().into();
            if start > Instant::now() + LONGEST_WAIT {
                return false;
            }
        }
    }

    pub fn tune(&self, signals: &RateSignals) {
        let mut state = self.state();
        if let Some(wait) = signals.retry_after_s {
            let until = Instant::now() + Duration::from_secs_f64(wait.clamp(0.0, LONGEST_PAUSE_S));
            state.paused_until = state.paused_until.max(Some(until));
        }
        let requests = signals.limits.iter().filter(|limit| limit.resource == Resource::Requests);
        let Some(pace) = requests.filter_map(Limit::top_pace).reduce(f64::min) else { return };
        // governor has no setter, and a new limiter is full: build one only for a real change.
        if state.bucket.as_ref().is_none_or(|(old, _)| *old != pace) {
            state.bucket = bucket(pace, state.bucket.is_some()).map(|bucket| (pace, bucket));
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Its burst is a second's worth, and one more against jitter. One that replaces another starts empty,
/// so that a change of pace grants no free burst; the first owes only the call that taught it.
fn bucket(pace: f64, replaces: bool) -> Option<Bucket> {
    let burst = NonZeroU32::MIN.saturating_add(pace.ceil() as u32);
    let quota = Quota::with_period(Duration::try_from_secs_f64(pace.recip()).ok()?)?.allow_burst(burst);
    let bucket = RateLimiter::direct_with_clock(quota, TokioClock);
    bucket.check_n(if replaces { burst } else { NonZeroU32::MIN }).ok()?.ok()?;
    Some(bucket)
}

/// Follows Tokio's time, which tests can pause.
#[derive(Clone)]
struct TokioClock;

impl Clock for TokioClock {
    type Instant = std::time::Instant;

    fn now(&self) -> Self::Instant {
        Instant::now().into_std()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn per_minute(limit: u64) -> RateSignals {
        let limit = Limit {
            resource: Resource::Requests,
            limit: Some(limit),
            remaining: None,
            reset_s: None,
            window_s: 60.0,
        };
        RateSignals { limits: vec![limit], retry_after_s: None }
    }

    async fn millis_for(pacer: &Pacer, calls: u32, each_reply: &RateSignals) -> u128 {
        let start = Instant::now();
        for _ in 0..calls {
            assert!(pacer.admit(Instant::now()).await);
            pacer.tune(each_reply);
        }
        start.elapsed().as_millis()
    }

    #[tokio::test(start_paused = true)]
    async fn headers_set_the_pace_and_repeating_them_grants_no_new_burst() {
        assert_eq!(millis_for(&Pacer::default(), 111, &per_minute(600)).await, 10_000);
    }

    #[tokio::test(start_paused = true)]
    async fn a_changed_limit_takes_hold_without_a_burst() {
        let pacer = Pacer::default();
        pacer.tune(&per_minute(600));
        pacer.tune(&per_minute(300));
        assert_eq!(millis_for(&pacer, 10, &per_minute(300)).await, 2_000);
    }

    #[tokio::test(start_paused = true)]
    async fn calls_are_given_back_while_the_provider_asks_for_a_pause() {
        let pacer = Pacer::default();
        pacer.tune(&RateSignals { limits: Vec::new(), retry_after_s: Some(1.0) });
        assert!(!pacer.admit(Instant::now() + Duration::from_millis(900)).await);
        assert!(pacer.admit(Instant::now() + Duration::from_millis(100)).await);
    }
}
