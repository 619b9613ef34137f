//! Where each convention puts a call's answer.

use probity_domain::Answer;
use probity_provider::Json;

use super::{attributes::Attributes, span::Span};
use crate::{
    Unusable,
    alteration::{SHORTENED, alteration},
    format::{
        captured, logged,
        message::{self, Gathered},
    },
};

const MESSAGES: &str = "gen_ai.output.messages";
const NOT_CAPTURED: &str = "the span holds no answer; switch on the instrumentation's content capture \
    (OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT), and export its events too";

type Found = Option<Result<Answer, Unusable>>;

pub fn answer(span: &Span) -> Result<Answer, Unusable> {
    if span.attributes.mark_a_cut() {
        return Err(Unusable::unreadable(SHORTENED));
    }
    let readers = [messages, choice, openinference, early_gen_ai, langfuse, ai_sdk];
    readers.iter().find_map(|read| read(span)).unwrap_or_else(|| Err(Unusable::unreadable(NOT_CAPTURED)))
}

/// Today's GenAI conventions, and the list of messages that came before them.
fn messages(span: &Span) -> Found {
    let Some(output) = span.attributes.content(MESSAGES) else {
        return Some(Err(Unusable::bad_line(format!("`{MESSAGES}` is nested over 127 levels deep"))));
    };
    if matches!(&output[..], b"" | b"[]") {
        let earlier = |holder: &Attributes| holder.get("gen_ai.completion");
        let in_event = || span.events("gen_ai.content.completion").find_map(|event| earlier(&event));
        return Some(captured::answer(earlier(&span.attributes).or_else(in_event)?, span.finish_reason()));
    }
    let messages = Json::whole(&output);
    Some(captured::wrapped(messages, span.finish_reason()).unwrap_or_else(|| {
        // A limit on an attribute's length cuts it without a mark.
        let is_cut = messages.is_null() && Json::beginning(&output).is_array();
        let cause = if is_cut { SHORTENED } else { "`gen_ai.output.messages` holds no assistant message" };
        Err(Unusable::unreadable(alteration(&output).unwrap_or(cause)))
    }))
}

/// The event `gen_ai.choice`, whose message need not name its role.
fn choice(span: &Span) -> Found {
    let body = span.event_name().filter(|name| name == "gen_ai.choice").map(|_| span.body())?;
    let choice = Json::whole(&body);
    let message = choice.get("message");
    let has_content = !message.first_of(&["content", "tool_calls"]).is_null();
    has_content.then(|| message::answer_of(message, message::ending(choice)).and_then(captured::intact))
}

/// `output.value` comes first where it is the reply, as the flattened messages lack refusals and broken calls.
fn openinference(span: &Span) -> Found {
    let attributes = &span.attributes;
    let value = attributes.get("output.value").unwrap_or_default();
    if let Some(answer) = captured::wrapped(Json::whole(&value), span.finish_reason()) {
        return Some(answer);
    }
    let mut gathered = Gathered::default();
    // The Responses API has a message for each item, and Chat Completions one for each choice.
    for item in attributes.items_under("llm.output_messages") {
        if gathered.completion.text.is_empty() {
            gathered.completion.text = text_of_message(attributes, &item);
        }
        for call in attributes.items_under(&format!("{item}message.tool_calls")) {
            add_call(&mut gathered, attributes, &format!("{call}tool_call.function."));
        }
        add_call(&mut gathered, attributes, &format!("{item}message.function_call_"));
    }
    let is_cut = attributes.name("output.mime_type").is_some_and(|kind| kind == "application/json")
        && Json::whole(&value).is_null()
        && Json::beginning(&value).is_object();
    let shortened = || Err(Unusable::unreadable(SHORTENED));
    if gathered.completion.text.is_empty() && gathered.completion.calls.is_empty() {
        let output = attributes.first_of(&["llm.choices.0.completion.text", "output.value"])?;
        return Some(if is_cut { shortened() } else { captured::answer(output, span.finish_reason()) });
    }
    // A limit on the length of attributes cuts all long ones to the same length.
    let length = |text: &[u8]| String::from_utf8_lossy(text).chars().count();
    Some(match gathered.answer(span.finish_reason()).and_then(captured::intact) {
        Ok(answer) if is_cut && answer.text != value && length(&answer.text) >= length(&value) => shortened(),
        answer => answer,
    })
}

fn text_of_message(attributes: &Attributes, item: &str) -> Vec<u8> {
    let is_text = |part: &String| {
        attributes.name(&format!("{part}message_content.type")).is_none_or(|kind| kind == "text")
    };
    attributes.get(&format!("{item}message.content")).unwrap_or_else(|| {
        let parts = attributes.items_under(&format!("{item}message.contents")).into_iter().filter(is_text);
        parts.filter_map(|part| attributes.get(&format!("{part}message_content.text"))).flatten().collect()
    })
}

/// `gen_ai.completion.N.*`, as OpenLLMetry wrote it. Anthropic's thinking is an item of its own.
fn early_gen_ai(span: &Span) -> Found {
    let attributes = &span.attributes;
    let role = |item: &str| attributes.name(&format!("{item}role"));
    let mut items = attributes.items_under("gen_ai.completion").into_iter();
    let item = items.find(|item| role(item).is_none_or(|role| role != "thinking"))?;
    let content = |key: &str| attributes.get(&format!("{item}{key}"));
    let mut gathered = Gathered::default();
    gathered.completion.text = content("content").unwrap_or_default();
    gathered.completion.refusal = content("refusal").unwrap_or_default();
    for call in attributes.items_under(&format!("{item}tool_calls")) {
        add_call(&mut gathered, attributes, &call);
        add_call(&mut gathered, attributes, &format!("{call}function."));
    }
    add_call(&mut gathered, attributes, &format!("{item}function_call."));
    // Without content capture, it still writes the finish reason.
    if role(&item).is_none() && gathered.completion.text.is_empty() && gathered.completion.calls.is_empty() {
        return None;
    }
    let ending = attributes.name(&format!("{item}finish_reason")).or_else(|| span.finish_reason());
    Some(gathered.answer(ending).and_then(captured::intact))
}

fn add_call(gathered: &mut Gathered, attributes: &Attributes, prefix: &str) {
    let name = attributes.name(&format!("{prefix}name"));
    let arguments = attributes.first_of(&[&format!("{prefix}arguments"), &format!("{prefix}arguments_json")]);
    if name.is_some() || arguments.is_some() {
        gathered.push_call(name, arguments);
    }
}

fn langfuse(span: &Span) -> Found {
    let output = span.attributes.get("langfuse.observation.output").filter(|output| output != b"null")?;
    Some(captured::answer(output, span.finish_reason()))
}

/// Vercel's.
fn ai_sdk(span: &Span) -> Found {
    let calls = span.attributes.get("ai.response.toolCalls");
    calls.and_then(|calls| captured::wrapped(Json::whole(&calls), span.finish_reason())).or_else(|| {
        let text = span.attributes.first_of(&["ai.response.object", "ai.response.text"])?;
        Some(logged::answer(text, span.finish_reason()).and_then(captured::intact))
    })
}
