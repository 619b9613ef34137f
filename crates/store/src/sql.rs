//! Builds statements. Their SQL is always the program's own; values go beside it, as `$1` or as `?` in turn.

use std::borrow::Cow;

use probity_domain::{ProjectName, RunId};
use serde::Serialize;

macro_rules! args {
    ($($value:expr),* $(,)?) => { vec![$($crate::sql::Arg::from($value)),*] };
}
pub(crate) use args;

/// A row to write, by the names of its columns.
macro_rules! columns {
    ($($name:ident: $value:expr),* $(,)?) => { vec![$((stringify!($name), $crate::sql::Arg::from($value))),*] };
}
pub(crate) use columns;

pub(crate) type Columns = Vec<(&'static str, Arg)>;
pub(crate) type Sql = Cow<'static, str>;

pub(crate) struct Statement {
    pub sql: Sql,
    pub args: Vec<Arg>,
}

pub(crate) enum Arg {
    Null,
    Integer(i64),
    Real(f64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Arg {
    /// Postgres's text cannot hold NUL. What must be kept exactly is stored as bytes or as JSON.
    fn text(text: impl Into<String>) -> Self {
        let text = text.into();
        Self::Text(if text.contains('\0') { text.replace('\0', "\u{fffd}") } else { text })
    }
}

impl<T: Into<Self>> From<Option<T>> for Arg {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, T::into)
    }
}

macro_rules! into_arg {
    ($($type:ty),+ => $convert:expr) => {$(
        impl From<$type> for Arg {
            fn from(value: $type) -> Self {
                $convert(value)
            }
        }
    )+};
}
into_arg!(i64 => Self::Integer);
into_arg!(bool, u16, u32 => |value| Self::Integer(i64::from(value)));
into_arg!(u64 => |value: u64| Self::Integer(value.min(i64::MAX as u64) as i64));
into_arg!(RunId => |id: RunId| Self::Integer(id.0));
into_arg!(&ProjectName => |name: &ProjectName| Self::text(name.as_str()));
into_arg!(f64 => Self::Real);
into_arg!(String, &String, &str => Self::text);
into_arg!(Vec<u8> => Self::Bytes);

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
