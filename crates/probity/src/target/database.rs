//! The database that `--db` names.

use std::{fs, path::Path};

use axum::{
    body::Body,
    http::{self, StatusCode},
};
use probity_coordinator::Coordinator;
use probity_domain::ProjectName;
use probity_server::Problem;
use probity_store::{Location, Scope, Store};
use tokio::sync::OnceCell;

use super::{project::project_flag, request::Request};
use crate::{
    arguments::{DEFAULT_DB, env, server_in_environment},
    failure::{Failure, Result},
    terminal,
};

pub struct Database {
    pub location: Location,
    project: ProjectName,
    /// Opened when it is first needed.
    store: OnceCell<Store>,
}

impl Database {
    pub fn parse(text: &str) -> Result<Self> {
        let location = text.parse().map_err(|cause| Failure::bad_input(format!("--db: {cause}")))?;
        Ok(Self { location, project: ProjectName::default(), store: OnceCell::new() })
    }

    pub fn in_project(self, project: ProjectName) -> Self {
        Self { project, ..self }
    }

    pub async fn open_or_create(&self) -> Result<Store> {
        let is_new = self.location.is_missing();
        let store = self.store.get_or_try_init(|| self.connect()).await?;
        if is_new && self.is_default() {
            // Raw answers do not belong in a repository. Without the file, nothing else is harmed.
            let _ = fs::write(Path::new(DEFAULT_DB).with_file_name(".gitignore"), "*\n");
        }
        Ok(store.clone())
    }

    async fn connect(&self) -> Result<Store> {
        let missing = || {
            Failure::bad_input(format!(
                "there is no project `{}` in {}; `probity projects` lists them",
                self.project, self.location
            ))
        };
        if !self.project.is_default() && self.location.is_missing() {
            return Err(missing());
        }
        let store = Store::open(&self.location).await?.within(Scope::of(&self.project));
        if self.project.is_default() || store.read().await?.allowance().await?.is_some() {
            Ok(store)
        } else {
            Err(missing())
        }
    }

    /// `None` if there is no such file: reading must not leave an empty database at a mistyped path.
    pub async fn open(&self) -> Result<Option<Store>> {
        if !self.location.is_missing() {
            return self.open_or_create().await.map(Some);
        }
        if !self.is_default() {
            terminal::warn(&format!("the database {} does not exist", self.location));
        }
        Ok(None)
    }

    pub async fn close(&self) {
        if let Some(store) = self.store.get() {
            store.close().await;
        }
    }

    /// Calls the server's handler in this process, with no socket.
    pub async fn send(&self, path: &str, request: Request) -> Result<Body> {
        let store = self.open().await?.ok_or_else(|| self.no_runs())?;
        let head = http::Request::builder().method(request.method()).uri(path);
        let request = head.body(match request {
            Request::Get => Body::empty(),
            Request::Post(bytes) => bytes.into(),
            Request::Job(body) => body,
        });
        let mut response =
            probity_server::answer_locally(Coordinator::local(store), request.map_err(Failure::bad_input)?)
                .await;
        match response.extensions_mut().remove::<Problem>() {
            None => Ok(response.into_body()),
            Some(problem) if problem.status == StatusCode::SERVICE_UNAVAILABLE => {
                Err(Failure::incomplete(problem.cause))
            }
            Some(problem) => Err(Failure::bad_input(problem.cause)),
        }
    }

    pub fn no_runs(&self) -> Failure {
        Failure::bad_input(format!(
            "there are no runs in {}; start one with `probity run FILE`",
            self.location
        ))
    }

    /// What a later command needs in order to find this database again.
    pub fn flag(&self) -> String {
        let from_environment = env("PROBITY_DB").and_then(|text| text.parse().ok());
        let is_implied =
            from_environment.map_or(self.is_default(), |location: Location| location == self.location);
        if is_implied && server_in_environment().is_none() {
            return project_flag(&self.project);
        }
        format!(" --db {}{}", shell_word(&self.location.to_string()), project_flag(&self.project))
    }

    fn is_default(&self) -> bool {
        self.location == Location::Sqlite(DEFAULT_DB.into())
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
