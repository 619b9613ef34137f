//! The `endpoints:` block, laid over the built-in endpoints.

use std::collections::BTreeMap;

use probity_domain::{Api, Ceilings, Endpoint};
use url::Url;

use crate::{
    Env,
    built_in::{BUILT_INS, BuiltIn},
    conceal::{is_variable_name, names_a_secret},
    document::Cursor,
    error::{CampaignError, Result, listed, nearest, quoted, unsupported},
    file::{EndpointEntry, Named},
    values,
};

/// APIs of the campaign format that this build does not speak.
const UNSUPPORTED_APIS: &[&str] = &["responses", "anthropic", "gemini", "bedrock"];
const EXAMPLE_URL: &str = "http://127.0.0.1:8080/v1";

/// Every endpoint that a model may name.
pub(crate) struct Catalogue {
    listings: BTreeMap<String, Listing>,
    on_server: bool,
}

struct Listing {
    endpoint: Endpoint,
    /// Set while the address is still the built-in's, and so follows its variable.
    built_in: Option<&'static BuiltIn>,
}

impl Catalogue {
    pub(crate) fn built_in() -> Self {
        let listings =
            BUILT_INS.iter().map(|built_in| (built_in.name.to_owned(), Listing::built_in(built_in)));
        Self { listings: listings.collect(), on_server: false }
    }

    pub(crate) fn read(entries: &Named<EndpointEntry>, block: Cursor, on_server: bool) -> Result<Self> {
        let mut listings = if on_server { BTreeMap::new() } else { Self::built_in().listings };
        for (name, at) in block.entries() {
            if let Some(entry) = entries.get(name) {
                listings.insert(name.to_owned(), Listing::read(name, entry, at, on_server)?);
            }
        }
        Ok(Self { listings, on_server })
    }

    /// The environment is read only here, so a bad variable of an unused endpoint harms nobody.
    pub(crate) fn resolve(&self, name: &str, env: Env) -> Result<Endpoint> {
        let Some(listing) = self.listings.get(name) else {
            return if self.on_server { Ok(Endpoint::unbound(name)) } else { Err(self.unknown(name)) };
        };
        let mut endpoint = listing.endpoint.clone();
        if let Some(variable) = listing.built_in.and_then(|built_in| built_in.address_env.as_ref())
            && let Some(address) = env(variable.name).filter(|address| !address.trim().is_empty())
        {
            let subject = format!("the environment variable {}", variable.name);
            endpoint.base_url = base_url(&(variable.to_base_url)(address.trim()), &subject)?;
        }
        Ok(endpoint)
    }

    fn unknown(&self, name: &str) -> CampaignError {
        let names: Vec<_> = self.listings.keys().map(String::as_str).collect();
        let define =
            format!("start the model with one of {}, or add an entry under `endpoints:`", listed(&names));
        if UNSUPPORTED_APIS.contains(&name) {
            return unsupported(&format!("the built-in endpoint `{name}`"), &define);
        }
        let help = nearest(name, &names).map_or(define, |near| format!("did you mean {}?", quoted(near)));
        CampaignError::new(format!("unknown endpoint {}", quoted(name)), help)
    }
}

impl Listing {
    fn built_in(built_in: &'static BuiltIn) -> Self {
        let mut endpoint = Endpoint::new(built_in.name, built_in.api, built_in.base_url);
        endpoint.declared = false;
        endpoint.key_env = built_in.key_env.map(str::to_owned);
        Self { endpoint, built_in: Some(built_in) }
    }

    fn read(name: &str, entry: &EndpointEntry, at: Cursor, on_server: bool) -> Result<Self> {
        if values::name(name, "an endpoint's name", &at.key_place())? != name || name.contains(':') {
            let help = "leave out colons and outer spaces: a model's id is split at its first colon";
            return Err(at.error(format!("{} cannot be an endpoint's name", quoted(name)), help));
        }
        let api = entry.api.as_deref().map(|text| api(text, at.near("api"))).transpose()?;
        let mut listing = match (&entry.base_url, BUILT_INS.iter().find(|built_in| built_in.name == name)) {
            // Starts afresh, so that a built-in's key never goes to an address that the file chose.
            (Some(address), _) => {
                let blame = |error| at.near("base_url").place().blame(error);
                let address = base_url(address, "`base_url`").map_err(blame)?;
                Self { endpoint: Endpoint::new(name, Api::Openai, &address), built_in: None }
            }
            (None, _) if on_server && api.is_none() => {
                Self { endpoint: Endpoint::unbound(name), built_in: None }
            }
            (None, Some(built_in)) => Self::built_in(built_in),
            (None, None) => {
                let help = format!("add its address, such as `base_url: {EXAMPLE_URL}`");
                return Err(at.error(format!("endpoint {} has no `base_url`", quoted(name)), help));
            }
        };
        let endpoint = &mut listing.endpoint;
        endpoint.api = api.unwrap_or(endpoint.api);
        if let Some(variable) = &entry.key_env {
            endpoint.key_env = Some(key_env(variable, at.near("key_env"))?);
        }
        endpoint.ceilings = Ceilings {
            rpm: values::positive(entry.rpm, "rpm", at)?,
            tpm: values::positive(entry.tpm, "tpm", at)?,
            concurrency: values::positive(entry.concurrency, "concurrency", at)?,
        };
        endpoint.reuses_ids = entry.reuses_ids.unwrap_or(endpoint.reuses_ids);
        endpoint.timeout =
            values::duration(entry.timeout.as_deref(), "timeout", at)?.unwrap_or(endpoint.timeout);
        endpoint.max_outage =
            values::duration(entry.max_outage.as_deref(), "max_outage", at)?.unwrap_or(endpoint.max_outage);
        Ok(listing)
    }
}

fn api(text: &str, at: Cursor) -> Result<Api> {
    if UNSUPPORTED_APIS.contains(&text) {
        let help = "use the provider's OpenAI-compatible address, with `api: openai`";
        return Err(at.place().blame(unsupported(&format!("the `{text}` API"), help)));
    }
    values::choice(text, "API", Api::ALL, Api::name, at)
}

fn key_env(text: &str, at: Cursor) -> Result<String> {
    if is_variable_name(text) {
        return Ok(text.to_owned());
    }
    Err(at.key_place().error(
        "`key_env` must be the name of an environment variable",
        "write the bare name, such as `LAB_KEY`, with no `$`; the key itself never goes in the file",
    ))
}

/// The messages leave the address out, as it may hold a password.
fn base_url(text: &str, subject: &str) -> Result<String> {
    let refuse = |fault: &str, help: &str| Err(CampaignError::new(format!("{subject} {fault}"), help));
    let parsed = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let Some(mut url) = parsed.filter(|_| !text.contains(['{', '}'])) else {
        return refuse(
            "is not an http or https address",
            &format!("write it out in full, such as {EXAMPLE_URL}"),
        );
    };
    if !url.username().is_empty()
        || url.password().is_some()
        || url.query_pairs().any(|(name, _)| names_a_secret(&name))
    {
        return refuse(
            "holds credentials",
            "remove them, and name the variable that holds the key in `key_env`",
        );
    }
    if url.fragment().is_some() {
        return refuse("has a `#` fragment", "remove the `#` and what follows it");
    }
    let path = url.path().trim_end_matches('/').to_owned();
    if path.ends_with("/chat/completions") {
        return refuse("ends in /chat/completions", "remove that part: Probity adds it to the base address");
    }
    url.set_path(&path);
    Ok(url.as_str().trim_end_matches('/').to_owned())
}
