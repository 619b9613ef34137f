//! The `models:` list, and the endpoints that it uses.

use probity_domain::{Endpoint, Mode, Model, Price};
use serde_json::{Map, Value};

use crate::{
    Env,
    conceal::looks_like_a_key,
    document::Cursor,
    endpoints::Catalogue,
    error::{Result, quoted},
    file::{ModelEntry, PriceEntry, TextOr, pasted_key},
    source::Place,
    values,
};

#[derive(Default)]
pub(crate) struct Models {
    pub models: Vec<Model>,
    /// Where each model is written.
    pub places: Vec<Place>,
    pub endpoints: Vec<Endpoint>,
}

impl Models {
    pub(crate) fn read(
        entries: &[TextOr<ModelEntry>],
        list: Cursor,
        catalogue: &Catalogue,
        env: Env,
    ) -> Result<Self> {
        if entries.is_empty() {
            return Err(list.error("`models` is empty", "list at least one, such as `openai:gpt-4o-mini`"));
        }
        let mut read = Self::default();
        for (entry, at) in entries.iter().zip(list.items()) {
            let entry = match entry {
                TextOr::Text(id) => ModelEntry { id: id.clone(), ..ModelEntry::default() },
                TextOr::Map(entry) => entry.clone(),
            };
            read.add(&entry, at, catalogue, env)?;
        }
        Ok(read)
    }

    fn add(&mut self, entry: &ModelEntry, at: Cursor, catalogue: &Catalogue, env: Env) -> Result<()> {
        let place = at.near("id").place();
        let (endpoint_name, id) = split_id(&entry.id, &place)?;
        let endpoint = self.endpoints.iter().position(|endpoint| endpoint.name == endpoint_name);
        let endpoint = endpoint.unwrap_or(self.endpoints.len());
        if endpoint == self.endpoints.len() {
            self.endpoints.push(catalogue.resolve(&endpoint_name, env).map_err(|error| place.blame(error))?);
        }
        let name = match &entry.name {
            Some(name) => values::name(name, "a model's name", &at.near("name").place())?,
            None => format!("{endpoint_name}:{id}"),
        };
        if self.models.iter().any(|model| model.name == name) {
            let help = "give each its own `name`, as in `- {id: ENDPOINT:MODEL, name: strict}`";
            return Err(at
                .get("name")
                .unwrap_or(at.near("id"))
                .error(format!("two models are named {}", quoted(&name)), help));
        }
        let mode = match &entry.mode {
            Some(text) => values::choice(text, "mode", Mode::ALL, Mode::name, at.near("mode"))?,
            None => Mode::default(),
        };
        let params = entry.params.map(|_| params(at.near("params"), mode)).transpose()?.unwrap_or_default();
        let price = entry.price.map(|entry| price(entry, at.near("price"))).transpose()?;
        self.models.push(Model { name, endpoint, id, mode, params, price });
        self.places.push(place);
        Ok(())
    }
}

fn split_id(written: &str, place: &Place) -> Result<(String, String)> {
    let written = values::name(written, "a model's id", place)?;
    match written.split_once(':').map(|(endpoint, id)| (endpoint.trim(), id.trim())) {
        Some((endpoint @ ("openai" | "ollama"), id)) if id.starts_with("chat:") => {
            let help = format!("write {}", quoted(&format!("{endpoint}:{}", id.trim_start_matches("chat:"))));
            Err(place.error("`chat:` is no part of a model's id", help))
        }
        Some((endpoint, id)) if !endpoint.is_empty() && !id.is_empty() => {
            Ok((endpoint.to_owned(), id.to_owned()))
        }
        _ => Err(place.error(
            format!("{} is not of the form ENDPOINT:MODEL", quoted(&written)),
            "name both, as in `openai:gpt-4o-mini` or `ollama:llama3.2:3b`",
        )),
    }
}

fn params(at: Cursor, mode: Mode) -> Result<Map<String, Value>> {
    let Value::Object(params) = at.to_json() else {
        return Err(at.error("`params` must be a map", "write it as `params: {temperature: 0.7}`"));
    };
    for (key, value) in at.entries() {
        let folded = key.to_lowercase().replace(['_', '-'], "");
        if ["apikey", "authorization"].contains(&folded.as_str())
            || folded == "key" && value.text().is_some_and(looks_like_a_key)
        {
            return Err(value.key_place().blame(pasted_key()));
        }
        let reason = match (key, mode) {
            ("model", _) => "the model comes from `id`",
            ("messages", _) => "the messages come from the prompt",
            ("stream" | "stream_options", _) => "Probity reads whole answers",
            ("n", _) if params[key] != 1 => "a trial is one answer; raise `trials` for more",
            ("response_format", Mode::Json | Mode::Schema) | ("tools" | "tool_choice", Mode::Tool) => {
                "this `mode` sets it; to send your own, use `mode: prompt`"
            }
            _ => continue,
        };
        let message = format!("`params` may not set `{key}`");
        return Err(value.key_place().error(message, format!("remove it: {reason}")));
    }
    Ok(params)
}

fn price(PriceEntry { input, output }: PriceEntry, at: Cursor) -> Result<Price> {
    match [("input", input), ("output", output)].into_iter().find(|(_, price)| *price < 0.0) {
        Some((key, _)) => {
            Err(at.near(key).error("a price cannot be negative", "give it per million tokens, or 0"))
        }
        None => Ok(Price { input, output }),
    }
}
