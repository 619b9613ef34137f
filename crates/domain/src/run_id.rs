use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Crockford's base 32, which leaves out the letters that are read as digits.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const LENGTH: usize = 8;
const BITS: usize = 5 * LENGTH;

/// A run's name: eight characters, the first a letter so that a spreadsheet never takes it for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, ToSchema)]
#[serde(into = "String", try_from = "String")]
#[schema(value_type = String)]
pub struct RunId(pub i64);

impl RunId {
    pub fn from_random(bits: u64) -> Self {
        Self((bits >> (64 - BITS) | 1 << (BITS - 1)) as i64)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits =
            (0..LENGTH).rev().map(|place| char::from(ALPHABET[(self.0 >> (5 * place) & 31) as usize]));
        formatter.pad(&digits.collect::<String>())
    }
}

impl FromStr for RunId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digit = |byte: u8| ALPHABET.iter().position(|known| *known == byte.to_ascii_lowercase());
        Some(text.trim())
            .filter(|text| text.len() == LENGTH)
            .and_then(|text| text.bytes().try_fold(0, |id, byte| Some(id << 5 | digit(byte)? as i64)))
            .map(Self)
            .ok_or_else(|| "a run id is eight letters and digits, as `probity runs` lists them".to_owned())
    }
}

impl From<RunId> for String {
    fn from(id: RunId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for RunId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_reads_back_in_either_case_and_starts_with_a_letter() {
        assert_eq!(RunId::from_random(0).to_string(), "g0000000");
        let id = RunId::from_random(0x1234_5678_9abc_def0);
        assert_eq!(id.to_string().to_uppercase().parse(), Ok(id));
        assert!("g000".parse::<RunId>().is_err() && "g000000!".parse::<RunId>().is_err());
    }
}
