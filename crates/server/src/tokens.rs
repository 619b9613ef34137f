//! The server's tokens, and the roles that they stand for.

use std::sync::Arc;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const SHORTEST_TOKEN: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Admin,
    Worker,
    Viewer,
    Ingest,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Worker => "worker",
            Self::Viewer => "viewer",
            Self::Ingest => "ingest",
        }
    }
}

/// The server's tokens, kept only as keys that check a token or a session in constant time.
#[derive(Clone, Default)]
pub struct Tokens(Arc<Vec<(Role, Hmac<Sha256>)>>);

impl Tokens {
    pub fn from_env(env: &dyn Fn(&str) -> Option<String>) -> Result<Self, String> {
        let mut tokens = Vec::new();
        for role in [Role::Admin, Role::Worker, Role::Viewer, Role::Ingest] {
            let variable = format!("PROBITY_{}_TOKEN", role.name().to_uppercase());
            let Some(token) = env(&variable) else { continue };
            // A secret that failed to load must not leave the server open.
            if token.trim().is_empty() || !token.trim().chars().all(|character| character.is_ascii_graphic())
            {
                return Err(format!(
                    "{variable} is empty or has spaces or unusual characters; try `openssl rand -hex 32`"
                ));
            }
            if token.trim().len() < SHORTEST_TOKEN {
                return Err(format!(
                    "{variable} is shorter than {SHORTEST_TOKEN} characters, and could be guessed; try `openssl rand -hex 32`"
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

    /// A cookie's value. It is signed with the role's token, so it dies with that token.
    pub(crate) fn cookie(&self, role: Role, session: &str) -> Option<String> {
        let (_, key) = self.0.iter().find(|(known, _)| *known == role)?;
        Some(format!("{session}.{}", hex::encode(key.clone().chain_update(session).finalize().into_bytes())))
    }

    /// The session that a cookie names, and its role.
    pub(crate) fn read_cookie<'a>(&self, cookie: &'a str) -> Option<(&'a str, Role)> {
        let (session, signature) = cookie.split_once('.')?;
        Some((session, signer(&self.0, session, &hex::decode(signature).ok()?)?))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn tokens(admin: &str, viewer: &str) -> Result<Tokens, String> {
        let variables = [("PROBITY_ADMIN_TOKEN", admin), ("PROBITY_VIEWER_TOKEN", viewer)];
        Tokens::from_env(&|name| {
            variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.repeat(8))
        })
    }

    #[test]
    fn a_cookie_ends_with_its_token_and_names_only_its_own_session() {
        let (before, after) = (tokens("aa", "vv").unwrap(), tokens("aa", "rotated").unwrap());
        let cookie = before.cookie(Role::Viewer, "1f").unwrap();
        assert_eq!(before.read_cookie(&cookie), Some(("1f", Role::Viewer)));
        assert_eq!([before.read_cookie(&format!("9{cookie}")), after.read_cookie(&cookie)], [None; 2]);
    }

    #[test]
    fn an_empty_short_or_shared_token_is_refused() {
        assert!(tokens("", "vv").is_err() && tokens("a", "vv").is_err() && tokens("same", "same").is_err());
    }
}
