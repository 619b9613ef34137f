//! Calls a team's own app. Whatever goes wrong once the app has the call is its answer, and so is never retried.

mod program;
mod service;

use std::time::Duration;

use probity_domain::{Answer, App, CallFacts, Endpoint, Fault, Finish, RateSignals, text};
use serde_json::Value;
use tokio::time::{Instant, timeout};

use self::{program::Program, service::Service};
use crate::{
    body::Body,
    completion,
    json::Json,
    key::Keys,
    reply::Reply,
    setup::{Env, SetupError},
};

/// Of an app's error, this much is kept as the answer's text.
const MAX_ERROR_BYTES: usize = 64 << 10;
/// The most that a worker reports of a finish reason.
const MAX_CAUSE_CHARS: usize = 200;

#[derive(Debug)]
pub struct AppClient {
    target: Target,
    output: String,
    timeout: Duration,
}

#[derive(Debug)]
enum Target {
    Service(Service),
    Program(Program),
}

/// How a call that reached the app ended.
enum Ending {
    Replied(Body),
    /// `output` is the app's own account, already scrubbed.
    Failed {
        cause: String,
        output: String,
    },
}

impl AppClient {
    pub fn new(endpoint: &Endpoint, app: &App, env: Env) -> Result<Self, SetupError> {
        let unusable = |cause| SetupError::App { endpoint: text::one_line(&endpoint.name, 100), cause };
        let target = match app.command.split_first() {
            Some((name, arguments)) => {
                Target::Program(Program::find(name, arguments, &app.folder, env).map_err(unusable)?)
            }
            None => Target::Service(Service::new(endpoint, env)?),
        };
        let timeout = endpoint.timeout.unwrap_or(Endpoint::DEFAULT_TIMEOUT);
        Ok(Self { target, output: app.output.clone(), timeout })
    }

    /// `deadline` is a campaign's, which goes before the endpoint's own. Dropping the future ends the call.
    pub async fn call_within(&self, deadline: Option<Duration>, body: &Value) -> Reply {
        let (deadline, started) = (deadline.unwrap_or(self.timeout), Instant::now());
        let (mut facts, mut signals) = (CallFacts::default(), RateSignals::default());
        let call = async {
            match &self.target {
                Target::Service(service) => service.call(body, &mut facts, &mut signals).await,
                Target::Program(program) => program.call(body).await,
            }
        };
        let ended: Result<Result<Ending, Fault>, _> = timeout(deadline, call).await;
        facts.latency_ms = started.elapsed().as_millis().try_into().unwrap_or(u32::MAX);
        let result = match ended {
            Ok(ending) => ending.map(|ending| self.answer(ending)),
            Err(_) => {
                let cause = format!("the app took over {}", text::duration(deadline.as_millis() as u64));
                Ok(failure(Finish::MissedDeadline, &cause, Vec::new()))
            }
        };
        Reply { result, facts, signals }
    }

    fn answer(&self, ending: Ending) -> Answer {
        let Body { bytes, cut } = match ending {
            Ending::Replied(body) => body,
            Ending::Failed { cause, output } => {
                return failure(Finish::AppError, &cause, output.into_bytes());
            }
        };
        let no_keys = Keys::default();
        let keys = if let Target::Service(service) = &self.target { &service.keys } else { &no_keys };
        let (finish, text) = match Json::whole(&bytes) {
            _ if cut => (Finish::Oversized, bytes),
            _ if self.output.is_empty() => (Finish::Stop, bytes),
            reply => match follow(reply, &self.output) {
                Some(found) => (Finish::Stop, found.bytes().unwrap_or_else(|| found.raw().to_vec())),
                None => {
                    let cause = match reply.raw() {
                        [] => "it is not JSON".to_owned(),
                        _ => format!("it has no `{}`", self.output),
                    };
                    return failure(Finish::NoOutput, &cause, keys.scrub_answer(bytes));
                }
            },
        };
        completion::within_limits(Answer { finish, ..Answer::of(keys.scrub_answer(text)) })
    }
}

fn failure(finish: Finish, cause: &str, mut text: Vec<u8>) -> Answer {
    text.truncate(MAX_ERROR_BYTES);
    Answer { finish, finish_reason: Some(text::one_line(cause, MAX_CAUSE_CHARS)), ..Answer::of(text) }
}

/// The value at a JSON Pointer, with its bytes as they came, so that a repeated key in it is still seen.
fn follow<'a>(reply: Json<'a>, pointer: &str) -> Option<Json<'a>> {
    pointer.split('/').skip(1).try_fold(reply, |parent, step| match parent.is_array() {
        true => parent.items().nth(step.parse().ok()?),
        false => Some(parent.get(&step.replace("~1", "/").replace("~0", "~")))
            .filter(|part| !part.raw().is_empty()),
    })
}

/// `what` happened, followed by the app's words on one line.
fn with_words(what: &str, words: &str) -> String {
    let words: Vec<_> = words.split_whitespace().take(MAX_CAUSE_CHARS).collect();
    if words.is_empty() { what.to_owned() } else { format!("{what}: {}", words.join(" ")) }
}
