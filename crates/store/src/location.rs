use std::{fmt, path::PathBuf, str::FromStr};

use url::Url;

/// Where a database is. It prints without its password.
#[derive(Clone, PartialEq, Eq)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Url),
}

impl FromStr for Location {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        match text.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Url::parse(text).map(Self::Postgres).map_err(|error| {
                format!("the Postgres URL cannot be read ({error}); percent-encode any / # ? in its password")
            }),
            Some(("sqlite", path)) if !path.is_empty() => Ok(Self::Sqlite(path.into())),
            None if !text.trim().is_empty() && text != ":memory:" => Ok(Self::Sqlite(text.into())),
            _ => Err("a database is the path of a SQLite file or a postgres:// URL".to_owned()),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(formatter),
            Self::Postgres(url) => {
                let mut shown = url.clone();
                // Fails only for a URL with no host, which has no password there either.
                let _ = shown.set_password(None);
                let kept: Vec<_> = url.query_pairs().filter(|(key, _)| !key.contains("password")).collect();
                shown.set_query(None);
                if !kept.is_empty() {
                    shown.query_pairs_mut().extend_pairs(kept);
                }
                shown.fmt(formatter)
            }
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl Location {
    /// Whether opening it would create a file.
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Sqlite(path) if !path.exists())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_never_shown() {
        let location: Location =
            "postgres://ann:hunter2@db:5433/p?password=hunter2&sslmode=require".parse().unwrap();
        assert_eq!(format!("{location:?}"), "postgres://ann@db:5433/p?sslmode=require");
        assert!(!"postgres://ann:hun/ter2@db/p".parse::<Location>().unwrap_err().contains("ter2"));
    }

    #[test]
    fn another_kind_of_url_is_not_taken_for_a_file() {
        assert!("mysql://db/p".parse::<Location>().is_err());
        assert_eq!("sqlite://a.db".parse(), Ok(Location::Sqlite("a.db".into())));
    }
}
