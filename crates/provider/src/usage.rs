//! What the APIs that follow OpenAI's say of a call's tokens and cost, and what any API's total adds.

use probity_domain::Usage;

use crate::json::Json;

const TICKS_IN_A_DOLLAR: f64 = 1e10;

/// `input` and `output` are the API's names for the two counts.
pub fn read(usage: Json, input: &str, output: &str) -> Option<Usage> {
    let details = |name: &str| usage.get(&format!("{name}_details"));
    let (of_input, of_output) = (details(input), details(output));
    // Servers send a zero under one name beside the count under another.
    let most = |counts: &[Json]| counts.iter().filter_map(|count| count.count()).max().unwrap_or(0);
    let [deepseek, mistral, together, anthropic] =
        ["prompt_cache_hit_tokens", "num_cached_tokens", "cached_tokens", "cache_read_input_tokens"]
            .map(|name| usage.get(name));
    let parts = Usage {
        input: usage.get(input).count()?,
        output: usage.get(output).count()?,
        cached: most(&[of_input.get("cached_tokens"), deepseek, mistral, together, anthropic]),
        cache_write: most(&[of_input.get("cache_write_tokens"), usage.get("cache_creation_input_tokens")]),
        reasoning: most(&[of_output.get("reasoning_tokens"), usage.get("reasoning_tokens")]),
    };
    Some(with_total(parts, usage.get("total_tokens")))
}

/// Some servers count cached input or reasoning only in the total, beside the input and output.
pub fn with_total(mut usage: Usage, total: Json) -> Usage {
    let excess = total.count().unwrap_or(0).saturating_sub(usage.total());
    if excess == usage.cached + usage.cache_write && excess != usage.reasoning {
        usage.input += excess;
    } else {
        usage.output += excess;
        usage.reasoning = usage.reasoning.max(excess);
    }
    usage.cached = usage.cached.min(usage.input);
    usage.cache_write = usage.cache_write.min(usage.input - usage.cached);
    usage.reasoning = usage.reasoning.min(usage.output);
    usage
}

/// In US dollars, as OpenRouter, Perplexity, DeepInfra and xAI report it.
pub fn cost(usage: Json) -> Option<f64> {
    let amount = |value: Json| amount(&value.text()?);
    let places = [usage.get("cost"), usage.get("cost").get("total_cost"), usage.get("estimated_cost")];
    let ticks = || Some(amount(usage.get("cost_in_usd_ticks"))? / TICKS_IN_A_DOLLAR);
    let cost = places.into_iter().find_map(amount).or_else(ticks)?;
    // With the user's own key for the upstream, OpenRouter's `cost` is only its fee.
    match usage.get("is_byok").raw() {
        b"true" => Some(cost + amount(usage.get("cost_details").get("upstream_inference_cost"))?),
        _ => Some(cost),
    }
}

pub fn amount(written: &str) -> Option<f64> {
    written.parse().ok().filter(|amount| (0.0..1e15).contains(amount))
}
