//! The connections to a database, and how statements reach it.
//!
//! The futures are boxed, as an `async fn` is compiled again in every crate that awaits it, with all of sqlx below it.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use futures_util::future::BoxFuture;
use futures_util::{TryStreamExt, stream::BoxStream};
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection as _, Database, Either, Executor, PgPool, Postgres, Sqlite,
    SqlitePool,
    pool::{PoolConnection, PoolOptions},
    postgres::PgConnectOptions,
    sqlite::{SqliteConnectOptions, SqliteSynchronous},
};

use crate::{
    Location, Result, StoreError,
    dialect::{Access, Dialect},
    error::cause_of,
    row::Row,
    sql::{Arg, Statement},
};

pub(crate) const READERS: u32 = 8;
const POSTGRES_WRITERS: u32 = 4;
const LOCK_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub(crate) enum Pool {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

/// Boxed too: dropping one returns it to its pool, and that code would be compiled wherever a transaction ends.
pub(crate) type Connection = Box<dyn Engine>;

pub(crate) trait Engine: Send {
    /// The rows of each statement.
    fn run(&mut self, statements: Vec<Statement>) -> BoxFuture<'_, sqlx::Result<Vec<Vec<Row>>>>;

    /// Any number of statements that take no values.
    fn run_script(&mut self, script: &'static str) -> BoxFuture<'_, sqlx::Result<()>>;

    /// For a connection whose state is unknown. Closing it rolls back.
    fn discard(self: Box<Self>);
}

impl Pool {
    /// The readers and the writers.
    pub fn connect(location: &Location) -> BoxFuture<'_, Result<[Self; 2]>> {
        Box::pin(async move {
            let cannot_open = |error| {
                let cause = cause_of(&error);
                StoreError::recognised(&error)
                    .unwrap_or(StoreError::Connect { location: location.to_string(), cause })
            };
            match location {
                Location::Sqlite(path) => {
                    let file = create_private(path)
                        .map_err(|source| StoreError::Create { path: path.clone(), source })?;
                    let options = SqliteConnectOptions::new()
                        .filename(file)
                        .busy_timeout(LOCK_TIMEOUT)
                        .synchronous(SqliteSynchronous::Full);
                    // A connection drops its cached pages whenever another has written, so one does all the writing.
                    Ok(pools(options, Dialect::Sqlite, 1).await.map_err(cannot_open)?.map(Self::Sqlite))
                }
                Location::Postgres(url) => {
                    // PgBouncer refuses a connection that sets this.
                    let options =
                        PgConnectOptions::from_url(url).map_err(cannot_open)?.extra_float_digits(None);
                    Ok(pools(options, Dialect::Postgres, POSTGRES_WRITERS)
                        .await
                        .map_err(cannot_open)?
                        .map(Self::Postgres))
                }
            }
        })
    }

    pub fn dialect(&self) -> Dialect {
        if matches!(self, Self::Sqlite(_)) { Dialect::Sqlite } else { Dialect::Postgres }
    }

    pub fn acquire(&self) -> BoxFuture<'_, Result<Connection>> {
        Box::pin(async move {
            let connection: Connection = match self {
                Self::Sqlite(pool) => Box::new(pool.acquire().await?),
                Self::Postgres(pool) => Box::new(pool.acquire().await?),
            };
            Ok(connection)
        })
    }

    pub fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            match self {
                Self::Sqlite(pool) => pool.close().await,
                Self::Postgres(pool) => pool.close().await,
            }
        })
    }
}

async fn pools<D: Database>(
    options: <D::Connection as sqlx::Connection>::Options,
    dialect: Dialect,
    writers: u32,
) -> sqlx::Result<[sqlx::Pool<D>; 2]>
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
{
    // Statements hold users' text, which must stay out of logs.
    let options = options.disable_statement_logging();
    // A pool retries a refused connection until it times out, and then does not say why.
    let first = tokio::time::timeout(Access::Read.patience(), async {
        let mut connection = options.connect().await?;
        connection.execute(dialect.count_migration_tables()).await?;
        connection.close().await
    });
    first.await.unwrap_or(Err(sqlx::Error::PoolTimedOut))?;
    Ok([(READERS, Access::Read), (writers, Access::Write)].map(|(size, access)| {
        let pool = PoolOptions::new().max_connections(size).acquire_timeout(access.patience());
        pool.test_before_acquire(false).connect_lazy_with(options.clone())
    }))
}

impl Engine for PoolConnection<Sqlite> {
    fn run(&mut self, statements: Vec<Statement>) -> BoxFuture<'_, sqlx::Result<Vec<Vec<Row>>>> {
        Box::pin(async move {
            let (count, mut results) = (statements.len(), Vec::new());
            for Statement { sql, args } in statements {
                let query = args.into_iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, arg| match arg {
                    Arg::Null => query.bind(None::<i64>),
                    Arg::Integer(value) => query.bind(value),
                    Arg::Real(value) => query.bind(value),
                    Arg::Text(value) => query.bind(value),
                    Arg::Bytes(value) => query.bind(value),
                });
                gather(self.fetch_many(query), Row::Sqlite, &mut results).await?;
            }
            all_answered(count, results)
        })
    }

    fn run_script(&mut self, script: &'static str) -> BoxFuture<'_, sqlx::Result<()>> {
        Box::pin(async move { self.execute(sqlx::raw_sql(script)).await.map(drop) })
    }

    fn discard(mut self: Box<Self>) {
        self.close_on_drop();
    }
}

impl Engine for PoolConnection<Postgres> {
    /// Sends them all as one simple query, with their values written in. That takes one round trip, and leaves no
    /// prepared statement on a connection that PgBouncer hands to others.
    fn run(&mut self, statements: Vec<Statement>) -> BoxFuture<'_, sqlx::Result<Vec<Vec<Row>>>> {
        Box::pin(async move {
            let (count, mut results) = (statements.len(), Vec::new());
            let mut script = String::new();
            statements.into_iter().for_each(|statement| statement.write_for_postgres(&mut script));
            let replies = self.fetch_many(sqlx::raw_sql(AssertSqlSafe(script)));
            gather(replies, Row::Postgres, &mut results).await?;
            all_answered(count, results)
        })
    }

    fn run_script(&mut self, script: &'static str) -> BoxFuture<'_, sqlx::Result<()>> {
        Box::pin(async move { self.execute(sqlx::raw_sql(script)).await.map(drop) })
    }

    fn discard(mut self: Box<Self>) {
        self.close_on_drop();
    }
}

/// If SQLite's thread dies, as when another process alters a table, its rows end without an error.
fn all_answered(statements: usize, results: Vec<Vec<Row>>) -> sqlx::Result<Vec<Vec<Row>>> {
    if results.len() == statements { Ok(results) } else { Err(sqlx::Error::WorkerCrashed) }
}

/// Adds the rows of each statement that comes to its end.
async fn gather<End, R>(
    mut replies: BoxStream<'_, sqlx::Result<Either<End, R>>>,
    wrap: fn(R) -> Row,
    results: &mut Vec<Vec<Row>>,
) -> sqlx::Result<()> {
    let mut rows = Vec::new();
    while let Some(reply) = replies.try_next().await? {
        match reply {
            Either::Left(_) => results.push(std::mem::take(&mut rows)),
            Either::Right(row) => rows.push(wrap(row)),
        }
    }
    Ok(())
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
