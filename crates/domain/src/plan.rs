use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Attachment, CaseSet, Checks, DOLLARS, Draft, Endpoint, Keep, Mode, Model, PerturbationKind, Price,
    PromptVersion, ReplaySource, RunKind, Schedule, SchemaVersion, Sdk, SearchStep, Slicing, Tariff, Traffic,
    Wrapping, fingerprint::fingerprint,
};

/// A validated campaign with every file read in: all that it takes to run it, but for the cases that it names.
/// A key that this version does not know may be a check, so it is refused.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub name: String,
    /// Only the endpoints that a model uses.
    pub endpoints: Vec<Endpoint>,
    pub models: Vec<Model>,
    pub schemas: Vec<SchemaVersion>,
    pub prompts: Vec<PromptVersion>,
    /// A campaign without cases has the one of [`CaseSet::default`].
    pub cases: CaseSet,
    /// Sorted, without repeats.
    pub accept: Vec<Wrapping>,
    pub checks: Checks,
    /// Per cell.
    pub trials: u32,
    /// The most repair calls after a failure, up to [`Plan::MAX_REPAIRS`].
    pub repair: u32,
    /// The hard cases to make of each case. Sorted, without repeats.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub perturb: Vec<PerturbationKind>,
    pub require: Option<f64>,
    #[serde(default, skip_serializing_if = "Slicing::is_empty")]
    pub slicing: Slicing,
    /// Stop each cell once it is clearly above or below `require`.
    pub stop_early: bool,
    pub budget: Budget,
    pub schedule: Option<Schedule>,
    pub watch: Option<Duration>,
    /// With it, a plan needs no model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traffic: Option<Traffic>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keep: Option<Keep>,
    /// The answers come from Probity's simulator, and every view must say so.
    pub simulated: bool,
    /// Its cases are production's requests, each with the answer that production gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<ReplaySource>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<SearchStep>,
}

/// One model × schema version × prompt version, as positions in its plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub model: usize,
    pub schema: usize,
    pub prompt: usize,
}

impl Plan {
    pub const MAX_REPAIRS: u32 = 2;
    /// Raise it with any change to what a plan can say, or to how an answer is graded. A worker is granted
    /// trials only by a coordinator of its own version. Workers of 0.1.0 state none.
    pub const VERSION: u32 = 7;

    /// The images and PDFs of its prompts. Cases name their own.
    pub fn files(&self) -> Vec<Attachment> {
        Attachment::all_in(self.prompts.iter().flat_map(|prompt| &prompt.messages))
    }

    /// The smallest plan: one model, schema and prompt, with the defaults of a campaign file.
    pub fn single(endpoint: Endpoint, model: &str, schema: Value, prompt: &str) -> Self {
        let default = || "default".to_owned();
        Self {
            name: default(),
            models: vec![Model {
                name: format!("{}:{model}", endpoint.name),
                endpoint: 0,
                id: model.to_owned(),
                mode: Mode::default(),
                params: Map::new(),
                price: None,
                stream: false,
            }],
            endpoints: vec![endpoint],
            schemas: vec![SchemaVersion::new(&default(), schema, Draft::default())],
            prompts: vec![PromptVersion::new(&default(), prompt)],
            cases: CaseSet::default(),
            accept: Wrapping::ALL.to_vec(),
            checks: Checks::default(),
            trials: 20,
            repair: 0,
            perturb: Vec::new(),
            require: None,
            slicing: Slicing::default(),
            stop_early: false,
            schedule: None,
            watch: None,
            traffic: None,
            keep: None,
            budget: Budget::default(),
            simulated: false,
            replay: None,
            search: None,
        }
    }

    /// For answers that are there already: it has no endpoint, model or prompt.
    pub fn grading(name: &str, schemas: Vec<SchemaVersion>, accept: Vec<Wrapping>, checks: Checks) -> Self {
        let (endpoints, models, prompts) = (Vec::new(), Vec::new(), Vec::new());
        let plain = Self::single(Endpoint::unbound(""), "", Value::Null, "");
        Self {
            name: name.to_owned(),
            endpoints,
            models,
            schemas,
            prompts,
            accept,
            checks,
            trials: 0,
            ..plain
        }
    }

    /// The plan of a [`Feed`](crate::Feed) of one of its schemas.
    pub fn of_feed(&self, schema: usize) -> Self {
        let schemas = vec![self.schemas[schema].clone()];
        let plan = Self::grading(&self.name, schemas, self.accept.clone(), self.checks.clone());
        Self { require: self.require, simulated: self.simulated, ..plan }
    }

    /// Of a run that a command starts.
    pub fn run_kind(&self) -> RunKind {
        match (&self.replay, &self.search) {
            (Some(_), _) => RunKind::Replay,
            (_, Some(_)) => RunKind::Improve,
            _ => RunKind::Probe,
        }
    }

    pub fn cell_count(&self) -> usize {
        let versions =
            if self.search.is_some() { 1 } else { self.schemas.len().saturating_mul(self.prompts.len()) };
        self.models.len().saturating_mul(versions)
    }

    pub fn cell(&self, index: usize) -> Cell {
        if let Some(variant) = self.search.as_ref().and_then(|step| step.variants.get(index)) {
            return Cell { model: index, schema: variant.schema, prompt: variant.prompt };
        }
        let (prompts, schemas) = (self.prompts.len(), self.schemas.len());
        Cell {
            model: index / (prompts * schemas),
            schema: index / prompts % schemas,
            prompt: index % prompts,
        }
    }

    /// The names of a cell's model, schema and prompt. In a search, the model's alone tells the candidates apart.
    pub fn names_of(&self, cell: Cell) -> [String; 3] {
        let named = if self.search.is_some() { self.cell(0) } else { cell };
        [&self.models[cell.model].name, &self.schemas[named.schema].name, &self.prompts[named.prompt].name]
            .map(String::clone)
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> + '_ {
        (0..self.cell_count()).map(|index| self.cell(index))
    }

    pub fn planned_trials(&self) -> u64 {
        self.cell_count() as u64 * u64::from(self.trials)
    }

    pub fn endpoint_of(&self, model: usize) -> &Endpoint {
        &self.endpoints[self.models[model].endpoint]
    }

    /// What this cell's provider is sent in place of its schema's own document, if anything.
    pub fn sent_form(&self, cell: Cell) -> Option<&Value> {
        if let Some(sent) = &self.schemas[cell.schema].sent {
            return Some(sent);
        }
        let model = Some(&self.models[cell.model]).filter(|model| model.mode.sends_schema())?;
        let sdk = Sdk::of(self.endpoint_of(cell.model).api_for(&model.id))?;
        self.schemas[cell.schema].code.as_ref()?.strict.get(&sdk)
    }

    /// All prices of a plan share one.
    pub fn currency(&self) -> &str {
        self.models.iter().find_map(|model| model.price.as_ref()).map_or(DOLLARS, Price::currency)
    }

    pub fn tariff(&self, model: usize) -> Tariff<'_> {
        Tariff { price: self.models[model].price.as_ref(), currency: self.currency() }
    }

    /// One call to each model, to see which version answers.
    pub fn canary(&self) -> Self {
        let (schemas, prompts, cases) = (
            self.schemas[..1].to_vec(),
            self.prompts[..1].to_vec(),
            CaseSet { count: 1, ..self.cases.clone() },
        );
        let (name, endpoints, models, simulated) =
            (self.name.clone(), self.endpoints.clone(), self.models.clone(), self.simulated);
        let plain = Self::single(Endpoint::unbound(""), "", Value::Null, "");
        Self { name, endpoints, models, schemas, prompts, cases, trials: 1, simulated, ..plain }
    }

    /// Identifies this exact plan, so that runs of an unchanged campaign share one stored copy.
    pub fn id(&self) -> String {
        fingerprint(self)
    }
}

/// What a run may spend. Every request that is sent counts as a call, refused or not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub calls: Option<u64>,
    pub tokens: Option<u64>,
    pub cost: Option<f64>,
    pub time: Option<Duration>,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Api;

    #[test]
    fn a_stored_plan_keeps_key_order_and_number_precision() {
        let mut plan = Plan::single(Endpoint::new("lab", Api::Openai, "http://lab/v1"), "m", json!({}), "Go");
        let written = r#"{"z":1.10,"maximum":123456789012345678901234567890}"#;
        plan.schemas[0].document = serde_json::from_str(written).unwrap();
        plan.require = Some(0.95);
        let read: Plan = serde_json::from_str(&serde_json::to_string(&plan).unwrap()).unwrap();
        assert_eq!(read.schemas[0].document.to_string(), written);
        assert_eq!(read, plan);
    }
}
