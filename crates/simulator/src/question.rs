//! What a request asks for, in any API.

#[derive(Debug, Default)]
pub struct Question {
    pub model: String,
    /// The text of all messages, the system prompt first.
    pub prompt: String,
    /// The tool to call, if one is offered.
    pub tool: Option<String>,
    /// What it takes from a quota of tokens.
    pub charge: u64,
    /// Whether it holds an assistant turn.
    pub is_repair: bool,
}
