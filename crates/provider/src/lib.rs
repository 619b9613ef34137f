//! One call to an LLM provider, and what its reply means.
