//! What it takes to grade outputs that already exist. Needs no model, endpoint or key.

use std::path::Path;

use probity_domain::{Checks, Draft, Keep, Plan, SchemaVersion, Slicing, Wrapping, text::one_line};
use probity_grade::Rehearsal;
use probity_validator::Validators;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    case_file::CaseFile,
    document::Document,
    error::Result,
    file::CampaignFile,
    sampling::{self, Overrides},
    schema,
    shared_parts::{SharedParts, campaign_name},
    traffic,
    values::{self, fold},
};

/// Its cases are serialised apart, one at a time.
#[derive(Debug, Serialize, Deserialize)]
pub struct Grading {
    pub name: String,
    pub schemas: Vec<SchemaVersion>,
    /// Empty if the file lists none.
    #[serde(skip)]
    pub cases: CaseFile,
    /// The schemas' classes, running. A grading that was sent to a server has none.
    #[serde(skip)]
    pub validators: Validators,
    /// Some case was given no `id`, so it has its position from 1, which says nothing of a log's ids.
    pub ids_are_positions: bool,
    pub accept: Vec<Wrapping>,
    pub checks: Checks,
    /// The case variables that the checks read.
    pub variables: Vec<String>,
    pub require: Option<f64>,
    #[serde(default, skip_serializing_if = "Slicing::is_empty")]
    pub slicing: Slicing,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keep: Option<Keep>,
    /// Each is one line that starts with `file:line`, and is safe to show.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Grading {
    /// Of a name from the command line.
    pub const MAX_NAME_CHARS: usize = 200;

    /// Holds each call to the schema or the tools that its request carries, and to nothing else.
    pub fn own_contracts(name: &str) -> Self {
        Self {
            name: one_line(name, Self::MAX_NAME_CHARS),
            schemas: vec![SchemaVersion::new("recorded", Value::Null, Draft::default())],
            validators: Validators::default(),
            cases: CaseFile::default(),
            ids_are_positions: false,
            accept: Wrapping::ALL.to_vec(),
            checks: Checks::default(),
            variables: Vec::new(),
            require: None,
            slicing: Slicing::default(),
            keep: None,
            warnings: Vec::new(),
        }
    }

    /// What an applied campaign holds its traffic to. Live calls belong to none of its cases.
    pub fn of_traffic(plan: &Plan, validators: Validators) -> Self {
        let rehearsals = plan.checks.rules.iter().flat_map(|rule| Rehearsal::of(&rule.expression, &[]));
        let in_rules = rehearsals.flat_map(|rehearsal| rehearsal.variables);
        Self {
            schemas: plan.schemas.clone(),
            validators,
            accept: plan.accept.clone(),
            checks: plan.checks.clone(),
            variables: plan.checks.sources().cloned().chain(in_rules).collect(),
            ..Self::own_contracts(&plan.name)
        }
    }

    pub fn require_validators(&self) -> std::result::Result<(), String> {
        let Some(code) = self.validators.lacking(&self.schemas) else { return Ok(()) };
        Err(format!(
            "`{}` must run to judge the answers, and a server never runs code that a campaign sent; use `--db` in \
             place of `--server`, where that code is",
            one_line(&code.name, Self::MAX_NAME_CHARS)
        ))
    }
}

/// Where a logged line has `Customer Name` and `customer_name` is wanted, adds the value under that name too.
pub fn respell_variables(variables: &mut Map<String, Value>, wanted: &[String]) {
    for name in wanted {
        if !variables.contains_key(name)
            && let Some((_, value)) = variables.iter().find(|(other, _)| fold(other) == fold(name))
        {
            variables.insert(name.clone(), value.clone());
        }
    }
}

/// Reads a campaign file, which may lack `models` and `prompt`.
pub fn load_grading(campaign: &Path, overrides: &Overrides) -> Result<Grading> {
    let document = Document::campaign(campaign)?;
    let root = document.root();
    let file: CampaignFile = root.read()?;
    let SharedParts { versions, schemas, checks, cases, slicing, warnings, .. } =
        SharedParts::read(&file, root, overrides)?;
    if let Some(cases) = &cases {
        checks.check_cases(cases)?;
    }
    Ok(Grading {
        name: campaign_name(&file, root)?,
        schemas: versions,
        validators: schema::validators(&schemas),
        ids_are_positions: cases.as_ref().is_some_and(|cases| cases.ids_are_positions),
        cases: cases.map(|cases| cases.file).unwrap_or_default(),
        accept: sampling::accept(file.accept.as_deref(), root.near("accept"))?,
        variables: checks.variables().map(str::to_owned).collect(),
        checks: checks.checks,
        require: sampling::require(file.required_lower(), overrides, Some(root))?,
        slicing: slicing.slicing(),
        keep: traffic::keep(root)?,
        warnings,
    })
}

/// Reads a schema file as the one version, `default`.
pub fn load_schema(schema: &Path, overrides: &Overrides) -> Result<Grading> {
    let mut warnings = Vec::new();
    let version = schema::read_alone(schema, overrides.draft.unwrap_or_default(), &mut warnings)?.version;
    let stem = schema.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.strip_suffix(".schema").filter(|name| !name.trim().is_empty()).unwrap_or(&stem);
    let require = sampling::require(None, overrides, None)?;
    let name = one_line(name, values::MAX_NAME_CHARS);
    Ok(Grading { schemas: vec![version], require, warnings, ..Grading::own_contracts(&name) })
}

/// For a log whose calls carry their own schemas or tools.
pub fn load_own_contracts(name: &str, overrides: &Overrides) -> Result<Grading> {
    Ok(Grading { require: sampling::require(None, overrides, None)?, ..Grading::own_contracts(name) })
}
