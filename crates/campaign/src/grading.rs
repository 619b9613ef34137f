//! What it takes to grade outputs that already exist. Needs no model, endpoint or key.

use std::path::Path;

use probity_domain::{Case, Checks, SchemaVersion, Wrapping, text::one_line};

use crate::{Overrides, document::Document, error::Result, file::CampaignFile, sampling, schema, values};

#[derive(Clone, Debug)]
pub struct Grading {
    pub name: String,
    pub schemas: Vec<SchemaVersion>,
    /// Empty if the file lists none.
    pub cases: Vec<Case>,
    pub accept: Vec<Wrapping>,
    pub checks: Checks,
    pub require: Option<f64>,
    /// Each is one line that starts with `file:line`, and is safe to show.
    pub warnings: Vec<String>,
}

/// Reads a campaign file, which may lack `models` and `prompt`.
pub fn load_grading(campaign: &Path, overrides: &Overrides) -> Result<Grading> {
    let document = Document::campaign(campaign)?;
    let root = document.root();
    let file: CampaignFile = root.read()?;
    let mut warnings = Vec::new();
    let schemas = values::versions("schema", file.schema.as_ref(), file.schemas.as_ref(), root)?;
    let draft = overrides.draft.or(crate::draft(&file, root)?).unwrap_or_default();
    let schemas = schemas.iter().map(|version| schema::read(&version.name, version.at, draft, &mut warnings));
    let schemas = schemas.collect::<Result<Vec<_>>>()?;
    let cases = match file.cases {
        Some(_) => crate::Cases::read(root.near("cases"), &Default::default(), &mut warnings)?.cases,
        None => Vec::new(),
    };
    Ok(Grading {
        name: crate::name(&file, root)?,
        schemas,
        cases,
        accept: sampling::accept(file.accept.as_deref(), root.near("accept"))?,
        checks: Checks::default(),
        require: sampling::require(file.require, overrides, Some(root))?,
        warnings,
    })
}

/// Reads a schema file as the one version, `default`.
pub fn load_schema(schema: &Path, overrides: &Overrides) -> Result<Grading> {
    let mut warnings = Vec::new();
    let version = schema::read_alone(schema, overrides.draft.unwrap_or_default(), &mut warnings)?;
    let stem = schema.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.strip_suffix(".schema").filter(|name| !name.trim().is_empty()).unwrap_or(&stem);
    Ok(Grading {
        name: one_line(name, values::MAX_NAME_CHARS),
        schemas: vec![version],
        cases: Vec::new(),
        accept: Wrapping::ALL.to_vec(),
        checks: Checks::default(),
        require: sampling::require(None, overrides, None)?,
        warnings,
    })
}
