//! Compares a value with its label, under a campaign's `match`.
//!
//! `rules` says which rules hold where. `node` prepares both sides under them, so that a million comparisons of items
//! parse nothing twice. `pairing` finds which item of a list stands for which, and `walk` goes through the pairs and
//! counts what it sees.

mod amount;
mod node;
mod pairing;
mod rules;
mod text;
mod walk;

pub(crate) use node::{Column, Node, is_all_null, spelled};
pub use pairing::MAX_ITEMS;
pub(crate) use pairing::most_pairs;
pub use rules::Matching;
pub(crate) use rules::Scope;
pub(crate) use walk::{Counted, Difference, Walk};
