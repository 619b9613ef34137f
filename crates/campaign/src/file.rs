//! The shape of a campaign file. Other modules give it meaning, and find places in it by the same keys.
//!
//! Editors show the fields' comments to users, through [`crate::editor_schema`].

pub(crate) mod hints;

use std::collections::BTreeMap;

use probity_domain::{Api, Draft, Identity, Mode, PerturbationKind, Plan, Provider, Wrapping};
use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Map, Value};

use self::hints::{CaseSource, Choice, MatchEntry, Names, Scalar, SchemaSource, ToolSource};
use crate::{
    conceal::names_a_secret,
    error::{CampaignError, quoted},
};

/// The two keys of a case that have a meaning of their own.
pub(crate) const ID: &str = "id";
pub(crate) const EXPECT: &str = "expect";

/// The user's own JSON, which is taken from the document so that its numbers and key order survive.
pub(crate) type Verbatim = IgnoredAny;

/// Look entries up here, and take their order from the document.
pub(crate) type Named<T> = BTreeMap<String, T>;

/// What Probity measures: every model, with every schema version and every prompt version.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Probity campaign")]
pub(crate) struct CampaignFile {
    /// What reports call the campaign. Default: the file's stem.
    #[schemars(with = "Option<Scalar>")]
    pub name: Option<String>,
    /// Providers' addresses, by name. An entry with a built-in's name adjusts that endpoint.
    #[serde(default)]
    pub endpoints: Named<EndpointEntry>,
    /// The models to call, each as `ENDPOINT:MODEL` or as a map with an `id`.
    pub models: Option<Vec<TextOr<ModelEntry>>>,
    /// The path of a price map in LiteLLM's form, for the models that have no `price`.
    pub prices: Option<String>,
    /// The contract: the path of a JSON Schema, one written inline, or `pydantic` or `zod` with `FILE:NAME`.
    #[schemars(with = "Option<SchemaSource>")]
    pub schema: Option<Verbatim>,
    /// Several contracts, by version name, in place of `schema`.
    #[schemars(with = "Option<Named<SchemaSource>>")]
    pub schemas: Option<Named<Verbatim>>,
    /// The schema that models are sent and shown, where it differs from `schema`, which still grades the answers.
    #[schemars(with = "Option<SchemaSource>")]
    pub sent_schema: Option<Verbatim>,
    /// Tools to offer, in place of `schema`: a list as OpenAI, Anthropic or MCP write it, or the path of one.
    #[schemars(with = "Option<ToolSource>")]
    pub tools: Option<Verbatim>,
    /// `auto`, `required`, `none`, or the name of the tool that must be called. Default: `auto`.
    #[schemars(with = "Option<TextOr<Map<String, Value>>>")]
    pub tool_choice: Option<Verbatim>,
    /// A Jinja template over a case's variables and `schema`: text, a `file`, `user` and `system`, or `messages`.
    pub prompt: Option<TextOr<PromptEntry>>,
    /// Several prompts, by version name, in place of `prompt`.
    pub prompts: Option<Named<TextOr<PromptEntry>>>,
    /// The inputs: a list of maps of variables, the path of a table or a JSONL, JSON or YAML file, or `files`.
    #[schemars(with = "Option<CaseSource>")]
    pub cases: Option<Verbatim>,
    /// The path of a JSONL file of recorded request bodies, in place of `cases`.
    pub requests: Option<String>,
    /// CEL expressions over `output`, `case` and `now` that must be true, by name.
    #[serde(default)]
    #[schemars(with = "Named<Scalar>")]
    pub rules: Named<String>,
    /// Fields whose text must occur in a variable, as `field: variable`.
    #[serde(default)]
    #[schemars(with = "Named<Scalar>")]
    pub grounded: Named<String>,
    /// Values that must come with a quote from the input.
    #[serde(default)]
    pub evidence: Vec<EvidenceEntry>,
    /// How loosely fields may match their labels, by path. `"**"` names every field. Default: exactly.
    #[serde(rename = "match")]
    #[schemars(with = "Option<Named<MatchEntry>>")]
    pub matching: Option<Named<Verbatim>>,
    /// What may surround the JSON: any of `bare`, `fenced` and `prose`. Default: all three.
    #[schemars(with = "Option<Vec<Choice<Wrapping>>>")]
    pub accept: Option<Vec<String>>,
    /// Trials in each cell. Default: 20, or the number of cases if larger.
    pub trials: Option<u32>,
    /// Further calls after a failed answer, up to 2. The headline rate stays the first call's. Default: 0.
    #[schemars(range(max = Plan::MAX_REPAIRS))]
    pub repair: Option<u32>,
    /// Hard cases to make of each case: `remove` a value from its input, or `replace` it.
    #[schemars(with = "Option<Vec<Choice<PerturbationKind>>>")]
    pub perturb: Option<Vec<String>>,
    /// The lower bound that every cell must reach, such as 0.95; or a map with `lower`, `each` and `fields`.
    pub require: Option<RequireEntry>,
    /// The variables of the cases to slice each cell's results by, such as `[lang, type]`.
    #[schemars(with = "Option<Names>")]
    #[expect(dead_code, reason = "it is taken from the document")]
    pub by: Option<Verbatim>,
    /// What a run may spend. A run that it cuts short is incomplete.
    #[serde(default)]
    pub budget: BudgetEntry,
    /// The draft of schemas without `$schema`: 4, 6, 7, 2019-09 or 2020-12. Default: 2020-12.
    #[schemars(with = "Option<Choice<Draft>>")]
    pub draft: Option<String>,
    /// Stop a cell as soon as its verdict on `require` is settled.
    #[serde(default)]
    pub stop_early: bool,
    /// When a server probes the campaign: an interval such as `6h`, or cron such as `0 6 * * *`.
    pub schedule: Option<String>,
    /// The time zone of a cron `schedule`, such as `Europe/Berlin`. Default: UTC.
    pub timezone: Option<String>,
    /// How often a server checks whether the model behind a name has changed, such as `15m`.
    pub watch: Option<String>,
    /// The live calls that a server holds to the contract: by `service`, `span`, `prompt`, `model` or any attribute.
    #[schemars(with = "Option<Named<Names>>")]
    #[expect(dead_code, reason = "it is taken from the document")]
    pub traffic: Option<Verbatim>,
    /// How long the text of live calls is kept, such as `30d`; or `counts`, to store no text. Default: `14d`.
    #[expect(dead_code, reason = "it is taken from the document")]
    pub keep: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(untagged)]
pub(crate) enum RequireEntry {
    // `document` picks the variant by the names of [`TextOr`]'s.
    #[serde(rename = "Text")]
    Rate(#[schemars(range(min = 0, max = 1))] f64),
    Map(RequireMap),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "`slicing` takes the others from the document")]
pub(crate) struct RequireMap {
    /// The lower bound that every cell must reach.
    #[schemars(range(min = 0, max = 1))]
    pub lower: f64,
    /// A variable of the cases, or a list of them. Each of its slices must reach `lower` too.
    #[schemars(with = "Option<Names>")]
    pub each: Option<Verbatim>,
    /// The lower bounds of single fields, by path, such as `total: 0.99`.
    #[serde(default)]
    pub fields: Named<f64>,
}

impl CampaignFile {
    pub(crate) fn required_lower(&self) -> Option<f64> {
        let (RequireEntry::Rate(lower) | RequireEntry::Map(RequireMap { lower, .. })) =
            self.require.as_ref()?;
        Some(*lower)
    }

    pub(crate) fn has_prompt(&self) -> bool {
        self.prompt.is_some() || self.prompts.is_some()
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct EndpointEntry {
    /// The wire format, or `http` or `command` for your own app. Default: the provider's, else `openai`.
    #[schemars(with = "Option<Choice<Api>>")]
    pub api: Option<String>,
    /// The built-in whose quirks and strict-mode rules apply. It brings no key or address. Default: the entry's name.
    #[schemars(with = "Option<Choice<Provider>>")]
    pub provider: Option<String>,
    /// The address as the provider's SDK takes it, without credentials.
    pub base_url: Option<String>,
    /// The name of the environment variable that holds the key.
    pub key_env: Option<String>,
    /// `aws`, `google` or `azure`: sends that cloud's credentials to the endpoint's address, in place of a key.
    #[schemars(with = "Option<Choice<Identity>>")]
    pub identity: Option<String>,
    /// Extra headers for every request: text, or `env` for a secret.
    #[serde(default)]
    pub headers: Named<TextOr<HeaderEntry>>,
    /// A ceiling on requests per minute. Default: what the provider announces.
    pub rpm: Option<u32>,
    /// A ceiling on tokens per minute. Default: what the provider announces.
    pub tpm: Option<u64>,
    /// A ceiling on calls in flight.
    pub concurrency: Option<u32>,
    /// The server gives different replies one id, so a repeated id is no sign of a cache.
    pub reuses_ids: Option<bool>,
    /// The deadline of one call. Default: `5m`.
    pub timeout: Option<String>,
    /// How long a stream may send nothing. Default: `2m`.
    pub max_silence: Option<String>,
    /// How long a run waits for an endpoint that has stopped answering. Default: `2m`.
    pub max_outage: Option<String>,
    /// With `api: http`: the app's whole address, which is sent a POST.
    pub url: Option<String>,
    /// With `api: command`: the program and its arguments. It runs in this file's folder, with no shell.
    #[schemars(with = "Option<Vec<Scalar>>")]
    pub command: Option<Vec<String>>,
    /// The JSON that an app is sent. Its strings are templates. Default: the case's variables.
    #[schemars(with = "Option<Value>")]
    #[expect(dead_code, reason = "it is taken from the document")]
    pub body: Option<Verbatim>,
    /// A JSON Pointer to the answer in an app's reply, such as `/answer`. Default: the whole reply.
    pub output: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct HeaderEntry {
    /// The environment variable that holds the value.
    pub env: String,
    /// Text to put before it, such as `Bearer `.
    pub prefix: Option<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ModelEntry {
    /// `ENDPOINT:MODEL`, split at the first colon.
    pub id: String,
    /// What reports call it. Default: the id.
    #[schemars(with = "Option<Scalar>")]
    pub name: Option<String>,
    /// How JSON is asked for: `prompt`, `json`, `schema` or `tool`. Default: `prompt`.
    #[schemars(with = "Option<Choice<Mode>>")]
    pub mode: Option<String>,
    /// Ask for each answer as a stream, and report the time to its first token.
    #[serde(default)]
    pub stream: bool,
    /// Fields added to the request, in the API's own shape, such as `temperature`.
    #[schemars(with = "Option<Map<String, Value>>")]
    pub params: Option<Verbatim>,
    /// What its tokens cost. Without it, a report has only what the provider says that it charged.
    pub price: Option<PriceEntry>,
}

impl TextOr<ModelEntry> {
    pub(crate) fn long_form(&self) -> ModelEntry {
        match self {
            Self::Text(id) => ModelEntry { id: id.clone(), ..ModelEntry::default() },
            Self::Map(entry) => entry.clone(),
        }
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PriceEntry {
    /// For a million input tokens.
    pub input: f64,
    /// For a million output tokens.
    pub output: f64,
    /// For a million input tokens that are read from the cache. Default: `input`.
    pub cached: Option<f64>,
    /// For a million input tokens that are written to the cache. Default: `input`.
    pub cache_write: Option<f64>,
    /// A code such as `EUR`, the same for every model. Default: `USD`.
    pub currency: Option<String>,
}

/// Either `file` alone, or `user` or `messages` with an optional `system`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct PromptEntry {
    /// The path of the user message's template, or of a list of messages.
    pub file: Option<String>,
    /// The system message's template.
    pub system: Option<TextOr<FileEntry>>,
    /// The user message's template.
    pub user: Option<TextOr<FileEntry>>,
    /// A conversation: each message has a `role`, and a `content` that is a template.
    #[schemars(with = "Option<Vec<Map<String, Value>>>")]
    pub messages: Option<Verbatim>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct FileEntry {
    /// A path, relative to the campaign file.
    pub file: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct EvidenceEntry {
    /// The path of the field that needs a quote.
    #[schemars(with = "Scalar")]
    pub value: String,
    /// The path of the field that holds the quote.
    #[schemars(with = "Scalar")]
    pub quote: String,
    /// The variable in which the quote must occur.
    #[schemars(with = "Scalar")]
    pub source: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BudgetEntry {
    /// Requests sent, retries included.
    pub calls: Option<u64>,
    /// Input and output tokens.
    pub tokens: Option<u64>,
    /// Spending at the models' prices. Every model needs a `price`.
    pub cost: Option<f64>,
    /// The run's duration, such as `30m`.
    pub time: Option<String>,
}

/// A better answer than "unknown key" for a key that is not among `expected`, where there is one.
pub(crate) fn refused_key(key: &str, expected: &[&str]) -> Option<CampaignError> {
    if key == EXPECT {
        return Some(CampaignError::new("`expect` belongs to a case", "move it into an entry of `cases`"));
    }
    if key == "client_secret" && expected.contains(&"issuer") {
        return Some(CampaignError::new("a secret never goes in this file", "put it in PROBITY_OIDC_SECRET"));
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
        "a key never goes in this file",
        "keep it in an environment variable, and give that variable's name as `key_env`",
    )
}

// A short form and a long one. `document` picks the variant, as an untagged enum would lose the long form's errors.
#[derive(Deserialize, JsonSchema)]
#[schemars(untagged)]
pub(crate) enum TextOr<T> {
    Text(#[schemars(with = "Scalar")] String),
    Map(T),
}
