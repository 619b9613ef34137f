//! Makes the call.

use std::sync::Arc;

use jiff::Timestamp;
use probity_domain::{Api, CallFacts, Endpoint, Model, Prompt, RateSignals, RepairTurn, text};
use reqwest::header::{AUTHORIZATION, HeaderMap};
use serde_json::Value;
use tokio::time::{Instant, timeout};
use url::Url;

use crate::{
    Reply, body, chat,
    key::Key,
    reply::{self, Received},
    transport,
};

/// Calls one endpoint. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Client {
    http: reqwest::Client,
    target: Arc<Target>,
}

#[derive(Debug)]
struct Target {
    endpoint: Endpoint,
    base_url: Url,
    key: Key,
}

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub model: &'a Model,
    pub schema: &'a Value,
    pub prompt: &'a Prompt,
    /// Earlier answers that failed, each with its feedback. They follow the prompt as plain text in every mode.
    pub repairs: &'a [RepairTurn],
}

/// Never holds a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error("{variable} is not set; set it to the key of endpoint `{endpoint}`")]
    KeyUnset { endpoint: String, variable: String },
    #[error("{variable} is blank; set it to the key of endpoint `{endpoint}`")]
    KeyBlank { endpoint: String, variable: String },
    #[error(
        "{variable} holds a line break or another character that a header cannot carry; \
         set it to the key of endpoint `{endpoint}` alone"
    )]
    KeyUnusable { endpoint: String, variable: String },
    #[error("the base_url of endpoint `{endpoint}` is not an http:// or https:// address")]
    BaseUrl { endpoint: String },
    #[error("cannot set up connections to endpoint `{endpoint}`: {cause}")]
    Transport { endpoint: String, cause: String },
}

impl Client {
    /// Reads the key through `env`. Proxy and certificate variables come from the process's environment.
    pub fn new(endpoint: &Endpoint, env: &dyn Fn(&str) -> Option<String>) -> Result<Self, SetupError> {
        let name = || text::one_line(&endpoint.name, 100);
        let key = Key::read(endpoint, env)?;
        let base_url = (Url::parse(&endpoint.base_url).ok())
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| SetupError::BaseUrl { endpoint: name() })?;
        let http = transport::client(&base_url)
            .map_err(|error| SetupError::Transport { endpoint: name(), cause: transport::cause(&error) })?;
        Ok(Self { http, target: Arc::new(Target { endpoint: endpoint.clone(), base_url, key }) })
    }

    /// Sends one request, and returns within the endpoint's timeout.
    pub async fn call(&self, request: &Request<'_>) -> Reply {
        let Target { endpoint, base_url, key } = &*self.target;
        let started = Instant::now();
        let facts = || CallFacts {
            latency_ms: started.elapsed().as_millis().try_into().unwrap_or(u32::MAX),
            ..CallFacts::default()
        };
        let late = || transport::missed_deadline(base_url, endpoint.timeout);
        let broken = |error| transport::fault(&error, base_url, key);

        let sent = timeout(endpoint.timeout, self.prepare(request).send()).await;
        let mut response = match sent.map_or_else(|_| Err(late()), |sent| sent.map_err(broken)) {
            Ok(response) => response,
            Err(fault) => {
                return Reply { result: Err(fault), facts: facts(), signals: RateSignals::default() };
            }
        };
        // Resets and hints count from the head, however long the body takes.
        let now = Timestamp::now();
        let body =
            timeout(endpoint.timeout.saturating_sub(started.elapsed()), body::read(&mut response)).await;
        let received = Received {
            status: response.status().as_u16(),
            headers: response.headers(),
            body: body.map_or_else(|_| Err(late()), |body| body.map_err(broken)),
            latency_ms: facts().latency_ms,
            now,
        };
        reply::read(endpoint.api, request.model.mode, &received, key)
    }

    fn prepare(&self, request: &Request) -> reqwest::RequestBuilder {
        let Target { endpoint, base_url, key } = &*self.target;
        let (path, credentials, body) = match endpoint.api {
            Api::Openai => {
                (chat::PATH, key.header("Bearer ").map(|value| (AUTHORIZATION, value)), chat::body(request))
            }
        };
        let mut url = base_url.clone();
        url.set_path(&format!("{}/{path}", base_url.path().trim_end_matches('/')));
        self.http.post(url).headers(HeaderMap::from_iter(credentials)).json(&body)
    }
}
