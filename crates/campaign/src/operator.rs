//! The endpoints that a server's worker offers. Its operator chooses them, and no campaign can.

use std::path::Path;

use probity_domain::Endpoint;

use crate::{
    Env,
    built_in::BUILT_INS,
    document::Document,
    endpoints::Catalogue,
    error::{CampaignError, Result, quoted},
    source::{MAX_FILE_MIB, Source},
};

/// Those in the `endpoints:` block of `file`, which may be a campaign, and each built-in whose key is set.
///
/// A built-in with no key is a server on this machine. It is taken for granted only `on_a_desk`: in a fleet,
/// a worker that lacks it would draw its trials away from those that have it.
pub fn worker_endpoints(file: Option<&Path>, on_a_desk: bool, env: Env) -> Result<Vec<Endpoint>> {
    let is_set = |variable: &str| env(variable).is_some_and(|key| !key.trim().is_empty());
    let (mut catalogue, mut endpoints) = (Catalogue::built_in(), Vec::new());
    if let Some(path) = file {
        let document = Document::by_extension(Source::read(path, MAX_FILE_MIB)?)?;
        let root = document.root();
        if !root.is_map() || root.entries().all(|(key, _)| key != "endpoints") {
            return Err(
                root.error("this file has no `endpoints:` block", "add one, or leave out `--endpoints`")
            );
        }
        let block = root.near("endpoints");
        catalogue = Catalogue::read(&block.read()?, block, false)?;
        for (name, at) in block.entries() {
            let endpoint = catalogue.resolve(name, env)?;
            if let Some(variable) = endpoint.key_env.as_deref().filter(|variable| !is_set(variable)) {
                let message = format!("endpoint {} needs a key, and {variable} is not set", quoted(name));
                return Err(at
                    .key_place()
                    .blame(CampaignError::new(message, format!("`export {variable}=…` for this process"))));
            }
            endpoints.push(endpoint);
        }
    }
    for built_in in BUILT_INS {
        let is_pointed_at = built_in.address_env.as_ref().is_some_and(|variable| is_set(variable.name));
        if built_in.key_env.map_or(on_a_desk || is_pointed_at, is_set)
            && endpoints.iter().all(|endpoint| endpoint.name != built_in.name)
        {
            endpoints.push(catalogue.resolve(built_in.name, env)?);
        }
    }
    Ok(endpoints)
}

/// Where the environment puts a built-in endpoint now.
pub fn built_in_endpoint(name: &str, env: Env) -> Result<Endpoint> {
    Catalogue::built_in().resolve(name, env)
}
