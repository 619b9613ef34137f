//! A call's request, from whatever a log holds of it, as the body of a Chat Completions call.
//!
//! A format hands each piece that it finds to a [`Request`], the fullest first. `messages` and `contract` know the
//! spellings of every API and tracing tool.

mod contract;
mod messages;

use std::mem;

use probity_domain::{Answer, RequestGap};
use serde_json::{Map, Value, json};

use crate::{
    Entry,
    alteration::{SHORTENED, alteration},
    entry::size_of_value,
    item::hash,
};

/// A larger request is not kept.
const MAX_BYTES: usize = 1 << 20;
/// Leaves room for a case around it within serde_json's limit of 128.
const MAX_DEPTH: usize = 100;
/// No token is shorter than a byte, so a call that took this many more tokens than its logged request has bytes
/// was sent more than the log holds. Providers add some of their own for a chat's template and for tools.
const UNEXPLAINED_TOKENS: u64 = 2_000;

/// Each under its name in Chat Completions, and then in other APIs.
const SETTINGS: [&[&str]; 8] = [
    &["temperature"],
    &["top_p", "topP"],
    &["top_k", "topK"],
    &[
        "max_tokens",
        "max_completion_tokens",
        "max_output_tokens",
        "maxOutputTokens",
        "maxTokens",
        "max_gen_len",
    ],
    &["seed"],
    &["frequency_penalty", "frequencyPenalty"],
    &["presence_penalty", "presencePenalty"],
    &["reasoning_effort"],
];
/// Where Gemini and Bedrock keep a part of the body.
const GROUPS: [&str; 7] = [
    "config",
    "generationConfig",
    "generation_config",
    "inferenceConfig",
    "textGenerationConfig",
    "toolConfig",
    "tool_config",
];

/// What is there already stays: a later piece only fills in.
#[derive(Default)]
pub(crate) struct Request {
    body: Map<String, Value>,
    system: Option<Value>,
    gap: Option<RequestGap>,
}

impl Request {
    /// A body or a list of messages as JSON, or else the prompt's text.
    pub fn add_input(&mut self, logged: &[u8]) {
        match serde_json::from_slice(logged) {
            Ok(value) => self.add(value),
            Err(_) if matches!(logged.trim_ascii_start(), [b'[', b'{', ..] | [b'{', b'"', ..]) => {
                self.note(RequestGap::Shortened);
            }
            Err(_) => self.add_messages(String::from_utf8_lossy(logged).into()),
        }
    }

    /// A body of any API, or its messages.
    pub fn add(&mut self, logged: Value) {
        let Value::Object(mut body) = logged else { return self.add_messages(logged) };
        if body.contains_key("role") {
            return self.add_messages(json!([body]));
        }
        if take(&mut body, &["previous_response_id", "conversation", "cachedContent", "cached_content"])
            .is_some()
            || body.get("prompt").is_some_and(Value::is_object)
        {
            self.note(RequestGap::EarlierTurns);
        }
        self.add_system_of(&mut body);
        if let Some(messages) = take(&mut body, &["messages", "contents", "input", "prompt", "inputText"]) {
            self.add_messages(messages);
        }
        self.add_parameters(body.into());
    }

    pub fn add_logged_parameters(&mut self, json: &[u8]) {
        self.add_parameters(serde_json::from_slice(json).unwrap_or_default());
    }

    /// All of a body but its messages.
    pub fn add_parameters(&mut self, parameters: Value) {
        let Value::Object(mut body) = parameters else { return };
        self.add_system_of(&mut body);
        take(&mut body, &["tools", "functions"]).into_iter().for_each(|tools| self.add_tools(tools));
        let choices = [
            "tool_choice",
            "toolChoice",
            "function_call",
            "functionCallingConfig",
            "function_calling_config",
        ];
        self.fill("tool_choice", take(&mut body, &choices).and_then(|choice| contract::choice(&choice)));
        self.fill("response_format", contract::format_in(&mut body));
        for names in SETTINGS {
            let is_sound =
                |value: &Value| value.is_number() || names[0] == "reasoning_effort" && value.is_string();
            self.fill(names[0], take(&mut body, names).filter(is_sound));
        }
        GROUPS
            .iter()
            .filter_map(|group| body.swap_remove(*group))
            .for_each(|group| self.add_parameters(group));
    }

    fn add_system_of(&mut self, body: &mut Map<String, Value>) {
        if let Some(system) =
            take(body, &["system", "instructions", "systemInstruction", "system_instruction"])
        {
            self.add_system(system);
        }
    }

    pub fn add_system(&mut self, system: Value) {
        self.system.get_or_insert(system);
    }

    /// A list of them, or the text of the only one.
    pub fn add_messages(&mut self, logged: Value) {
        if self.has_messages() {
            return;
        }
        let read = messages::read(logged);
        read.gap.into_iter().for_each(|gap| self.note(gap));
        self.add_tools(read.tools.into());
        self.fill("messages", (!read.messages.is_empty()).then(|| read.messages.into()));
    }

    pub fn add_tools(&mut self, logged: Value) {
        if !self.has("tools") {
            let tools = contract::tools(logged);
            self.fill("tools", (!tools.is_empty()).then(|| tools.into()));
        }
    }

    /// A `response_format`, or a bare schema.
    pub fn add_format(&mut self, logged: Value) {
        self.fill("response_format", contract::format(logged));
    }

    /// For a log that says only that JSON was asked for.
    pub fn add_unknown_format(&mut self) {
        self.fill("response_format", Some(json!({"type": "json_schema"})));
    }

    pub fn note(&mut self, gap: RequestGap) {
        self.gap = Some(self.gap.map_or(gap, |known| known.min(gap)));
    }

    pub fn has(&self, key: &str) -> bool {
        self.body.contains_key(key)
    }

    pub fn has_messages(&self) -> bool {
        self.has("messages")
    }

    fn fill(&mut self, key: &str, value: Option<Value>) {
        if let Some(value) = value {
            self.body.entry(key).or_insert(value);
        }
    }

    /// Gives the entry its request, and marks each call to a tool that was not offered.
    pub fn into_entry(mut self, mut entry: Entry) -> Entry {
        let system = self.system.take();
        if let Some(Value::Array(turns)) = self.body.get_mut("messages") {
            // Some instrumentations log it in both places.
            let system = system.map(messages::system).filter(|system| !turns.starts_with(system));
            turns.splice(..0, system.unwrap_or_default());
            turns.iter().filter_map(mark_in).min().into_iter().for_each(|gap| self.note(gap));
        }
        if is_too_large(&self.body) {
            self.note(RequestGap::TooLong);
            // Its contract may still grade the answer.
            self.body.swap_remove("messages");
            if is_too_large(&self.body) {
                self.body.clear();
            }
        }
        if let Ok(answer) = &mut entry.answer {
            let tools = self.body.get("tools").and_then(Value::as_array).into_iter().flatten();
            mark_calls(answer, tools.map(|tool| contract::name_of(tool).map(str::to_owned)));
        }
        let request = (!self.body.is_empty() || self.gap.is_some()).then(|| Box::new(self.body));
        Entry { request, messages_gap: self.gap, ..entry }
    }
}

/// The first of these members that is not null.
fn take(holder: &mut Map<String, Value>, keys: &[&str]) -> Option<Value> {
    keys.iter().find_map(|key| holder.get_mut(*key).map(Value::take).filter(|value| !value.is_null()))
}

fn texts(message: &Value) -> impl Iterator<Item = &str> {
    let parts = message["content"].as_array().into_iter().flatten();
    message["content"].as_str().into_iter().chain(parts.filter_map(|part| part["text"].as_str()))
}

/// What a tool has left in a message that it altered.
fn mark_in(message: &Value) -> Option<RequestGap> {
    // A system prompt may well tell the model to write such a word.
    let is_masked = |text: &str| {
        message["role"] != "system"
            && ["REDACTED", "[redacted]", "<redacted>"].iter().any(|mark| text.contains(mark))
    };
    let mark = |text: &str| match alteration(text.as_bytes()) {
        Some(SHORTENED) => Some(RequestGap::Shortened),
        cause => (cause.is_some() || is_masked(text)).then_some(RequestGap::Redacted),
    };
    texts(message).find_map(mark)
}

fn is_too_large(body: &Map<String, Value>) -> bool {
    body.values().map(text_bytes).sum::<usize>() > MAX_BYTES
        || body.values().any(|value| depth(value) > MAX_DEPTH)
}

fn depth(value: &Value) -> usize {
    let inner =
        value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values));
    1 + inner.map(depth).max().unwrap_or(0)
}

/// About its length as JSON.
fn text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => items.iter().map(|item| text_bytes(item) + 1).sum(),
        Value::Object(members) => {
            members.iter().map(|(name, value)| name.len() + 4 + text_bytes(value)).sum()
        }
        _ => 8,
    }
}

/// Marks the calls to tools that were not offered, which fail. So it does nothing unless all `names` are known.
pub(crate) fn mark_calls(answer: &mut Answer, names: impl Iterator<Item = Option<String>>) {
    let Some(names) = names.collect::<Option<Vec<_>>>().filter(|names| !names.is_empty()) else { return };
    for call in &mut answer.tool_calls {
        call.offered = call.name.as_ref().is_none_or(|name| names.contains(name));
    }
}

impl Entry {
    /// What the log lacks of the request. `None` also where it holds nothing of it.
    pub fn request_gap(&self) -> Option<RequestGap> {
        let (request, answer) = (self.request.as_deref()?, self.answer.as_ref().ok());
        let messages = request.get("messages");
        let is_text = |message: &Value| {
            message["content"].as_array().is_none_or(|parts| parts.iter().all(|part| part["type"] == "text"))
        };
        let tokens = answer.and_then(|answer| answer.usage).map_or(0, |usage| usage.input);
        let is_too_short = tokens > UNEXPLAINED_TOKENS
            && messages.and_then(Value::as_array).is_some_and(|turns| turns.iter().all(is_text))
            && tokens - UNEXPLAINED_TOKENS > request.values().map(text_bytes).sum::<usize>() as u64;
        let gaps = [
            (RequestGap::Shortened, is_too_short),
            (RequestGap::ProviderTools, self.tools().iter().any(|tool| tool["type"] != "function")),
            (RequestGap::NoMessages, messages.is_none()),
            (RequestGap::NoTools, self.lacks_its_tools()),
            (RequestGap::NoSchema, self.format().is_some_and(contract::lacks_its_schema)),
        ];
        gaps.into_iter().filter_map(|(gap, applies)| applies.then_some(gap)).chain(self.messages_gap).min()
    }

    /// The name of the schema that the request carries, or else `tools` or `json`. `None` if it carries no contract.
    pub fn contract_name(&self) -> Option<String> {
        let named = self.format().and_then(|format| format["json_schema"]["name"].as_str());
        match named.map(|name| probity_domain::text::one_line(name, 64)).filter(|name| !name.is_empty()) {
            _ if self.lacks_its_tools() => None,
            Some(name) => Some(name),
            None if self.has_tool_schemas() => Some("tools".to_owned()),
            None => self.format().map(|_| "json".to_owned()),
        }
    }

    fn part(&self, key: &str) -> Option<&Value> {
        self.request.as_ref()?.get(key)
    }

    fn format(&self) -> Option<&Value> {
        self.part("response_format")
    }

    fn tools(&self) -> &[Value] {
        self.part("tools").and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    /// Instrumentations may log only the tools' names.
    fn has_tool_schemas(&self) -> bool {
        self.tools().iter().any(|tool| tool["function"]["parameters"].is_object())
    }

    fn lacks_its_tools(&self) -> bool {
        let had_tools = self.tools().iter().any(|tool| tool["type"] == "function")
            || self.answer.as_ref().is_ok_and(|answer| !answer.tool_calls.is_empty());
        had_tools && !self.has_tool_schemas()
    }

    /// A hash of the user's first text.
    pub(crate) fn input_hash(&self) -> Option<u64> {
        let first = self.part("messages")?.as_array()?.iter().find(|message| message["role"] == "user")?;
        texts(first).next().map(hash)
    }

    pub(crate) fn request_size(&self) -> usize {
        self.request.iter().flat_map(|request| request.values()).map(size_of_value).sum()
    }

    /// Takes from another record of the same call each part of the request that it has logged more fully.
    pub(crate) fn absorb_request(&mut self, other: &mut Self) {
        let worth = |entry: &Self| {
            let messages = entry.part("messages");
            let count = messages.and_then(Value::as_array).map_or(0, Vec::len);
            (messages.is_some(), entry.messages_gap.is_none(), count)
        };
        let is_fuller = |key: &str| match key {
            "messages" => worth(other) > worth(self),
            "tools" => other.has_tool_schemas() && !self.has_tool_schemas(),
            "response_format" => self.format().is_some_and(contract::lacks_its_schema),
            _ => false,
        };
        let fuller =
            Vec::from_iter(["messages", "tools", "response_format"].into_iter().filter(|key| is_fuller(key)));
        let Some(theirs) = other.request.take() else { return };
        if self.part("messages").is_none() && self.messages_gap.is_none()
            || fuller.contains(&"messages") && theirs.contains_key("messages")
        {
            self.messages_gap = other.messages_gap;
        }
        let mine = self.request.get_or_insert_default();
        for (key, value) in *theirs {
            if fuller.contains(&key.as_str()) || !mine.contains_key(&key) {
                mine.insert(key, value);
            }
        }
    }

    /// Gives it the messages that came as events of their own, unless it has some.
    pub(crate) fn with_turns(mut self, turns: Vec<Value>) -> Self {
        if turns.is_empty() || self.part("messages").is_some() {
            return self;
        }
        let body = self.request.as_deref_mut().map(mem::take).unwrap_or_default();
        let mut request = Request { body, system: None, gap: self.messages_gap };
        request.add_messages(turns.into());
        request.into_entry(self)
    }
}
