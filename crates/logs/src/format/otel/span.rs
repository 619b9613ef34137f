//! The facts of a call, under the names of the GenAI conventions, OpenLLMetry, OpenInference and Langfuse.

use probity_domain::{Usage, text::one_line};
use probity_provider::Json;

use super::attributes::{Attributes, untyped};
use crate::format::{Members, failure::Failure, langfuse, litellm, logged, usage};

/// The conventions' three, Semantic Kernel's, and the early OpenLLMetry's. LiteLLM writes its own types of call.
const MODEL_CALLS: [&str; 5] =
    ["chat", "text_completion", "generate_content", "chat.completions", "completion"];
/// An operation with one of these in its name makes no answer, or repeats those of the calls beneath it.
const OTHER_OPERATIONS: [&str; 16] = [
    "agent", "embed", "tool", "retriev", "rerank", "workflow", "task", "chain", "plan", "memory", "image",
    "speech", "transcri", "fetch", "get_", "evaluat",
];

pub struct Span<'a> {
    pub record: &'a Members<'a>,
    pub attributes: Attributes<'a>,
}

impl<'a> Span<'a> {
    pub fn is_model_call(&self) -> bool {
        let name = |key| self.attributes.name(key).map(|name| name.trim_matches('"').to_lowercase());
        let has = |prefix| self.attributes.has_any_under(prefix);
        let has_output = || has("gen_ai.output.messages") || has("gen_ai.completion");
        if let Some(event) =
            self.event_name().filter(|name| name == "gen_ai.choice" || name.ends_with(".message"))
        {
            return event == "gen_ai.choice"
                && Json::whole(&self.body()).get("index").count().unwrap_or(0) == 0;
        }
        let kinds = ["openinference.span.kind", "langfuse.observation.type", "mlflow.spanType"].map(name);
        if kinds.iter().flatten().any(|kind| ["llm", "generation", "chat_model"].contains(&kind.as_str())) {
            return true;
        }
        match name("gen_ai.operation.name").or_else(|| name("llm.request.type")).as_deref() {
            Some(operation) if MODEL_CALLS.contains(&operation) || litellm::calls_a_model(operation) => true,
            Some(operation) if OTHER_OPERATIONS.iter().any(|word| operation.contains(word)) => false,
            Some(_) => has_output(),
            None if kinds.iter().any(Option::is_some) => false,
            None => self.model().is_some() || has_output() || has("llm.output_messages."),
        }
    }

    pub fn event_name(&self) -> Option<String> {
        let own = self.record.first_of(&["eventName", "event_name"]).text();
        own.or_else(|| self.attributes.name("event.name"))
    }

    /// Of an event.
    pub fn body(&self) -> Vec<u8> {
        let body = self.record.get("body");
        let is_typed = body.get("kvlistValue").is_object() || !body.get("stringValue").is_null();
        if is_typed { untyped(body).unwrap_or_default() } else { body.content() }
    }

    /// The attributes of each of the span's events that has this name.
    pub fn events(&self, name: &'static str) -> impl Iterator<Item = Attributes<'a>> {
        let named = self.record.get("events").items().filter(move |event| event.get("name").is(name));
        named.map(|event| Attributes::listed(event.get("attributes")))
    }

    pub fn served_model(&self) -> Option<String> {
        self.attributes.first_name(&["gen_ai.response.model", "llm.response.model_name"])
    }

    pub fn requested_model(&self) -> Option<String> {
        self.attributes.first_name(&["gen_ai.request.model", "llm.request.model_name"]).or_else(|| {
            let parameters = self.attributes.get("llm.invocation_parameters")?;
            logged::name(Json::whole(&parameters).get("model"))
        })
    }

    pub fn model(&self) -> Option<String> {
        let either = || self.attributes.first_name(&["llm.model_name", "langfuse.observation.model.name"]);
        self.served_model().or_else(either).or_else(|| self.requested_model())
    }

    pub fn prompt(&self) -> Option<String> {
        let name = self.attributes.name("langfuse.observation.prompt.name");
        let version = self.attributes.name("langfuse.observation.prompt.version");
        self.attributes.name("gen_ai.prompt.name").or_else(|| langfuse::prompt_version(name, version))
    }

    pub fn reply_id(&self) -> Option<String> {
        self.attributes.name("gen_ai.response.id").map(|id| one_line(&id, 120))
    }

    pub fn finish_reason(&self) -> Option<String> {
        let reasons = self.attributes.get("gen_ai.response.finish_reasons").unwrap_or_default();
        let keys = ["llm.finish_reason", "anthropic.message.stop_reason", "ai.response.finishReason"];
        Json::whole(&reasons).first().text().or_else(|| self.attributes.first_name(&keys))
    }

    pub fn usage(&self) -> Option<Usage> {
        let count = |keys: &[&str]| Json::whole(&self.attributes.first_of(keys)?).count();
        let counts = usage::Counts {
            input: count(&[
                "gen_ai.usage.input_tokens",
                "gen_ai.usage.prompt_tokens",
                "llm.token_count.prompt",
            ]),
            cached: count(&[
                "gen_ai.usage.cache_read.input_tokens",
                "gen_ai.usage.cache_read_input_tokens",
                "llm.token_count.prompt_details.cache_read",
            ]),
            cache_write: count(&[
                "gen_ai.usage.cache_write.input_tokens",
                "gen_ai.usage.cache_creation.input_tokens",
                "gen_ai.usage.cache_creation_input_tokens",
                "llm.token_count.prompt_details.cache_write",
            ]),
            output: count(&[
                "gen_ai.usage.output_tokens",
                "gen_ai.usage.completion_tokens",
                "llm.token_count.completion",
            ]),
            reasoning: count(&[
                "gen_ai.usage.reasoning.output_tokens",
                "gen_ai.usage.reasoning_tokens",
                "llm.token_count.completion_details.reasoning",
            ]),
        };
        let details = || self.attributes.get("langfuse.observation.usage_details");
        counts.usage().or_else(|| usage::read(Json::whole(&details()?)))
    }

    pub fn fingerprint(&self) -> Option<String> {
        let keys = [
            "openai.response.system_fingerprint",
            "gen_ai.openai.response.system_fingerprint",
            "gen_ai.openai.system_fingerprint",
            "gen_ai.response.system_fingerprint",
        ];
        self.attributes.first_name(&keys).map(|fingerprint| one_line(&fingerprint, 120))
    }

    pub fn cost(&self) -> Option<f64> {
        let total =
            self.attributes.first_of(&["gen_ai.usage.cost", "gen_ai.cost.total_cost", "llm.cost.total"]);
        total.and_then(|total| usage::cost(Json::whole(&total))).or_else(|| {
            usage::cost(Json::whole(&self.attributes.get("langfuse.observation.cost_details")?).get("total"))
        })
    }

    /// `None` unless the call ended in an error.
    pub fn failure(&self, has_answer: bool) -> Option<Failure> {
        let (status, class) = (self.record.get("status"), self.attributes.name("error.type"));
        let codes = [status.first_of(&["code", "status_code"]), status, self.record.get("status_code")];
        let code = codes.into_iter().find_map(Json::text);
        let exception = self.events("exception").last();
        let has_failed = class.is_some()
            || exception.is_some() && !has_answer
            || code.is_some_and(|code| code == "2" || code.to_uppercase().ends_with("ERROR"))
            || self.attributes.name("langfuse.observation.level").is_some_and(|level| level == "ERROR");
        if !has_failed {
            return None;
        }
        let holders = || [&self.attributes].into_iter().chain(&exception);
        let texts = |key| holders().filter_map(move |holder| holder.text(&[key]));
        let messages = [
            status.first_of(&["message", "description"]).text(),
            self.record.get("status_message").text(),
            self.attributes.text(&["error.message", "langfuse.observation.status_message"]),
        ];
        let inferred = self.failed_in_anthropics_parser().then(|| "ValidationError".to_owned());
        Some(Failure {
            classes: class.into_iter().chain(texts("exception.type")).chain(inferred).collect(),
            messages: messages.into_iter().flatten().chain(texts("exception.message")).collect(),
            stack: texts("exception.stacktrace").next(),
        })
    }

    /// Anthropic's SDK has one name for every error that is neither the API's nor the network's.
    pub fn failed_in_anthropics_parser(&self) -> bool {
        let is = |key, value: &str| self.attributes.name(key).is_some_and(|name| name == value);
        is("error.type", "client_error")
            && is("gen_ai.output.type", "json")
            && is("gen_ai.provider.name", "anthropic")
    }
}
