//! Gate B: holds a document against the user's schema.

mod diagnosis;
mod dialect;
mod effort;
mod error;
mod fault;
mod format;
mod graph;
mod limits;
mod outline;
mod pattern;
mod root;
mod subschema;
mod tools;
mod union;
mod unique;
mod validator;
mod wording;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, Mutex, PoisonError},
};

use jsonschema::ValidationError;
use probity_domain::{Case, Gate, Recorded, SchemaVersion, Violation};
use serde_json::{Map, Value};

use crate::{
    document::Document,
    path::{self, Segment},
    violation,
};
pub use dialect::spell_out_nullable;
pub use error::SchemaError;
use fault::Fault;
pub use format::{Format, decimal};
pub use graph::Edge;
use graph::Graph;
use limits::Limits;
pub use outline::{FieldFacts, Outline, Place, Types};
pub use root::Root;
pub use subschema::{Subschema, declarations, subschemas};
pub use tools::Tools;
use validator::Validators;
pub use wording::shown;

pub const MAX_VIOLATIONS: usize = 100;
/// Recorded requests mostly share a few contracts.
const RECORDED_KEPT: usize = 256;

/// A compiled schema, or set of tools.
#[derive(Debug)]
pub struct Contract {
    validators: Validators,
    graph: Graph,
    limits: Limits,
    outline: Outline,
    root: Root,
    tags: HashSet<String>,
    has_schema: bool,
    tools: Option<Box<Tools>>,
    /// Those that recorded requests brought in its place, by their JSON.
    recorded: Mutex<HashMap<String, Arc<Self>>>,
}

impl Contract {
    /// Checks the schema against its meta-schema and resolves every reference. Fetches and reads nothing.
    pub fn compile(schema: &SchemaVersion) -> Result<Self, SchemaError> {
        let draft = dialect::draft_of(schema)?;
        let has_schema = !schema.document.is_null();
        let mut document = if has_schema { schema.document.clone() } else { Map::new().into() };
        spell_out_nullable(&mut document);
        dialect::respell_patterns(&mut document);
        let built = Validators::build(&document, draft);
        let graph = match &built {
            Err(error) if error.kind().keyword() != "$ref" => return Err(invalid(error)),
            // The validator does not say where a bad reference stands, and the graph does.
            _ => Graph::of(&document, draft)?,
        };
        let validators = built.map_err(|error| invalid(&error))?;
        Ok(Self {
            validators,
            limits: Limits::new(&graph, draft),
            outline: outline::of(&graph),
            root: Root::of(&graph),
            tags: union::tags(&graph),
            graph,
            has_schema,
            tools: schema
                .tools
                .as_ref()
                .map(|set| Tools::compile(set, schema.draft).map(Box::new))
                .transpose()?,
            recorded: Mutex::default(),
        })
    }

    /// The one that takes its place for this case, if that is a recorded request with its own.
    pub fn replacement_for(&self, case: &Case) -> Result<Option<Arc<Self>>, SchemaError> {
        let Some(recorded) = case.variables.get(Recorded::VARIABLE) else { return Ok(None) };
        if recorded["logged"] == true && (self.has_schema || self.tools.is_some()) {
            return Ok(None);
        }
        let key = recorded["contract"].to_string();
        let kept = || self.recorded.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(contract) = kept().get(&key) {
            return Ok(Some(contract.clone()));
        }
        let recorded = Recorded::of(case).map_err(|error| SchemaError::new("", &error.to_string()))?;
        let Some(own) = recorded.and_then(|recorded| recorded.contract) else { return Ok(None) };
        let (contract, mut kept) = (Arc::new(Self::compile(&own)?), kept());
        if kept.len() == RECORDED_KEPT {
            kept.clear();
        }
        kept.insert(key, contract.clone());
        Ok(Some(contract))
    }

    pub fn tools(&self) -> Option<&Tools> {
        self.tools.as_deref()
    }

    /// Without one, only tools or a recorded request's own contract can judge an answer.
    pub fn has_schema(&self) -> bool {
        self.has_schema
    }

    /// `None` where the schema neither declares nor allows the path, or it is no path.
    pub fn field(&self, path: &str) -> Option<FieldFacts> {
        self.labelled().field(&path::parse(path).ok()?)
    }

    /// Completes "must …", where a field cannot hold this value although it takes its type. Does not look
    /// inside lists and objects.
    pub fn objection(&self, path: &str, value: &Value) -> Option<String> {
        let (owner, place) = self.place(path)?;
        owner.limits.objection(&owner.graph, place, value)
    }

    /// The values that `enum` and `const` list for a field.
    pub fn choices(&self, path: &str) -> Vec<&Value> {
        self.place(path).map(|(owner, place)| limits::choices(&owner.graph, place)).unwrap_or_default()
    }

    /// The required keys that an object lacks, as the value of this field.
    pub fn lacking(&self, path: &str, members: &Map<String, Value>) -> Vec<&str> {
        self.place(path).map(|(_, place)| place.lacking(members)).unwrap_or_default()
    }

    /// With the contract, this one or a tool's, whose graph the place refers to.
    fn place(&self, path: &str) -> Option<(&Self, &Place)> {
        let path = path::parse(path).ok()?;
        let (owner, path) = match (&self.tools, &path[..]) {
            (Some(tools), [Segment::Key(name), below @ ..]) => (tools.contract(name)?, below),
            _ => (self, &path[..]),
        };
        Some((owner, owner.outline.place(path)?))
    }

    /// What labels and checks speak of.
    fn labelled(&self) -> &Outline {
        self.tools.as_ref().map_or(&self.outline, |tools| &tools.outline)
    }

    /// The paths of objects that list `properties` and allow other keys. The root's path is empty.
    pub fn open_objects(&self) -> Vec<String> {
        self.outline.open_objects()
    }

    /// The declared leaf paths in the schema's order. Where the schema recurs, the path ends.
    pub fn leaf_paths(&self) -> Vec<String> {
        self.labelled().leaf_paths()
    }

    pub(crate) fn outline(&self) -> &Outline {
        &self.outline
    }

    pub(crate) fn root(&self) -> Root {
        self.root
    }

    pub(crate) fn violations(&self, document: &Document) -> Vec<Violation> {
        let validator = self.validators.fit_for(&document.value);
        if validator.is_valid(&document.value) {
            return Vec::new();
        }
        let errors: Vec<_> = if effort::is_affordable(&self.graph, &document.value) {
            validator.iter_errors(&document.value).collect()
        } else {
            Vec::new()
        };
        let mut violations = Vec::new();
        for fault in most_useful(diagnosis::faults(&errors, &self.tags), document) {
            let violation = wording::violation(&fault, document);
            if !violations.contains(&violation) {
                violations.push(violation);
            }
        }
        if violations.is_empty() {
            let message = "the answer does not match the schema, and is too intricate to say where";
            let span = Some(document.span());
            violations.push(violation::new(Gate::Contract, "unexplained", String::new(), message, span));
        }
        violations
    }
}

/// At most [`MAX_VIOLATIONS`]: the first of each reason and path, then repeats.
fn most_useful<'e>(faults: Vec<Fault<'e>>, document: &Document) -> Vec<Fault<'e>> {
    let mut seen = HashSet::new();
    let (mut firsts, mut repeats) = (Vec::new(), Vec::new());
    for fault in faults {
        if firsts.len() == MAX_VIOLATIONS {
            break;
        } else if seen.insert((fault.reason, fault.field(document).path())) {
            firsts.push(fault);
        } else if repeats.len() < MAX_VIOLATIONS {
            repeats.push(fault);
        }
    }
    firsts.into_iter().chain(repeats).take(MAX_VIOLATIONS).collect()
}

/// To its meta-schema the schema is an answer like any other, so the same words serve.
fn invalid(error: &ValidationError<'_>) -> SchemaError {
    let faults = diagnosis::faults(std::slice::from_ref(error), &HashSet::new());
    match faults.first().and_then(|fault| Some((fault.pointer, wording::schema_fault(fault)?))) {
        Some((pointer, message)) => SchemaError::new(pointer, &message),
        None => SchemaError::new(error.instance_path().as_str(), &error.to_string()),
    }
}
