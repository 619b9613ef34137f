//! Probity's database migrations.
