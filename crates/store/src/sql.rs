//! Runs statements. Their parameters go through sqlx's `Any`, which knows only integers, doubles, text and bytes.

use probity_domain::RunId;
use serde::Serialize;
use sqlx::{AssertSqlSafe, SqlSafeStr, any::AnyArguments, query::Query};

use crate::{Result, Transaction, row::Row};

/// Keeps a statement far below either database's limit on parameters.
const ROWS_PER_STATEMENT: usize = 64;

macro_rules! args {
    ($($value:expr),* $(,)?) => { vec![$($crate::sql::Arg::from($value)),*] };
}
pub(crate) use args;

impl Transaction {
    pub(crate) async fn execute(&mut self, sql: impl SqlSafeStr, args: Vec<Arg>) -> Result<u64> {
        Ok(query(sql, args).execute(&mut *self.inner).await?.rows_affected())
    }

    pub(crate) async fn one(&mut self, sql: impl SqlSafeStr, args: Vec<Arg>) -> Result<Row> {
        Ok(query(sql, args).fetch_one(&mut *self.inner).await?.into())
    }

    pub(crate) async fn all<T>(
        &mut self,
        sql: impl SqlSafeStr,
        args: Vec<Arg>,
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let rows = query(sql, args).fetch_all(&mut *self.inner).await?;
        rows.into_iter().map(|row| read(&mut row.into())).collect()
    }

    /// Runs `sql` with its `{rows}` standing for the given tuples, in as few statements as it can.
    pub(crate) async fn all_for_rows<T>(
        &mut self,
        sql: &str,
        rows: impl IntoIterator<Item = Vec<Arg>, IntoIter: Send>,
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (mut rows, mut found) = (rows.into_iter(), Vec::new());
        loop {
            let chunk: Vec<_> = rows.by_ref().take(ROWS_PER_STATEMENT).collect();
            let Some(first) = chunk.first() else { return Ok(found) };
            let statement = sql.replace("{rows}", &self.dialect.tuples(chunk.len(), first.len()));
            found.extend(
                self.all(AssertSqlSafe(statement), chunk.into_iter().flatten().collect(), &read).await?,
            );
        }
    }

    pub(crate) async fn execute_for_rows(&mut self, sql: &str, rows: Vec<Vec<Arg>>) -> Result<()> {
        self.all_for_rows(sql, rows, |_| Ok(())).await.map(drop)
    }
}

fn query(sql: impl SqlSafeStr, args: Vec<Arg>) -> Query<'static, sqlx::Any, AnyArguments> {
    args.into_iter().fold(sqlx::query(sql), |query, arg| match arg {
        Arg::Integer(value) => query.bind(value),
        Arg::Real(value) => query.bind(value),
        Arg::Text(value) => query.bind(value),
        Arg::Bytes(value) => query.bind(value),
    })
}

/// A parameter. A null keeps its type, which Postgres needs.
pub(crate) enum Arg {
    Integer(Option<i64>),
    Real(Option<f64>),
    Text(Option<String>),
    Bytes(Option<Vec<u8>>),
}

macro_rules! into_arg {
    ($variant:ident: $($type:ty => $convert:expr),+ $(,)?) => {$(
        impl From<Option<$type>> for Arg {
            fn from(value: Option<$type>) -> Self {
                Self::$variant(value.map($convert))
            }
        }

        impl From<$type> for Arg {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }
    )+};
}
into_arg!(Integer: i64 => i64::from, bool => i64::from, u16 => i64::from, u32 => i64::from, u64 => u64::cast_signed, RunId => |id| id.0);
into_arg!(Text: String => String::from, &String => String::from, &str => String::from);
into_arg!(Real: f64 => |value| value);
into_arg!(Bytes: Vec<u8> => Vec::from);

/// The domain's types have string keys only, so they always serialise.
pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// Builds a `WHERE` clause from the conditions that a filter sets.
#[derive(Default)]
pub(crate) struct Conditions {
    clauses: Vec<String>,
    pub args: Vec<Arg>,
}

impl Conditions {
    /// Adds `clause`, whose `?` stands for `value`, unless that is `None`.
    pub fn with(mut self, clause: &'static str, value: Option<impl Into<Arg>>) -> Self {
        if let Some(value) = value {
            self.args.push(value.into());
            self.clauses.push(clause.replace('?', &format!("${}", self.args.len())));
        }
        self
    }

    pub fn when(mut self, wanted: bool, clause: &'static str) -> Self {
        self.clauses.extend(wanted.then(|| clause.to_owned()));
        self
    }

    pub fn sql(&self) -> String {
        if self.clauses.is_empty() { "TRUE".to_owned() } else { self.clauses.join(" AND ") }
    }
}
