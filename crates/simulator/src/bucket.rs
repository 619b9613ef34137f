//! One model's quota: arithmetic only, with the time passed in.

use std::time::Duration;

use crate::Quota;

/// Full at first. The quota comes with each request, so that a script can change it in mid-run.
#[derive(Debug, Default)]
pub struct Buckets {
    requests: Bucket,
    tokens: Bucket,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Admission {
    pub verdict: Verdict,
    pub requests: BucketState,
    pub tokens: Option<BucketState>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Accepted,
    /// The request fits after this long.
    Wait(Duration),
    /// The request costs more tokens than the bucket holds.
    NeverFits,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BucketState {
    pub limit: u64,
    pub remaining: u64,
    pub until_full: Duration,
}

impl Buckets {
    /// Charges both buckets or neither. `now` is measured from any fixed moment.
    pub fn admit(
        &mut self,
        quota: &Quota,
        token_burst: Option<u64>,
        tokens: u64,
        now: Duration,
    ) -> Admission {
        self.requests.refill(quota.requests_per_minute.into(), quota.burst.max(1).into(), now);
        let mut wait = self.requests.until_it_holds(1);
        if let Some(limit) = quota.tokens_per_minute {
            self.tokens.refill(limit, token_burst.unwrap_or(limit), now);
            wait = wait.max(self.tokens.until_it_holds(tokens));
        }
        let verdict = if quota.tokens_per_minute.is_some() && tokens > self.tokens.size {
            Verdict::NeverFits
        } else if wait.is_zero() {
            self.requests.take(1);
            self.tokens.take(tokens);
            Verdict::Accepted
        } else {
            Verdict::Wait(wait)
        };
        let tokens = quota.tokens_per_minute.map(|_| self.tokens.reading());
        Admission { verdict, requests: self.requests.reading(), tokens }
    }
}

/// Levels count in parts of a token so small that each nanosecond adds `per_minute` of them, exactly.
const PARTS: u128 = 60_000_000_000;

#[derive(Debug, Default)]
struct Bucket {
    per_minute: u64,
    size: u64,
    level: u128,
    refilled: Option<Duration>,
}

impl Bucket {
    fn refill(&mut self, per_minute: u64, size: u64, now: Duration) {
        let full = u128::from(size) * PARTS;
        let gained = |since| now.saturating_sub(since).as_nanos() * u128::from(per_minute);
        let level = self.refilled.map_or(full, |since| full.min(self.level + gained(since)));
        *self = Self { per_minute, size, level, refilled: Some(now) };
    }

    fn take(&mut self, count: u64) {
        self.level = self.level.saturating_sub(u128::from(count) * PARTS);
    }

    fn until_it_holds(&self, count: u64) -> Duration {
        let missing = (u128::from(count) * PARTS).saturating_sub(self.level);
        Duration::from_nanos(missing.div_ceil(self.per_minute.max(1).into()).try_into().unwrap_or(u64::MAX))
    }

    fn reading(&self) -> BucketState {
        let remaining = (self.level / PARTS) as u64;
        BucketState { limit: self.per_minute, remaining, until_full: self.until_it_holds(self.size) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(millis: u64) -> Duration {
        Duration::from_millis(millis)
    }

    #[test]
    fn a_burst_is_followed_by_the_steady_rate() {
        let (mut buckets, quota) = (Buckets::default(), Quota::default());
        let first = buckets.admit(&quota, None, 1, ms(0));
        assert_eq!(first.requests, BucketState { limit: 600, remaining: 9, until_full: ms(100) });
        assert!((0..9).all(|_| buckets.admit(&quota, None, 1, ms(0)).verdict == Verdict::Accepted));
        let refused = buckets.admit(&quota, None, 1, ms(30));
        assert_eq!(refused.verdict, Verdict::Wait(ms(70)));
        assert_eq!(refused.requests, BucketState { limit: 600, remaining: 0, until_full: ms(970) });
        let accepted =
            (31..=60_000).filter(|at| buckets.admit(&quota, None, 1, ms(*at)).verdict == Verdict::Accepted);
        assert_eq!(accepted.count(), 600);
    }

    #[test]
    fn idle_time_saves_up_no_more_than_the_burst() {
        let (mut buckets, quota) = (Buckets::default(), Quota::default());
        buckets.admit(&quota, None, 1, ms(0));
        assert_eq!(buckets.admit(&quota, None, 1, ms(3_600_000)).requests.remaining, 9);
    }

    #[test]
    fn a_request_refused_for_its_tokens_is_charged_nothing() {
        let (mut buckets, quota) =
            (Buckets::default(), Quota { tokens_per_minute: Some(600), ..Quota::default() });
        assert_eq!(buckets.admit(&quota, None, 500, ms(0)).verdict, Verdict::Accepted);
        let refused = buckets.admit(&quota, None, 200, ms(0));
        assert_eq!((refused.verdict, refused.requests.remaining), (Verdict::Wait(ms(10_000)), 9));
        assert_eq!(refused.tokens, Some(BucketState { limit: 600, remaining: 100, until_full: ms(50_000) }));
        assert_eq!(buckets.admit(&quota, None, 601, ms(0)).verdict, Verdict::NeverFits);
    }

    #[test]
    fn a_small_token_bucket_states_the_whole_limit_and_holds_only_its_size() {
        let (mut buckets, quota) =
            (Buckets::default(), Quota { tokens_per_minute: Some(6000), ..Quota::default() });
        let first = buckets.admit(&quota, Some(150), 100, ms(0));
        assert_eq!(first.tokens, Some(BucketState { limit: 6000, remaining: 50, until_full: ms(1000) }));
        assert_eq!(buckets.admit(&quota, Some(150), 100, ms(0)).verdict, Verdict::Wait(ms(500)));
        assert_eq!(buckets.admit(&quota, Some(150), 151, ms(9000)).verdict, Verdict::NeverFits);
    }

    #[test]
    fn a_changed_quota_grants_no_new_burst() {
        let (mut buckets, quota) = (Buckets::default(), Quota { burst: 1, ..Quota::default() });
        buckets.admit(&quota, None, 1, ms(0));
        let halved = Quota { requests_per_minute: 300, ..quota };
        assert_eq!(buckets.admit(&halved, None, 1, ms(0)).verdict, Verdict::Wait(ms(200)));
    }
}
