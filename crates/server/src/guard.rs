//! Keeps other web pages from reading or driving the server through a user's browser.

use std::net::IpAddr;

use axum::{
    extract::{Request, State},
    http::{HeaderValue, StatusCode, header, uri::Authority},
    middleware::Next,
    response::Response,
};

use crate::problem::{Problem, Result};

const HARDENING: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("x-content-type-options", "nosniff"),
    // With `no-referrer`, browsers would send the dashboard's own forms with a null origin.
    ("referrer-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub(crate) async fn harden(mut response: Response) -> Response {
    for (name, value) in HARDENING {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// `open` says that the server has no tokens.
pub(crate) async fn refuse_other_sites(
    State(open): State<bool>,
    request: Request,
    next: Next,
) -> Result<Response> {
    check_site(&request, open)?;
    Ok(next.run(request).await)
}

fn check_site(request: &Request, open: bool) -> Result<()> {
    let header = |name: &str| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = request
        .uri()
        .authority()
        .map(Authority::as_str)
        .or(header(header::HOST.as_str()))
        .unwrap_or_default();
    // A page can point its own name at 127.0.0.1, and is then of the same origin as this server. It has
    // no token or cookie, though, so a server with tokens may go by any name.
    if open && !is_loopback(host) {
        let detail = "With no tokens set, this server answers only as `localhost` or a loopback address.";
        return Err(Problem::new(StatusCode::FORBIDDEN, "Unknown host name", detail));
    }
    let is_ours =
        |origin: &str| origin.split_once("://").is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(host));
    let foreign_origin = header("origin").is_some_and(|origin| !is_ours(origin));
    let foreign_site = header("sec-fetch-site").is_some_and(|site| !matches!(site, "same-origin" | "none"));
    if foreign_origin || foreign_site && !request.method().is_safe() {
        return Err(Problem::new(
            StatusCode::FORBIDDEN,
            "Request from another site",
            "Use the dashboard's own pages.",
        ));
    }
    Ok(())
}

fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost")
        || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
