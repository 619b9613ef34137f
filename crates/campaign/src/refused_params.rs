//! `params` that a provider is likely to refuse or ignore.

use probity_domain::{Endpoint, Model, Provider};
use probity_provider::protocol;

use crate::{built_in::dialect, error::quoted};

/// One sentence for each, with the fix.
pub(crate) fn of(model: &Model, endpoint: &Endpoint) -> Vec<String> {
    let (Some(api), provider) = dialect(endpoint) else { return Vec::new() };
    let causes = protocol(api).likely_refusals(model, provider, &endpoint.headers);
    let name = quoted(&model.name);
    let refusals = causes.into_iter().map(|cause| format!("{name} is likely to be refused, as {cause}"));
    let is_lost = provider == Some(Provider::Ollama) && model.params.contains_key("max_completion_tokens");
    let lost = is_lost.then(|| {
        format!("{name} has no output cap, as Ollama ignores `max_completion_tokens`; write `max_tokens`")
    });
    refusals.chain(lost).collect()
}
