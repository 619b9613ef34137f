//! One version of what a model is asked.

use serde::{Deserialize, Serialize};
use serde_json::Value;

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
