//! Probity's account of a provider's rate limits.
