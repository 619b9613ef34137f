//! The shape of a campaign file. Other modules give it meaning, and find places in it by the same keys.

use std::{collections::BTreeMap, fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor, value::MapAccessDeserializer},
};

use crate::{
    conceal::names_a_secret,
    error::{CampaignError, quoted},
    expect::EXPECT,
};

/// The user's own JSON, which is taken from the document so that its numbers and key order survive.
pub(crate) type Verbatim = IgnoredAny;

/// Look entries up here, and take their order from the document.
pub(crate) type Named<T> = BTreeMap<String, T>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CampaignFile {
    pub name: Option<String>,
    #[serde(default)]
    pub endpoints: Named<EndpointEntry>,
    pub models: Option<Vec<TextOr<ModelEntry>>>,
    pub schema: Option<Verbatim>,
    pub schemas: Option<Named<Verbatim>>,
    pub prompt: Option<TextOr<PromptEntry>>,
    pub prompts: Option<Named<TextOr<PromptEntry>>>,
    pub cases: Option<Verbatim>,
    #[serde(default)]
    pub rules: Named<String>,
    #[serde(default)]
    pub grounded: Named<String>,
    #[serde(default)]
    pub evidence: Vec<EvidenceEntry>,
    pub accept: Option<Vec<String>>,
    pub trials: Option<u32>,
    pub repair: Option<u32>,
    pub require: Option<f64>,
    #[serde(default)]
    pub budget: BudgetEntry,
    pub draft: Option<String>,
    #[serde(default)]
    pub stop_early: bool,
    pub schedule: Option<String>,
    pub timezone: Option<String>,
    pub watch: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EndpointEntry {
    pub api: Option<String>,
    pub provider: Option<String>,
    pub base_url: Option<String>,
    pub key_env: Option<String>,
    #[serde(default)]
    pub headers: Named<TextOr<HeaderEntry>>,
    pub rpm: Option<u32>,
    pub tpm: Option<u64>,
    pub concurrency: Option<u32>,
    pub reuses_ids: Option<bool>,
    pub timeout: Option<String>,
    pub max_outage: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct HeaderEntry {
    pub env: String,
    pub prefix: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelEntry {
    pub id: String,
    pub name: Option<String>,
    pub mode: Option<String>,
    pub params: Option<Verbatim>,
    pub price: Option<PriceEntry>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PriceEntry {
    pub input: f64,
    pub output: f64,
}

/// Either `file` alone, or `user` with an optional `system`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PromptEntry {
    pub file: Option<String>,
    pub system: Option<TextOr<FileEntry>>,
    pub user: Option<TextOr<FileEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FileEntry {
    pub file: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EvidenceEntry {
    pub value: String,
    pub quote: String,
    pub source: String,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BudgetEntry {
    pub calls: Option<u64>,
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
    pub time: Option<String>,
}

/// A better answer than "unknown key" for a key that is not among `expected`, where there is one.
pub(crate) fn refused_key(key: &str, expected: &[&str]) -> Option<CampaignError> {
    if key == EXPECT {
        return Some(CampaignError::new("`expect` belongs to a case", "move it into an entry of `cases`"));
    }
    if names_a_secret(key) && !expected.contains(&"tokens") {
        return Some(pasted_key());
    }
    let is_param = ["temperature", "top_p", "max_tokens", "seed", "config"].contains(&key);
    is_param.then(|| {
        let help =
            "settings for the provider go under a model's `params`, as in `params: {temperature: 0.7}`";
        CampaignError::new(format!("unknown key {}", quoted(key)), help)
    })
}

pub(crate) fn pasted_key() -> CampaignError {
    CampaignError::new(
        "a key never goes in a campaign file",
        "keep it in an environment variable, and give that variable's name as the endpoint's `key_env`",
    )
}

/// A short form and a long one. An untagged enum would lose the long form's errors.
pub(crate) enum TextOr<T> {
    Text(String),
    Map(T),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextOrVisitor(PhantomData))
    }
}

struct TextOrVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for TextOrVisitor<T> {
    type Value = TextOr<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("text or a map")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(TextOr::Text(text.to_owned()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(TextOr::Map)
    }
}
