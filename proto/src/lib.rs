//! Probity's gRPC contract, and the conversions between its messages and the domain's types.
//!
//! `encode` makes a message of a domain type, and `decode` checks a message as it makes the type again. `details` does
//! both for what a grade says of lists and values.

#![expect(clippy::large_enum_variant, reason = "the large variant, an answer, is also the usual one")]

mod decode;
mod details;
mod encode;

pub use decode::Malformed;

tonic::include_proto!("probity.v1");

/// A worker splits its results so that no check-in is larger.
pub const MAX_CHECKIN_BYTES: usize = 8 << 20;
/// Room for the largest plan, case or file.
pub const MAX_DOCUMENT_BYTES: usize = 128 << 20;
