//! Token counts, as tracing tools spell them.

use probity_domain::Usage;
use probity_provider::Json;

/// As in [`Usage`], the input includes what was read from a cache or written to one, and the output reasoning.
pub struct Counts {
    pub input: Option<u64>,
    pub cached: Option<u64>,
    pub cache_write: Option<u64>,
    pub output: Option<u64>,
    pub reasoning: Option<u64>,
}

impl Counts {
    pub fn usage(self) -> Option<Usage> {
        let (input, output) = (self.input?, self.output?);
        let (cached, cache_write) = (self.cached.unwrap_or(0), self.cache_write.unwrap_or(0));
        // Some tools pass on Anthropic's count of the input, which leaves the cache out.
        let input = if cached + cache_write > input { input + cached + cache_write } else { input };
        Some(Usage { input, output, cached, cache_write, reasoning: self.reasoning.unwrap_or(0).min(output) })
    }
}

/// OpenAI's two forms, LangChain's `usage_metadata` and Langfuse's `usageDetails`.
pub fn read(usage: Json) -> Option<Usage> {
    if !usage.get("input").is_null() {
        return of_langfuse(usage).usage();
    }
    let input = usage.first_of(&["prompt_tokens_details", "input_tokens_details", "input_token_details"]);
    let output =
        usage.first_of(&["completion_tokens_details", "output_tokens_details", "output_token_details"]);
    let counts = Counts {
        input: usage.first_of(&["prompt_tokens", "input_tokens"]).count(),
        cached: input.first_of(&["cached_tokens", "cache_read"]).count(),
        cache_write: input.first_of(&["cache_write_tokens", "cache_creation"]).count(),
        output: usage.first_of(&["completion_tokens", "output_tokens"]).count(),
        reasoning: output.first_of(&["reasoning_tokens", "reasoning"]).count(),
    };
    counts.usage()
}

/// It keeps each kind of token apart, as in `input` beside `input_cache_read`.
fn of_langfuse(usage: Json) -> Counts {
    let sum = |word: &str| {
        let named = usage.members().filter_map(|(name, count)| name.text().zip(count.count()));
        named.filter(|(name, _)| name.contains(word)).map(|(_, count)| count).reduce(u64::saturating_add)
    };
    Counts {
        input: sum("input"),
        cached: sum("cache_read").or_else(|| sum("cached")),
        cache_write: sum("cache_creation"),
        output: sum("output"),
        reasoning: sum("reasoning"),
    }
}

/// In US dollars. Tools write 0 for a model whose price they do not know.
pub fn cost(logged: Json) -> Option<f64> {
    logged.text()?.parse().ok().filter(|cost: &f64| cost.is_finite() && *cost > 0.0)
}
