//! The SQL that differs between the two databases, apart from their migrations.

use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
}

impl Access {
    /// For a connection, and again for its transaction to begin. A writer's is longer than the wait for the
    /// lock, so that those in line behind it hear of the lock too.
    pub fn patience(self) -> Duration {
        Duration::from_secs(if self == Self::Read { 10 } else { 30 })
    }
}

impl Dialect {
    pub fn begin(self, access: Access) -> &'static [&'static str] {
        match (self, access) {
            (Self::Sqlite, Access::Read) => &["BEGIN"],
            (Self::Sqlite, Access::Write) => &["BEGIN IMMEDIATE"],
            // Nothing is set for the session, which PgBouncer may hand to another client.
            (Self::Postgres, Access::Read) => &[
                "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
                // The default is for spinning disks, and has a chart scan the cells of every run for those of a few.
                "SET LOCAL random_page_cost = 1.1",
            ],
            (Self::Postgres, Access::Write) => &[
                // A server may default to a stricter level, whose snapshot would date from before the lock.
                "BEGIN ISOLATION LEVEL READ COMMITTED",
                // A frozen process must not keep the lock from the others.
                "SET LOCAL idle_in_transaction_session_timeout = '8s'",
                "SET LOCAL lock_timeout = '20s'",
                // The key spells "probity".
                "SELECT pg_advisory_xact_lock(31651020109608057)",
            ],
        }
    }

    pub fn now(self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT CAST(unixepoch('subsec') * 1000 AS INTEGER) AS now",
            Self::Postgres => "SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT) AS now",
        }
    }

    pub fn count_migration_tables(self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT COUNT(*) AS tables FROM sqlite_schema WHERE name = '_sqlx_migrations'",
            Self::Postgres => "SELECT COUNT(to_regclass('_sqlx_migrations')) AS tables",
        }
    }

    /// As sqlx makes it, since that migrated the databases of 0.1.0.
    pub fn create_migration_table(self) -> String {
        let (time, bytes) =
            if self == Self::Sqlite { ("TIMESTAMP", "BLOB") } else { ("TIMESTAMPTZ", "BYTEA") };
        format!(
            "CREATE TABLE _sqlx_migrations (version BIGINT PRIMARY KEY, description TEXT NOT NULL,
                 installed_on {time} NOT NULL DEFAULT CURRENT_TIMESTAMP, success BOOLEAN NOT NULL,
                 checksum {bytes} NOT NULL, execution_time BIGINT NOT NULL)"
        )
    }

    /// How many of so many `rows` go in the next statement. SQLite prepares one for each number, so it gets few numbers.
    pub fn chunk_of(self, rows: usize) -> usize {
        if self == Self::Sqlite { 1 << rows.min(64).ilog2() } else { rows.min(1_000) }
    }
}
