//! The campaign that is searched from, and each candidate as a campaign of one cell.

use std::path::{Path, PathBuf};

use probity_campaign::{Campaign, CampaignText, Env, Overrides};
use probity_domain::{Endpoint, Model, PromptVersion, SchemaVersion, text::one_line};
use serde_json::{Map, Value, json};

use crate::ImproveError;

pub(crate) type Keys = Map<String, Value>;

/// The names of the cell to start from. Each is the campaign's first unless it is given.
#[derive(Default)]
pub struct Choice {
    pub model: Option<String>,
    pub schema: Option<String>,
    pub prompt: Option<String>,
}

pub struct Workbench<'a> {
    /// With all of its cells.
    pub campaign: Campaign,
    /// Where the result would be written, which decides what its paths lead to.
    pub(crate) target: PathBuf,
    pub(crate) text: CampaignText,
    pub(crate) original: Setup,
    overrides: Overrides,
    env: Env<'a>,
}

#[derive(Clone)]
pub(crate) struct Setup {
    pub keys: Keys,
    pub model: Model,
    pub endpoint: Endpoint,
    pub schema: SchemaVersion,
    pub prompt: PromptVersion,
    pub repair: u32,
    pub is_likely_refused: bool,
}

impl<'a> Workbench<'a> {
    pub fn open(
        file: &Path,
        target: &Path,
        choice: &Choice,
        on_server: bool,
        env: Env<'a>,
    ) -> Result<Self, ImproveError> {
        let (text, overrides) = (CampaignText::read(file)?, Overrides { on_server, ..Overrides::default() });
        let campaign = text.load(&overrides, env)?;
        let plan = &campaign.plan;
        let model = position("model", plan.models.iter().map(|it| &it.name), &choice.model)?;
        let schema = position("schema", plan.schemas.iter().map(|it| &it.name), &choice.schema)?;
        let prompt = position("prompt", plan.prompts.iter().map(|it| &it.name), &choice.prompt)?;
        if plan.endpoint_of(model).app.is_some() {
            let name = &plan.models[model].name;
            return Err(ImproveError::Refused(format!(
                "`{name}` is an app, whose prompt and settings are its own; name a model with --model"
            )));
        }
        let mut keys = text.keys();
        let entry = keys["models"][model].clone();
        keys["models"] = json!([entry]);
        for (several, one, position) in [("schemas", "schema", schema), ("prompts", "prompt", prompt)] {
            if let Some(Value::Object(versions)) = keys.shift_remove(several) {
                keys.extend(versions.into_values().nth(position).map(|version| (one.to_owned(), version)));
            }
        }
        let original = Setup::of(text.with_keys(&keys, target)?.load(&overrides, env)?, keys);
        Ok(Self { campaign, target: target.to_owned(), text, original, overrides, env })
    }

    pub(crate) fn load(&self, keys: Keys) -> Result<Setup, ImproveError> {
        Ok(Setup::of(self.text.with_keys(&keys, &self.target)?.load(&self.overrides, self.env)?, keys))
    }
}

fn position<'n>(
    what: &str,
    names: impl Iterator<Item = &'n String>,
    wanted: &Option<String>,
) -> Result<usize, ImproveError> {
    let names: Vec<_> = names.map(String::as_str).collect();
    names.iter().position(|name| wanted.as_deref().is_none_or(|wanted| wanted == *name)).ok_or_else(|| {
        ImproveError::Refused(match wanted {
            Some(wanted) => format!(
                "the campaign has no {what} `{}`; it has {}",
                one_line(wanted, 100),
                one_line(&names.join(", "), 300)
            ),
            None => format!("the campaign has no {what} to improve"),
        })
    })
}

impl Setup {
    fn of(Campaign { mut plan, is_likely_refused, .. }: Campaign, keys: Keys) -> Self {
        let (model, endpoint) = (plan.models.remove(0), plan.endpoints.remove(0));
        Self {
            keys,
            model,
            endpoint,
            schema: plan.schemas.remove(0),
            prompt: plan.prompts.remove(0),
            repair: plan.repair,
            is_likely_refused,
        }
    }

    /// Whether both would send the same requests.
    pub fn is_like(&self, other: &Self) -> bool {
        let unnamed = |setup: &Self| Model { name: String::new(), ..setup.model.clone() };
        let order = |setup: &Self| setup.sent().document.to_string();
        unnamed(self) == unnamed(other)
            && order(self) == order(other)
            && (&self.endpoint, &self.schema, &self.prompt, self.repair)
                == (&other.endpoint, &other.schema, &other.prompt, other.repair)
    }

    pub fn is_same_model(&self, other: &Self) -> bool {
        (&self.endpoint.name, &self.model.id) == (&other.endpoint.name, &other.model.id)
    }

    /// The schema as the model gets it.
    pub fn sent(&self) -> SchemaVersion {
        SchemaVersion::new(
            "sent",
            self.schema.sent.as_ref().unwrap_or(&self.schema.document).clone(),
            self.schema.draft,
        )
    }

    pub fn has_schema(&self) -> bool {
        !self.schema.document.is_null() && !self.keys.contains_key("requests")
    }
}
