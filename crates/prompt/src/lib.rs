//! Probity's prompt templates.
