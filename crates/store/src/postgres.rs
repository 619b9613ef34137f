//! Connections to Postgres.

use std::{fmt::Write, mem, sync::Arc};

use futures_util::{TryStreamExt, future::BoxFuture};
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection as _, Either, Executor, PgPool, Postgres,
    pool::PoolConnection,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use url::Url;

use crate::{
    Result, StoreError,
    connection::{Connection, Pool, READERS, SharedPool},
    dialect::{Access, Dialect},
    row::Row,
    sql::{Arg, Statement},
};

const WRITERS: u32 = 4;

/// The readers and the writers.
pub(crate) fn pools(url: &Url) -> BoxFuture<'_, Result<[SharedPool; 2]>> {
    Box::pin(async move {
        // PgBouncer refuses a connection that sets the digits. Statements hold users' text, which must stay out of logs.
        let options = PgConnectOptions::from_url(url)?.extra_float_digits(None).disable_statement_logging();
        // A pool retries a refused connection until it times out, and then does not say why.
        let first = tokio::time::timeout(Access::Read.patience(), async {
            let mut connection = options.connect().await?;
            connection.execute(Dialect::Postgres.count_migration_tables()).await?;
            connection.close().await
        });
        first.await.map_err(|_| StoreError::timed_out())??;
        Ok([READERS, WRITERS].map(|size| {
            let pool = PgPoolOptions::new().max_connections(size).test_before_acquire(false);
            Arc::new(pool.connect_lazy_with(options.clone())) as SharedPool
        }))
    })
}

impl Pool for PgPool {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn acquire(&self) -> BoxFuture<'_, Result<Box<dyn Connection>>> {
        Box::pin(async move { Ok(Box::new(PgPool::acquire(self).await?) as Box<dyn Connection>) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(PgPool::close(self))
    }
}

impl Connection for PoolConnection<Postgres> {
    /// Sends them all as one simple query, with their values written in. That takes one round trip, and leaves no
    /// prepared statement on a connection that PgBouncer hands to others.
    fn run(&mut self, statements: Vec<Statement>) -> BoxFuture<'_, Result<Vec<Vec<Row>>>> {
        Box::pin(async move {
            let mut script = String::new();
            statements.into_iter().for_each(|statement| write_statement(&statement, &mut script));
            let mut replies = self.fetch_many(sqlx::raw_sql(AssertSqlSafe(script)));
            let (mut results, mut rows) = (Vec::new(), Vec::new());
            while let Some(reply) = replies.try_next().await? {
                match reply {
                    Either::Left(_) => results.push(mem::take(&mut rows)),
                    Either::Right(row) => rows.push(Row::Postgres(row)),
                }
            }
            Ok(results)
        })
    }

    fn run_script(&mut self, script: &'static str) -> BoxFuture<'_, Result<()>> {
        Box::pin(async move { Ok(self.execute(sqlx::raw_sql(script)).await.map(drop)?) })
    }

    fn discard(mut self: Box<Self>) {
        self.close_on_drop();
    }
}

/// With a literal in place of each parameter.
fn write_statement(Statement { sql, args }: &Statement, script: &mut String) {
    let (mut rest, mut next) = (&**sql, 0);
    while let Some(at) = rest.bytes().position(|byte| matches!(byte, b'$' | b'?')) {
        script.push_str(&rest[..at]);
        let digits = rest[at + 1..].bytes().take_while(u8::is_ascii_digit).count();
        next = rest[at + 1..at + 1 + digits].parse().unwrap_or(next + 1);
        write_literal(&args[next - 1], script);
        rest = &rest[at + 1 + digits..];
    }
    script.extend([rest, ";"]);
}

/// An `E'…'` string reads the same under any setting of the server, and only `'` and `\` are special in it.
fn write_literal(value: &Arg, script: &mut String) {
    // Writing to a string cannot fail.
    let _ = match value {
        Arg::Null => write!(script, "NULL"),
        Arg::Integer(value) if *value < 0 => write!(script, "({value})"),
        Arg::Integer(value) => write!(script, "{value}"),
        Arg::Real(value) => write!(script, "'{value:e}'::float8"),
        Arg::Text(value) => write!(script, "E'{}'", value.replace('\\', r"\\").replace('\'', "''")),
        Arg::Bytes(value) => write!(script, r"E'\\x{}'::bytea", hex::encode(value)),
    };
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::Database(error) => match error.code().as_deref().unwrap_or_default() {
                "55P03" => Self::Locked,
                "53100" => Self::Full,
                // The classes for a broken connection, and for a session that the server ended.
                code if code.starts_with("08") || code.starts_with("57P") => {
                    Self::Disconnected(error.message().to_owned())
                }
                _ => Self::Database(error.message().to_owned()),
            },
            sqlx::Error::Io(error) => Self::Disconnected(error.to_string()),
            sqlx::Error::Protocol(_) => Self::Disconnected(error.to_string()),
            sqlx::Error::PoolTimedOut => Self::timed_out(),
            other => Self::Database(other.to_string()),
        }
    }
}
