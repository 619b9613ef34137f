//! Probity's gates: text in, outcome out.
