//! What a simulator is told to do.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::ticket;

/// A request meets the key, the faults, the behaviours and the quota, in that order.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Script {
    pub seed: u64,
    /// If set, any other key is denied. OpenAI's APIs echo it in their error.
    pub key: Option<String>,
    /// The first match answers. No match is a 404.
    pub behaviours: Vec<Behaviour>,
    /// Enforced for each model apart.
    pub quota: Option<Quota>,
    /// The size of the quota's token bucket. By default, a minute's tokens.
    pub token_burst: Option<u64>,
    /// The first rule that is due strikes.
    pub faults: Vec<FaultRule>,
}

impl Default for Script {
    fn default() -> Self {
        Self {
            seed: 0,
            key: None,
            behaviours: vec![Behaviour::default()],
            quota: None,
            token_burst: None,
            faults: Vec::new(),
        }
    }
}

/// How one simulated model answers. Its nth answer depends only on the seed, its place in the script and n.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Behaviour {
    pub model: Option<String>,
    /// Looked for in all messages.
    pub prompt_contains: Option<String>,
    pub pass_rate: f64,
    /// The pass rate of repairs: requests that hold an assistant turn. By default, `pass_rate`. Repairs are
    /// a sequence of their own, so they change no first answer.
    pub repair_rate: Option<f64>,
    /// Weights. With none, every failure is [`Failure::NoJson`].
    pub failures: BTreeMap<Failure, f64>,
    /// Weights. With none, and in a tool call, answers are bare.
    pub wrappings: BTreeMap<Wrapping, f64>,
    /// The conforming answer that failures are derived from. The default, a ticket, varies between replies.
    pub answer: Value,
    /// If there are any, these are cycled verbatim in place of drawn answers. Where tools are offered, one may be a
    /// JSON list of a reply's parts, each `{"text": …}` or `{"name": …, "arguments": …}`.
    pub outputs: Vec<String>,
    /// The same for repairs. With neither these nor a `repair_rate`, repairs cycle `outputs`.
    pub repair_outputs: Vec<String>,
    pub latency_ms: u64,
    /// Up to this much is added to the latency.
    pub jitter_ms: u64,
    /// By default, the model that was asked for.
    pub served_model: Option<String>,
    /// Only Chat Completions carries one.
    pub fingerprint: Option<String>,
    /// If there are any, these are cycled in place of `fingerprint`, as from a fleet of unlike servers.
    pub fingerprints: Vec<String>,
    /// Sent before each answer, in the API's own place for reasoning, and counted in its usage.
    pub reasoning: Option<String>,
    /// One id for every reply, as from a cache. By default each is fresh.
    pub reply_id: Option<String>,
    /// Applies to requests that ask for a stream.
    pub streaming: Streaming,
}

impl Default for Behaviour {
    fn default() -> Self {
        Self {
            model: None,
            prompt_contains: None,
            pass_rate: 1.0,
            repair_rate: None,
            failures: Failure::ALL.map(|failure| (failure, 1.0)).into(),
            wrappings: [(Wrapping::Bare, 1.0)].into(),
            answer: ticket::DEFAULT.clone(),
            outputs: Vec::new(),
            repair_outputs: Vec::new(),
            latency_ms: 0,
            jitter_ms: 0,
            served_model: None,
            fingerprint: None,
            fingerprints: Vec::new(),
            reasoning: None,
            reply_id: None,
            streaming: Streaming::default(),
        }
    }
}

/// A way to spoil the answer. Each breaks [`ticket_schema`](crate::ticket_schema); a looser schema may
/// accept those that change a field.
/// How a behaviour's answers are streamed.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Streaming {
    /// The characters of text, reasoning or arguments in one event.
    pub chunk_chars: usize,
    /// Cycled by the number of the request. With none, every stream is complete.
    pub endings: Vec<StreamEnding>,
}

impl Default for Streaming {
    fn default() -> Self {
        Self { chunk_chars: 4, endings: Vec::new() }
    }
}

/// What follows the first half of a stream's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StreamEnding {
    Complete,
    /// The connection closes.
    Cut,
    /// The body ends in good order.
    Unclosed,
    /// The API's event for a passing error.
    Error,
    /// Nothing, ever.
    Stall,
    /// The last of them again and again, as fast as it is read.
    Endless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    NoJson,
    Truncated,
    TrailingComma,
    MissingField,
    RenamedField,
    ExtraField,
    WrongType,
    /// A string becomes `N/A`, a number -1, anything else null.
    BadValue,
    Refusal,
    /// The provider reports that the model could not produce the requested form.
    GenerationFailed,
}

impl Failure {
    /// All that a model commits with no word from its provider, and the default mix.
    pub const ALL: [Self; 9] = [
        Self::NoJson,
        Self::Truncated,
        Self::TrailingComma,
        Self::MissingField,
        Self::RenamedField,
        Self::ExtraField,
        Self::WrongType,
        Self::BadValue,
        Self::Refusal,
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wrapping {
    Bare,
    Fenced,
    Prose,
}

/// Token buckets that refill continuously.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Quota {
    pub requests_per_minute: u32,
    /// The size of the request bucket.
    pub burst: u32,
    /// A call costs its prompt: at OpenAI its output cap if that is greater, and at Bedrock both.
    pub tokens_per_minute: Option<u64>,
    /// Whether the quota is disclosed, in the style of the API that was called: OpenAI's `x-ratelimit-*`,
    /// Anthropic's `anthropic-ratelimit-*`, or the body of Gemini's 429. Bedrock never discloses it.
    pub headers: bool,
}

impl Default for Quota {
    fn default() -> Self {
        Self { requests_per_minute: 600, burst: 10, tokens_per_minute: None, headers: true }
    }
}

/// Strikes each nth of the requests that it matches. A struck request spends no quota and no answer.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FaultRule {
    /// Zero means never.
    pub every: u64,
    pub prompt_contains: Option<String>,
    pub kind: SimulatedFault,
}

impl Default for FaultRule {
    fn default() -> Self {
        Self { every: 1, prompt_contains: None, kind: SimulatedFault::status(500) }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum SimulatedFault {
    /// Any reply at all, a 200 included.
    Status {
        status: u16,
        #[serde(default)]
        body: String,
        #[serde(default)]
        headers: BTreeMap<String, String>,
    },
    /// A 200 whose body reports that the upstream failed.
    ErrorInside200,
    /// A 200 with a web page, as from a proxy.
    Html,
    /// The connection closes with no reply.
    DroppedConnection,
    /// The connection closes in the middle of an answer.
    CutBody,
    /// No reply, ever.
    Hang,
    /// A 200 whose answer never ends, sent as fast as it is read.
    EndlessBody,
    /// A 200 with nothing but keep-alive white space: a space at each interval, or a flood at zero.
    EndlessWhitespace { interval_ms: u64 },
    /// A 307.
    Redirect { location: String },
}

impl SimulatedFault {
    /// This status, with an ordinary error as its body.
    pub fn status(status: u16) -> Self {
        let body = json!({"error": {"message": "The simulator was told to fail this request."}}).to_string();
        Self::Status { status, body, headers: BTreeMap::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_needs_only_what_differs_from_the_defaults() {
        assert_eq!(serde_json::from_str::<Script>("{}").unwrap(), Script::default());
        let script: Script = serde_json::from_str(
            r#"{"behaviours": [{"pass_rate": 0.85, "failures": {"truncated": 2}, "answer": {"n": 1.50}}],
                "quota": {"burst": 3},
                "faults": [{"every": 10, "kind": {"status": {"status": 503}}}, {"kind": "hang"}]}"#,
        )
        .unwrap();
        assert_eq!(script.behaviours[0].pass_rate, 0.85);
        assert_eq!(script.behaviours[0].failures, [(Failure::Truncated, 2.0)].into());
        assert_eq!(script.behaviours[0].answer.to_string(), r#"{"n":1.50}"#);
        assert_eq!(script.quota, Some(Quota { burst: 3, ..Quota::default() }));
        assert!(matches!(script.faults[0].kind, SimulatedFault::Status { status: 503, .. }));
        assert_eq!(script.faults[1], FaultRule { kind: SimulatedFault::Hang, ..FaultRule::default() });
    }
}
