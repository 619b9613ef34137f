use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Api, fingerprint::fingerprint, named_enum};

/// The class that a schema was exported from, and that also judges each answer. It holds none of the code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Code {
    pub library: Library,
    /// As the campaign has it: `contract.py:Invoice`.
    pub name: String,
    /// Of its source files. A worker is granted trials only if it has the same.
    pub fingerprint: String,
    /// What each SDK sends for structured output, where a model needs it.
    pub strict: BTreeMap<Sdk, Value>,
    /// So that a local run can be resumed. A server and its workers never read it.
    pub launch: Option<Launch>,
}

impl Code {
    /// The same wherever the files lie.
    pub fn fingerprint_of(export: &str, mut sources: Vec<String>) -> String {
        sources.sort();
        fingerprint(&(export, sources))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// Python or Node.
    pub program: String,
    pub folder: String,
    /// A file's path, or a Python module's name.
    pub module: String,
    pub export: String,
    /// For one answer.
    pub timeout: Duration,
}

named_enum! {
    pub enum Library {
        Pydantic,
        Zod,
    }
}

named_enum! {
    /// The SDKs that rewrite a class's schema before they send it.
    pub enum Sdk {
        Openai,
        Anthropic,
    }
}

impl Sdk {
    pub fn of(api: Api) -> Option<Self> {
        match api {
            Api::Openai | Api::Responses => Some(Self::Openai),
            Api::Anthropic => Some(Self::Anthropic),
            _ => None,
        }
    }
}
