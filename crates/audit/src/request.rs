//! Puts a logged request into its case, in the form that the cases of `requests:` have.

use probity_campaign::spell_as_json_schema;
use probity_domain::{
    Case, Draft, Format, Mode, PromptVersion, Recorded, RequestGap, SchemaVersion, Tool, ToolChoice, Toolset,
};
use probity_logs::Entry;
use serde_json::{Map, Value, json};

/// The variables of a plain record that its request was read from, and which need not be stored twice.
const SOURCES: [&str; 4] = [PromptVersion::MESSAGES, "request", "tools", "response_format"];

pub(crate) struct LoggedRequest {
    messages: Option<Value>,
    /// A [`Recorded`].
    recorded: Value,
}

impl LoggedRequest {
    pub fn take_from(entry: &mut Entry) -> Option<Self> {
        let (gap, has_contract) = (entry.request_gap(), entry.contract_name().is_some());
        let mut settings = *entry.request.take()?;
        let mut take = |key| settings.shift_remove(key);
        let (messages, tools, choice) = (take("messages"), take("tools"), take("tool_choice"));
        let (format, schema) = take("response_format").map(format).unzip();
        let contract = has_contract.then(|| SchemaVersion {
            tools: tools.and_then(|tools| toolset(tools, choice.unwrap_or_default())),
            ..SchemaVersion::new("recorded", schema.unwrap_or_default(), Draft::default())
        });
        Some(Self { messages, recorded: json!(Recorded { contract, format, logged: true, settings, gap }) })
    }

    /// The one that an earlier audit has put among these variables.
    pub fn take_stored(variables: &mut Map<String, Value>) -> Option<Self> {
        variables.get(Recorded::VARIABLE).filter(|recorded| recorded["logged"] == true)?;
        let recorded = variables.shift_remove(Recorded::VARIABLE)?;
        Some(Self { messages: variables.shift_remove(PromptVersion::MESSAGES), recorded })
    }

    /// What a case could be known by: the messages, and their text.
    pub fn variables(&self) -> Map<String, Value> {
        let messages =
            self.messages.iter().map(|messages| (PromptVersion::MESSAGES.to_owned(), messages.clone()));
        let mut case = Case { variables: messages.collect(), ..Case::default() };
        let input = case.variable(Case::INPUT).map(|input| (Case::INPUT.to_owned(), input.into_owned()));
        case.variables.extend(input);
        case.variables
    }

    /// A variable that the campaign reads stays as the log or the campaign has it, and so does a recorded request
    /// of the campaign's own.
    pub fn add_to(mut self, case: &mut Case, is_read: impl Fn(&str) -> bool) {
        let variables = &mut case.variables;
        if variables.contains_key(Recorded::VARIABLE) {
            return;
        }
        if let Some(messages) = self.messages {
            let is_source = |name: &str, value: &Value| {
                SOURCES.contains(&name) && (value.is_array() || value.is_object())
            };
            variables.retain(|name, value| !is_source(name, value) || is_read(name));
            if !variables.entry(PromptVersion::MESSAGES).or_insert(messages).is_array() {
                self.recorded["gap"] = RequestGap::NoMessages.name().into();
            }
        }
        variables.insert(Recorded::VARIABLE.to_owned(), self.recorded);
    }
}

/// With the schema that it stands for.
fn format(mut written: Value) -> (Format, Value) {
    let mode = if written["type"] == "json_object" { Mode::Json } else { Mode::Schema };
    let mut named = written["json_schema"].take();
    let format =
        Format { mode, name: named["name"].as_str().map(str::to_owned), strict: named["strict"] == true };
    match named["schema"].take() {
        // Gemini's JSON mode and some providers' schemas have a list at the root.
        Value::Null => (format, json!({"type": ["object", "array"]})),
        schema => (format, spell_as_json_schema(schema)),
    }
}

fn toolset(mut written: Value, choice: Value) -> Option<Toolset> {
    let tool = |written: &mut Value| {
        let function = if written["function"].is_object() { &mut written["function"] } else { written };
        Some(Tool {
            name: function["name"].as_str()?.to_owned(),
            description: function["description"].as_str().map(str::to_owned),
            strict: function["strict"] == true,
            parameters: match function["parameters"].take() {
                Value::Object(keywords) if !keywords.is_empty() => spell_as_json_schema(keywords.into()),
                _ => json!({"type": "object", "properties": {}}),
            },
        })
    };
    let tools = Vec::from_iter(written.as_array_mut()?.iter_mut().filter_map(tool));
    let choice = match (choice.as_str(), choice["function"]["name"].as_str()) {
        (Some("required"), _) => ToolChoice::Required,
        (Some("none"), _) => ToolChoice::None,
        (_, Some(name)) => ToolChoice::Tool(name.to_owned()),
        _ => ToolChoice::Auto,
    };
    (!tools.is_empty()).then_some(Toolset { tools, choice })
}
