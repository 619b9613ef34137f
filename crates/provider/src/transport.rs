//! Connections, and plain words for the ways they fail.

use std::{error::Error, io, iter, time::Duration};

use probity_domain::{Fault, FaultKind, text};
use url::{Host, Position, Url};

use crate::key::Key;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

/// Chooses the process's cryptography, which every TLS client and server in it then uses.
pub fn install_tls() {
    // An error only means that it is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

pub fn client(url: &Url) -> reqwest::Result<reqwest::Client> {
    install_tls();
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("probity/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT);
    let direct = is_loopback(url);
    if direct {
        builder = builder.no_proxy();
    }
    // Loading the system's certificates takes time, and fails on a machine that has none.
    if url.scheme() == "http" && (direct || !proxy_uses_tls()) {
        builder = builder.tls_certs_only([]);
    }
    builder.build()
}

fn is_loopback(url: &Url) -> bool {
    // Local servers print 0.0.0.0 as their address, and a connection to it stays on this machine.
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        Some(Host::Domain(name)) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        None => false,
    }
}

fn proxy_uses_tls() -> bool {
    let mut proxies =
        ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"].into_iter().flat_map(std::env::var);
    proxies.any(|proxy| proxy.to_ascii_lowercase().starts_with("https://"))
}

pub fn missed_deadline(url: &Url, deadline: Duration) -> Fault {
    let deadline = text::duration(deadline.as_millis() as u64);
    Fault::new(FaultKind::Deadline, format!("no complete reply from {} within {deadline}", host(url)))
}

pub fn fault(error: &reqwest::Error, url: &Url, key: &Key) -> Fault {
    let (host, cause) = (host(url), key.scrub(&cause(error)));
    if error.is_connect() {
        Fault::new(FaultKind::Unreachable, format!("cannot connect to {host}: {cause}"))
    } else {
        Fault::new(FaultKind::ServerError, format!("the connection to {host} broke: {cause}"))
    }
}

fn host(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

/// The outermost error is left out: it says only that a request failed, and quotes the whole address.
pub fn cause(error: &reqwest::Error) -> String {
    let causes = || iter::successors(error.source(), |cause| (*cause).source());
    let mentions = |words| causes().any(|cause| cause.to_string().contains(words));
    let kind = causes().filter_map(|cause| cause.downcast_ref::<io::Error>()).last().map(io::Error::kind);
    let root = causes().last().map_or_else(|| "unknown cause".to_owned(), ToString::to_string);
    let cause = if error.is_connect() && error.is_timeout() {
        format!("no response within {} s", CONNECT_TIMEOUT.as_secs())
    } else if kind == Some(io::ErrorKind::ConnectionRefused) {
        "connection refused".to_owned()
    } else if mentions("dns error") {
        "the host name was not found".to_owned()
    } else if mentions("InvalidContentType") {
        "it does not speak TLS; should the address begin with http://?".to_owned()
    } else if mentions("UnknownIssuer") || mentions("No CA certificates") {
        "no trusted authority vouches for it; install CA certificates, or name yours in SSL_CERT_FILE"
            .to_owned()
    } else {
        root.split(" (os error").next().unwrap_or_default().to_owned()
    };
    if mentions("tunnel error") { format!("the proxy failed: {cause}") } else { cause }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_this_machine_is_loopback() {
        let loopback = |host| is_loopback(&Url::parse(&format!("http://{host}:1/v1")).unwrap());
        for host in
            ["LOCALHOST", "localhost.", "a.localhost", "127.8.0.1", "0.0.0.0", "[::1]", "[::ffff:127.0.0.1]"]
        {
            assert!(loopback(host), "{host}");
        }
        for host in ["localhost.example", "notlocalhost", "192.0.2.1", "[2001:db8::1]"] {
            assert!(!loopback(host), "{host}");
        }
    }
}
