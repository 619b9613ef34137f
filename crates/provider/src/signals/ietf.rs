//! The IETF's `RateLimit-Policy` and `RateLimit`, drafts 10 and 12, which gateways send.

use probity_domain::{Limit, Resource};
use reqwest::header::HeaderMap;

use super::{MAX_COUNT, MAX_SECONDS, MINUTE, number};

/// More entries than this in one field are not read.
const MAX_ENTRIES: usize = 32;

pub fn limits(headers: &HeaderMap) -> Vec<Limit> {
    let (policies, states) = (entries(headers, "ratelimit-policy"), entries(headers, "ratelimit"));
    let stated = policies.iter().map(|policy| (*policy, policy.namesake_in(&states).unwrap_or_default()));
    let unstated = states.iter().filter(|state| state.namesake_in(&policies).is_none());
    let pairs = stated.chain(unstated.map(|state| (Entry::default(), *state)));
    pairs.filter_map(|(policy, state)| limit(policy, state)).collect()
}

fn limit(policy: Entry, state: Entry) -> Option<Limit> {
    // The other units are bytes and calls in flight.
    policy.get("qu").is_none_or(|unit| matches!(unit, "requests" | "request")).then_some(())?;
    let count = |text: Option<&str>| Some(number(text?, MAX_COUNT)? as u64);
    let seconds = |text: Option<&str>| number(text?, MAX_SECONDS);
    // Draft 12 renames `r` and `t`.
    let (limit, remaining) = (count(policy.get("q")), count(state.get("r").or(state.get("a"))));
    limit.or(remaining)?;
    let reset_s = seconds(state.get("t").or(state.get("w")));
    let window_s = seconds(policy.get("w")).filter(|window| *window >= 1.0).unwrap_or(MINUTE);
    Some(Limit { resource: Resource::Requests, limit, remaining, reset_s, window_s })
}

/// Such as `"minute";q=100;w=60`.
#[derive(Clone, Copy, Default)]
struct Entry<'a> {
    name: &'a str,
    parameters: &'a str,
}

fn entries<'a>(headers: &'a HeaderMap, field: &str) -> Vec<Entry<'a>> {
    let lines = headers.get_all(field).into_iter().filter_map(|line| line.to_str().ok());
    let entries = lines.flat_map(|line| line.split(',')).filter_map(|entry| entry.split_once(';'));
    entries.map(|(name, parameters)| Entry { name: unquoted(name), parameters }).take(MAX_ENTRIES).collect()
}

impl<'a> Entry<'a> {
    fn get(self, name: &str) -> Option<&'a str> {
        let mut parameters = self.parameters.split(';').filter_map(|parameter| parameter.split_once('='));
        parameters.find(|(key, _)| key.trim() == name).map(|(_, value)| unquoted(value))
    }

    fn namesake_in(self, others: &[Self]) -> Option<Self> {
        others.iter().copied().find(|other| other.name == self.name)
    }
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches('"')
}
