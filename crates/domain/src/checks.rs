use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::MatchRule;

/// Gate C for every case of a plan. Each case adds its own [`Case::expect`](crate::Case::expect).
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Checks {
    pub rules: Vec<Rule>,
    pub grounded: Vec<Grounded>,
    pub evidence: Vec<Evidence>,
    /// By field path. Left out where it is empty, so that it is then no part of a revision.
    #[serde(rename = "match", skip_serializing_if = "BTreeMap::is_empty")]
    pub matching: BTreeMap<String, MatchRule>,
}

impl Checks {
    /// The variables in which `grounded` and `evidence` look for text.
    pub fn sources(&self) -> impl Iterator<Item = &String> {
        let grounded = self.grounded.iter().map(|check| &check.source);
        grounded.chain(self.evidence.iter().map(|check| &check.source))
    }
}

/// CEL over `output`, `case` and `now`, which must come out true.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rule {
    pub name: String,
    pub expression: String,
}

/// The text of the field `field` must occur in the case's variable `source`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grounded {
    pub field: String,
    pub source: String,
}

/// The field `value` needs a quote in the field `quote`, which must occur in the case's variable `source`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub value: String,
    pub quote: String,
    pub source: String,
}
