//! Picks the answer out of a reply's text, refusal and tool calls, the same way for every API.

use probity_domain::{Finish, Mode};

#[derive(Default)]
pub struct Said {
    pub text: Vec<u8>,
    pub refusal: Vec<u8>,
    /// The arguments of each tool call.
    pub calls: Vec<Vec<u8>>,
    /// The provider parsed the arguments, so they look whole even where the model was cut off.
    pub reparsed: bool,
}

impl Said {
    /// `mode` is `None` where the request is unknown: tool calls then count, and none is demanded.
    pub fn answer(self, mode: Option<Mode>, finish: Finish) -> (Vec<u8>, Finish) {
        let Self { text, refusal, calls, reparsed } = self;
        if matches!(mode, None | Some(Mode::Tool)) && !calls.is_empty() {
            return (
                if reparsed && finish == Finish::Length { Vec::new() } else { calls.join(&b'\n') },
                finish,
            );
        }
        let blank = text.trim_ascii().is_empty();
        match finish {
            _ if !refusal.trim_ascii().is_empty() => (if blank { refusal } else { text }, Finish::Refusal),
            Finish::Refusal | Finish::GenerationFailed => (text, finish),
            // The cap came before the model had chosen between a call and a message.
            Finish::Length if blank => (text, finish),
            _ if mode == Some(Mode::Tool) => (text, Finish::NoToolCall),
            _ => (text, finish),
        }
    }
}
