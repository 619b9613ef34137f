//! What a log holds of a call's request.

use probity_domain::Answer;
use probity_provider::Json;

/// The names of the tools in a request's body, or among its messages, where Langfuse puts LangChain's.
pub fn offered(request: Json) -> Vec<String> {
    let config = request.first_of(&["toolConfig", "config"]);
    let listed = [request.get("tools"), request.get("functions"), config.get("tools")].map(Json::items);
    let as_messages = request.items().filter(|message| message.get("role").is("tool"));
    // The result of a tool has that role too.
    let as_messages = as_messages.map(|message| message.get("content")).filter(|tool| {
        tool.get("function").get("parameters").is_object() || tool.get("input_schema").is_object()
    });
    names(listed.into_iter().flatten().chain(as_messages))
}

/// Empty unless every tool's name can be read, since a call to a name that is not among these fails.
pub fn names<'a>(tools: impl Iterator<Item = Json<'a>>) -> Vec<String> {
    let declarations = tools.flat_map(|tool| {
        let several = tool.first_of(&["functionDeclarations", "function_declarations"]);
        several.items().chain(several.is_null().then_some(tool))
    });
    let name = |tool: Json| {
        let inner = tool.first_of(&["function", "toolSpec", "custom"]);
        inner.get("name").text().or_else(|| tool.get("name").text())
    };
    declarations.map(name).collect::<Option<_>>().unwrap_or_default()
}

/// Marks each call to a tool that is not among those `offered`, if they are known.
pub fn with_offered(mut answer: Answer, offered: Vec<String>) -> Answer {
    for call in answer.tool_calls.iter_mut().filter(|_| !offered.is_empty()) {
        call.offered = call.name.as_ref().is_none_or(|name| offered.contains(name));
    }
    answer
}

/// The text of the user's first message.
pub fn user_text(messages: Json) -> Option<Vec<u8>> {
    let messages = if messages.is_object() { messages.get("messages") } else { messages };
    let content =
        messages.items().find(|message| message.get("role").is("user"))?.first_of(&["parts", "content"]);
    content.bytes().or_else(|| content.items().find_map(|part| part.first_of(&["content", "text"]).bytes()))
}
