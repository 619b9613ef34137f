//! Probity's bounds: arithmetic only.

mod wilson;

pub use wilson::*;
