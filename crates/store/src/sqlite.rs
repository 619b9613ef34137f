//! Connections to SQLite. Each has a thread, which takes a whole group of statements at once: waking a thread costs
//! more than most statements do.

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use async_sqlite::{
    Client, ClientBuilder,
    rusqlite::{
        self, OpenFlags, ffi,
        types::{ToSqlOutput, ValueRef},
    },
};
use deadpool::unmanaged::{self, Object};
use futures_util::future::BoxFuture;

use crate::{
    Result, StoreError,
    connection::{Connection, Pool, READERS, SharedPool},
    dialect::Dialect,
    row::Row,
    sql::{Arg, Statement},
};

const LOCK_TIMEOUT: Duration = Duration::from_secs(20);
/// For each connection. A statement for many rows is one for each size of its chunks.
const PREPARED_STATEMENTS: usize = 128;

/// The readers and the writer. A connection drops its cached pages whenever another has written, so one does all the
/// writing.
pub(crate) fn pools(path: &Path) -> Result<[SharedPool; 2]> {
    let file = create_private(path).map_err(|source| StoreError::Create { path: path.to_owned(), source })?;
    Ok([READERS, 1].map(|size| {
        let slots = Vec::from_iter((0..size).map(|_| None)).into();
        Arc::new(SqlitePool { file: file.clone(), slots }) as SharedPool
    }))
}

struct SqlitePool {
    file: PathBuf,
    /// A slot's connection is opened when it is first needed.
    slots: unmanaged::Pool<Option<Client>>,
}

impl SqlitePool {
    async fn open(&self) -> Result<Client> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let client = ClientBuilder::new().path(&self.file).flags(flags).open().await?;
        let set_up = client.conn(|connection| {
            connection.set_prepared_statement_cache_capacity(PREPARED_STATEMENTS);
            connection.busy_timeout(LOCK_TIMEOUT)?;
            connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")
        });
        set_up.await?;
        Ok(client)
    }
}

impl Pool for SqlitePool {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn acquire(&self) -> BoxFuture<'_, Result<Box<dyn Connection>>> {
        Box::pin(async move {
            let mut slot = self.slots.get().await.map_err(|error| StoreError::Database(error.to_string()))?;
            let client = match slot.clone() {
                Some(client) => client,
                None => slot.insert(self.open().await?).clone(),
            };
            Ok(Box::new(SqliteConnection { client, slot }) as Box<dyn Connection>)
        })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            for _ in 0..self.slots.status().size {
                if let Ok(Some(client)) = self.slots.remove().await {
                    // If that fails, the log stays beside the database, and the next process reads it.
                    let _ = client.close().await;
                }
            }
            self.slots.close();
        })
    }
}

struct SqliteConnection {
    client: Client,
    slot: Object<Option<Client>>,
}

impl Connection for SqliteConnection {
    fn run(&mut self, statements: Vec<Statement>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
        let results = self.client.conn(move |connection| {
            statements.into_iter().map(|statement| rows_of(connection, &statement)).collect()
        });
        Box::pin(async move { Ok(results.await?) })
    }

    fn run_script(&mut self, script: &'static str) -> BoxFuture<'_, Result<()>> {
        Box::pin(
            async move { Ok(self.client.conn(move |connection| connection.execute_batch(script)).await?) },
        )
    }

    fn discard(mut self: Box<Self>) {
        *self.slot = None;
    }
}

fn rows_of(
    connection: &rusqlite::Connection,
    Statement { sql, args }: &Statement,
) -> rusqlite::Result<Vec<Row>> {
    let mut statement = connection.prepare_cached(sql)?;
    for parameter in 1..=statement.parameter_count() {
        // To SQLite, `$2` is a name, and its place is wherever it first stands.
        let number = statement.parameter_name(parameter).and_then(|name| name[1..].parse().ok());
        let value = match &args[number.unwrap_or(parameter) - 1] {
            Arg::Null => ValueRef::Null,
            Arg::Integer(value) => ValueRef::Integer(*value),
            Arg::Real(value) => ValueRef::Real(*value),
            Arg::Text(value) => ValueRef::Text(value.as_bytes()),
            Arg::Bytes(value) => ValueRef::Blob(value),
        };
        statement.raw_bind_parameter(parameter, ToSqlOutput::Borrowed(value))?;
    }

    let (mut cursor, mut rows, mut names) = (statement.raw_query(), Vec::new(), None::<Arc<[String]>>);
    while let Some(row) = cursor.next()? {
        // Only now are they sure: another process may have altered a table since the statement was prepared.
        let names = names.get_or_insert_with(|| row.as_ref().column_names().map(Into::into).collect());
        let mut values = Vec::with_capacity(names.len());
        for column in 0..names.len() {
            values.push(row.get(column)?);
        }
        rows.push(Row::Sqlite(names.clone(), values));
    }
    Ok(rows)
}

impl From<async_sqlite::Error> for StoreError {
    fn from(error: async_sqlite::Error) -> Self {
        let async_sqlite::Error::Rusqlite(error) = error else { return Self::Database(error.to_string()) };
        match error.sqlite_error().map(|error| error.extended_code) {
            Some(ffi::SQLITE_BUSY | ffi::SQLITE_BUSY_RECOVERY) => Self::Locked,
            Some(ffi::SQLITE_FULL) => Self::Full,
            // SQLite says only "disk I/O error".
            Some(
                ffi::SQLITE_IOERR_WRITE
                | ffi::SQLITE_IOERR_FSYNC
                | ffi::SQLITE_IOERR_SHMOPEN
                | ffi::SQLITE_IOERR_SHMSIZE,
            ) => Self::Unwritable,
            _ => match error {
                // Its own text would quote the whole script.
                rusqlite::Error::SqlInputError { msg, .. } => Self::Database(msg),
                other => Self::Database(other.to_string()),
            },
        }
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
    use crate::sql::args;

    /// Two connections to a new database, and the folder that holds it.
    async fn connections() -> ([Box<dyn Connection>; 2], tempfile::TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let [readers, writer] = pools(&folder.path().join("probity.db")).unwrap();
        ([readers.acquire().await.unwrap(), writer.acquire().await.unwrap()], folder)
    }

    async fn first_row(connection: &mut dyn Connection, sql: &'static str, args: Vec<Arg>) -> Row {
        connection.run(vec![Statement { sql: sql.into(), args }]).await.unwrap().remove(0).remove(0)
    }

    #[tokio::test]
    async fn a_full_and_a_locked_database_are_told_from_other_failures() {
        let ([mut holder, mut other], _folder) = connections().await;
        let full = holder.run_script("PRAGMA max_page_count = 1; CREATE TABLE t (a)").await;
        assert!(matches!(full, Err(StoreError::Full)), "{full:?}");
        holder.run_script("PRAGMA max_page_count = 100; BEGIN IMMEDIATE").await.unwrap();
        let locked = other.run_script("PRAGMA busy_timeout = 0; BEGIN IMMEDIATE").await;
        assert!(matches!(locked, Err(StoreError::Locked)), "{locked:?}");
        let unknown = other.run_script("SELECT lost").await.unwrap_err();
        assert_eq!(unknown.to_string(), "the database failed: no such column: lost");
    }

    #[tokio::test]
    async fn a_discarded_connection_gives_up_its_lock_and_its_writes() {
        let ([mut holder, mut other], _folder) = connections().await;
        holder.run_script("CREATE TABLE t (a); BEGIN IMMEDIATE; INSERT INTO t VALUES (1)").await.unwrap();
        holder.discard();
        other.run_script("BEGIN IMMEDIATE").await.unwrap();
        let row = first_row(&mut *other, "SELECT COUNT(*) AS total FROM t", args![]).await;
        assert_eq!(row.get::<u64>("total").unwrap(), 0);
    }

    #[tokio::test]
    async fn a_parameter_takes_the_value_of_its_number_wherever_it_stands() {
        let ([mut connection, _], _folder) = connections().await;
        let row =
            first_row(&mut *connection, "SELECT $3 - $1 - $1 AS rest", args![1_u32, 20_u32, 300_u32]).await;
        assert_eq!(row.get::<u64>("rest").unwrap(), 298);
    }

    #[tokio::test]
    async fn a_prepared_statement_sees_a_column_that_another_process_has_added() {
        let ([mut reader, mut other], _folder) = connections().await;
        other.run_script("CREATE TABLE t (a); INSERT INTO t VALUES (1)").await.unwrap();
        assert!(first_row(&mut *reader, "SELECT * FROM t", args![]).await.get::<u64>("b").is_err());
        other.run_script("ALTER TABLE t ADD COLUMN b DEFAULT 2").await.unwrap();
        assert_eq!(first_row(&mut *reader, "SELECT * FROM t", args![]).await.get::<u64>("b").unwrap(), 2);
    }
}
