use std::{
    fmt, fs, io,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use sqlx::{AnyConnection, AnyPool, Connection, Executor, any::AnyPoolOptions};
use url::Url;

use crate::{Result, StoreError, dialect::Dialect, error::cause_of};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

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

    pub(crate) fn dialect(&self) -> Dialect {
        match self {
            Self::Sqlite(_) => Dialect::Sqlite,
            Self::Postgres(_) => Dialect::Postgres,
        }
    }

    pub(crate) async fn connect(&self) -> Result<AnyPool> {
        sqlx::any::install_default_drivers();
        let failed = |cause: String| StoreError::Connect { location: self.to_string(), cause };
        let url = match self {
            Self::Postgres(url) => url.to_string(),
            Self::Sqlite(path) => {
                let file = create_private(path)
                    .map_err(|source| StoreError::Create { path: path.clone(), source })?;
                let file =
                    Url::from_file_path(file).map_err(|()| failed("its path is not usable".to_owned()))?;
                format!("sqlite://{}", file.path())
            }
        };
        let dialect = self.dialect();
        // A pool retries a refused connection until it times out, and then does not say why.
        let first = tokio::time::timeout(CONNECT_TIMEOUT, async {
            let mut connection = AnyConnection::connect(&url).await?;
            connection.execute(dialect.on_connect()).await?;
            connection.execute(dialect.count_migration_tables()).await?;
            connection.close().await
        });
        first.await.unwrap_or(Err(sqlx::Error::PoolTimedOut)).map_err(|error| failed(cause_of(&error)))?;
        let options = AnyPoolOptions::new()
            .max_connections(8)
            .acquire_timeout(CONNECT_TIMEOUT)
            .test_before_acquire(dialect == Dialect::Postgres)
            .after_connect(move |connection, _| {
                Box::pin(async move { connection.execute(dialect.on_connect()).await.map(drop) })
            });
        Ok(options.connect_lazy(&url)?)
    }
}

/// Makes the file, if it is new, for its owner alone. SQLite gives its side files the same mode.
fn create_private(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let (mut folder, mut file) = (fs::DirBuilder::new(), fs::OpenOptions::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folder.mode(0o700);
        file.mode(0o600);
    }
    if let Some(parent) = path.parent() {
        folder.recursive(true).create(parent)?;
    }
    match file.write(true).create_new(true).open(&path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(path),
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
