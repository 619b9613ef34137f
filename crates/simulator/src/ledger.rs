//! A simulator's memory: its script, what it has received, and whose turn it is.

use std::{
    collections::{BTreeMap, HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use axum::{
    body::Bytes,
    http::{HeaderMap, HeaderValue, Method},
};
use serde::Serialize;
use serde_json::Value;

use crate::{
    Quota, Script, SimulatedFault,
    bucket::{Admission, Buckets, Verdict},
    question::Question,
};

const RECORDED_REQUESTS: usize = 1000;
const RECORDED_BYTES: usize = 128 << 20;

/// A request is accepted, refused or faulted, unless it is being held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    pub requests: u64,
    /// Let through to a model.
    pub accepted: u64,
    /// What the accepted requests cost, as a quota of tokens counts it.
    pub charged_tokens: u64,
    /// Given a 429 by the quota.
    pub refused: u64,
    /// Struck by a fault rule, or turned away for its key, path, body or model.
    pub faulted: u64,
    /// Answers meant to pass. Verbatim `outputs` are not judged.
    pub passed: u64,
    pub max_in_flight: u64,
    /// From the first accepted request to the last.
    pub accepted_span: Duration,
}

impl Stats {
    /// Accepted requests ÷ (burst + rate × the time from the first to the last), for one model's quota.
    pub fn quota_used(&self, quota: &Quota) -> f64 {
        let refilled = f64::from(quota.requests_per_minute) / 60.0 * self.accepted_span.as_secs_f64();
        self.accepted as f64 / (f64::from(quota.burst.max(1)) + refilled)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Recorded {
    pub method: String,
    /// With the query, if any.
    pub path: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    /// Null if it was not JSON.
    pub body: Value,
}

#[derive(Default)]
pub struct Ledger {
    pub script: Arc<Script>,
    pub stats: Stats,
    pub in_flight: u64,
    received: VecDeque<(Method, String, HeaderMap, Bytes)>,
    first_accepted: Option<Duration>,
    buckets: HashMap<String, Buckets>,
    received_bytes: usize,
    /// By the place of a behaviour in the script, and whether they are repairs.
    answered: HashMap<(usize, bool), u64>,
    /// By the place of a fault rule in the script.
    matched: HashMap<usize, u64>,
}

impl Ledger {
    pub fn update(&mut self, change: impl FnOnce(&mut Script)) {
        let before = Arc::clone(&self.script);
        change(Arc::make_mut(&mut self.script));
        if before.faults != self.script.faults {
            self.matched.clear();
        }
    }

    /// Returns the request's number, from 1.
    pub fn receive(&mut self, method: Method, path: String, headers: HeaderMap, body: Bytes) -> u64 {
        self.received_bytes += body.len();
        while self.received.len() == RECORDED_REQUESTS || self.received_bytes > RECORDED_BYTES {
            let Some((.., oldest)) = self.received.pop_front() else { break };
            self.received_bytes -= oldest.len();
        }
        self.received.push_back((method, path, headers, body));
        self.in_flight += 1;
        self.stats.max_in_flight = self.stats.max_in_flight.max(self.in_flight);
        self.stats.requests += 1;
        self.stats.requests
    }

    pub fn recorded(&self) -> Vec<Recorded> {
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let record = |(method, path, headers, body): &(Method, String, HeaderMap, Bytes)| Recorded {
            method: method.to_string(),
            path: path.clone(),
            headers: headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect(),
            body: serde_json::from_slice(body).unwrap_or_default(),
        };
        self.received.iter().map(record).collect()
    }

    /// Counts the request for every rule that it matches.
    pub fn due_fault(&mut self, question: &Question) -> Option<SimulatedFault> {
        let mut due = None;
        for (place, rule) in self.script.faults.iter().enumerate() {
            if rule.prompt_contains.as_ref().is_none_or(|text| question.prompt.contains(text)) {
                let matched = self.matched.entry(place).or_default();
                *matched += 1;
                due = due.or(matched.is_multiple_of(rule.every).then_some(&rule.kind));
            }
        }
        self.stats.faulted += u64::from(due.is_some());
        due.cloned()
    }

    /// `None` where there is no quota, and the request is accepted.
    pub fn admit(&mut self, question: &Question, now: Duration) -> Option<Admission> {
        let Script { quota, token_burst, .. } = *self.script;
        let admission = quota.map(|quota| {
            let buckets = self.buckets.entry(question.model.clone()).or_default();
            buckets.admit(&quota, token_burst, question.charge, now)
        });
        if admission.as_ref().is_none_or(|admission| admission.verdict == Verdict::Accepted) {
            self.stats.accepted += 1;
            self.stats.charged_tokens += question.charge;
            self.stats.accepted_span = now.saturating_sub(*self.first_accepted.get_or_insert(now));
        } else {
            self.stats.refused += 1;
        }
        admission
    }

    /// Returns how many first answers, or repairs, this behaviour gave before.
    pub fn take_turn(&mut self, behaviour: usize, is_repair: bool) -> u64 {
        let answered = self.answered.entry((behaviour, is_repair)).or_default();
        std::mem::replace(answered, *answered + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FaultRule;

    #[test]
    fn quota_used_runs_from_the_first_accepted_request_to_the_last() {
        let (mut ledger, quota) = (Ledger::default(), Quota::default());
        ledger.update(|script| script.quota = Some(quota));
        for millis in [5000; 12].into_iter().chain([7000; 5]) {
            ledger.admit(&Question::default(), Duration::from_millis(millis));
        }
        assert_eq!((ledger.stats.accepted, ledger.stats.refused), (15, 2));
        assert_eq!(ledger.stats.quota_used(&quota), 0.5);
    }

    #[test]
    fn a_rule_strikes_each_nth_of_the_requests_that_it_matches() {
        let mut ledger = Ledger::default();
        let rule = FaultRule { every: 2, prompt_contains: Some("b".into()), ..FaultRule::default() };
        ledger.update(|script| script.faults = vec![FaultRule { every: 0, ..FaultRule::default() }, rule]);
        let struck = ["b", "a", "b", "a", "b", "b"].map(|prompt| {
            ledger.due_fault(&Question { prompt: prompt.into(), ..Question::default() }).is_some()
        });
        assert_eq!(struck, [false, false, true, false, false, true]);
    }

    #[test]
    fn only_the_latest_requests_are_kept() {
        let mut ledger = Ledger::default();
        for number in 0..1005 {
            ledger.receive(Method::POST, "/".into(), HeaderMap::new(), number.to_string().into());
        }
        let recorded = ledger.recorded();
        assert_eq!((recorded.len(), recorded[0].body.as_u64()), (1000, Some(5)));
    }
}
