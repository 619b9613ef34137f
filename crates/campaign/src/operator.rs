//! The endpoints that a server's worker offers. Its operator chooses them, and no campaign can.

use std::path::Path;

use probity_domain::Endpoint;

use crate::{
    Env,
    built_in::BuiltIn,
    document::Document,
    endpoints::Catalogue,
    error::{Result, quoted},
    values,
};

/// Those in the `endpoints:` block of `file`, which may be a campaign, and each built-in whose key is set.
///
/// A local server needs no key. Unless one of its variables is set, it is offered only with
/// `assume_local`. In a fleet, a worker without that server would take trials from the workers that have it.
pub fn worker_endpoints(file: Option<&Path>, assume_local: bool, env: Env) -> Result<Vec<Endpoint>> {
    let is_set = |variable: &str| values::variable(variable, env).is_some();
    let (mut catalogue, mut endpoints) = (Catalogue::built_in(), Vec::new());
    if let Some(path) = file {
        let document = Document::read(path)?;
        let root = document.root();
        let no_block =
            || root.error("this file has no `endpoints:` block", "add one, or leave out `--endpoints`");
        let block = root.get("endpoints").ok_or_else(no_block)?;
        catalogue = Catalogue::read(&block.read()?, block, false)?;
        for (name, at) in block.entries() {
            let endpoint = catalogue.resolve(name, env).map_err(|error| at.key_place().blame(error))?;
            if let Some(variable) = endpoint.secrets().find(|variable| !is_set(variable)) {
                let message = format!("endpoint {} needs a key, and {variable} is not set", quoted(name));
                return Err(at.key_place().error(message, format!("`export {variable}=…` for this process")));
            }
            endpoints.push(endpoint);
        }
    }
    for built_in in BuiltIn::all() {
        let name = built_in.provider.name();
        let is_assumed = built_in.is_local() && (assume_local || built_in.address_env.is_some_and(is_set));
        if (is_assumed || built_in.key_env.is_some_and(is_set))
            && endpoints.iter().all(|endpoint| endpoint.name != name)
        {
            endpoints.push(catalogue.resolve(name, env)?);
        }
    }
    Ok(endpoints)
}

/// Where the environment puts a built-in endpoint now.
pub fn built_in_endpoint(name: &str, env: Env) -> Result<Endpoint> {
    Catalogue::built_in().resolve(name, env)
}
