//! Trades a token for a cookie, since a browser cannot send a bearer token.

use axum::{
    Extension, Form, Router,
    extract::State,
    http::{HeaderMap, StatusCode, header},
    response::{Html, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use serde::Deserialize;

use crate::{
    access::{COOKIE, Role, SESSION_SECONDS, Tokens, unix_now},
    lookup::Filters,
};

pub(crate) fn routes<S>(tokens: Tokens) -> Router<S> {
    Router::new()
        .route("/sign-in", get(page).post(sign_in))
        .route("/sign-out", post(sign_out))
        .with_state(tokens)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    token: String,
    next: String,
}

impl Fields {
    /// Only a path on this server: browsers read `//host` and `/\host` as another site.
    fn next(&self) -> &str {
        let is_plain = self.next.chars().all(|character| character.is_ascii_graphic() && character != '\\');
        if is_plain && self.next.starts_with('/') && !self.next.starts_with("//") { &self.next } else { "/" }
    }
}

async fn page(
    State(tokens): State<Tokens>,
    Extension(role): Extension<Option<Role>>,
    Filters(fields): Filters<Fields>,
) -> Response {
    match tokens.is_empty() {
        true => Redirect::to(fields.next()).into_response(),
        false => Html(probity_web::sign_in_page(fields.next(), role.map(Role::name), None)).into_response(),
    }
}

async fn sign_in(State(tokens): State<Tokens>, headers: HeaderMap, Form(fields): Form<Fields>) -> Response {
    let role = tokens.role_of_token(&fields.token).filter(|role| *role != Role::Worker);
    let Some(session) = role.and_then(|role| tokens.session(role, unix_now())) else {
        tracing::warn!("a sign-in was refused");
        let page = probity_web::sign_in_page(
            fields.next(),
            None,
            Some("That is not this server’s viewer or admin token."),
        );
        return (StatusCode::UNAUTHORIZED, Html(page)).into_response();
    };
    // The origin tells of TLS also where a proxy ends it.
    let over_tls = headers.get(header::ORIGIN).is_some_and(|origin| origin.as_bytes().starts_with(b"https:"));
    let cookie = cookie(&session, SESSION_SECONDS) + if over_tls { "; Secure" } else { "" };
    ([(header::SET_COOKIE, cookie)], Redirect::to(fields.next())).into_response()
}

async fn sign_out() -> impl IntoResponse {
    ([(header::SET_COOKIE, cookie("", 0))], Redirect::to("/sign-in"))
}

fn cookie(value: &str, seconds: u64) -> String {
    format!("{COOKIE}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax")
}
