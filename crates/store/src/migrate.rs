//! Brings a database's tables up to date, in one transaction: one that is cut short changes nothing.

use std::time::Duration;

use probity_migrations::MIGRATIONS;
use sqlx::{
    SqlSafeStr,
    migrate::{Migration, MigrationType},
};

use crate::{Result, Store, StoreError, Transaction, dialect::Dialect, sql::args, upgrade};

impl Store {
    /// Writes nothing unless the database is Probity's and older than this version.
    pub(crate) async fn migrate(&self, applied: Option<usize>) -> Result<()> {
        if applied != Some(MIGRATIONS.len()) {
            // Under the write lock, processes that start together migrate one after the other.
            let transaction = self.write().await?;
            transaction.apply_migrations().await?;
            transaction.commit().await?;
        }
        if self.writers.dialect() == Dialect::Sqlite { self.use_write_ahead_log().await } else { Ok(()) }
    }

    /// The mode is kept in the file. Changing it needs the file to itself and ignores the busy timeout.
    async fn use_write_ahead_log(&self) -> Result<()> {
        for _ in 0..400 {
            let changed = self.writers.acquire().await?.run_script("PRAGMA journal_mode = WAL").await;
            match changed {
                Err(StoreError::Locked) => tokio::time::sleep(Duration::from_millis(50)).await,
                other => return other,
            }
        }
        Err(StoreError::Locked)
    }
}

impl Transaction {
    /// `None` for a database that has never been migrated.
    pub(crate) async fn applied_migrations(&self) -> Result<Option<usize>> {
        if self.one(self.dialect.count_migration_tables(), args![]).await?.get::<u64>("tables")? == 0 {
            return Ok(None);
        }
        let sql = "SELECT version, checksum FROM _sqlx_migrations ORDER BY version";
        let applied: Vec<(i64, Vec<u8>)> =
            self.all(sql, args![], |row| Ok((row.get("version")?, row.get("checksum")?))).await?;
        if (0..MIGRATIONS.len())
            .zip(&applied)
            .any(|(position, (_, checksum))| *checksum != self.checksum(position))
        {
            return Err(StoreError::Foreign("its migrations are not Probity's".to_owned()));
        }
        let known = MIGRATIONS.len() as i64;
        match applied.last() {
            Some((found, _)) if applied.len() as i64 > known || *found > known => {
                Err(StoreError::Newer { found: *found, known })
            }
            _ => Ok(Some(applied.len())),
        }
    }

    async fn apply_migrations(&self) -> Result<()> {
        let applied = self.applied_migrations().await?;
        if applied.is_none() {
            self.execute(self.dialect.create_migration_table(), args![]);
        }
        if self.dialect == Dialect::Postgres {
            // An upgrade may work on a large plan between two statements.
            self.execute("SET LOCAL idle_in_transaction_session_timeout = '10min'", args![]);
        }
        for (position, migration) in MIGRATIONS.iter().enumerate().skip(applied.unwrap_or(0)) {
            let version = position as u64 + 1;
            self.run_script(self.script(position)).await.map_err(|error| match error {
                StoreError::Database(cause) if version == 1 && cause.contains("already exists") => {
                    StoreError::Foreign(cause)
                }
                other => other,
            })?;
            upgrade::after(self, version).await?;
            let sql = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                       VALUES ($1, $2, TRUE, $3, 0)";
            self.execute(sql, args![version, migration.name, self.checksum(position)]);
        }
        Ok(())
    }

    fn script(&self, position: usize) -> &'static str {
        if self.dialect == Dialect::Sqlite {
            MIGRATIONS[position].sqlite
        } else {
            MIGRATIONS[position].postgres
        }
    }

    /// As sqlx works it out.
    fn checksum(&self, position: usize) -> Vec<u8> {
        Migration::new(0, "".into(), MigrationType::Simple, self.script(position).into_sql_str(), false)
            .checksum
            .into()
    }
}
