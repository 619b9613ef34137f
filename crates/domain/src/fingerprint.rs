use serde::Serialize;
use sha2::{Digest, Sha256};

/// 64 bits of the SHA-256 of some bytes: enough to tell apart the answers of one cell.
pub fn short_hash(parts: &[&[u8]]) -> i64 {
    let hasher = parts.iter().fold(Sha256::new(), |hasher, part| {
        hasher.chain_update((part.len() as u64).to_le_bytes()).chain_update(part)
    });
    hasher.finalize().iter().take(8).fold(0, |hash, byte| hash << 8 | i64::from(*byte))
}

/// 128 bits of the SHA-256 of a value's JSON, in hex. Stored series depend on this staying as it is.
pub(crate) fn fingerprint(value: &impl Serialize) -> String {
    // Domain types have string keys only, so they always serialise.
    let json = serde_json::to_vec(value).unwrap_or_default();
    Sha256::digest(json).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
}
