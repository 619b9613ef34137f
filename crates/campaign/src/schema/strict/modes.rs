//! The modes that a provider lacks, or has only in part.

use probity_domain::{Mode, Model, Provider};

pub(super) struct Gap {
    provider: Provider,
    modes: &'static [Mode],
    concerns: fn(&Model) -> bool,
    pub is_rejected: bool,
    pub words: &'static str,
}

pub(super) fn gaps(provider: Provider, model: &Model) -> impl Iterator<Item = &'static Gap> {
    GAPS.iter().filter(move |gap| {
        gap.provider == provider && gap.modes.contains(&model.mode) && (gap.concerns)(model)
    })
}

const STRICT: &[Mode] = &[Mode::Schema, Mode::Tool];
const NO_FORCED_TOOL: &str =
    "this model cannot be forced to call a tool, by LiteLLM's model list; use `mode: schema`";

#[rustfmt::skip]
const GAPS: &[Gap] = &[
    refused(Provider::Deepseek, &[Mode::Schema], any, "deepseek has no such mode, by its users' reports; use `mode: json` or `mode: tool`"),
    refused(Provider::Deepseek, &[Mode::Tool], |model| model.id.contains("reasoner"), "deepseek's reasoning models refuse a forced tool; use `mode: json`"),
    partial(Provider::Deepseek, &[Mode::Tool], |model| !model.id.contains("reasoner"), "deepseek refuses a forced tool while a model reasons"),
    refused(Provider::Anthropic, &[Mode::Tool], lacks_forced_tools, NO_FORCED_TOOL),
    refused(Provider::Bedrock, &[Mode::Tool], lacks_forced_tools, NO_FORCED_TOOL),
    partial(Provider::Bedrock, STRICT, any, "bedrock has this mode for some models only, and a new schema can take minutes to compile"),
    partial(Provider::Groq, STRICT, any, "groq enforces a schema for selected models only"),
    partial(Provider::Openrouter, &[Mode::Json, Mode::Schema, Mode::Tool], routes_anywhere, "openrouter drops the mode where an upstream lacks it; set `params: {provider: {require_parameters: true}}`"),
    partial(Provider::Ollama, &[Mode::Tool], any, "ollama cannot force a tool call, so an answer in text fails; use `mode: schema`"),
    partial(Provider::Ollama, &[Mode::Json, Mode::Schema], |model| model.id.ends_with("cloud"), "ollama's cloud has no structured outputs; use a local model, or `mode: prompt`"),
    partial(Provider::Llamacpp, &[Mode::Tool], any, "llamacpp calls tools only if its server runs with `--jinja`"),
    partial(Provider::Llamacpp, &[Mode::Schema], any, "llamacpp does not show the model the schema; a prompt can, with `{{ schema }}`"),
];

fn any(_: &Model) -> bool {
    true
}

fn lacks_forced_tools(model: &Model) -> bool {
    let families = ["opus-5-5", "sonnet-5-5", "fable-5-1", "fable-5-2", "mythos-5-1", "mythos-5-2"];
    families.iter().any(|family| model.id.contains(family))
}

fn routes_anywhere(model: &Model) -> bool {
    model.params.get("provider").is_none_or(|routing| routing["require_parameters"] != true)
}

const fn refused(
    provider: Provider,
    modes: &'static [Mode],
    concerns: fn(&Model) -> bool,
    words: &'static str,
) -> Gap {
    Gap { provider, modes, concerns, is_rejected: true, words }
}

const fn partial(
    provider: Provider,
    modes: &'static [Mode],
    concerns: fn(&Model) -> bool,
    words: &'static str,
) -> Gap {
    Gap { provider, modes, concerns, is_rejected: false, words }
}
