//! The parts of a campaign that a run and an audit share, each checked against the others.

use std::{collections::BTreeSet, sync::Arc};

use probity_domain::{Draft, PromptVersion, Recorded, SchemaVersion, text::one_line};
use probity_grade::Contract;
use serde_json::Value;

use crate::{
    apps::Bodies,
    cases::{self, Cases, Setting},
    checks::LoadedChecks,
    document::Cursor,
    error::{CampaignError, Result},
    fields::Fields,
    file::CampaignFile,
    files::Files,
    prompts::LoadedPrompt,
    sampling::Overrides,
    schema::{self, LoadedSchema},
    slicing::LoadedSlicing,
    tools, values,
};

/// Pairs of keys of which a campaign may have only one.
const RIVALS: [(&str, &str); 4] =
    [("tools", "schema"), ("tools", "schemas"), ("requests", "cases"), ("requests", "schemas")];

pub(crate) struct SharedParts<'a> {
    pub versions: Vec<SchemaVersion>,
    /// Those of the versions that are schemas.
    pub schemas: Vec<LoadedSchema>,
    pub prompts: Vec<LoadedPrompt>,
    pub bodies: Bodies<'a>,
    pub checks: LoadedChecks,
    /// Absent if the file lists none.
    pub cases: Option<Cases>,
    pub files: Files,
    pub slicing: LoadedSlicing<'a>,
    pub warnings: Vec<String>,
}

impl<'a> SharedParts<'a> {
    pub(crate) fn read(file: &CampaignFile, root: Cursor<'a>, overrides: &Overrides) -> Result<Self> {
        if let Some((one, other)) =
            RIVALS.iter().find(|(one, other)| root.get(one).and(root.get(other)).is_some())
        {
            let help = format!("`{one}` takes the place of `{other}`; keep one of them");
            return Err(root.near(one).key_error(format!("both `{one}` and `{other}` are given"), help));
        }
        let (mut warnings, mut files) = (Vec::new(), Files::default());
        let draft = overrides.draft.or(draft(file, root)?).unwrap_or_default();
        let mut prompts = LoadedPrompt::read_all(file, root, &mut files)?;
        let Contracts { mut versions, compiled, schemas } =
            Contracts::read(file, root, draft, &mut warnings)?;
        if overrides.on_server {
            // A path of this machine means nothing there.
            versions.iter_mut().flat_map(|version| &mut version.code).for_each(|code| code.launch = None);
        }
        let fields = Fields::new(versions.iter().map(|version| version.name.clone()).zip(compiled).collect());
        let checks = LoadedChecks::read(file, root, &fields)?;
        let fields = fields.matched_by(&checks.checks);

        let is_continued = !prompts.iter().any(|prompt| prompt.variables.contains(PromptVersion::MESSAGES));
        let bodies = Bodies::read(root)?;
        let in_prompts =
            prompts.iter().flat_map(|prompt| &prompt.variables).chain(&bodies.variables).map(String::as_str);
        let wanted: BTreeSet<_> = in_prompts
            .chain(checks.variables())
            .chain([PromptVersion::MESSAGES, Recorded::VARIABLE])
            .collect();
        let mut slicing = LoadedSlicing::read(root)?;
        let setting = Setting {
            sliced: slicing.names(),
            wanted: &wanted,
            fields: &fields,
            files: &mut files,
            campaign: root.source,
            is_continued,
            sends_all: bodies.is_one_absent || !file.has_prompt() && bodies.variables.is_empty(),
        };
        let cases = match (root.get("requests"), file.cases) {
            (Some(requests), _) => Some(cases::read_requests(requests, setting, draft, &mut warnings)?),
            (None, cases) => {
                cases.map(|_| cases::read(root.near("cases"), setting, &mut warnings)).transpose()?
            }
        };
        if let Some(cases) = &cases {
            warnings.extend(schema::refused_labels::warnings(&schemas, cases)?);
        }
        if cases.as_ref().is_some_and(|cases| cases.has_messages) {
            prompts = prompts.into_iter().map(LoadedPrompt::continued).collect::<Result<_>>()?;
        }
        slicing.survey(cases.as_ref(), &fields, &mut warnings)?;
        Ok(Self { versions, schemas, prompts, bodies, checks, cases, files, slicing, warnings })
    }
}

struct Contracts {
    versions: Vec<SchemaVersion>,
    compiled: Vec<Arc<Contract>>,
    schemas: Vec<LoadedSchema>,
}

impl Contracts {
    fn read(file: &CampaignFile, root: Cursor, draft: Draft, warnings: &mut Vec<String>) -> Result<Self> {
        let has_own_contracts =
            file.requests.is_some() || file.models.is_none() && root.get("traffic").is_some();
        let (version, contract) = match (file.tools, file.tool_choice) {
            (Some(_), _) => tools::read(root.near("tools"), root.get("tool_choice"), draft)?,
            (None, Some(_)) => {
                return Err(root
                    .near("tool_choice")
                    .key_error("`tool_choice` needs `tools`", "add them, or remove it"));
            }
            (None, None) if has_own_contracts && file.schema.is_none() && file.schemas.is_none() => {
                let version = SchemaVersion::new("recorded", Value::Null, draft);
                let contract = Contract::compile(&version)
                    .map_err(|error| CampaignError::new(error.message, "check `draft`"))?;
                (version, contract)
            }
            (None, None) => {
                let versions = values::versions("schema", file.schema.as_ref(), file.schemas.as_ref(), root)?;
                let schemas =
                    versions.iter().map(|version| schema::read(&version.name, version.at, draft, warnings));
                let schemas = schemas.collect::<Result<Vec<_>>>()?;
                let (versions, compiled) =
                    schemas.iter().map(|it| (it.version.clone(), it.contract.clone())).unzip();
                return Ok(Self { versions, compiled, schemas });
            }
        };
        Ok(Self { versions: vec![version], compiled: vec![contract.into()], schemas: Vec::new() })
    }
}

pub(crate) fn campaign_name(file: &CampaignFile, root: Cursor) -> Result<String> {
    let stem = root.source.path.file_stem().unwrap_or_default().to_string_lossy();
    let name = file.name.clone().unwrap_or_else(|| one_line(&stem, values::MAX_NAME_CHARS));
    values::name(&name, "a campaign's name", &root.near("name").place())
}

fn draft(file: &CampaignFile, root: Cursor) -> Result<Option<Draft>> {
    let choose = |text: &str| {
        let text = text.trim().to_lowercase();
        let number = text.trim_start_matches("draft").trim_start_matches(['-', '0', ' ']);
        values::choice(number, "draft", Draft::ALL, Draft::name, root.near("draft"))
    };
    file.draft.as_deref().map(choose).transpose()
}
