//! Who may do what. With no token configured, anyone who can reach the server may do everything.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderMap, Method, StatusCode, header},
    middleware::Next,
    response::Response,
};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::problem::{Problem, Result};

pub(crate) const COOKIE: &str = "probity_session";
pub(crate) const SESSION_SECONDS: u64 = 7 * 86_400;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Admin,
    Worker,
    Viewer,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Worker => "worker",
            Self::Viewer => "viewer",
        }
    }
}

/// The server's tokens, kept only as keys that check a token or a session in constant time.
#[derive(Clone, Default)]
pub struct Tokens(Arc<Vec<(Role, Hmac<Sha256>)>>);

impl Tokens {
    pub fn from_env(env: &dyn Fn(&str) -> Option<String>) -> std::result::Result<Self, String> {
        let mut tokens = Vec::new();
        for role in [Role::Admin, Role::Worker, Role::Viewer] {
            let variable = format!("PROBITY_{}_TOKEN", role.name().to_uppercase());
            let Some(token) = env(&variable) else { continue };
            // A secret that failed to load must not leave the server open.
            if token.trim().is_empty() || !token.trim().chars().all(|character| character.is_ascii_graphic())
            {
                return Err(format!(
                    "{variable} is empty or has spaces or unusual characters; try `openssl rand -hex 32`"
                ));
            }
            if let Some(other) = role_among(&tokens, &token) {
                return Err(format!(
                    "{variable} is the same as the {} token; each role needs its own",
                    other.name()
                ));
            }
            tokens.extend(key(&token).map(|key| (role, key)));
        }
        Ok(Self(tokens.into()))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn role_of_token(&self, token: &str) -> Option<Role> {
        role_among(&self.0, token)
    }

    /// A cookie's value. It is signed with the role's token, so every coordinator accepts it, and it dies
    /// with that token.
    pub(crate) fn session(&self, role: Role, now: u64) -> Option<String> {
        let (_, key) = self.0.iter().find(|(known, _)| *known == role)?;
        let expiry = (now + SESSION_SECONDS).to_string();
        Some(format!("{expiry}.{}", hex::encode(key.clone().chain_update(&expiry).finalize().into_bytes())))
    }

    fn role_of_session(&self, session: &str, now: u64) -> Option<Role> {
        let (expiry, signature) = session
            .split_once('.')
            .filter(|(expiry, _)| expiry.parse().is_ok_and(|expiry: u64| expiry > now))?;
        signer(&self.0, expiry, &hex::decode(signature).ok()?)
    }

    fn role_of(&self, headers: &HeaderMap) -> Option<Role> {
        if self.is_empty() {
            return Some(Role::Admin);
        }
        if let Some(authorization) = headers.get(header::AUTHORIZATION) {
            let (_, token) = authorization
                .to_str()
                .ok()?
                .split_once(' ')
                .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
            return self.role_of_token(token);
        }
        let cookies = headers
            .get_all(header::COOKIE)
            .into_iter()
            .filter_map(|value| value.to_str().ok())
            .flat_map(|value| value.split(';'));
        cookies
            .filter_map(|cookie| cookie.trim().strip_prefix(COOKIE)?.strip_prefix('='))
            .find_map(|session| self.role_of_session(session, unix_now()))
    }
}

fn key(token: &str) -> Option<Hmac<Sha256>> {
    Hmac::new_from_slice(token.trim().as_bytes()).ok()
}

fn role_among(known: &[(Role, Hmac<Sha256>)], token: &str) -> Option<Role> {
    signer(known, "token", &key(token)?.chain_update("token").finalize().into_bytes())
}

fn signer(known: &[(Role, Hmac<Sha256>)], message: &str, signature: &[u8]) -> Option<Role> {
    known
        .iter()
        .find(|(_, key)| key.clone().chain_update(message).verify_slice(signature).is_ok())
        .map(|(role, _)| *role)
}

pub(crate) fn unix_now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

/// The role that a request takes beside admin, or `None` if it is open to all. It goes by the kind of
/// request, so that a new route is closed until it is listed here.
fn needed_role(method: &Method, path: &str) -> Option<Role> {
    match path {
        "/healthz" | "/readyz" | "/sign-in" | "/sign-out" => None,
        _ if path.starts_with("/assets/") || path.starts_with("/grpc.health.v1.Health/") => None,
        _ if path.starts_with("/probity.v1.Work/") => Some(Role::Worker),
        _ if method.is_safe() => Some(Role::Viewer),
        _ => Some(Role::Admin),
    }
}

/// Runs before any body is read. Handlers find the caller's `Option<Role>` among the extensions.
pub(crate) async fn check(
    State(tokens): State<Tokens>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let role = tokens.role_of(request.headers());
    match (needed_role(request.method(), request.uri().path()), role) {
        (Some(needed), None) => {
            let detail = format!(
                "this takes the server's {} token, as a bearer token or in PROBITY_TOKEN",
                needed.name()
            );
            return Err(Problem::new(StatusCode::UNAUTHORIZED, "The token is missing or wrong", detail));
        }
        (Some(needed), Some(role)) if role != needed && role != Role::Admin => {
            let detail =
                format!("this takes the server's {} token, not its {} token", needed.name(), role.name());
            return Err(Problem::new(StatusCode::FORBIDDEN, "Not allowed", detail));
        }
        _ => request.extensions_mut().insert(role),
    };
    Ok(next.run(request).await)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(admin: &str, viewer: &str) -> std::result::Result<Tokens, String> {
        let variables = [("PROBITY_ADMIN_TOKEN", admin), ("PROBITY_VIEWER_TOKEN", viewer)];
        Tokens::from_env(&|name| {
            variables.iter().find(|(known, _)| *known == name).map(|(_, value)| (*value).to_owned())
        })
    }

    #[test]
    fn a_session_ends_with_its_week_or_its_token_and_cannot_be_extended() {
        let (before, after) = (tokens("a", "v").unwrap(), tokens("a", "rotated").unwrap());
        let session = before.session(Role::Viewer, 0).unwrap();
        assert_eq!(before.role_of_session(&session, SESSION_SECONDS - 1), Some(Role::Viewer));
        assert_eq!(before.role_of_session(&session, SESSION_SECONDS), None);
        assert_eq!(before.role_of_session(&format!("9{session}"), 0), None);
        assert_eq!(after.role_of_session(&session, 0), None);
    }

    #[test]
    fn an_empty_or_shared_token_is_refused() {
        assert!(tokens("", "v").is_err() && tokens("same", "same\n").is_err());
    }
}
