//! A replay sends requests that production has answered to candidate models. Each of its cases holds that answer.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Answer, CalledTool, Case, Finish, Millis, Outcome, RequestGap, RunId, Usage, text};

/// Where a replay's requests come from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplaySource {
    /// Such as "the traffic of checkout".
    pub name: String,
    /// Of the stored runs that the calls are from, the one whose text is deleted first.
    pub run: Option<RunId>,
    /// How many calls were looked at to fill the sample: all of a log's.
    pub examined: u64,
    /// Those of them that could not be used, by their cause.
    pub left_out: LeftOut,
    /// How the candidates' requests differ from production's.
    pub notes: Vec<String>,
}

impl ReplaySource {
    pub const DEFAULT_REQUESTS: u32 = 200;
    pub const MAX_REQUESTS: u32 = 10_000;
}

/// Counts of calls, by their cause.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LeftOut(pub BTreeMap<String, u64>);

impl LeftOut {
    /// Causes may quote a name, and so have no end.
    const MAX_CAUSES: usize = 12;

    pub fn add(&mut self, cause: &str) {
        let cause = text::one_line(cause, 200);
        let has_room = self.0.len() < Self::MAX_CAUSES || self.0.contains_key(&cause);
        *self.0.entry(if has_room { cause } else { "another cause".to_owned() }).or_default() += 1;
    }

    pub fn total(&self) -> u64 {
        self.0.values().fold(0, |sum, count| sum.saturating_add(*count))
    }

    /// The commonest first.
    pub fn words(&self) -> String {
        let mut causes = Vec::from_iter(&self.0);
        causes.sort_by(|left, right| right.1.cmp(left.1));
        let worded = causes.iter().map(|(cause, count)| format!("{cause} ({})", text::thousands(**count)));
        text::one_line(&Vec::from_iter(worded).join("; "), 3_000)
    }
}

impl RequestGap {
    /// For [`LeftOut`].
    pub fn cause(self) -> String {
        format!("the request {}", self.words())
    }
}

/// What production answered to a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProductionAnswer {
    pub model: String,
    pub time: Millis,
    pub output: String,
    /// The exact bytes, where they are not valid UTF-8.
    pub bytes: Option<Vec<u8>>,
    pub tool_calls: Vec<CalledTool>,
    pub finish: Finish,
    pub latency_ms: Option<u32>,
    pub usage: Option<Usage>,
    /// In US dollars.
    pub cost: Option<f64>,
    /// Under the replay's own contract and checks, once it is graded.
    pub outcome: Outcome,
    /// It keeps two replays from sharing a stored case, so that each one's can be deleted.
    pub sampled_at: Millis,
}

impl ProductionAnswer {
    pub fn new(model: &str, time: Millis, answer: &Answer, latency_ms: Option<u32>) -> Self {
        Self {
            model: model.to_owned(),
            time,
            output: String::from_utf8_lossy(&answer.text).into_owned(),
            bytes: str::from_utf8(&answer.text).is_err().then(|| answer.text.clone()),
            tool_calls: answer.tool_calls.clone(),
            finish: answer.finish,
            latency_ms,
            usage: answer.usage,
            cost: answer.cost,
            outcome: Outcome::Unmeasured,
            sampled_at: 0,
        }
    }

    pub fn of(case: &Case) -> Option<Self> {
        Self::deserialize(case.variables.get(Case::PRODUCTION)?).ok()
    }

    pub fn answer(&self) -> Answer {
        let text = self.bytes.clone().unwrap_or_else(|| self.output.clone().into_bytes());
        // A call's place may have come from a client.
        let is_inside = |call: &&CalledTool| {
            call.arguments.start <= call.arguments.end && call.arguments.start as usize <= text.len()
        };
        let tool_calls = self.tool_calls.iter().filter(is_inside).cloned().collect();
        Answer { tool_calls, finish: self.finish, ..Answer::of(text) }
    }
}
