//! A model of a plan, and how it is asked.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Price, named_enum};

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
