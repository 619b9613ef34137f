//! A server's REST API, for commands that are given `--server`.

use std::{error::Error, path::Path, time::Duration};

use probity_campaign::CaseFile;
use probity_domain::{Plan, RunId, RunSummary, text};
use probity_report::RunQuery;
use probity_server::{Accepted, MAX_PLAN_BYTES};
use reqwest::{Certificate, Method, RequestBuilder, Response, header, redirect::Policy};
use serde::{Deserialize, de::DeserializeOwned};
use url::Url;

use crate::{
    commands::env,
    failure::{Failure, Result},
};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const PIECE_BYTES: usize = 512 << 10;
const READ_TIMEOUT: Duration = Duration::from_secs(60);

/// Where a server is, and how to be let in.
pub struct Address {
    pub url: Url,
    /// The `authorization` header.
    pub bearer: Option<header::HeaderValue>,
    /// A private certificate authority, in PEM.
    pub authority: Option<Vec<u8>>,
}

impl Address {
    pub fn new(url: &str, authority: Option<&Path>) -> Result<Self> {
        probity_provider::install_tls();
        let is_plain = |url: &Url| {
            url.username().is_empty()
                && url.password().is_none()
                && url.path() == "/"
                && url.query().is_none()
        };
        let url = Url::parse(url.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https") && is_plain(url));
        let url = url.ok_or_else(|| Failure::bad_input("--server looks like https://probity.example:7430, with no path; the token goes in PROBITY_TOKEN"))?;
        let token = env("PROBITY_TOKEN").filter(|token| !token.trim().is_empty());
        let bearer =
            token.map(|token| header::HeaderValue::try_from(format!("Bearer {}", token.trim()))).transpose();
        let mut bearer =
            bearer.map_err(|_| Failure::bad_input("PROBITY_TOKEN holds characters that no token has"))?;
        bearer.iter_mut().for_each(|bearer| bearer.set_sensitive(true));
        Ok(Self { url, bearer, authority: authority.map(read_authority).transpose()? })
    }

    pub fn origin(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }
}

pub fn server_in_environment() -> Option<String> {
    env("PROBITY_SERVER").filter(|url| !url.is_empty())
}

fn read_authority(path: &Path) -> Result<Vec<u8>> {
    let unusable =
        |cause: &dyn std::fmt::Display| Failure::bad_input(format!("--tls-ca {}: {cause}", path.display()));
    let pem = std::fs::read(path).map_err(|error| unusable(&error))?;
    let is_pem = Certificate::from_pem_bundle(&pem).is_ok_and(|found| !found.is_empty());
    if is_pem { Ok(pem) } else { Err(unusable(&"it holds no certificate in PEM")) }
}

pub struct Remote {
    pub address: Address,
    client: reqwest::Client,
}

impl Remote {
    pub fn new(address: Address) -> Result<Self> {
        let headers = address.bearer.iter().map(|bearer| (header::AUTHORIZATION, bearer.clone())).collect();
        // Workers reach the server directly, so commands do too; a proxy variable is for providers.
        let mut builder =
            reqwest::Client::builder().no_proxy().redirect(Policy::none()).default_headers(headers);
        if address.authority.is_some() || address.url.scheme() == "http" {
            let trusted = Certificate::from_pem_bundle(address.authority.as_deref().unwrap_or_default());
            builder = builder.tls_certs_only(trusted.map_err(Failure::bad_input)?);
        }
        let client = builder.connect_timeout(CONNECT_TIMEOUT).read_timeout(READ_TIMEOUT).build();
        Ok(Self { client: client.map_err(|error| Failure::bad_input(root_cause(&error)))?, address })
    }

    pub async fn get(&self, path: &str) -> Result<Response> {
        self.send(self.request(Method::GET, path)).await
    }

    pub async fn read<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.decode(self.get(path).await?).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.decode(self.send(self.request(Method::POST, path)).await?).await
    }

    /// Sends nothing if the server has them.
    pub async fn send_cases(&self, cases: &CaseFile) -> Result<()> {
        let path = format!("/api/v1/cases/{}", cases.set.id);
        if cases.set.is_implied() || self.read(&path).await? {
            return Ok(());
        }
        let (mut piece, mut from) = (Vec::new(), 0);
        for position in 0..cases.len() {
            piece.extend(cases.line(position).map_err(Failure::bad_input)?);
            if piece.len() >= PIECE_BYTES || position + 1 == cases.len() {
                let request = self.request(Method::POST, &format!("{path}?from={from}"));
                self.send(request.body(std::mem::take(&mut piece))).await?;
                from = position + 1;
            }
        }
        Ok(())
    }

    pub async fn submit(&self, path: &str, plan: &Plan) -> Result<Accepted> {
        let json = serde_json::to_vec(plan).map_err(Failure::bad_input)?;
        if json.len() > MAX_PLAN_BYTES {
            return Err(Failure::bad_input(format!(
                "a server takes schemas and prompts of up to {} MiB in all",
                MAX_PLAN_BYTES >> 20
            )));
        }
        let request =
            self.request(Method::POST, path).header(header::CONTENT_TYPE, "application/json").body(json);
        self.decode(self.send(request).await?).await
    }

    pub async fn runs(&self, query: &RunQuery) -> Result<Vec<RunSummary>> {
        self.read(&probity_web::links::with_query("/api/v1/runs", query)).await
    }

    pub async fn or_latest(&self, id: Option<RunId>) -> Result<RunId> {
        if let Some(id) = id {
            return Ok(id);
        }
        let latest = self.runs(&RunQuery { limit: Some(1), ..RunQuery::default() }).await?.pop();
        latest
            .map(|run| run.run)
            .ok_or_else(|| Failure::bad_input(format!("there are no runs at {}", self.address.origin())))
    }

    /// What a later command needs in order to find this server again.
    pub fn flag(&self) -> String {
        let from_environment =
            server_in_environment().is_some_and(|url| url.parse().as_ref() == Ok(&self.address.url));
        if from_environment { String::new() } else { format!(" --server {}", self.address.origin()) }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.address.origin()))
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response> {
        #[derive(Deserialize)]
        struct Problem {
            error: String,
            detail: String,
        }
        let response = request.send().await.map_err(|error| self.unreachable(&error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let words = match response.json::<Problem>().await {
            Ok(Problem { error, detail }) => text::one_line(&format!("{error}. {detail}"), 800),
            Err(_) => format!("{} answered HTTP {status}, and not as Probity does", self.address.origin()),
        };
        Err(if status.is_server_error() { Failure::Unreachable(words) } else { Failure::bad_input(words) })
    }

    async fn decode<T: DeserializeOwned>(&self, response: Response) -> Result<T> {
        let body = response.bytes().await.map_err(|error| self.unreachable(&error))?;
        let foreign = |error| {
            Failure::bad_input(format!("{} is not this version of Probity: {error}", self.address.origin()))
        };
        serde_json::from_slice(&body).map_err(foreign)
    }

    pub fn unreachable(&self, error: &reqwest::Error) -> Failure {
        let cause = root_cause(error);
        let helps = [
            ("certificate", "; --tls-ca names a private authority"),
            ("invalid HTTP version", "; if the server uses TLS, write https://"),
            ("corrupt message", "; if the server uses no TLS, write http://"),
        ];
        let help = helps.into_iter().find(|(sign, _)| cause.contains(sign)).map_or("", |(_, help)| help);
        Failure::Unreachable(format!("cannot reach {}: {cause}{help}", self.address.origin()))
    }
}

fn root_cause(error: &dyn Error) -> String {
    std::iter::successors(error.source(), |&cause| cause.source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}
