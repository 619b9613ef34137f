//! The APIs, one in each file.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod responses;

use probity_domain::{Api, Endpoint, Fault, FaultKind};
use serde_json::Value;
use url::Url;

use self::{anthropic::Anthropic, bedrock::Bedrock, chat::Chat, gemini::Gemini, responses::Responses};
use crate::{
    json::Json,
    protocol::Protocol,
    request::{self, Request},
};

pub fn protocol(api: Api) -> &'static dyn Protocol {
    match api {
        Api::Openai => &Chat,
        Api::Responses => &Responses,
        Api::Anthropic => &Anthropic,
        Api::Gemini => &Gemini,
        Api::Bedrock => &Bedrock,
    }
}

pub fn of_stored(reply: Json) -> &'static dyn Protocol {
    let by_precedence: [&dyn Protocol; 5] = [&Chat, &Anthropic, &Gemini, &Bedrock, &Responses];
    by_precedence.into_iter().find(|protocol| protocol.recognises(reply)).unwrap_or(&Responses)
}

pub fn url(api: Api, base_url: &Url, model: &str) -> Url {
    let base = base_url.path().trim_end_matches('/');
    let mut url = base_url.clone();
    url.set_path(&format!("{base}/{}", protocol(api).path(base, model)));
    url
}

pub fn body(endpoint: &Endpoint, request: &Request) -> Result<Value, Fault> {
    let (api, mode) = (endpoint.api, request.model.mode);
    let (protocol, facts) = (protocol(api), protocol(api).facts());
    if facts.missing_modes.contains(&mode) {
        let words = format!("the {api} API has no `{mode}` mode; use `schema` or `prompt`");
        return Err(Fault::new(FaultKind::Rejected, words));
    }
    let mode_fields = protocol.mode_fields(request.model, endpoint.provider);
    request::complete(protocol.body(request), mode_fields, facts.moves, request)
}

#[cfg(test)]
mod tests;
