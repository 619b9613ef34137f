//! A schema version: read, made self-contained, and checked.

mod bundle;
pub(crate) mod code;
mod keywords;
mod lints;
mod mistakes;
pub(crate) mod provider_forms;
pub(crate) mod refused_labels;
mod schema_file;
pub(crate) mod strict;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use probity_domain::{Draft, SchemaVersion, Sdk};
use probity_grade::{Contract, spell_out_nullable};
use probity_validator::{Validator, Validators};
use serde_json::Value;

use self::{bundle::Bundle, schema_file::SchemaFile};
use crate::{
    document::Cursor,
    error::{Result, quoted},
    file::CampaignFile,
};

pub(crate) struct LoadedSchema {
    pub version: SchemaVersion,
    pub contract: Arc<Contract>,
    bundle: Bundle,
    validator: Option<Arc<Validator>>,
    /// What each SDK makes of the class, for the lints.
    strict: BTreeMap<Sdk, Self>,
}

pub(crate) fn validators(schemas: &[LoadedSchema]) -> Validators {
    schemas.iter().filter_map(|schema| schema.validator.clone()).collect()
}

/// `at` holds the schema, the path of its file, or the name of a class.
pub(crate) fn read(name: &str, at: Cursor, draft: Draft, warnings: &mut Vec<String>) -> Result<LoadedSchema> {
    if code::is_named_by(at) {
        return code::read(name, at);
    }
    written(name, root(at, draft)?, draft, warnings)
}

/// `sent_schema`, which this gives to the campaign's one schema.
pub(crate) fn read_sent(
    file: &CampaignFile,
    root: Cursor,
    versions: &mut [SchemaVersion],
) -> Result<Option<LoadedSchema>> {
    let Some(at) = file.sent_schema.map(|_| root.near("sent_schema")) else { return Ok(None) };
    let ([version], Some(_), false) = (versions, file.schema, code::is_named_by(at)) else {
        return Err(at.key_error(
            "`sent_schema` must be a JSON Schema, beside one `schema`",
            "give `schema` too, and no `schemas` or `tools`",
        ));
    };
    let sent = read(&version.name, at, version.draft, &mut Vec::new())?;
    version.sent = Some(sent.version.document.clone());
    Ok(Some(sent))
}

/// A file that is named as a schema and nothing else.
pub(crate) fn read_alone(path: &Path, draft: Draft, warnings: &mut Vec<String>) -> Result<LoadedSchema> {
    written("default", SchemaFile::read(path, draft)?, draft, warnings)
}

fn written(name: &str, file: SchemaFile, draft: Draft, warnings: &mut Vec<String>) -> Result<LoadedSchema> {
    let file = SchemaFile::new(provider_forms::unwrapped(file.document.root()).detach(), draft)?;
    let bundle = Bundle::new(file)?;
    mistakes::check(&bundle, warnings)?;
    compile(name, bundle, draft)
}

fn compile(name: &str, mut bundle: Bundle, draft: Draft) -> Result<LoadedSchema> {
    // A provider that does not know `nullable` would keep the model from answering null.
    spell_out_nullable(&mut bundle.document);
    let version = SchemaVersion::new(name, bundle.document.clone(), draft);
    let contract = Contract::compile(&version).map_err(|error| {
        let message = format!("schema {} is not valid: {}", quoted(name), error.message);
        bundle.locate(&error.pointer).error(message, fix(&bundle, &error.pointer))
    })?;
    Ok(LoadedSchema { version, contract: contract.into(), bundle, validator: None, strict: BTreeMap::new() })
}

fn root(at: Cursor, draft: Draft) -> Result<SchemaFile> {
    match at.to_json() {
        Value::String(path) if path.starts_with("http://") || path.starts_with("https://") => {
            Err(at.error("a schema is never fetched", "save it beside the campaign, and give that path"))
        }
        Value::String(text) if text.trim_start().starts_with('{') => {
            Err(at.error("this schema is written as text", "remove the quotes or the `|` around it"))
        }
        Value::String(path) => {
            SchemaFile::read(&at.source.resolve(&path), draft).map_err(|error| at.place().blame(error))
        }
        Value::Object(keys) if keys.len() == 1 && keys.get("file").is_some_and(Value::is_string) => Err(
            at.error("a schema's path needs no `file:`", "write the path alone, as in `schema: ticket.json`")
        ),
        _ => SchemaFile::new(at.detach(), draft),
    }
}

fn fix(bundle: &Bundle, pointer: &str) -> String {
    let keyword = pointer.rsplit('/').find(|step| step.parse::<usize>().is_err()).unwrap_or_default();
    match (keyword, bundle.document.pointer(pointer)) {
        ("type", _) => {
            "a type is one of \"object\", \"array\", \"string\", \"number\", \"integer\", \"boolean\" \
            and \"null\", or a list of them"
                .to_owned()
        }
        ("required", _) => "`required` is a list of names, and stands beside `properties`".to_owned(),
        ("items", Some(Value::Array(_))) => "use `prefixItems` for a list, or set `draft: 7`".to_owned(),
        _ => format!(
            "correct it; if it was written for another draft than {}, name that in `$schema`",
            bundle.draft
        ),
    }
}
