//! Reads the domain's types from a query's rows, by the names of their columns.

use std::sync::Arc;

use async_sqlite::rusqlite::types::{FromSql, Value};
use probity_domain::{
    AccessRole, ActivityKind, ArrivalResult, EventKind, EventSource, FaultKind, Finding, Finish, Gate,
    ItemSum, Leniency, Method, Mode, Outcome, PerturbationKind, PerturbationResult, ProjectName, RunId,
    RunKind, Status, ToolStep, Wrapping,
};
use serde::de::DeserializeOwned;
use sqlx::{Row as _, postgres::PgRow};

use crate::{Result, StoreError};

pub(crate) enum Row {
    /// The names of its columns, and their values.
    Sqlite(Arc<[String]>, Vec<Value>),
    Postgres(PgRow),
}

impl Row {
    pub fn get<T: Column>(&self, name: &str) -> Result<T> {
        self.optional(name)?.ok_or_else(|| StoreError::Unreadable(format!("a null in `{name}`")))
    }

    pub fn optional<T: Column>(&self, name: &str) -> Result<Option<T>> {
        T::read(self, name)
    }

    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        Ok(serde_json::from_str(&self.get::<String>(name)?)?)
    }

    pub fn optional_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.optional::<String>(name)?.map(|text| serde_json::from_str(&text)).transpose()?)
    }
}

pub(crate) trait Column: Sized {
    fn read(row: &Row, name: &str) -> Result<Option<Self>>;
}

macro_rules! column {
    ($stored:ty as $($type:ty),+ => $convert:expr) => {$(
        impl Column for $type {
            fn read(row: &Row, name: &str) -> Result<Option<Self>> {
                let unreadable = || StoreError::Unreadable(format!("`{name}` is no {}", stringify!($type)));
                let stored: Option<$stored> = match row {
                    // Unchecked, as Postgres gives a sum or a literal another type of number than a column.
                    Row::Postgres(row) => row.try_get_unchecked(name)?,
                    Row::Sqlite(names, values) => {
                        match &values[names.iter().position(|known| known == name).ok_or_else(unreadable)?] {
                            Value::Null => None,
                            value => Some(FromSql::column_result(value.into()).map_err(|_| unreadable())?),
                        }
                    }
                };
                stored.map(|value| $convert(value).ok_or_else(unreadable)).transpose()
            }
        }
    )+};
}
column!(i64 as u16, u32, u64 => |value: i64| value.try_into().ok());
column!(i64 as i64 => Some);
column!(i64 as bool => |value| Some(value != 0));
column!(i64 as RunId => |value| Some(RunId(value)));
column!(f64 as f64 => Some);
column!(String as String => Some);
column!(String as AccessRole, ActivityKind, ProjectName, ArrivalResult, EventKind, EventSource, FaultKind, Finding, ItemSum, Leniency, ToolStep, Finish, Gate, Method, Mode, Outcome, PerturbationKind, PerturbationResult, RunKind, Status, Wrapping => |name: String| name.parse().ok());
column!(Vec<u8> as Vec<u8> => Some);
