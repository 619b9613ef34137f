//! What a command acts on. A database and a server both answer the REST API, so a command need not know which it has.

mod database;
mod place;
mod project;
mod remote;
mod request;

use axum::body::{Body, to_bytes};
use probity_domain::RunId;
use probity_queries::check_name;
use probity_report::RunSummary;
use serde::de::DeserializeOwned;

use self::remote::Remote;
pub use self::{
    database::{Database, shell_word},
    remote::{Address, CONNECT_TIMEOUT},
    request::Request,
};
use crate::{
    arguments::Place,
    failure::{Failure, Result},
};

pub enum Target {
    Database(Database),
    Server(Remote),
}

impl Target {
    pub fn of(place: &Place) -> Result<Self> {
        place.address()?.map_or_else(|| place.database().map(Self::Database), Self::server)
    }

    pub fn server(address: Address) -> Result<Self> {
        Remote::new(address).map(Self::Server)
    }

    pub fn is_server(&self) -> bool {
        matches!(self, Self::Server(_))
    }

    /// Whether it is a database that nothing has created yet.
    pub async fn is_missing(&self) -> Result<bool> {
        let Self::Database(database) = self else { return Ok(false) };
        Ok(database.open().await?.is_none())
    }

    pub async fn create_if_missing(&self) -> Result<()> {
        let Self::Database(database) = self else { return Ok(()) };
        database.open_or_create().await.map(drop)
    }

    /// The body of a successful answer.
    pub async fn send(&self, path: &str, request: Request) -> Result<Body> {
        match self {
            Self::Database(database) => database.send(path, request).await,
            Self::Server(remote) => remote.send(path, request).await,
        }
    }

    pub async fn call<T: DeserializeOwned>(&self, path: &str, request: Request) -> Result<T> {
        let body = to_bytes(self.send(path, request).await?, usize::MAX).await;
        let body =
            body.map_err(|error| Failure::Unreachable(format!("the answer from {self} broke off: {error}")))?;
        serde_json::from_slice(&body)
            .map_err(|error| Failure::bad_input(format!("{self} is not this version of Probity: {error}")))
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(path, Request::Get).await
    }

    pub async fn post<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(path, Request::Post(Vec::new())).await
    }

    /// A database that is not there has nothing to list, and no campaign to filter by.
    pub async fn list<T: DeserializeOwned>(&self, path: &str, campaign: Option<&str>) -> Result<Vec<T>> {
        if !self.is_missing().await? {
            return self.get(path).await;
        }
        campaign.iter().try_for_each(|name| check_name("campaign", name, &[]))?;
        Ok(Vec::new())
    }

    pub async fn or_latest(&self, id: Option<RunId>) -> Result<RunId> {
        if let Some(id) = id {
            return Ok(id);
        }
        let latest = self.get::<Vec<RunSummary>>("/api/v1/runs?limit=1").await?.pop();
        latest.map(|run| run.run).ok_or_else(|| match self {
            Self::Database(database) => database.no_runs(),
            Self::Server(_) => Failure::bad_input(format!("there are no runs at {self}")),
        })
    }

    pub async fn summary(&self, id: RunId) -> Result<RunSummary> {
        self.get(&format!("/api/v1/runs/{id}/summary")).await
    }

    /// What a later command needs in order to act on the same.
    pub fn flag(&self) -> String {
        match self {
            Self::Database(database) => database.flag(),
            Self::Server(remote) => remote.flag(),
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Database(database) => database.location.fmt(formatter),
            Self::Server(remote) => remote.address.base().fmt(formatter),
        }
    }
}
