//! The database that `--db` names.

use std::{fs, path::Path};

use probity_coordinator::CoordinatorError;
use probity_domain::{Run, RunId};
use probity_report::check_name;
use probity_store::{Location, Store, Transaction};

use crate::{
    arguments::DEFAULT_DB,
    failure::{Failure, Result},
    remote::server_in_environment,
    terminal,
};

pub struct Database(Location);

impl Database {
    pub fn parse(text: &str) -> Result<Self> {
        text.parse().map(Self).map_err(|cause| Failure::bad_input(format!("--db: {cause}")))
    }

    pub async fn open_or_create(&self) -> Result<Store> {
        let is_new = self.0.is_missing();
        let store = Store::open(&self.0).await?;
        if is_new && self.is_default() {
            // Raw answers do not belong in a repository. Without the file, nothing else is harmed.
            let _ = fs::write(Path::new(DEFAULT_DB).with_file_name(".gitignore"), "*\n");
        }
        Ok(store)
    }

    /// `None` if there is no such file: reading must not leave an empty database at a mistyped path.
    pub async fn open(&self) -> Result<Option<Store>> {
        if !self.0.is_missing() {
            return Ok(Some(Store::open(&self.0).await?));
        }
        if !self.is_default() {
            terminal::warn(&format!("the database {} does not exist", self.0));
        }
        Ok(None)
    }

    /// A list from the database. One that is not there has nothing to list, and no campaign to filter by.
    pub async fn list<T>(
        &self,
        campaign: Option<&str>,
        read: impl AsyncFnOnce(&Transaction) -> Result<Vec<T>>,
    ) -> Result<Vec<T>> {
        match (self.open().await?, campaign) {
            (Some(store), _) => read(&store.read().await?).await,
            (None, Some(name)) => Ok(check_name("campaign", name, &[]).map(|()| Vec::new())?),
            (None, None) => Ok(Vec::new()),
        }
    }

    /// The run with this id, or else the latest.
    pub async fn find(&self, id: Option<RunId>) -> Result<(Store, Run)> {
        let none = || {
            Failure::bad_input(format!("there are no runs in {}; start one with `probity run FILE`", self.0))
        };
        let store = self.open().await?.ok_or_else(none)?;
        let run = store.read().await?.run_or_latest(id).await?;
        Ok((store, run.ok_or_else(|| id.map_or_else(none, |id| CoordinatorError::UnknownRun(id).into()))?))
    }

    /// What a later command needs in order to find this database again.
    pub fn flag(&self) -> String {
        let from_environment = super::env("PROBITY_DB").and_then(|text| text.parse().ok());
        let is_implied = from_environment.map_or(self.is_default(), |location: Location| location == self.0);
        if is_implied && server_in_environment().is_none() {
            return String::new();
        }
        format!(" --db {}", shell_word(&self.0.to_string()))
    }

    fn is_default(&self) -> bool {
        self.0 == Location::Sqlite(DEFAULT_DB.into())
    }
}

pub fn shell_word(text: &str) -> String {
    let plain = text.chars().all(|character| character.is_alphanumeric() || "-_./:@=".contains(character));
    if plain {
        text.to_owned()
    } else {
        format!("'{}'", probity_domain::text::harmless(text).replace('\'', r"'\''"))
    }
}
