//! Cases, and the sets of them that plans name. A set is stored once, and read a case at a time.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::fingerprint::fingerprint;

/// One input.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: String,
    pub variables: Map<String, Value>,
    /// By field path. Null says that the input lacks the field, so that any value is invented.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub expect: Map<String, Value>,
}

impl Case {
    /// As JSON. A rendered message takes at most an eighth of it.
    pub const MAX_BYTES: usize = 64 << 20;

    /// In a replay, the variable that holds what production answered. No template or rule can spell it.
    pub const PRODUCTION: &str = "$production";

    /// The same for cases that give a model the same input, whatever their ids.
    pub fn input(&self) -> String {
        let is_input = |name: &str| name != "id" && name != Self::PRODUCTION;
        fingerprint(&self.variables.iter().filter(|(name, _)| is_input(name)).collect::<BTreeMap<_, _>>())
    }

    /// A hash of its variables and labels.
    pub fn content(&self) -> String {
        fingerprint(&(BTreeMap::from_iter(&self.variables), BTreeMap::from_iter(&self.expect)))
    }
}

/// The one case of a campaign that lists none.
impl Default for Case {
    fn default() -> Self {
        Self { id: "default".to_owned(), variables: Map::new(), expect: Map::new() }
    }
}

/// Names a list of cases, without holding them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CaseSet {
    /// A hash of the cases with their ids, in order.
    pub id: String,
    /// How many of them are used, from the first.
    pub count: u64,
    /// A hash of the cases without their ids or order, for a revision.
    pub fingerprint: String,
}

impl CaseSet {
    pub fn of<'a>(cases: impl IntoIterator<Item = &'a Case>) -> Self {
        let mut hasher = CaseSetHasher::default();
        cases.into_iter().for_each(|case| hasher.add(&case.id, &case.content()));
        hasher.finish()
    }

    /// Whether it has no case but [`Case::default`], and so needs no storage.
    pub fn is_implied(&self) -> bool {
        static DEFAULT: LazyLock<CaseSet> = LazyLock::new(CaseSet::default);
        self.count == 0 || *self == *DEFAULT
    }
}

impl Default for CaseSet {
    fn default() -> Self {
        Self::of([&Case::default()])
    }
}

/// Works out a [`CaseSet`] as its cases go by, in 16 bytes for each.
#[derive(Default)]
pub struct CaseSetHasher {
    id: String,
    contents: Vec<Hash>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Hash(u128);

impl Serialize for Hash {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:032x}", self.0))
    }
}

impl CaseSetHasher {
    /// `content` is from [`Case::content`].
    pub fn add(&mut self, id: &str, content: &str) {
        self.id = fingerprint(&(&self.id, id, content));
        self.contents.push(Hash(u128::from_str_radix(content, 16).unwrap_or_default()));
    }

    pub fn finish(mut self) -> CaseSet {
        self.contents.sort_unstable();
        CaseSet { id: self.id, count: self.contents.len() as u64, fingerprint: fingerprint(&self.contents) }
    }
}
