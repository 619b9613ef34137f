//! Connections, and plain words for the ways they fail.

use std::{env::split_paths, error::Error, io, iter, path::Path, time::Duration};

use probity_domain::{Fault, FaultKind, text};
use reqwest::{Certificate, ClientBuilder, NoProxy, Proxy};
use rustls::RootCertStore;
use rustls_native_certs::load_certs_from_paths;
use url::{Host, Position, Url};

use crate::{key::Keys, setup::Env};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

/// Chooses the process's cryptography, which every TLS client and server in it then uses.
pub fn install_tls() {
    // An error only means that it is installed already.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// The error names a variable that cannot be used, and never its value: a proxy's may hold a password.
pub fn builder(url: &Url, env: Env) -> Result<ClientBuilder, String> {
    install_tls();
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("probity/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .connect_timeout(CONNECT_TIMEOUT)
        .no_proxy();
    let mut uses_tls = url.scheme() == "https";
    if let Some((variable, address)) = proxy_for(url, env) {
        let scheme = address.split_once("://").map_or("http", |(scheme, _)| scheme).to_ascii_lowercase();
        uses_tls |= scheme == "https";
        let proxy = (Proxy::all(address).ok().filter(|_| matches!(&*scheme, "http" | "https")))
            .ok_or_else(|| format!("{variable} is not the address of an http:// or https:// proxy"))?;
        let exempt =
            first_set(["no_proxy", "NO_PROXY"], env).and_then(|(_, list)| NoProxy::from_string(&list));
        builder = builder.proxy(proxy.no_proxy(exempt));
    }
    // Loading the system's certificates takes time, and fails on a machine that has none.
    Ok(if uses_tls { builder.tls_certs_merge(private_authorities(env)?) } else { builder.tls_certs_only([]) })
}

fn proxy_for(url: &Url, env: Env) -> Option<(&'static str, String)> {
    match url.scheme() {
        _ if is_loopback(url) => None,
        "https" => first_set(["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"], env),
        _ => first_set(["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"], env),
    }
}

fn private_authorities(env: Env) -> Result<Vec<Certificate>, String> {
    let file = first_set(["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"], env);
    let folders = first_set(["SSL_CERT_DIR"], env);
    let in_file = file.iter().flat_map(|(_, path)| load_certs_from_paths(Some(Path::new(path)), None).certs);
    let in_folders = (folders.iter().flat_map(|(_, list)| split_paths(list)))
        .flat_map(|folder| load_certs_from_paths(None, Some(&folder)).certs);
    // One odd certificate in a bundle must not spoil the rest.
    let usable = in_file.chain(in_folders).filter(|der| RootCertStore::empty().add(der.clone()).is_ok());
    let certificates: Vec<_> = usable.filter_map(|der| Certificate::from_der(&der).ok()).collect();
    match file.or(folders) {
        Some((variable, _)) if certificates.is_empty() => {
            Err(format!("no PEM certificate can be read from the path in {variable}"))
        }
        _ => Ok(certificates),
    }
}

fn first_set<const N: usize>(variables: [&'static str; N], env: Env) -> Option<(&'static str, String)> {
    let mut set = variables.into_iter().filter_map(|name| Some((name, env(name)?.trim().to_owned())));
    set.find(|(_, value)| !value.is_empty())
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

pub fn missed_deadline(url: &Url, deadline: Duration) -> Fault {
    let deadline = text::duration(deadline.as_millis() as u64);
    Fault::new(FaultKind::Deadline, format!("no complete reply from {} within {deadline}", host(url)))
}

pub fn fault(error: &reqwest::Error, url: &Url, keys: &Keys) -> Fault {
    let (host, cause) = (host(url), keys.scrub(&cause(error)));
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
mod tests;
