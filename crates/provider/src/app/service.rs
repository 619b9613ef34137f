//! An app behind HTTP.

use jiff::Timestamp;
use probity_domain::{CallFacts, Endpoint, Fault, FaultKind, RateSignals, text};
use reqwest::header::HeaderMap;
use serde_json::Value;
use url::Url;

use super::{Ending, with_words};
use crate::{
    body, headers,
    json::Json,
    key::Keys,
    setup::{Env, SetupError},
    signals, transport,
};

#[derive(Debug)]
pub struct Service {
    http: reqwest::Client,
    url: Url,
    headers: HeaderMap,
    pub keys: Keys,
}

impl Service {
    pub fn new(endpoint: &Endpoint, env: Env) -> Result<Self, SetupError> {
        let name = || text::one_line(&endpoint.name, 100);
        let (headers, keys) = headers::read(endpoint, env)?;
        let url = Url::parse(&endpoint.base_url).map_err(|_| SetupError::BaseUrl { endpoint: name() })?;
        // A kept connection that the app closes just as it is used again would count as the app's failure.
        let http = transport::builder(&url, env)
            .and_then(|builder| {
                builder.pool_max_idle_per_host(0).build().map_err(|error| transport::cause(&error))
            })
            .map_err(|cause| SetupError::Transport { endpoint: name(), cause })?;
        Ok(Self { http, url, headers, keys })
    }

    pub(super) async fn call(
        &self,
        request: &Value,
        facts: &mut CallFacts,
        signals: &mut RateSignals,
    ) -> Result<Ending, Fault> {
        let Self { http, url, headers, keys } = self;
        let broken = |error| Ending::Failed {
            cause: transport::fault(&error, url, keys).message,
            output: String::new(),
        };
        let mut response = match http.post(url.clone()).headers(headers.clone()).json(request).send().await {
            Ok(response) => response,
            Err(error) if error.is_connect() => return Err(transport::fault(&error, url, keys)),
            Err(error) => return Ok(broken(error)),
        };
        let status = response.status();
        facts.http_status = Some(status.as_u16());
        let request_id = response.headers().get("x-request-id").and_then(|id| id.to_str().ok());
        facts.request_id = request_id.map(|id| text::one_line(&keys.scrub(id), 120));
        *signals = signals::read(None, response.headers(), Json::default(), Timestamp::now());
        let unmeasured = match status.as_u16() {
            429 => Some(FaultKind::RateLimited),
            502 | 503 => Some(FaultKind::ServerError),
            _ => None,
        };
        if let Some(kind) = unmeasured {
            // The body is not awaited: if it never came, the call would count as a missed deadline.
            return Err(Fault::new(kind, format!("HTTP {status}")));
        }
        signals.retry_after_s = None;
        Ok(match body::read(&mut response).await {
            Ok(body) if status.is_success() => Ending::Replied(body),
            Ok(body) => {
                let output = keys.scrub(&String::from_utf8_lossy(&body.bytes));
                Ending::Failed { cause: with_words(&format!("HTTP {}", status.as_u16()), &output), output }
            }
            Err(error) => broken(error),
        })
    }
}
