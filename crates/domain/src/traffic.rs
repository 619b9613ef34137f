//! Which live calls a campaign holds to its contract, and what became of the records that arrived.

use std::{collections::BTreeMap, fmt};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::named_enum;

/// A call matches if, for every key, one of its values fits one of that key's patterns.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic(pub BTreeMap<String, Vec<String>>);

impl Traffic {
    pub const SERVICE: &str = "service";
    pub const SPAN: &str = "span";
    pub const PROMPT: &str = "prompt";
    pub const MODEL: &str = "model";
    pub const MAX_KEYS: usize = 20;
    pub const MAX_PATTERNS: usize = 100;

    /// The keys that a call does not fit. `values` gives its values for a key.
    pub fn misfits<'a>(&self, values: impl Fn(&str) -> Vec<&'a str>) -> Vec<&str> {
        let keys = self.0.keys().map(String::as_str);
        keys.filter(|key| !values(key).iter().any(|value| self.allows(key, value))).collect()
    }

    pub fn allows(&self, key: &str, value: &str) -> bool {
        self.0.get(key).is_none_or(|patterns| patterns.iter().any(|pattern| fits(pattern, value)))
    }
}

/// `service checkout, model gpt-4o or gpt-4.1`.
impl fmt::Display for Traffic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys =
            Vec::from_iter(self.0.iter().map(|(key, patterns)| format!("{key} {}", patterns.join(" or "))));
        formatter.write_str(&if keys.is_empty() { "every call".to_owned() } else { keys.join(", ") })
    }
}

/// `*` stands for any text.
fn fits(pattern: &str, value: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == value };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = value.strip_prefix(first).and_then(|value| value.strip_suffix(last));
    between
        .and_then(|left| middle.split('*').try_fold(left, |left, piece| Some(left.split_once(piece)?.1)))
        .is_some()
}

/// Records of one origin that met the same end.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Arrival {
    /// Empty where the records have none, here and in the next three.
    pub service: String,
    pub span: String,
    pub model: String,
    pub campaign: String,
    pub result: ArrivalResult,
    /// Of the latest, where it was not graded.
    pub why: Option<String>,
    pub count: u64,
    #[schema(value_type = String, format = DateTime)]
    pub last_at: Timestamp,
}

named_enum! {
    pub enum ArrivalResult {
        /// No campaign matches the call, and it carries no contract.
        Unmatched,
        /// Counted, and kept out of the rate.
        Unmeasured,
        /// It was counted before.
        Repeat,
        Graded,
        /// A span or a log record that is no model call.
        NoModelCall,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_fits_the_whole_value_and_a_star_any_text() {
        let fitting =
            [("a", "a"), ("a*", "abc"), ("*c", "abc"), ("*", ""), ("a*b*c", "a-b-c"), ("a*a", "aa")];
        assert!(fitting.iter().all(|(pattern, value)| fits(pattern, value)));
        let others = [("a", "ab"), ("a", "A"), ("a*", "ba"), ("a*b*c", "a-c"), ("a*a", "a")];
        assert!(!others.iter().any(|(pattern, value)| fits(pattern, value)));
    }
}
