//! Which database or server the flags and the environment name.

use probity_domain::ProjectName;

use super::{database::Database, project::project_in_environment, remote::Address};
use crate::{
    arguments::{DEFAULT_DB, Place, env, server_in_environment},
    failure::{Failure, Result},
};

/// A flag beats either variable, and `PROBITY_SERVER` beats `PROBITY_DB`.
impl Place {
    fn server_url(&self) -> Option<String> {
        self.server.clone().or_else(|| server_in_environment().filter(|_| self.db.is_none()))
    }

    pub fn address(&self) -> Result<Option<Address>> {
        self.server_url().map(|url| Address::new(&url, self.project()?, self.tls_ca.as_deref())).transpose()
    }

    pub fn required_address(&self) -> Result<Address> {
        self.address()?
            .ok_or_else(|| Failure::bad_input("this command needs --server URL, or PROBITY_SERVER"))
    }

    pub fn database(&self) -> Result<Database> {
        Ok(self.whole_database()?.in_project(self.project()?.unwrap_or_default()))
    }

    /// For a server, which has all projects.
    pub fn whole_database(&self) -> Result<Database> {
        Database::parse(self.db.clone().or_else(|| env("PROBITY_DB")).as_deref().unwrap_or(DEFAULT_DB))
    }

    fn project(&self) -> Result<Option<ProjectName>> {
        self.project.clone().map_or_else(project_in_environment, |project| Ok(Some(project)))
    }
}
