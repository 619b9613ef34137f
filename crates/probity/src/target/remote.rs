//! A server's REST API, for commands that are given `--server`.

use std::{error::Error, path::Path, time::Duration};

use axum::{body::Body, http};
use probity_domain::{ProjectName, text};
use reqwest::{Certificate, Client, RequestBuilder, header, redirect::Policy};
use serde::Deserialize;
use url::Url;

use super::{project::project_flag, request::Request};
use crate::{
    arguments::{env, server_in_environment},
    failure::{Failure, Result},
};

pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const READ_TIMEOUT: Duration = Duration::from_secs(60);
/// In bytes a second. A body is given the time that it takes at this pace, beyond [`READ_TIMEOUT`].
const SLOWEST_UPLOAD: u64 = 10_000;

/// Where a server is, and how to be let in.
pub struct Address {
    pub url: Url,
    /// With none, the token's own.
    project: Option<ProjectName>,
    /// The `authorization` header.
    pub bearer: Option<header::HeaderValue>,
    /// A private certificate authority, in PEM.
    pub authority: Option<Vec<u8>>,
}

impl Address {
    pub fn new(url: &str, project: Option<ProjectName>, authority: Option<&Path>) -> Result<Self> {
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
        Ok(Self { url, project, bearer, authority: authority.map(read_authority).transpose()? })
    }

    fn client(&self, read_timeout: Option<Duration>) -> Result<Client> {
        let headers = self.bearer.iter().map(|bearer| (header::AUTHORIZATION, bearer.clone())).collect();
        // Workers reach the server directly, so commands do too; a proxy variable is for providers.
        let mut builder = Client::builder().no_proxy().redirect(Policy::none()).default_headers(headers);
        if self.authority.is_some() || self.url.scheme() == "http" {
            let trusted = Certificate::from_pem_bundle(self.authority.as_deref().unwrap_or_default());
            builder = builder.tls_certs_only(trusted.map_err(Failure::bad_input)?);
        }
        if let Some(timeout) = read_timeout {
            builder = builder.read_timeout(timeout);
        }
        builder
            .connect_timeout(CONNECT_TIMEOUT)
            .build()
            .map_err(|error| Failure::bad_input(root_cause(&error)))
    }

    pub fn origin(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    /// With the project, if one is named.
    pub fn base(&self) -> String {
        self.project.iter().fold(self.origin().to_owned(), |origin, project| format!("{origin}/p/{project}"))
    }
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
    reader: Client,
    /// It has no read timeout, which would also run while a body is being sent.
    sender: Client,
}

impl Remote {
    pub fn new(address: Address) -> Result<Self> {
        Ok(Self { reader: address.client(Some(READ_TIMEOUT))?, sender: address.client(None)?, address })
    }

    /// What a later command needs in order to find this server again.
    pub fn flag(&self) -> String {
        let from_environment =
            server_in_environment().is_some_and(|url| url.parse().as_ref() == Ok(&self.address.url));
        let server =
            if from_environment { String::new() } else { format!(" --server {}", self.address.origin()) };
        server + &self.address.project.as_ref().map(project_flag).unwrap_or_default()
    }

    pub async fn send(&self, path: &str, request: Request) -> Result<Body> {
        #[derive(Deserialize)]
        struct Problem {
            error: String,
            detail: String,
        }
        let response = self.build(path, request).send().await.map_err(|error| self.unreachable(&error))?;
        let status = response.status();
        if status.is_success() {
            return Ok(Body::new(http::Response::from(response).into_body()));
        }
        let words = match response.json::<Problem>().await {
            Ok(Problem { error, detail }) => text::one_line(&format!("{error}. {detail}"), 800),
            Err(_) => format!("{} answered HTTP {status}, and not as Probity does", self.address.origin()),
        };
        Err(if status.is_server_error() { Failure::Unreachable(words) } else { Failure::bad_input(words) })
    }

    fn build(&self, path: &str, request: Request) -> RequestBuilder {
        let url = self.address.base() + path;
        match request {
            Request::Get => self.reader.get(url),
            Request::Post(bytes) => {
                let upload = Duration::from_secs(bytes.len() as u64 / SLOWEST_UPLOAD);
                self.sender.post(url).timeout(READ_TIMEOUT + upload).body(bytes)
            }
            Request::Job(body) => {
                self.sender.post(url).body(reqwest::Body::wrap_stream(body.into_data_stream()))
            }
        }
    }

    fn unreachable(&self, error: &reqwest::Error) -> Failure {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_file_is_given_time_to_cross_a_slow_link() {
        let remote = Address::new("http://localhost:7430", None, None).and_then(Remote::new).ok().unwrap();
        let allowed = |bytes: usize| {
            let request = remote.build("/api/v1/files", Request::Post(vec![0; bytes])).build().unwrap();
            request.timeout().map(Duration::as_secs)
        };
        assert_eq!([0, 5_000_000].map(allowed), [Some(60), Some(560)]);
    }
}
