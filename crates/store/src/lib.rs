//! Probity's storage on SQLite and Postgres.
