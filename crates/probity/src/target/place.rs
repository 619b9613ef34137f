//! Which database or server the flags and the environment name.

use super::{database::Database, remote::Address};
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
        self.server_url().map(|url| Address::new(&url, self.tls_ca.as_deref())).transpose()
    }

    pub fn required_address(&self) -> Result<Address> {
        self.address()?
            .ok_or_else(|| Failure::bad_input("this command needs --server URL, or PROBITY_SERVER"))
    }

    pub fn database(&self) -> Result<Database> {
        Database::parse(self.db.clone().or_else(|| env("PROBITY_DB")).as_deref().unwrap_or(DEFAULT_DB))
    }
}
