//! The schema's graph with each node's place and keywords, for advice to the schema's author.

use std::{
    collections::{HashMap, HashSet},
    ptr,
};

use probity_domain::SchemaVersion;
use serde_json::{Map, Value};

use super::{
    dialect::draft_of,
    graph::{self, Edge, Graph, Scope},
};
use crate::path::{self, Segment};

/// Numbers are positions among all the [`subschemas`].
pub struct Subschema<'a> {
    pub pointer: String,
    pub keywords: &'a Map<String, Value>,
    pub edges: Vec<(Edge, usize)>,
    /// Where its reference leads.
    pub target: Option<usize>,
    /// It stands under `if`, `not` or the like, where `properties` tests an object and declares none.
    is_condition: bool,
}

/// Those that are objects, in the order in which they are written. `schema` is one that compiles.
pub fn subschemas(schema: &SchemaVersion) -> Vec<Subschema<'_>> {
    let built = draft_of(schema).and_then(|draft| Graph::build(&schema.document, draft, Scope::Written));
    let Ok((Graph { nodes }, schemas)) = built else { return Vec::new() };
    let node_of: HashMap<_, _> = schemas.into_iter().zip(0..nodes.len()).collect();
    let written: Vec<_> = graph::parts(&schema.document)
        .filter_map(|(pointer, part)| Some((*node_of.get(&ptr::from_ref(part))?, pointer, part.as_object()?)))
        .collect();
    let position_of: HashMap<_, _> = written.iter().map(|(node, ..)| *node).zip(0..).collect();
    let edges = nodes.iter().flat_map(|node| &node.edges);
    let conditions: HashSet<_> =
        edges.filter(|(edge, _)| matches!(edge, Edge::Test | Edge::Conditional)).map(|(_, to)| *to).collect();
    let renumbered = |(edge, to): &(Edge, usize)| Some((edge.clone(), *position_of.get(to)?));
    let subschema = |(node, pointer, keywords): (usize, _, _)| Subschema {
        pointer,
        keywords,
        edges: nodes[node].edges.iter().filter_map(renumbered).collect(),
        target: nodes[node].target.and_then(|to| position_of.get(&to).copied()),
        is_condition: conditions.contains(&node),
    };
    written.into_iter().map(subschema).collect()
}

/// Those that describe the field at `path`, outermost first.
pub fn declarations<'s, 'a>(subschemas: &'s [Subschema<'a>], path: &str) -> Vec<&'s Subschema<'a>> {
    let segments = path::parse(path).unwrap_or_default();
    let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![(0, 0)]);
    while let Some((position, depth)) = pending.pop() {
        let Some(schema) = subschemas.get(position).filter(|_| seen.insert((position, depth))) else {
            continue;
        };
        let beside = schema.edges.iter().filter(|(edge, _)| edge.keeps_value() && *edge != Edge::Test);
        pending.extend(beside.rev().map(|(_, to)| (*to, depth)));
        let follow = |wanted| schema.edges.iter().find(|(edge, _)| *edge == wanted);
        let below = match segments.get(depth) {
            Some(Segment::Key(key)) => follow(Edge::Property(key.clone())).or(follow(Edge::OtherProperties)),
            Some(Segment::EveryMember) => follow(Edge::OtherProperties),
            Some(Segment::Index(_) | Segment::EveryItem) => follow(Edge::OtherItems),
            None => {
                found.push(schema);
                None
            }
        };
        pending.extend(below.map(|(_, to)| (*to, depth + 1)));
    }
    found
}

impl<'a> Subschema<'a> {
    pub fn has_type(&self, name: &str) -> bool {
        match self.keywords.get("type") {
            Some(Value::Array(types)) => types.iter().any(|listed| listed == name),
            only => only.is_some_and(|only| only == name),
        }
    }

    pub fn is_object(&self) -> bool {
        !self.is_condition && (self.has_type("object") || self.keywords.contains_key("properties"))
    }

    pub fn properties(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let properties = self.keywords.get("properties").and_then(Value::as_object);
        properties.into_iter().flat_map(Map::keys).map(String::as_str)
    }

    pub fn required(&self) -> HashSet<&'a str> {
        let names = self.keywords.get("required").and_then(Value::as_array);
        names.into_iter().flatten().filter_map(Value::as_str).collect()
    }
}
