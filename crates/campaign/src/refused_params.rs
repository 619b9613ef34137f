//! `params` that a provider is likely to refuse or ignore, by its SDK and its API reference.

use probity_domain::{Api, Endpoint, Header, Mode, Model, Provider};
use serde_json::Value;

use crate::{built_in::dialect, error::quoted};

/// The last version of Anthropic's API that has sampling parameters.
const OLD_VERSION: &str = "2023-06-01";
const OUTPUT_CAPS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

/// One sentence for each, with the fix.
pub(crate) fn of(model: &Model, endpoint: &Endpoint) -> Vec<String> {
    let (Some(api), provider) = dialect(endpoint) else { return Vec::new() };
    let is_openai_reasoning = matches!(api, Api::Openai | Api::Responses)
        && matches!(provider, None | Some(Provider::Openai | Provider::Azure))
        && is_openai_reasoning_model(&model.id);
    let causes = [
        output_cap(model, api, provider, is_openai_reasoning),
        chat_field_in_responses(model).filter(|_| api == Api::Responses),
        sampling_while_reasoning(model).filter(|_| is_openai_reasoning),
        thinking(model).filter(|_| matches!(api, Api::Anthropic | Api::Bedrock)),
        claude_sampling(model, api, endpoint),
    ];
    let name = quoted(&model.name);
    let refusals =
        causes.into_iter().flatten().map(|cause| format!("{name} is likely to be refused, as {cause}"));
    let is_lost = provider == Some(Provider::Ollama) && model.params.contains_key("max_completion_tokens");
    let lost = is_lost.then(|| {
        format!("{name} has no output cap, as Ollama ignores `max_completion_tokens`; write `max_tokens`")
    });
    refusals.chain(lost).collect()
}

fn output_cap(
    model: &Model,
    api: Api,
    provider: Option<Provider>,
    is_openai_reasoning: bool,
) -> Option<String> {
    let (taken, refuser): (&[&str], _) = match (api, provider) {
        (Api::Responses, _) => (&["max_output_tokens"], "the Responses API has".to_owned()),
        (Api::Openai, _) if is_openai_reasoning => {
            (&["max_completion_tokens"], "OpenAI's reasoning models take".to_owned())
        }
        (Api::Openai, Some(Provider::Mistral)) => (&["max_tokens"], "Mistral has".to_owned()),
        (Api::Openai, Some(Provider::Openai | Provider::Azure)) => {
            (&["max_completion_tokens", "max_tokens"], "Chat Completions has".to_owned())
        }
        (Api::Openai, _) => return None,
        (Api::Anthropic | Api::Gemini | Api::Bedrock, _) => (&["max_tokens"], format!("the `{api}` API has")),
    };
    let key = OUTPUT_CAPS.into_iter().find(|key| !taken.contains(key) && model.params.contains_key(*key))?;
    Some(format!("{refuser} no `{key}`; write `{}`", taken[0]))
}

fn chat_field_in_responses(model: &Model) -> Option<String> {
    let fields = [
        ("response_format", "use a `mode`"),
        ("reasoning_effort", "write `reasoning: {effort: …}`"),
        ("seed", "remove it"),
        ("stop", "remove it"),
    ];
    let (key, fix) = fields.into_iter().find(|(key, _)| model.params.contains_key(*key))?;
    Some(format!("the Responses API has no `{key}`; {fix}"))
}

/// Of ids such as `o3-mini`, `gpt-5.2` and `ft:o4-mini:team`.
fn is_openai_reasoning_model(id: &str) -> bool {
    let id = id.strip_prefix("ft:").unwrap_or(id);
    let generation =
        |prefix: &str| id.strip_prefix(prefix)?.split(['-', '.', ':']).next()?.parse::<u8>().ok();
    // Azure writes GPT-3.5 as `gpt-35`.
    generation("o").is_some() || generation("gpt-").is_some_and(|generation| (5..35).contains(&generation))
}

/// From GPT-5.1 on, a model may have its reasoning off by default, so only a stated effort tells.
fn sampling_while_reasoning(model: &Model) -> Option<String> {
    let effort =
        model.params.get("reasoning_effort").or_else(|| model.params.get("reasoning")?.get("effort"));
    let always_reasons = model.id.starts_with('o') || model.id == "gpt-5" || model.id.starts_with("gpt-5-");
    let reasons = effort.map_or(always_reasons && !model.id.contains("chat"), |effort| effort != "none");
    let is_set = |key: &&str| model.setting(key).and_then(Value::as_f64).is_some_and(|value| value != 1.0);
    let key = ["temperature", "top_p"].into_iter().find(is_set).filter(|_| reasons)?;
    Some(format!("OpenAI takes no `{key}` while a model reasons; remove it"))
}

/// Thinking with a budget. The adaptive kind allows a forced tool.
fn thinking(model: &Model) -> Option<String> {
    let on_bedrock = || model.params.get("additionalModelRequestFields")?.get("thinking");
    let thinking =
        model.params.get("thinking").or_else(on_bedrock).filter(|thinking| thinking["type"] == "enabled")?;
    let choice = model.params.get("tool_choice").map_or(&Value::Null, |choice| &choice["type"]);
    if model.mode == Mode::Tool || choice == "any" || choice == "tool" {
        return Some("Claude cannot be forced to call a tool while `thinking` is enabled; use `mode: schema`, or remove it".to_owned());
    }
    let (cap, budget) = model.output_cap().zip(thinking["budget_tokens"].as_u64())?;
    (cap <= budget).then(|| {
        "`max_tokens` must be above `thinking.budget_tokens`, which it includes; raise it".to_owned()
    })
}

fn claude_sampling(model: &Model, api: Api, endpoint: &Endpoint) -> Option<String> {
    let is_old_version = |header: &Header| header.name == "anthropic-version" && header.text == OLD_VERSION;
    let takes_none = api == Api::Anthropic && !endpoint.headers.iter().any(is_old_version);
    let has_none = matches!(api, Api::Anthropic | Api::Bedrock) && is_claude_after_4_6(&model.id);
    let is_refused = |key: &&str| {
        model.setting(key).and_then(Value::as_f64).is_some_and(|value| {
            let is_tolerated =
                *key == "temperature" && value == 1.0 || key.ends_with(['p', 'P']) && value >= 0.99;
            takes_none || has_none && !is_tolerated
        })
    };
    let key = ["temperature", "top_p", "topP", "top_k"].into_iter().find(is_refused)?;
    Some(if has_none {
        format!("Claude models after 4.6 take no `{key}`; remove it")
    } else {
        format!(
            "Anthropic's current API has no `{key}`; remove it, or give the endpoint \
             `headers: {{anthropic-version: {OLD_VERSION}}}`"
        )
    })
}

/// Of ids such as `claude-3-5-haiku-20241022` and `us.anthropic.claude-opus-4-7-v1:0`.
fn is_claude_after_4_6(id: &str) -> bool {
    let parts = id.split_once("claude-").map_or("", |(_, rest)| rest).split(['-', '.', '@']);
    // A date does not fit in a byte.
    parts.filter_map(|part| part.parse::<u8>().ok()).take(2).gt([4, 6])
}
