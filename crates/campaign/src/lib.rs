//! Reads a Probity campaign file into a validated plan.
