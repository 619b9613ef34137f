//! Reads what a reply says of rate limits. Pure: the time is passed in.

mod google;
mod ietf;

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp, fmt::rfc2822::DateTimeParser};
use probity_domain::{Limit, Provider, RateSignals, Resource};
use reqwest::header::HeaderMap;

use crate::json::Json;

const MINUTE: f64 = 60.0;
const HOUR: f64 = 3600.0;
const DAY: f64 = 86_400.0;
/// Longer times and larger counts are taken for garbage.
const MAX_SECONDS: f64 = 31.0 * DAY;
const MAX_COUNT: f64 = 1e15;
/// `Date` is in whole seconds and takes time to arrive, so a smaller difference says nothing of our clock.
const MAX_SKEW_S: f64 = 3.0;

/// Limits come in order of resource, then window. The caller drops the retry hint if the call succeeded.
pub fn read(provider: Option<Provider>, headers: &HeaderMap, body: Json, now: Timestamp) -> RateSignals {
    let fields = Fields::gather(headers, body, now);
    let mut limits: Vec<Limit> = (fields.named_limits(provider))
        .chain(fields.anthropic_limits())
        .chain(fields.bare_limits(provider, body))
        .chain(ietf::limits(headers))
        .chain(google::limits(body))
        .collect();
    // Of two limits on the same thing, such as an organisation's and a project's, the smaller binds.
    limits.sort_by_key(|limit| (limit.resource, limit.window_s as u64, limit.limit.unwrap_or(u64::MAX)));
    limits.dedup_by_key(|limit| (limit.resource, limit.window_s as u64));
    RateSignals { limits, retry_after_s: fields.retry_after_s(body) }
}

struct Fields {
    /// By lower-case name.
    values: HashMap<String, String>,
    now_s: f64,
}

impl Fields {
    fn gather(headers: &HeaderMap, body: Json, now: Timestamp) -> Self {
        let in_head = (headers.iter())
            .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.trim().to_owned())));
        // OpenRouter puts its headers in the body of a 429.
        let in_body = (body.get("error").get("metadata").get("headers").members())
            .filter_map(|(name, value)| Some((name.text()?.to_ascii_lowercase(), value.text()?)));
        let values: HashMap<_, _> = in_body.chain(in_head).collect();
        // Moments are on the provider's clock, which ours may not match.
        let now_s = now.as_duration().as_secs_f64();
        let date = values.get("date").and_then(|date| http_date(date));
        Self { now_s: date.filter(|date| (date - now_s).abs() > MAX_SKEW_S).unwrap_or(now_s), values }
    }

    /// `x-ratelimit-limit-requests` and its kin: OpenAI, Azure, Groq, Mistral and Cerebras.
    fn named_limits(&self, provider: Option<Provider>) -> impl Iterator<Item = Limit> {
        let resources = [
            ("requests", Resource::Requests),
            ("req", Resource::Requests),
            ("tokens", Resource::Tokens),
            ("project-tokens", Resource::Tokens),
        ];
        let windows = [("", None), ("-minute", Some(MINUTE)), ("-hour", Some(HOUR)), ("-day", Some(DAY))];
        resources.into_iter().flat_map(move |(name, resource)| {
            windows.into_iter().filter_map(move |(suffix, stated)| {
                let field = |part: &str| self.get(&format!("x-ratelimit-{part}-{name}{suffix}"));
                let limit = self.limit(resource, field)?;
                let renewal = field("renewalperiod").and_then(|period| number(period, MAX_SECONDS));
                let of_groq = if resource == Resource::Requests { DAY } else { MINUTE };
                let stated = (stated.or(renewal.filter(|period| *period >= 1.0)))
                    .or((provider == Some(Provider::Groq)).then_some(of_groq));
                Some(Limit { window_s: stated.or_else(|| implied_window(&limit)).unwrap_or(MINUTE), ..limit })
            })
        })
    }

    fn anthropic_limits(&self) -> impl Iterator<Item = Limit> {
        let resources = [
            ("requests", Resource::Requests),
            ("tokens", Resource::Tokens),
            ("input-tokens", Resource::InputTokens),
            ("output-tokens", Resource::OutputTokens),
        ];
        resources.into_iter().filter_map(|(name, resource)| {
            self.limit(resource, |part| self.get(&format!("anthropic-ratelimit-{name}-{part}")))
        })
    }

    /// `x-ratelimit-limit` alone. Together counts by the second, but OpenRouter and most gateways do not.
    fn bare_limits(&self, provider: Option<Provider>, body: Json) -> impl Iterator<Item = Limit> {
        let reset = self.get("x-ratelimit-reset").and_then(|reset| number(reset, 1.0));
        let together =
            |name: &String| name.starts_with("x-tokenlimit-") || name == "x-ratelimit-limit-dynamic";
        let message = body.get("error").get("message").text().unwrap_or_default();
        let window_s = match () {
            () if provider == Some(Provider::Together) => 1.0,
            () if reset.is_some() || self.values.keys().any(together) => 1.0,
            () if message.contains("per-day") => DAY,
            () => MINUTE,
        };
        let resources = [("x-ratelimit", Resource::Requests), ("x-tokenlimit", Resource::Tokens)];
        resources.into_iter().flat_map(move |(prefix, resource)| {
            ["", "-dynamic"].into_iter().filter_map(move |suffix| {
                let limit = self.limit(resource, |part| self.get(&format!("{prefix}-{part}{suffix}")))?;
                Some(Limit { window_s, ..limit })
            })
        })
    }

    fn limit<'a>(&self, resource: Resource, field: impl Fn(&str) -> Option<&'a str>) -> Option<Limit> {
        let count = |part| Some(number(field(part)?, MAX_COUNT)? as u64);
        let (limit, remaining) = (count("limit"), count("remaining"));
        limit.or(remaining)?;
        let reset_s = field("reset").and_then(|reset| self.reset_s(reset));
        Some(Limit { resource, limit, remaining, reset_s, window_s: MINUTE })
    }

    /// Seconds, a moment in RFC 3339 or epoch seconds or milliseconds, or a Go duration such as `2m59.56s`.
    fn reset_s(&self, reset: &str) -> Option<f64> {
        let seconds = match number(reset, f64::MAX) {
            Some(epoch_ms @ 1e12..) => self.until(epoch_ms / 1000.0)?,
            Some(epoch_s @ 1e9..) => self.until(epoch_s)?,
            Some(seconds) => seconds,
            None => match reset.parse::<Timestamp>() {
                Ok(moment) => self.until(moment.as_duration().as_secs_f64())?,
                Err(_) => reset.parse::<SignedDuration>().ok()?.as_secs_f64(),
            },
        };
        (0.0..=MAX_SECONDS).contains(&seconds).then_some(seconds)
    }

    fn retry_after_s(&self, body: Json) -> Option<f64> {
        let millis = |name| Some(number(self.get(name)?, f64::MAX)? / 1000.0);
        let after = self.get("retry-after");
        let hints = [
            millis("retry-after-ms"),
            after.and_then(|seconds| number(seconds, f64::MAX)),
            after.and_then(|date| self.until(http_date(date)?)),
            millis("x-amz-retry-after"),
            google::retry_delay_s(body),
        ];
        hints.into_iter().flatten().find(|seconds| *seconds > 0.0 && *seconds <= MAX_SECONDS)
    }

    /// Zero for a moment that has just passed.
    fn until(&self, epoch_s: f64) -> Option<f64> {
        Some(epoch_s - self.now_s).filter(|seconds| *seconds > -DAY).map(|seconds| seconds.max(0.0))
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }
}

/// In seconds since 1970.
fn http_date(text: &str) -> Option<f64> {
    Some(DateTimeParser::new().parse_timestamp(text).ok()?.as_duration().as_secs_f64())
}

fn number(text: &str, max: f64) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_sign_positive() && *number <= max)
}

/// A day or an hour, where what was used would take just the time until reset to refill at that rate.
///
/// A wrong long window would stall a run, and a missed one costs little, so doubt means `None`.
fn implied_window(limit: &Limit) -> Option<f64> {
    let (size, reset_s) = (limit.limit? as f64, limit.reset_s?);
    let used = limit.limit?.checked_sub(limit.remaining?).filter(|used| *used > 0)? as f64;
    let fits = |window: f64, rounding: f64| {
        (0.95 * (used - rounding)..=1.05 * used).contains(&(size * reset_s / window))
    };
    if reset_s > MINUTE + 1.0 {
        // `remaining` is rounded down, so `used` can be almost one too many.
        let rounding = if used > 1.0 { 1.0 } else { 0.0 };
        return [DAY, HOUR].into_iter().find(|window| fits(*window, rounding));
    }
    // This may be the end of a fixed minute, which mimics an hour too easily, and a day when it has just begun.
    (reset_s.fract() != 0.0 && reset_s < 55.0 && fits(DAY, 0.0)).then_some(DAY)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn signals(headers: &[(&'static str, &str)]) -> RateSignals {
        let headers =
            headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        read(None, &headers, Json::default(), "2026-08-19T14:35:00Z".parse().unwrap())
    }

    fn requests(limit: &str, remaining: &str, reset: &str) -> Limit {
        let names =
            ["x-ratelimit-limit-requests", "x-ratelimit-remaining-requests", "x-ratelimit-reset-requests"];
        signals(&[(names[0], limit), (names[1], remaining), (names[2], reset)]).limits[0]
    }

    #[test]
    fn a_window_is_a_minute_unless_a_longer_one_is_clear() {
        for (limit, remaining, reset, window_s) in [
            ("600", "9", "100ms", MINUTE),
            ("600", "0", "1s", MINUTE),
            ("60", "59", "60s", MINUTE),
            ("60", "59", "59.9s", MINUTE),
            ("60", "59", "1m0.2s", MINUTE),
            ("600", "595", "30.1s", MINUTE),
            ("1440", "1439", "59.9s", MINUTE),
            ("86400", "86399", "1", MINUTE),
            ("14400", "14399", "6s", MINUTE),
            ("150000", "0", "6m0s", MINUTE),
            ("100", "100", "0s", MINUTE),
            ("100", "200", "5m", MINUTE),
            ("0", "0", "5m", MINUTE),
            ("10000", "9999", "8.64s", DAY),
            ("10000", "9998", "17.1s", DAY),
            ("1000", "999", "1m26.4s", DAY),
            ("1000", "997", "3m5.2s", DAY),
            ("200", "0", "23h58m1s", DAY),
            ("100", "90", "6m0s", HOUR),
        ] {
            assert_eq!(requests(limit, remaining, reset).window_s, window_s, "{limit} {remaining} {reset}");
        }
    }

    #[test]
    fn resets_are_read_in_every_form() {
        let forms = [("1h2m3.5s", 3723.5), ("500µs", 0.0005), ("0s", 0.0), ("1.5", 1.5)];
        let moments = [("1787150130", 30.0), ("1787150130500", 30.5), ("1787150099", 0.0)];
        let fields = Fields { values: HashMap::new(), now_s: 1_787_150_100.0 };
        for (reset, seconds) in forms.into_iter().chain(moments) {
            assert_eq!(fields.reset_s(reset), Some(seconds), "{reset}");
        }
    }

    #[test]
    fn garbage_is_unknown() {
        let huge = "9".repeat(400);
        let odd =
            ["", "soon", "-1", "-0", "-5s", "NaN", "inf", "1e308", "1e999", "99999999999999999h", "1 2"];
        for garbage in odd.into_iter().chain([&*huge, "Thu, 01 Jan 1970 00:00:00 GMT"]) {
            let limit = requests(garbage, "5", garbage);
            assert_eq!((limit.limit, limit.reset_s, limit.window_s), (None, None, MINUTE), "{garbage}");
            let names =
                ["retry-after", "retry-after-ms", "x-ratelimit-limit", "x-ratelimit-remaining-tokens"];
            assert_eq!(signals(&names.map(|name| (name, garbage))), RateSignals::default(), "{garbage}");
            let stated = [("x-ratelimit-limit-tokens", "5"), ("x-ratelimit-renewalperiod-tokens", garbage)];
            assert_eq!(signals(&stated).limits[0].window_s, MINUTE, "{garbage}");
        }
    }
}
