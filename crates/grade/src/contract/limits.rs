//! Holds one field's value against the schema, with no answer around it.

use std::sync::OnceLock;

use jsonschema::{Draft, Validator};
use serde_json::Value;

use super::{
    Place, Types,
    graph::Graph,
    validator::{STEPS_PER_MATCH, build},
    wording,
};

/// For each subschema, a validator of the keywords that need no other subschema. Built on first use.
#[derive(Debug)]
pub struct Limits {
    draft: Draft,
    validators: Vec<OnceLock<Option<Validator>>>,
}

impl Limits {
    pub fn new(graph: &Graph, draft: Draft) -> Self {
        Self { draft, validators: graph.nodes.iter().map(|_| OnceLock::new()).collect() }
    }

    /// Completes "must …", where each alternative that takes the value's type turns the value down.
    pub fn objection(&self, graph: &Graph, place: &Place, value: &Value) -> Option<String> {
        let takes_type = |node: &usize| Types::admitted_by(&graph.nodes[*node]).overlaps(Types::of(value));
        let mut errors = Vec::new();
        for nodes in place.alternatives.iter().filter(|nodes| nodes.iter().all(takes_type)) {
            errors.push(nodes.iter().find_map(|node| self.validator(graph, *node)?.validate(value).err())?);
        }
        (!errors.is_empty()).then(|| wording::demand(&errors.iter().collect::<Vec<_>>()))
    }

    fn validator(&self, graph: &Graph, node: usize) -> Option<&Validator> {
        let compile = || {
            let mut keywords = graph.nodes[node].keywords.as_object()?.clone();
            // A label need not be spelt as an answer is: it may have `1.0` for 1, and no key for a null.
            keywords.retain(|keyword, _| keyword != "type" && keyword != "required");
            build(&keywords.into(), self.draft, STEPS_PER_MATCH[0]).ok()
        };
        self.validators[node].get_or_init(compile).as_ref()
    }
}

/// The values that `enum` and `const` list for a place.
pub fn choices<'g>(graph: &'g Graph, place: &Place) -> Vec<&'g Value> {
    let keywords = place.alternatives.iter().flatten().map(|node| &graph.nodes[*node].keywords);
    keywords
        .flat_map(|keywords| keywords["enum"].as_array().into_iter().flatten().chain(keywords.get("const")))
        .collect()
}
