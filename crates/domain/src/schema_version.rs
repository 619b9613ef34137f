//! One version of the contract that answers are held to.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Code, Toolset, named_enum};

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
