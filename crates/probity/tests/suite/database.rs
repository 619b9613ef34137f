//! A fresh database of either kind for each test.

use std::sync::atomic::{AtomicU32, Ordering};

use probity_store::Store;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tempfile::TempDir;

/// Runs each `async fn(Database)` on SQLite and, under `scripts/test`, on Postgres.
macro_rules! on_both_databases {
    ($(async fn $name:ident($database:ident: Database) $body:block)+) => {
        $(async fn $name($database: crate::database::Database) $body)+

        mod sqlite {$(
            #[tokio::test]
            async fn $name() {
                super::$name(crate::database::Database::sqlite()).await;
            }
        )+}

        mod postgres {$(
            #[tokio::test]
            #[ignore = "needs PostgreSQL: run scripts/test"]
            async fn $name() {
                super::$name(crate::database::Database::postgres().await).await;
            }
        )+}
    };
}
pub(crate) use on_both_databases;

pub struct Database {
    /// As `--db` takes it.
    pub location: String,
    folder: Option<TempDir>,
}

impl Database {
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { location: folder.path().join("probity.db").display().to_string(), folder: Some(folder) }
    }

    pub async fn postgres() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let Ok(server) = std::env::var("PROBITY_TEST_POSTGRES") else {
            panic!(
                "PROBITY_TEST_POSTGRES must hold the URL of a server to make databases in; scripts/test sets it"
            )
        };
        let name = format!("probity_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        Self::at(server.clone()).execute(&format!("CREATE DATABASE {name}")).await;
        let mut url = url::Url::parse(&server).unwrap();
        url.set_path(&name);
        Self::at(url.into())
    }

    pub fn at(url: String) -> Self {
        Self { location: url, folder: None }
    }

    pub fn is_postgres(&self) -> bool {
        self.folder.is_none()
    }

    pub async fn open(&self) -> Store {
        Store::open(&self.location.parse().unwrap()).await.unwrap()
    }

    pub async fn connect(&self) -> AnyConnection {
        sqlx::any::install_default_drivers();
        let url = if self.folder.is_some() {
            format!("sqlite://{}?mode=rwc", self.location)
        } else {
            self.location.clone()
        };
        AnyConnection::connect(&url).await.unwrap()
    }

    pub async fn execute(&self, sql: &str) {
        let mut connection = self.connect().await;
        connection.execute(AssertSqlSafe(sql)).await.unwrap();
        connection.close().await.unwrap();
    }

    pub async fn number(&self, sql: &str) -> i64 {
        sqlx::query_scalar(AssertSqlSafe(sql)).fetch_one(&mut self.connect().await).await.unwrap()
    }
}
