//! The APIs, one in each file.

pub(crate) mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod responses;

use probity_domain::{Api, Endpoint, Fault, FaultKind, Model};
use serde_json::Value;
use url::Url;

use self::{anthropic::Anthropic, bedrock::Bedrock, chat::Chat, gemini::Gemini, responses::Responses};
use crate::{
    json::Json,
    limits,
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
    let Endpoint { api, provider, .. } = *endpoint;
    let (protocol, facts) = (protocol(api), protocol(api).facts());
    let format = request.format(facts.missing_modes);
    let mode = format.as_ref().map_or(request.model.mode, |format| format.mode);
    let refusal = match facts.missing_modes.contains(&mode) {
        true => Some(format!("has no `{mode}` mode; use `schema` or `prompt`")),
        false => limits::refusal(api, provider, mode, request.prompt),
    };
    if let Some(refusal) = refusal {
        return Err(Fault::new(FaultKind::Rejected, format!("the {api} API {refusal}")));
    }
    let mut body = protocol.body(request);
    if let Some(tools) = &request.prompt.tools {
        request::merge(&mut body, protocol.tool_fields(tools, request.model, provider));
    }
    let mut mode_fields = protocol.mode_fields(&Model { mode, ..request.model.clone() }, provider);
    format.iter().for_each(|format| request::as_recorded(&mut mode_fields, format));
    request::complete(body, mode_fields, mode, facts.moves, request)
}

#[cfg(test)]
mod tests;
