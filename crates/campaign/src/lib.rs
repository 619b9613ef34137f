//! Reads a campaign file, and the files that it names, into a validated [`Plan`] and its cases.
//!
//! 1. `source` reads a file as text. `document` parses YAML or JSON into a tree that knows where each value was
//!    written, so that an error can show the line. `file` gives the tree's keys their types.
//! 2. `endpoints`, `models`, `prompts`, `schema`, `tools` and `checks` each read and check their own keys, and `files`
//!    reads what a variable or a message names.
//! 3. `cases` reads the cases one at a time. `expect` holds each label against the schemas, and the case goes to a
//!    [`CaseFile`], so a data set need not fit in memory.
//! 4. Every prompt and check is tried on every case. [`load`] then builds the plan, and `warnings` reviews it.
//!
//! Whatever can be found wrong without a call is found here. [`load_grading`] skips the models, for audits.
//! `promptfoo` writes a campaign from that tool's configuration. `docs/reference/campaign.md` describes the file.

mod address;
mod apps;
mod built_in;
mod call_key;
mod candidates;
mod case_file;
mod cases;
mod checks;
mod clouds;
mod conceal;
mod decoder;
mod document;
mod editing;
mod editor;
mod endpoints;
mod error;
mod excerpt;
mod expect;
mod fields;
mod file;
mod files;
mod grading;
mod headers;
mod matching;
mod models;
mod params;
mod prices;
mod promptfoo;
mod prompts;
mod sampling;
mod schema;
mod shared_parts;
mod slicing;
mod source;
mod submitted;
mod timing;
mod tools;
mod traffic;
mod values;
mod warnings;

use std::path::Path;

pub use apps::check_submitted_inputs;
pub use candidates::Candidates;
pub use case_file::{CaseFile, CaseWriter};
pub use document::read_settings;
pub use editing::CampaignText;
pub use editor::editor_schema;
pub use endpoints::{built_in_endpoint, worker_endpoints};
pub use error::CampaignError;
pub use expect::LoggedExpectations;
pub use fields::Fields;
pub use files::{Files, format_of};
pub use grading::{Grading, load_grading, load_own_contracts, load_schema, respell_variables};
use probity_domain::Plan;
use probity_validator::Validators;
pub use promptfoo::{Import, import_promptfoo};
pub use sampling::Overrides;
pub use schema::{code::worker_validators, provider_forms::spell_as_json_schema, strict::accepted_form};
pub use submitted::{check_submitted, check_submitted_case, check_submitted_grading, check_submitted_labels};
pub use values::Env;

use crate::{
    cases::Cases,
    document::Document,
    endpoints::Catalogue,
    error::{Result, quoted},
    file::{CampaignFile, Named},
    models::Models,
    schema::strict::StrictMode,
    shared_parts::{SharedParts, campaign_name},
    source::Place,
};

pub struct Campaign {
    pub plan: Plan,
    pub cases: CaseFile,
    pub files: Files,
    /// The schemas' classes, running.
    pub validators: Validators,
    /// Each is one line that starts with `file:line`, and is safe to show.
    pub warnings: Vec<String>,
    /// What would make a schema a better contract, and what a provider would reject or ignore of it. One line
    /// each, in the form of a warning.
    pub lints: Vec<String>,
    /// Some provider is likely to refuse its schema, mode or `params`, as a warning says.
    pub is_likely_refused: bool,
    model_places: Vec<Place>,
}

/// Needs no key: see [`Campaign::require_keys`].
pub fn load(path: &Path, overrides: &Overrides, env: Env) -> Result<Campaign> {
    load_document(&Document::campaign(path)?, overrides, env)
}

fn load_document(document: &Document, overrides: &Overrides, env: Env) -> Result<Campaign> {
    let root = document.root();
    let file: CampaignFile = root.read()?;
    if file.models.is_none() && root.get("traffic").is_some() {
        return traffic::load_passive(&file, root, overrides);
    }
    let help = "add `models:` to probe them, or `traffic:` to grade live calls";
    let no_models = || root.error("`models` is missing", help);
    let models = file.models.as_ref().ok_or_else(no_models)?;
    let count = |several: Option<usize>| several.unwrap_or(1);
    let (schemas, prompts) = (file.schemas.as_ref().map(Named::len), file.prompts.as_ref().map(Named::len));
    sampling::check_cells(models.len(), count(schemas), count(prompts), root)?;

    let catalogue = Catalogue::read(&file.endpoints, root.near("endpoints"), overrides.on_server)?;
    let mut models = Models::read(models, root.near("models"), &catalogue, env)?;
    let prices = file.prices.as_ref().map(|_| prices::fill(&mut models, root.near("prices")));
    let prices = prices.transpose()?.unwrap_or_default();
    if file.tools.is_some() || file.requests.is_some() {
        models.leave_tools_alone(file.tools.is_some())?;
    }
    let SharedParts {
        versions: mut schemas,
        schemas: mut loaded,
        prompts,
        bodies,
        checks,
        cases,
        files,
        slicing,
        mut warnings,
    } = SharedParts::read(&file, root, overrides)?;
    warnings.extend(prices.warnings);
    warnings.extend(schema::code::add_strict_forms(&mut schemas, &mut loaded, &models)?);
    let sent = schema::read_sent(&file, root, &mut schemas)?;
    let cases = cases.map_or_else(Cases::absent, Ok)?;
    let has_prompt = file.has_prompt() || cases.has_messages;
    if !has_prompt && !models.endpoints.iter().all(apps::may_be_app) {
        let help = "write `prompt:` for one version, or `prompts:` with a name for each; or give each case its `messages`";
        return Err(root.error("the campaign has no prompt", help));
    }
    warnings.extend(warnings::about_tools(&schemas, &cases, root));
    checks.check_cases(&cases)?;
    let mut lints: Vec<_> =
        loaded.iter().flat_map(|schema| schema.lints(&cases, &checks.checks.evidence)).collect();

    bodies.check_cases(&schemas, &cases)?;
    let says_json = prompts
        .iter()
        .filter(|_| has_prompt)
        .map(|prompt| prompt.check_cases(&schemas, &cases, &models))
        .collect::<Result<Vec<_>>>()?;

    let cases = cases.file;
    let trials = sampling::trials(&file, overrides, cases.len(), root)?;
    let plan = Plan {
        name: campaign_name(&file, root)?,
        accept: sampling::accept(file.accept.as_deref(), root.near("accept"))?,
        checks: checks.checks,
        trials,
        repair: sampling::repair(&file, root)?,
        perturb: sampling::perturb(&file, root)?,
        require: sampling::reachable_require(&file, overrides, trials, root)?,
        slicing: slicing.slicing(),
        stop_early: sampling::stop_early(&file, overrides, root)?,
        schedule: timing::schedule(&file, root)?,
        watch: timing::interval(file.watch.as_deref(), "watch", root)?,
        traffic: traffic::matcher(root)?,
        keep: traffic::keep(root)?,
        budget: sampling::budget(&file.budget, &models, root.near("budget"))?,
        endpoints: models.endpoints,
        models: models.models,
        schemas,
        prompts: prompts.iter().map(|prompt| prompt.version.clone()).collect(),
        cases: cases.set.clone(),
        simulated: false,
        replay: None,
        search: None,
    };
    slicing.check_against(&plan, &cases.variables, &mut warnings)?;
    for (prompt, says_json) in prompts.iter().zip(says_json) {
        warnings.extend(warnings::about_prompt(prompt, says_json, &plan, &cases));
    }
    for (model, place) in plan.models.iter().zip(&models.places) {
        warnings.extend(warnings::about_model(model, place, &plan));
    }
    warnings.extend(apps::warnings(&plan, &models.places));
    warnings.extend(warnings::about_size(&plan, root));
    warnings.extend(traffic::warning(root));
    let strict =
        StrictMode::review(&plan, &models.places, sent.as_ref().map_or(&loaded, std::slice::from_ref));
    let is_likely_refused = !strict.warnings.is_empty()
        || plan.models.iter().any(|model| !warnings::refused_params(model, &plan).is_empty());
    warnings.extend(strict.warnings);
    lints.extend(strict.lints);
    lints.extend(prices.lints);
    let validators = schema::validators(&loaded);
    Ok(Campaign {
        plan,
        cases,
        files,
        validators,
        warnings,
        lints,
        is_likely_refused,
        model_places: models.places,
    })
}

impl Campaign {
    /// Fails at the first model whose endpoint names a variable, for its key or a header, that is unset or blank.
    pub fn require_keys(&self, env: Env) -> Result<()> {
        for (model, place) in self.plan.models.iter().zip(&self.model_places) {
            let mut secrets = self.plan.endpoints[model.endpoint].secrets();
            let Some(variable) = secrets.find(|name| values::variable(name, env).is_none()) else { continue };
            let state = if env(variable).is_none() { "not set" } else { "empty" };
            return Err(place.error(
                format!("{} needs a key, and {variable} is {state}", quoted(&model.name)),
                format!("set it in the shell that runs Probity: `export {variable}=…`"),
            ));
        }
        Ok(())
    }
}

/// Leaves out the file's text, whose comments may hold anything.
impl std::fmt::Debug for Campaign {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Campaign")
            .field("plan", &self.plan)
            .field("warnings", &self.warnings)
            .field("lints", &self.lints)
            .finish()
    }
}

#[cfg(test)]
mod tests;
