use serde::Serialize;
use sha2::{Digest, Sha256};

/// 128 bits of the SHA-256 of a value's JSON, in hex. Stored series depend on this staying as it is.
pub(crate) fn fingerprint(value: &impl Serialize) -> String {
    // Domain types have string keys only, so they always serialise.
    let json = serde_json::to_vec(value).unwrap_or_default();
    Sha256::digest(json).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}
