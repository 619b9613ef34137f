//! Makes the call.

use std::sync::Arc;

use jiff::Timestamp;
use probity_domain::{CallFacts, Endpoint, RateSignals, text};
use reqwest::header::HeaderMap;
use tokio::time::{Instant, timeout};
use url::Url;

use crate::{
    Reply, body, headers,
    key::Keys,
    offer::Offer,
    reply::{self, Received},
    request::{self, Request},
    transport,
};

/// Looks up an environment variable.
pub type Env<'a> = &'a dyn Fn(&str) -> Option<String>;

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
    headers: HeaderMap,
    keys: Keys,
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
    #[error("header `{header}` of endpoint `{endpoint}` has a character that HTTP does not allow there")]
    Header { endpoint: String, header: String },
    #[error("the base_url of endpoint `{endpoint}` is not an http:// or https:// address")]
    BaseUrl { endpoint: String },
    #[error("cannot set up connections to endpoint `{endpoint}`: {cause}")]
    Transport { endpoint: String, cause: String },
}

impl Client {
    /// Reads the key, secret headers, proxies and private certificate authorities through `env`.
    pub fn new(endpoint: &Endpoint, env: Env) -> Result<Self, SetupError> {
        let name = || text::one_line(&endpoint.name, 100);
        let (headers, keys) = headers::read(endpoint, env)?;
        let base_url = (Url::parse(&endpoint.base_url).ok())
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| SetupError::BaseUrl { endpoint: name() })?;
        let http = transport::builder(&base_url, env)
            .and_then(|builder| builder.build().map_err(|error| transport::cause(&error)))
            .map_err(|cause| SetupError::Transport { endpoint: name(), cause })?;
        Ok(Self { http, target: Arc::new(Target { endpoint: endpoint.clone(), base_url, headers, keys }) })
    }

    /// Sends one request, and returns within the endpoint's timeout.
    pub async fn call(&self, request: &Request<'_>) -> Reply {
        let Target { endpoint, base_url, headers, keys } = &*self.target;
        let started = Instant::now();
        let facts = || CallFacts {
            latency_ms: started.elapsed().as_millis().try_into().unwrap_or(u32::MAX),
            ..CallFacts::default()
        };
        let late = || transport::missed_deadline(base_url, endpoint.timeout);
        let broken = |error| transport::fault(&error, base_url, keys);
        let unanswered =
            |fault| Reply { result: Err(fault), facts: facts(), signals: RateSignals::default() };

        let url = request::url(endpoint.api, base_url, &request.model.id);
        let post = match request::body(endpoint, request) {
            Ok(body) => self.http.post(url).headers(headers.clone()).json(&body),
            Err(fault) => return unanswered(fault),
        };
        let sent = timeout(endpoint.timeout, post.send()).await;
        let mut response = match sent.map_or_else(|_| Err(late()), |sent| sent.map_err(broken)) {
            Ok(response) => response,
            Err(fault) => return unanswered(fault),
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
        reply::read(endpoint, &Offer::of(request.model), &received, keys)
    }
}
