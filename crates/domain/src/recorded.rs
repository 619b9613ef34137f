//! What a recorded or logged request asked for beside its messages. Its case keeps this as a variable.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Case, Mode, PromptVersion, SchemaVersion, named_enum};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recorded {
    /// Its own tools or schema, which take the place of the campaign's.
    pub contract: Option<SchemaVersion>,
    pub format: Option<Format>,
    /// It comes from a log. Its own contract is then still what is sent, but grades only where the campaign has none.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub logged: bool,
    /// Such as `temperature`, as they were logged.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub settings: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gap: Option<RequestGap>,
}

impl Recorded {
    /// No template or rule can spell it.
    pub const VARIABLE: &str = "$request";

    pub fn of(case: &Case) -> serde_json::Result<Option<Self>> {
        case.variables.get(Self::VARIABLE).map(Self::deserialize).transpose()
    }

    /// Its own contract, if that grades its answer where the campaign has this one.
    pub fn contract_over(&self, campaign: &SchemaVersion) -> Option<&SchemaVersion> {
        self.contract.as_ref().filter(|_| !self.logged || campaign.is_absent())
    }
}

/// A request's `response_format`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Format {
    pub mode: Mode,
    /// Of the schema.
    pub name: Option<String>,
    pub strict: bool,
}

named_enum! {
    /// What a log lacks of a request, the gravest first.
    pub enum RequestGap {
        Redacted,
        Shortened,
        /// It goes on from turns that only the provider has.
        EarlierTurns,
        /// It offers tools that the provider runs, such as a search, whose results are in no log.
        ProviderTools,
        /// It was over the limit, and its messages are not kept.
        TooLong,
        NoMessages,
        /// It had tools, and their schemas are not logged.
        NoTools,
        /// It asked for JSON, and the schema, if it had one, is not logged.
        NoSchema,
    }
}

impl RequestGap {
    /// Whether the model saw text that the logged messages do not hold.
    pub fn hides_input(self) -> bool {
        self <= Self::ProviderTools
    }

    /// Completes "the request …".
    pub fn words(self) -> &'static str {
        match self {
            Self::Redacted => "was redacted in the log",
            Self::Shortened => "was shortened in the log",
            Self::EarlierTurns => "goes on from turns that only the provider has",
            Self::ProviderTools => "offers tools that the provider runs",
            Self::TooLong => "was too large to keep",
            Self::NoMessages => "was logged without its messages",
            Self::NoTools => "was logged without the schemas of its tools",
            Self::NoSchema => "was logged without its schema",
        }
    }
}

impl Case {
    /// What checks call the text of a conversation.
    pub const INPUT: &str = "input";

    /// A variable as checks see it. A conversation without an `input` of its own has its text under that name. One
    /// that a log has cut or redacted is not there at all, so that no model is blamed for what the log lacks.
    pub fn variable(&self, name: &str) -> Option<Cow<'_, Value>> {
        let is_whole = || !self.request_gap().is_some_and(RequestGap::hides_input);
        match self.variables.get(name) {
            Some(value) => (name != PromptVersion::MESSAGES || is_whole()).then_some(Cow::Borrowed(value)),
            None if name == Self::INPUT => {
                let messages = self.variable(PromptVersion::MESSAGES)?;
                input_text(messages.as_array()?).map(|text| Cow::Owned(text.into()))
            }
            None => None,
        }
    }

    pub fn request_gap(&self) -> Option<RequestGap> {
        RequestGap::deserialize(self.variables.get(Recorded::VARIABLE)?.get("gap")?).ok()
    }
}

/// What the user and the tools said. The system prompt and the assistant's turns hold examples and earlier guesses,
/// which would make an invented value look grounded, so the system prompt counts only where it is all there is.
/// `None` if some of that is no text, as a value may then have been read off an image.
fn input_text(messages: &[Value]) -> Option<String> {
    let (mut inputs, mut instructions) = (Vec::new(), Vec::new());
    for message in messages {
        match message["role"].as_str().or(message["type"].as_str())?.to_lowercase().as_str() {
            "user" | "human" | "tool" | "function" => add_texts(&message["content"], &mut inputs)?,
            "function_call_output" => add_texts(&message["output"], &mut inputs)?,
            "system" | "developer" => add_texts(&message["content"], &mut instructions)?,
            _ => {}
        }
    }
    Some(if inputs.is_empty() { instructions } else { inputs }.join("\n\n"))
}

fn add_texts<'a>(content: &'a Value, texts: &mut Vec<Cow<'a, str>>) -> Option<()> {
    match (content, content["type"].as_str()) {
        (Value::Null, _) => {}
        (Value::String(text), _) => texts.push(text.into()),
        (Value::Array(parts), _) => parts.iter().try_for_each(|part| add_texts(part, texts))?,
        (_, Some("text" | "input_text")) => add_texts(&content["text"], texts)?,
        (_, Some("tool_result")) => add_texts(&content["content"], texts)?,
        (_, Some(_)) => return None,
        (data, None) if crate::Attachment::of(data).is_some() => return None,
        (data, None) => texts.push(data.to_string().into()),
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn input(variables: Value) -> Option<Value> {
        let case = Case { variables: variables.as_object().unwrap().clone(), ..Case::default() };
        case.variable(Case::INPUT).map(Cow::into_owned)
    }

    #[test]
    fn input_is_what_the_user_and_the_tools_said() {
        let turn = |role: &str, content: Value| json!({"role": role, "content": content});
        let (system, user) = (turn("system", json!("Like Acme")), turn("user", json!("Birch")));
        let messages = json!([system, user, turn("assistant", json!("Acme")), turn("tool", json!({"n": 1}))]);
        assert_eq!(input(json!({"messages": messages})), Some(json!("Birch\n\n{\"n\":1}")));
        assert_eq!(input(json!({"messages": [system]})), Some(json!("Like Acme")));
        assert_eq!(input(json!({"messages": messages, "input": "own"})), Some(json!("own")));

        let image = turn("user", json!([{"type": "image_url", "image_url": {"url": "data:"}}]));
        assert_eq!(input(json!({"messages": [user, image]})), None);
        assert_eq!(input(json!({"messages": [user], "$request": {"gap": "shortened"}})), None);
        assert_eq!(input(json!({"messages": [user], "$request": {"gap": "no_tools"}})), Some(json!("Birch")));
    }
}
