//! The tools that a reply says were offered.

use probity_domain::Answer;
use probity_provider::Json;

/// Empty unless every tool's name can be read, since a call to a name that is not among these fails.
pub fn offered(reply: Json) -> Vec<String> {
    let name = |tool: Json| tool.get("name").text();
    reply.get("tools").items().map(name).collect::<Option<_>>().unwrap_or_default()
}

/// Marks each call to a tool that is not among those `offered`, if they are known.
pub fn with_offered(mut answer: Answer, offered: Vec<String>) -> Answer {
    for call in answer.tool_calls.iter_mut().filter(|_| !offered.is_empty()) {
        call.offered = call.name.as_ref().is_none_or(|name| offered.contains(name));
    }
    answer
}
