//! Recorded request bodies as cases: of Chat Completions or Responses, alone or as lines of OpenAI's batch files.

use std::collections::BTreeSet;

use probity_domain::{Case, Draft, Format, Mode, PromptVersion, Recorded, SchemaVersion};
use serde_json::{Map, Value, json};

use super::collector::{Collector, add_labels, id_under};
use crate::{
    document::Cursor,
    error::{Result, listed, quoted},
    expect::{self, Notation, Role, role},
    fields::Fields,
    file::{EXPECT, ID},
    tools::toolset,
    values::among,
};

/// What is taken from a body, or has no bearing on the answer.
const KNOWN_KEYS: &str = "messages input instructions system tools functions tool_choice function_call response_format text schema \
    id custom_id body request model user metadata store stream stream_options service_tier";
const MAX_IGNORED: usize = 50;

pub(super) struct Requests {
    pub draft: Draft,
    /// The settings that some request has, and that are not sent.
    pub ignored: BTreeSet<String>,
}

impl Requests {
    pub(super) fn add(&mut self, line: Cursor, collector: &mut Collector) -> Result<()> {
        let body = given(line, &["body", "request"]).filter(|body| body.is_map()).unwrap_or(line);
        let mut messages = messages(body)?;
        // Whoever sent the request must not choose a file of this machine.
        collector.files.read_in_messages(&mut messages, &[]).map_err(|error| line.place().blame(error))?;
        let variables = [
            (PromptVersion::MESSAGES, messages.into()),
            (Recorded::VARIABLE, json!(self.recorded(body, collector)?)),
        ];
        let mut case = Case {
            variables: Map::from_iter(variables.map(|(name, value)| (name.to_owned(), value))),
            ..Case::default()
        };

        let own = collector.fields.replacement_for(&case).map_err(|error| line.place().blame(error))?;
        let expect = self.read_other_keys(
            line,
            body,
            own.as_ref().unwrap_or(collector.fields),
            collector,
            &mut case.variables,
        )?;
        let id = id_under("custom_id", line)?.or(id_under(ID, line)?);
        collector.add_as_it_is(id, case.variables, expect, &line.place())
    }

    /// Returns the labels, under whatever name a case may have them. They and any variables that the campaign uses may
    /// stand on the line, in the body, or in the `metadata` of either.
    fn read_other_keys(
        &mut self,
        line: Cursor,
        body: Cursor,
        fields: &Fields,
        collector: &Collector,
        variables: &mut Map<String, Value>,
    ) -> Result<Map<String, Value>> {
        let mut expect = Map::new();
        let holders = [
            (Some(line), false),
            (line.get("metadata"), false),
            (Some(body), true),
            (body.get("metadata"), false),
        ];
        for (holder, is_body) in holders {
            for (name, at) in
                holder.into_iter().flat_map(Cursor::entries).filter(|(name, _)| !among(KNOWN_KEYS, name))
            {
                let role = role(name, fields).map_err(|error| at.key_place().blame(error))?;
                let is_like_label = matches!(role, Role::Unmatched | Role::PossibleField(_));
                if name != EXPECT && collector.uses(name) {
                    variables.entry(name).or_insert_with(|| at.to_json());
                } else if is_like_label {
                    let message =
                        format!("{} is named like a label, and fits no field of this request", quoted(name));
                    return Err(at.key_error(message, "give the labels under `expect`, or rename it"));
                } else if !add_labels(name, &role, at, fields, &mut expect)?
                    && is_body
                    && self.ignored.len() < MAX_IGNORED
                {
                    self.ignored.insert(name.to_owned());
                }
            }
        }
        expect::finish(expect, Notation::Json, fields).map_err(|error| line.near(EXPECT).place().blame(error))
    }

    fn recorded(&self, body: Cursor, collector: &Collector) -> Result<Recorded> {
        let listed = given(body, &["tools", "functions"]).filter(|tools| tools.items().next().is_some());
        let tools =
            listed.map(|tools| toolset(tools, given(body, &["tool_choice", "function_call"]))).transpose()?;
        let (format, schema) = format(body)?.unzip();
        // One of its own is sent only by a model whose `mode` sends schemas.
        let own = given(body, &["schema"]).filter(|schema| schema.is_map()).map(Cursor::to_json);
        let (schema, campaign) = (schema.flatten().or(own), collector.fields.contract(0));
        let schema = match (schema, &format) {
            (Some(schema), _) => schema,
            (None, None) if tools.is_some() => Value::Null,
            (None, _) if tools.is_none() && (campaign.has_schema() || campaign.tools().is_some()) => {
                return Ok(Recorded { format, ..Recorded::default() });
            }
            (None, Some(_)) => json!({"type": "object"}),
            (None, None) => {
                let help = "give the campaign a `schema` for such requests, or remove this one";
                return Err(body.error(
                    "this request has no tools and no schema, so nothing can judge its answer",
                    help,
                ));
            }
        };
        let contract = SchemaVersion {
            tools: tools.map(|(set, _)| set),
            ..SchemaVersion::new("recorded", schema, self.draft)
        };
        Ok(Recorded { contract: Some(contract), format, ..Recorded::default() })
    }

    pub(super) fn warning(&self) -> Option<String> {
        let ignored = Vec::from_iter(&self.ignored);
        (!ignored.is_empty()).then(|| {
            format!(
                "the requests' own {} are not sent; set what matters in each model's `params`",
                listed(&ignored)
            )
        })
    }
}

/// The first of these members that is not null.
fn given<'a>(holder: Cursor<'a>, keys: &[&str]) -> Option<Cursor<'a>> {
    keys.iter()
        .filter_map(|key| holder.get(key))
        .find(|at| at.is_map() || at.is_list() || at.text().is_some())
}

fn messages(body: Cursor) -> Result<Vec<Value>> {
    if let Some(earlier) = given(body, &["previous_response_id", "conversation"]) {
        return Err(earlier
            .key_error("this request goes on from turns that only the provider has", "remove the request"));
    }
    let system = given(body, &["system", "instructions"])
        .map(|system| json!({"role": "system", "content": system.to_json()}));
    let turns = match given(body, &["messages", "input"]).map(Cursor::to_json) {
        Some(Value::Array(turns)) => turns,
        Some(Value::String(text)) => vec![json!({"role": "user", "content": text})],
        _ => {
            return Err(body.error(
                "this request has no `messages`",
                "give the body of one chat request on each line, or a line of a batch's input file",
            ));
        }
    };
    Ok(system.into_iter().chain(turns).collect())
}

/// With its schema, if it has one.
fn format(body: Cursor) -> Result<Option<(Format, Option<Value>)>> {
    let Some(at) = given(body, &["response_format"]).or_else(|| given(body.get("text")?, &["format"])) else {
        return Ok(None);
    };
    let named = at.near("json_schema").to_json();
    let mode = match at.get("type").and_then(Cursor::text) {
        Some("text") => return Ok(None),
        Some("json_object") => Mode::Json,
        Some("json_schema") if named["schema"].is_object() => Mode::Schema,
        _ => {
            return Err(at.error(
                "this request's format holds no schema",
                "use `json_object`, or `json_schema` with its `schema`",
            ));
        }
    };
    let format =
        Format { mode, name: named["name"].as_str().map(str::to_owned), strict: named["strict"] == true };
    Ok(Some((format, named.get("schema").cloned())))
}
