//! A scriptable LLM provider for Probity's tests, benchmarks and demo.
