//! A model's output as a tracing tool captured it: a reply, a message, a list of parts, or the answer itself.

use probity_domain::Answer;
use probity_provider::Json;

use super::{envelope, langchain, logged, message, reply};
use crate::{Unusable, alteration::alteration};

pub const CACHED: &str = "the answer came from a cache, so it is no fresh sample";

/// `output` is JSON in any of the forms, or else the model's own text.
pub fn answer(output: Vec<u8>, ending: Option<String>) -> Result<Answer, Unusable> {
    wrapped(Json::whole(&output), ending.clone()).unwrap_or_else(|| match envelope::sign_in(&output) {
        Some(sign) => Err(unknown_envelope(&sign)),
        None => intact(logged::answer(output, ending)?),
    })
}

/// `None` unless `output` is one of the wrappers that APIs and tools put around an answer. `ending` is a finish
/// reason that the log holds apart from it.
pub fn wrapped(output: Json, ending: Option<String>) -> Option<Result<Answer, Unusable>> {
    let choice = output.get("choices").first();
    let answer = if output.get("object").is("text_completion") {
        logged::answer(choice.get("text").content(), choice.get("finish_reason").text())
    } else if reply::is_one(|name| output.get(name)) {
        reply::answer(output)
    } else if let Some(event) = output.get("gen_ai.event.content").bytes() {
        // Semantic Kernel's choice, as JSON in a string.
        message::read(Json::whole(&event), ending)?
    } else {
        langchain::read(output).or_else(|| message::read(output, ending))?
    };
    Some(answer.and_then(intact))
}

pub fn unknown_envelope(sign: &str) -> Unusable {
    Unusable::unreadable(format!(
        "the output is an envelope of an unknown form, not the answer ({sign}); log the model's own text"
    ))
}

pub fn intact(answer: Answer) -> Result<Answer, Unusable> {
    alteration(&answer.text).map_or(Ok(answer), |cause| Err(Unusable::unreadable(cause)))
}
