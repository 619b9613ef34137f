//! Token counts, as tracing tools spell them.

use probity_domain::Usage;
use probity_provider::Json;

/// From counts in which the input includes what was cached, and the output what was reasoning.
pub fn of(
    input: Option<u64>,
    output: Option<u64>,
    cached: Option<u64>,
    reasoning: Option<u64>,
) -> Option<Usage> {
    let (input, output) = (input?, output?);
    Some(Usage {
        input,
        output,
        cached: cached.unwrap_or(0).min(input),
        reasoning: reasoning.unwrap_or(0).min(output),
    })
}

/// OpenAI's two forms, LangChain's `usage_metadata` and Langfuse's `usageDetails`.
pub fn read(usage: Json) -> Option<Usage> {
    if !usage.get("input").is_null() {
        // Langfuse keeps each kind of token apart, as in `input` beside `input_cache_read`.
        let sum = |words: &[&str]| {
            let named = usage.members().filter_map(|(name, count)| name.text().zip(count.count()));
            named
                .filter(|(name, _)| words.iter().all(|word| name.contains(word)))
                .map(|(_, count)| count)
                .reduce(u64::saturating_add)
        };
        let cached = sum(&["input", "cache", "read"]).or_else(|| sum(&["input", "cached"]));
        return of(sum(&["input"]), sum(&["output"]), cached, sum(&["output", "reasoning"]));
    }
    let input = usage.first_of(&["prompt_tokens_details", "input_tokens_details", "input_token_details"]);
    let output =
        usage.first_of(&["completion_tokens_details", "output_tokens_details", "output_token_details"]);
    of(
        usage.first_of(&["prompt_tokens", "input_tokens"]).count(),
        usage.first_of(&["completion_tokens", "output_tokens"]).count(),
        input.first_of(&["cached_tokens", "cache_read"]).count(),
        output.first_of(&["reasoning_tokens", "reasoning"]).count(),
    )
}
