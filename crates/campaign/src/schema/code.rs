//! A schema that is exported from a Pydantic class or a Zod schema.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use probity_domain::{Launch, Library, SchemaVersion, Sdk};
use probity_validator::{Validator, ValidatorError, Validators};
use serde::Deserialize;
use serde_json::Value;

use super::{LoadedSchema, bundle::Bundle, schema_file::SchemaFile};
use crate::{
    built_in::dialect,
    document::{Cursor, Document},
    error::{CampaignError, Result, quoted},
    models::Models,
    source::{Source, unreadable},
    values,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    pydantic: Option<String>,
    zod: Option<String>,
    python: Option<String>,
    node: Option<String>,
    timeout: Option<String>,
}

pub(super) fn is_named_by(at: Cursor) -> bool {
    Library::ALL.iter().any(|library| at.get(library.name()).is_some())
}

/// What a server's worker offers, which its operator chooses and no campaign can: the classes under `schema:` and
/// `schemas:` in these files, which may be campaigns.
pub fn worker_validators(files: &[PathBuf]) -> Result<Validators> {
    let mut validators = Vec::new();
    for file in files {
        let document = Document::read(file)?;
        let root = document.root();
        let versions = root.get("schemas").into_iter().flat_map(Cursor::entries).map(|(_, at)| at);
        let named: Vec<_> = versions.chain(root.get("schema")).filter(|at| is_named_by(*at)).collect();
        if named.is_empty() {
            let help = r#"add one such as `schema: {pydantic: "contract.py:Invoice"}`"#;
            return Err(root.error("this file names no validator", help));
        }
        for at in named {
            validators.push(start(at)?.0);
        }
    }
    Ok(validators.into_iter().collect())
}

pub(super) fn read(name: &str, at: Cursor) -> Result<LoadedSchema> {
    let (validator, document) = start(at)?;
    let mut schema = exported(name, &validator.code.name, &document, at.source)?;
    schema.version.code = Some(validator.code.clone());
    schema.validator = Some(validator);
    Ok(schema)
}

/// Asks each class for the strict forms that the models will be sent. Returns warnings.
pub(crate) fn add_strict_forms(
    versions: &mut [SchemaVersion],
    schemas: &mut [LoadedSchema],
    models: &Models,
) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for sdk in Sdk::ALL.iter().copied() {
        let needing = models.models.iter().zip(&models.places).find(|(model, _)| {
            // Only a server's workers know the API of an endpoint that is just a name.
            let (api, _) = dialect(&models.endpoints[model.endpoint], &model.id);
            model.mode.sends_schema() && api.is_none_or(|api| Sdk::of(api) == Some(sdk))
        });
        let Some((model, place)) = needing else { continue };
        for (version, schema) in versions.iter_mut().zip(&mut *schemas) {
            let (Some(code), Some(validator)) = (&mut version.code, &schema.validator) else { continue };
            match validator.strict_form(sdk) {
                Ok(form) => {
                    let title = format!("{} for {sdk}", code.name);
                    schema.strict.insert(sdk, exported(&version.name, &title, &form, &place.source)?);
                    code.strict.insert(sdk, form);
                }
                Err(error) => warnings.push(place.warning(format!(
                    "{} is sent the plain schema of {} where the `{sdk}` SDK would send a strict one: {error}",
                    quoted(&model.name),
                    quoted(&code.name),
                ))),
            }
        }
    }
    Ok(warnings)
}

/// It is not searched for typing errors: nobody typed it, and the class checks what it leaves out.
fn exported(name: &str, title: &str, document: &Value, campaign: &Source) -> Result<LoadedSchema> {
    let text = format!("{document:#}");
    let source = Source::new(&campaign.resolve(&format!("{title} (exported)")), text.as_bytes(), 1, 0)?;
    let file = SchemaFile::new(Document::json(&source, 0..text.len())?, Default::default())?;
    super::compile(name, Bundle::new(file)?, Default::default())
}

fn start(at: Cursor) -> Result<(Arc<Validator>, Value)> {
    let entry: Entry = at.read()?;
    let (library, name, program) = match (&entry.pydantic, &entry.zod, &entry.python, &entry.node) {
        (Some(name), None, python, None) => (Library::Pydantic, name.trim(), python),
        (None, Some(name), None, node) => (Library::Zod, name.trim(), node),
        _ => {
            return Err(at.error(
                "this mixes Pydantic and Zod",
                "`python` goes with `pydantic`, and `node` with `zod`",
            ));
        }
    };
    let timeout = values::duration(entry.timeout.as_deref(), "timeout", at)?.unwrap_or(DEFAULT_TIMEOUT);
    let at = at.near(library.name());
    let name = &values::name(name, "a class's name", &at.place())?;
    let launch = launch(library, name, program.as_deref(), timeout, at.source);
    let launch = launch.map_err(|error| at.place().blame(error))?;
    let (key, program) = (if library == Library::Zod { "node" } else { "python" }, quoted(&launch.program));
    let (validator, document) = Validator::start(library, name, launch).map_err(|error| {
        let help = match &error {
            ValidatorError::CannotStart { .. } => format!("install it, or give its path as `{key}: PATH`"),
            _ => format!("it must import with {program}; to use another, add `{key}: PATH`"),
        };
        at.error(format!("cannot load {}: {error}", quoted(name)), help)
    })?;
    Ok((validator.into(), document))
}

fn launch(
    library: Library,
    name: &str,
    program: Option<&str>,
    timeout: Duration,
    campaign: &Source,
) -> Result<Launch> {
    let parts = name.rsplit_once(':').map(|(module, export)| (module.trim(), export.trim()));
    let Some((module, export)) = parts.filter(|(module, export)| !module.is_empty() && !export.is_empty())
    else {
        let ending = if library == Library::Zod { "ts" } else { "py" };
        let help = format!("write it as \"contract.{ending}:Invoice\"");
        return Err(CampaignError::new(format!("{} is not of the form FILE:NAME", quoted(name)), help));
    };
    // Not canonical, as a virtual environment's Python is a link that must not be followed.
    let full = |path: PathBuf| std::path::absolute(&path).map_err(|error| unreadable(&path, &error));
    let (mut folder, mut module) = (full(campaign.resolve("."))?, module.to_owned());
    let program = match (program.map(str::trim), library) {
        (Some(path), _) if path.contains(['/', '\\']) => full(campaign.resolve(path))?,
        (Some(name), _) => name.into(),
        (None, Library::Zod) => "node".into(),
        (None, Library::Pydantic) => usual_python(&folder),
    };
    if library == Library::Zod || module.ends_with(".py") {
        let path = campaign.resolve(&module);
        path.metadata().map_err(|error| unreadable(&path, &error))?;
        let path = full(path)?;
        module = path.to_string_lossy().into_owned();
        // Node looks for packages from its working folder upward.
        if let Some(parent) = path.parent().filter(|_| library == Library::Zod) {
            folder = parent.to_owned();
        }
    }
    let text = |path: PathBuf| path.to_string_lossy().into_owned();
    Ok(Launch { program: text(program), folder: text(folder), module, export: export.to_owned(), timeout })
}

/// That of a `.venv` beside the campaign or in the working folder, and else the one on `PATH`.
fn usual_python(folder: &Path) -> PathBuf {
    let folders = [folder.to_owned()].into_iter().chain(std::env::current_dir());
    let mut paths = folders.map(|folder| folder.join(".venv/bin/python"));
    paths.find(|path| path.is_file()).unwrap_or_else(|| "python3".into())
}
