use std::{collections::BTreeSet, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Attachment, CaseSet, Checks, Code, DOLLARS, Endpoint, Keep, PerturbationKind, Price, ReplaySource,
    RunKind, Schedule, SearchStep, Slicing, Tariff, Toolset, Traffic, Wrapping, fingerprint::fingerprint,
    named_enum,
};

/// A validated campaign with every file read in: all that it takes to run it, but for the cases that it names.
/// A key that this version does not know may be a check, so it is refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub name: String,
    /// Only the endpoints that a model uses.
    pub endpoints: Vec<Endpoint>,
    pub models: Vec<Model>,
    pub schemas: Vec<SchemaVersion>,
    pub prompts: Vec<PromptVersion>,
    /// A campaign without cases has the one of [`CaseSet::default`].
    pub cases: CaseSet,
    /// Sorted, without repeats.
    pub accept: Vec<Wrapping>,
    pub checks: Checks,
    /// Per cell.
    pub trials: u32,
    /// The most repair calls after a failure, up to [`Plan::MAX_REPAIRS`].
    pub repair: u32,
    /// The hard cases to make of each case. Sorted, without repeats.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub perturb: Vec<PerturbationKind>,
    pub require: Option<f64>,
    #[serde(default, skip_serializing_if = "Slicing::is_empty")]
    pub slicing: Slicing,
    /// Stop each cell once it is clearly above or below `require`.
    pub stop_early: bool,
    pub budget: Budget,
    pub schedule: Option<Schedule>,
    pub watch: Option<Duration>,
    /// With it, a plan needs no model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traffic: Option<Traffic>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keep: Option<Keep>,
    /// The answers come from Probity's simulator, and every view must say so.
    pub simulated: bool,
    /// Its cases are production's requests, each with the answer that production gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<ReplaySource>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<SearchStep>,
}

/// One model × schema version × prompt version, as positions in its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub model: usize,
    pub schema: usize,
    pub prompt: usize,
}

impl Plan {
    pub const MAX_REPAIRS: u32 = 2;
    /// Raise it with any change to what a plan can say, or to how an answer is graded. A worker is granted
    /// trials only by a coordinator of its own version. Workers of 0.1.0 state none.
    pub const VERSION: u32 = 7;

    /// The images and PDFs of its prompts. Cases name their own.
    pub fn files(&self) -> Vec<Attachment> {
        Attachment::all_in(self.prompts.iter().flat_map(|prompt| &prompt.messages))
    }

    /// The smallest plan: one model, schema and prompt, with the defaults of a campaign file.
    pub fn single(endpoint: Endpoint, model: &str, schema: Value, prompt: &str) -> Self {
        let default = || "default".to_owned();
        Self {
            name: default(),
            models: vec![Model {
                name: format!("{}:{model}", endpoint.name),
                endpoint: 0,
                id: model.to_owned(),
                mode: Mode::default(),
                params: Map::new(),
                price: None,
                stream: false,
            }],
            endpoints: vec![endpoint],
            schemas: vec![SchemaVersion::new(&default(), schema, Draft::default())],
            prompts: vec![PromptVersion::new(&default(), prompt)],
            cases: CaseSet::default(),
            accept: Wrapping::ALL.to_vec(),
            checks: Checks::default(),
            trials: 20,
            repair: 0,
            perturb: Vec::new(),
            require: None,
            slicing: Slicing::default(),
            stop_early: false,
            schedule: None,
            watch: None,
            traffic: None,
            keep: None,
            budget: Budget::default(),
            simulated: false,
            replay: None,
            search: None,
        }
    }

    /// For answers that are there already: it has no endpoint, model or prompt.
    pub fn grading(name: &str, schemas: Vec<SchemaVersion>, accept: Vec<Wrapping>, checks: Checks) -> Self {
        let (endpoints, models, prompts) = (Vec::new(), Vec::new(), Vec::new());
        let plain = Self::single(Endpoint::unbound(""), "", Value::Null, "");
        Self {
            name: name.to_owned(),
            endpoints,
            models,
            schemas,
            prompts,
            accept,
            checks,
            trials: 0,
            ..plain
        }
    }

    /// The plan of a [`Feed`](crate::Feed) of one of its schemas.
    pub fn of_feed(&self, schema: usize) -> Self {
        let schemas = vec![self.schemas[schema].clone()];
        let plan = Self::grading(&self.name, schemas, self.accept.clone(), self.checks.clone());
        Self { require: self.require, simulated: self.simulated, ..plan }
    }

    /// Of a run that a command starts.
    pub fn run_kind(&self) -> RunKind {
        match (&self.replay, &self.search) {
            (Some(_), _) => RunKind::Replay,
            (_, Some(_)) => RunKind::Improve,
            _ => RunKind::Probe,
        }
    }

    pub fn cell_count(&self) -> usize {
        let versions =
            if self.search.is_some() { 1 } else { self.schemas.len().saturating_mul(self.prompts.len()) };
        self.models.len().saturating_mul(versions)
    }

    pub fn cell(&self, index: usize) -> Cell {
        if let Some(variant) = self.search.as_ref().and_then(|step| step.variants.get(index)) {
            return Cell { model: index, schema: variant.schema, prompt: variant.prompt };
        }
        let (prompts, schemas) = (self.prompts.len(), self.schemas.len());
        Cell {
            model: index / (prompts * schemas),
            schema: index / prompts % schemas,
            prompt: index % prompts,
        }
    }

    /// The names of a cell's model, schema and prompt. In a search, the model's alone tells the candidates apart.
    pub fn names_of(&self, cell: Cell) -> [String; 3] {
        let named = if self.search.is_some() { self.cell(0) } else { cell };
        [&self.models[cell.model].name, &self.schemas[named.schema].name, &self.prompts[named.prompt].name]
            .map(String::clone)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> + '_ {
        (0..self.cell_count()).map(|index| self.cell(index))
    }

    pub fn planned_trials(&self) -> u64 {
        self.cell_count() as u64 * u64::from(self.trials)
    }

    pub fn endpoint_of(&self, model: usize) -> &Endpoint {
        &self.endpoints[self.models[model].endpoint]
    }

    /// All prices of a plan share one.
    pub fn currency(&self) -> &str {
        self.models.iter().find_map(|model| model.price.as_ref()).map_or(DOLLARS, Price::currency)
    }

    pub fn tariff(&self, model: usize) -> Tariff<'_> {
        Tariff { price: self.models[model].price.as_ref(), currency: self.currency() }
    }

    /// One call to each model, to see which version answers.
    pub fn canary(&self) -> Self {
        let (schemas, prompts, cases) = (
            self.schemas[..1].to_vec(),
            self.prompts[..1].to_vec(),
            CaseSet { count: 1, ..self.cases.clone() },
        );
        let (name, endpoints, models, simulated) =
            (self.name.clone(), self.endpoints.clone(), self.models.clone(), self.simulated);
        let plain = Self::single(Endpoint::unbound(""), "", Value::Null, "");
        Self { name, endpoints, models, schemas, prompts, cases, trials: 1, simulated, ..plain }
    }

    /// Identifies this exact plan, so that runs of an unchanged campaign share one stored copy.
    pub fn id(&self) -> String {
        fingerprint(self)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// What reports call it.
    pub name: String,
    /// A position in [`Plan::endpoints`].
    pub endpoint: usize,
    /// What the provider calls it.
    pub id: String,
    pub mode: Mode,
    /// Sent as they are, beside the fields that the API requires.
    pub params: Map<String, Value>,
    pub price: Option<Price>,
    /// Answers are asked for as streams. Left out where false, so that plans keep their ids.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stream: bool,
}

impl Model {
    /// What the APIs call the most tokens of an answer.
    pub const OUTPUT_CAPS: [&str; 5] =
        ["max_completion_tokens", "max_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens"];
    /// Gemini and Bedrock keep their settings a level down in `params`.
    pub const SETTING_GROUPS: [&str; 2] = ["generationConfig", "inferenceConfig"];
    pub fn is_greedy(&self) -> bool {
        self.setting("temperature").and_then(Value::as_f64) == Some(0.0)
    }

    /// The most tokens that `params` lets an answer take.
    pub fn output_cap(&self) -> Option<u64> {
        Self::OUTPUT_CAPS.iter().find_map(|name| self.setting(name)?.as_u64())
    }

    /// One of `params`, at either level.
    pub fn setting(&self, name: &str) -> Option<&Value> {
        self.params
            .get(name)
            .or_else(|| Self::SETTING_GROUPS.iter().find_map(|group| self.params.get(*group)?.get(name)))
    }
}

named_enum! {
    /// How the model is asked for JSON.
    #[derive(Default)]
    pub enum Mode {
        /// By the prompt alone.
        #[default]
        Prompt,
        /// The provider's JSON mode.
        Json,
        /// The provider's strict structured output.
        Schema,
        /// A forced tool call whose parameters are the schema.
        Tool,
    }
}

impl Mode {
    /// Whether the provider is given the schema, to hold the answer to it.
    pub fn sends_schema(self) -> bool {
        matches!(self, Self::Schema | Self::Tool)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SchemaVersion {
    pub name: String,
    /// In the user's key order, with every `$ref` to a file bundled in. Null where tools take its place, or
    /// where each recorded request brings its own.
    pub document: Value,
    /// Applies where the document has no `$schema`.
    pub draft: Draft,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tools: Option<Toolset>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// What the model is sent and shown in place of `document`, which still grades its answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent: Option<Value>,
}

impl SchemaVersion {
    pub fn new(name: &str, document: Value, draft: Draft) -> Self {
        Self { name: name.to_owned(), document, draft, tools: None, code: None, sent: None }
    }

    /// It has neither a schema nor tools, so each request must bring its own.
    pub fn is_absent(&self) -> bool {
        self.document.is_null() && self.tools.is_none()
    }

    /// Every key that it names, at any depth, and its tools' names.
    pub fn keys(&self) -> BTreeSet<String> {
        let tools = self.tools.iter().flat_map(|set| &set.tools);
        let mut keys = tools.clone().map(|tool| tool.name.clone()).collect();
        tools
            .map(|tool| &tool.parameters)
            .chain([&self.document])
            .for_each(|schema| add_keys(schema, &mut keys));
        keys
    }

    /// Its schema, or else its tools.
    pub fn shown(&self) -> Value {
        match &self.tools {
            Some(tools) if self.document.is_null() => serde_json::to_value(tools).unwrap_or_default(),
            _ => self.document.clone(),
        }
    }
}

fn add_keys(schema: &Value, names: &mut BTreeSet<String>) {
    match schema {
        Value::Object(keywords) => {
            let properties =
                keywords.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
            names.extend(properties.cloned());
            keywords.values().for_each(|inner| add_keys(inner, names));
        }
        Value::Array(schemas) => schemas.iter().for_each(|inner| add_keys(inner, names)),
        _ => {}
    }
}

named_enum! {
    #[derive(Default)]
    pub enum Draft {
        #[serde(rename = "4")]
        #[strum(serialize = "4")]
        Draft4,
        #[serde(rename = "6")]
        #[strum(serialize = "6")]
        Draft6,
        #[serde(rename = "7")]
        #[strum(serialize = "7")]
        Draft7,
        #[serde(rename = "2019-09")]
        #[strum(serialize = "2019-09")]
        Draft2019,
        #[default]
        #[serde(rename = "2020-12")]
        #[strum(serialize = "2020-12")]
        Draft2020,
    }
}

/// Templates over a case's variables and `schema`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PromptVersion {
    pub name: String,
    pub system: Option<String>,
    /// Empty where `messages`, or a case's, take its place.
    pub user: String,
    /// A conversation, as its user wrote it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub messages: Vec<Value>,
    /// Each case's variable [`PromptVersion::MESSAGES`] goes on with the conversation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub continued: bool,
}

impl PromptVersion {
    pub const MESSAGES: &str = "messages";

    pub fn new(name: &str, user: &str) -> Self {
        Self { name: name.to_owned(), user: user.to_owned(), ..Self::default() }
    }

    /// As in a campaign that calls only apps.
    pub fn is_absent(&self) -> bool {
        self.user.is_empty() && self.messages.is_empty() && !self.continued
    }

    /// All of it, to measure or compare.
    pub fn text(&self) -> String {
        let messages = self.messages.iter().map(|message| match (&message["role"], &message["content"]) {
            (Value::String(role), Value::String(text)) if message.get("tool_calls").is_none() => {
                format!("{role}: {text}")
            }
            _ => message.to_string(),
        });
        let parts = self.system.iter().chain([&self.user]).filter(|text| !text.is_empty()).cloned();
        parts.chain(messages).collect::<Vec<_>>().join("\n\n")
    }
    /// As [`text`](Self::text), but words that move from `system` to `user` make a difference.
    pub fn text_by_role(&self) -> String {
        let Some(system) = &self.system else { return self.text() };
        let user = if self.user.is_empty() { String::new() } else { format!("user: {}", self.user) };
        Self { system: Some(format!("system: {system}")), user, ..self.clone() }.text()
    }
}

/// A failed answer and what the model is told of it: an assistant turn, then a user turn.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RepairTurn {
    pub answer: String,
    pub feedback: String,
}

/// What a run may spend. Every request that is sent counts as a call, refused or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub calls: Option<u64>,
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
    pub time: Option<Duration>,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Api;

    #[test]
    fn a_stored_plan_keeps_key_order_and_number_precision() {
        let mut plan = Plan::single(Endpoint::new("lab", Api::Openai, "http://lab/v1"), "m", json!({}), "Go");
        let written = r#"{"z":1.10,"maximum":123456789012345678901234567890}"#;
        plan.schemas[0].document = serde_json::from_str(written).unwrap();
        plan.require = Some(0.95);
        let read: Plan = serde_json::from_str(&serde_json::to_string(&plan).unwrap()).unwrap();
        assert_eq!(read.schemas[0].document.to_string(), written);
        assert_eq!(read, plan);
    }
}
