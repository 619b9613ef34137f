//! Gate B: holds a document against the user's schema.

mod backtracking;
mod dialect;
mod effort;
mod fault;
mod format;
mod graph;
mod limits;
mod outline;
mod pattern;
mod root;
mod union;
mod unique;
mod wording;

use std::collections::HashSet;

use jsonschema::{PatternOptions, ValidationError, Validator};
use probity_domain::{Draft, Gate, SchemaVersion, Violation, text::one_line};
use serde_json::{Map, Value, json};

use crate::{document::Document, path, rejection::MAX_MESSAGE_CHARS};
use backtracking::Validators;
pub use dialect::spell_out_nullable;
use fault::Fault;
pub use format::{Format, decimal};
use graph::Graph;
use limits::Limits;
pub use outline::{FieldFacts, Outline, Place, Types};
pub use root::Root;
use unique::UniqueItems;
pub use wording::shown;

pub const MAX_VIOLATIONS: usize = 100;

/// A compiled schema.
#[derive(Debug)]
pub struct Contract {
    validators: Validators,
    graph: Graph,
    limits: Limits,
    outline: Outline,
    root: Root,
    tags: HashSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SchemaError {
    /// A JSON pointer into the schema. Empty if the place is unknown.
    pub pointer: String,
    pub message: String,
}

impl Contract {
    /// Checks the schema against its meta-schema and resolves every reference. Fetches and reads nothing.
    pub fn compile(schema: &SchemaVersion) -> Result<Self, SchemaError> {
        let draft = draft_of(schema)?;
        let mut document = schema.document.clone();
        spell_out_nullable(&mut document);
        dialect::respell_patterns(&mut document);
        let built = Validators::build(&document, draft);
        let graph = match &built {
            Err(error) if error.kind().keyword() != "$ref" => return Err(SchemaError::invalid(error)),
            // The validator does not say where a bad reference stands, and the graph does.
            _ => Graph::of(&document, draft)?,
        };
        let validators = built.map_err(|error| SchemaError::invalid(&error))?;
        Ok(Self {
            validators,
            limits: Limits::new(&graph, draft),
            outline: Outline::of(&graph),
            root: Root::of(&graph),
            tags: union::tags(&graph),
            graph,
        })
    }

    /// `None` where the schema neither declares nor allows the path, or it is no path.
    pub fn field(&self, path: &str) -> Option<FieldFacts> {
        self.outline.field(&path::parse(path).ok()?)
    }

    /// Completes "must …", where a field cannot hold this value although it takes its type. Does not look
    /// inside lists and objects.
    pub fn objection(&self, path: &str, value: &Value) -> Option<String> {
        self.limits.objection(&self.graph, self.place(path)?, value)
    }

    /// The values that `enum` and `const` list for a field.
    pub fn choices(&self, path: &str) -> Vec<&Value> {
        self.place(path).map(|place| limits::choices(&self.graph, place)).unwrap_or_default()
    }

    /// The required keys that an object lacks, as the value of this field.
    pub fn lacking(&self, path: &str, members: &Map<String, Value>) -> Vec<&str> {
        self.place(path).map(|place| place.lacking(members)).unwrap_or_default()
    }

    fn place(&self, path: &str) -> Option<&Place> {
        self.outline.place(&path::parse(path).ok()?)
    }

    /// The paths of objects that list `properties` and allow other keys. The root's path is empty.
    pub fn open_objects(&self) -> Vec<String> {
        self.outline.open_objects()
    }

    /// The declared leaf paths in the schema's order. Where the schema recurs, the path ends.
    pub fn leaf_paths(&self) -> Vec<String> {
        self.outline.leaf_paths()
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
        for fault in most_telling(fault::faults(&errors, &self.tags), document) {
            let violation = wording::violation(&fault, document);
            if !violations.contains(&violation) {
                violations.push(violation);
            }
        }
        if violations.is_empty() {
            violations.push(Violation {
                gate: Gate::Contract,
                reason: "unexplained".to_owned(),
                path: String::new(),
                message: "the answer does not match the schema, and is too intricate to say where".to_owned(),
                span: Some(document.span()),
            });
        }
        violations
    }
}

fn draft_of(schema: &SchemaVersion) -> Result<jsonschema::Draft, SchemaError> {
    let default = match schema.draft {
        Draft::Draft4 => jsonschema::Draft::Draft4,
        Draft::Draft6 => jsonschema::Draft::Draft6,
        Draft::Draft7 => jsonschema::Draft::Draft7,
        Draft::Draft2019 => jsonschema::Draft::Draft201909,
        Draft::Draft2020 => jsonschema::Draft::Draft202012,
    };
    match default.detect(&schema.document) {
        jsonschema::Draft::Unknown => Err(SchemaError::new(
            "/$schema",
            &format!(
                "{} is no known draft; name one from 4 to 2020-12, such as \
                 \"https://json-schema.org/draft/2020-12/schema\", or leave `$schema` out",
                schema.document["$schema"]
            ),
        )),
        draft => Ok(draft),
    }
}

fn build(
    schema: &Value,
    draft: jsonschema::Draft,
    backtracks: usize,
) -> Result<Validator, ValidationError<'static>> {
    let latest = jsonschema::options().offline().should_validate_formats(true);
    let mut options = latest
        .clone()
        .with_draft(draft)
        .with_keyword("uniqueItems", |_, value, _| Ok(Box::new(UniqueItems { demanded: *value == true })))
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(backtracks));
    // Generators write `uuid` and the like into schemas of older drafts, which would let any text pass.
    let standard = latest.known_formats(jsonschema::Draft::Draft202012).into_iter().map(|name| (name, name));
    for (name, meant) in standard.chain(format::ALIASES) {
        if !latest.is_known_format(draft, name) {
            let format = latest.build(&json!({"format": meant}))?;
            options = options.with_format(name, move |text: &str| format.is_valid(&text.into()));
        }
    }
    options.build(schema)
}

/// At most [`MAX_VIOLATIONS`]: the first of each reason and path, then repeats.
fn most_telling<'e>(faults: Vec<Fault<'e>>, document: &Document) -> Vec<Fault<'e>> {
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

impl SchemaError {
    fn new(pointer: &str, message: &str) -> Self {
        Self { pointer: pointer.to_owned(), message: one_line(message, MAX_MESSAGE_CHARS) }
    }

    /// To its meta-schema the schema is an answer like any other, so the same words serve.
    fn invalid(error: &ValidationError<'_>) -> Self {
        let faults = fault::faults(std::slice::from_ref(error), &HashSet::new());
        match faults.first().and_then(|fault| Some((fault.pointer, wording::schema_fault(fault)?))) {
            Some((pointer, message)) => Self::new(pointer, &message),
            None => Self::new(error.instance_path().as_str(), &error.to_string()),
        }
    }
}
