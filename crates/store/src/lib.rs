//! Probity's storage on SQLite and Postgres. All SQL is here, and each query is written once.
//!
//! [`Store::read`] gives a consistent snapshot. [`Store::write`] gives the one transaction that may write at a
//! time, across all processes, so its caller can read, decide and write without a race.
//!
//! A store has a [`Scope`], and finds only the runs, campaigns, cases and events of that project. A query that is
//! across projects says so. Whatever is read by a run's id trusts that the run was found first.
//!
//! A write is only noted, and goes out with the next read or the commit. Reads that are awaited together, as by
//! `try_join`, go out together. So on Postgres a caller pays a round trip for each step that depends on the one
//! before, and none for each row, run or campaign. `sqlite` and `postgres` send such a group to their database.

mod activity;
mod batch;
mod campaigns;
mod cases;
mod cells;
mod clock;
mod connection;
mod day_facts;
mod days;
mod deliveries;
mod dialect;
mod digests;
mod error;
mod events;
mod files;
mod fleet;
mod history;
mod hours;
mod ingest;
mod leases;
mod location;
mod logged;
mod many_runs;
mod migrate;
mod postgres;
mod projects;
mod prune;
mod query;
mod queue;
mod retention;
mod row;
mod runs;
mod sample;
mod scope;
mod sessions;
mod slices;
mod sql;
mod sqlite;
mod squares;
mod tallies;
mod tokens;
mod transaction;
mod trials;
mod upgrade;
mod visible;

pub use crate::{
    campaigns::{Applied, Timing},
    cases::CaseFacts,
    clock::Clock,
    day_facts::Neighbours,
    deliveries::{Delivery, DueDelivery, Topic},
    digests::Queue,
    error::{Result, StoreError},
    fleet::WorkerRecord,
    ingest::{CountedPiece, WaitingPart},
    location::Location,
    logged::LoggedLine,
    queue::{Attempts, FollowUp, Holder, OpenTrial},
    runs::RunFilter,
    scope::Scope,
    squares::CaseTrials,
    transaction::Transaction,
    trials::{TrialFilter, TrialRecord},
};
use crate::{connection::SharedPool, dialect::Access};

/// One database. Cheap to clone.
#[derive(Clone)]
pub struct Store {
    readers: SharedPool,
    /// Apart from the readers, so that pages never keep a round waiting for a connection.
    writers: SharedPool,
    clock: Clock,
    scope: Scope,
}

impl Store {
    /// Connects, creating the database's tables or bringing them up to date.
    pub async fn open(location: &Location) -> Result<Self> {
        let cannot_open = |error| match error {
            StoreError::Database(cause) | StoreError::Disconnected(cause) => {
                StoreError::Connect { location: location.to_string(), cause }
            }
            other => other,
        };
        let [readers, writers] = match location {
            Location::Sqlite(path) => sqlite::pools(path)?,
            Location::Postgres(url) => postgres::pools(url).await.map_err(cannot_open)?,
        };
        let store = Self { readers, writers, clock: Clock::default(), scope: Scope::default() };
        // Not through a reader, so that a command on SQLite which only writes opens one connection.
        let snapshot = async {
            Transaction::begin(&store, &store.writers, Access::Read).await?.applied_migrations().await
        };
        store.migrate(snapshot.await.map_err(cannot_open)?).await?;
        Ok(store)
    }

    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    pub fn within(&self, scope: Scope) -> Self {
        Self { scope, ..self.clone() }
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub async fn read(&self) -> Result<Transaction> {
        Transaction::begin(self, &self.readers, Access::Read).await
    }

    /// Keep it short, and never hold it over a provider call: every other writer waits.
    pub async fn write(&self) -> Result<Transaction> {
        // It would write back what it has read with the text left out.
        if self.scope.hides_text {
            return Err(StoreError::Withheld);
        }
        Transaction::begin(self, &self.writers, Access::Write).await
    }

    /// Waits for open transactions, and lets SQLite fold its log into the one database file.
    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}
