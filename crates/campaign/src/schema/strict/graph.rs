//! A schema's subschemas, joined by nesting and by `$ref`.

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use crate::schema::keywords::{among, child, subschemas};

/// The root is the first node, unless it is `true` or `false`.
pub(super) struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
}

pub(super) struct Node<'a> {
    pub pointer: String,
    pub keywords: &'a Map<String, Value>,
    /// It stands under `if`, `not` or the like, where `properties` tests an object and declares none.
    is_condition: bool,
    edges: Vec<Edge>,
}

struct Edge {
    to: usize,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Nested,
    OptionalProperty,
    Reference,
}

/// What one walk over the graph finds.
pub(super) struct Survey {
    /// The nodes whose `$ref` closes a cycle.
    pub recursive: Vec<usize>,
    /// How many objects nest in each other at most, without going round a cycle.
    pub depth: usize,
}

impl<'a> Graph<'a> {
    pub(super) fn of(document: &'a Value) -> Self {
        let (mut graph, mut positions) = (Self { nodes: Vec::new() }, HashMap::new());
        graph.add(document, "", &mut positions);
        let anchors: HashMap<_, _> = graph
            .nodes
            .iter()
            .enumerate()
            .filter_map(|(position, node)| Some((node.anchor()?, position)))
            .collect();
        let mut position = 0;
        while let Some(node) = graph.nodes.get(position) {
            if let Some(target) = node.reference() {
                // A `$ref` may lead where no keyword does, such as to `#/components/schemas`.
                if let Some(schema) = document.pointer(&target).filter(|_| !positions.contains_key(&target)) {
                    graph.add(schema, &target, &mut positions);
                }
                let to = positions.get(&target).or(anchors.get(target.as_str()));
                graph.nodes[position].edges.extend(to.map(|to| Edge { to: *to, kind: Kind::Reference }));
            }
            position += 1;
        }
        graph
    }

    fn add(&mut self, schema: &'a Value, pointer: &str, positions: &mut HashMap<String, usize>) {
        let mut ancestors: Vec<(usize, HashSet<String>)> = Vec::new();
        for (pointer, keywords) in subschemas(schema, pointer) {
            let position = *positions.entry(pointer.clone()).or_insert(self.nodes.len());
            if position == self.nodes.len() {
                self.nodes.push(Node {
                    pointer: pointer.clone(),
                    keywords,
                    is_condition: false,
                    edges: Vec::new(),
                });
            }
            while let Some((parent, required)) = ancestors.last() {
                let Some(way) =
                    pointer.strip_prefix(&self.nodes[*parent].pointer).filter(|way| way.starts_with('/'))
                else {
                    ancestors.pop();
                    continue;
                };
                let keyword = way.split('/').nth(1).unwrap_or_default();
                self.nodes[position].is_condition =
                    among("if then else not dependencies dependentSchemas", keyword);
                let is_optional = keyword == "properties" && !required.contains(way);
                let kind = if is_optional { Kind::OptionalProperty } else { Kind::Nested };
                if !among("$defs definitions", keyword) {
                    self.nodes[*parent].edges.push(Edge { to: position, kind });
                }
                break;
            }
            let required = self.nodes[position].required().map(|name| child("/properties", name));
            ancestors.push((position, required.collect()));
        }
    }

    /// Depth first, on a stack of its own, as a chain of references can be of any length.
    pub(super) fn survey(&self, through_optional: bool) -> Survey {
        let mut depths = vec![None; self.nodes.len()];
        let (mut entered, mut recursive) = (vec![false; self.nodes.len()], Vec::new());
        for start in 0..self.nodes.len() {
            // Each step holds its node, its next edge, and the last node before it that followed a `$ref`.
            let mut path =
                Vec::from_iter((!std::mem::replace(&mut entered[start], true)).then_some((start, 0, start)));
            while let Some((position, next, referrer)) = path.pop() {
                let node = &self.nodes[position];
                let Some(edge) = node.edges.get(next) else {
                    let below = node.edges.iter().filter_map(|edge| depths[edge.to]).max().unwrap_or(0);
                    depths[position] = Some(below + usize::from(node.is_object()));
                    continue;
                };
                path.push((position, next + 1, referrer));
                let referrer = if edge.kind == Kind::Reference { position } else { referrer };
                if edge.kind == Kind::OptionalProperty && !through_optional || depths[edge.to].is_some() {
                    continue;
                }
                match std::mem::replace(&mut entered[edge.to], true) {
                    true => recursive.push(referrer),
                    false => path.push((edge.to, 0, referrer)),
                }
            }
        }
        recursive.sort_unstable();
        recursive.dedup();
        Survey { recursive, depth: depths.first().copied().flatten().unwrap_or(0) }
    }

    /// The root, or what its `$ref` leads to.
    pub(super) fn root(&self) -> Option<&Node<'a>> {
        let target = |node: &&Node<'a>| {
            let edge = node.edges.iter().find(|edge| edge.kind == Kind::Reference && !node.is_object())?;
            self.nodes.get(edge.to)
        };
        std::iter::successors(self.nodes.first(), target).take(self.nodes.len()).last()
    }
}

impl<'a> Node<'a> {
    pub(super) fn has_type(&self, name: &str) -> bool {
        match self.keywords.get("type") {
            Some(Value::Array(types)) => types.iter().any(|listed| listed == name),
            only => only.is_some_and(|only| only == name),
        }
    }

    pub(super) fn is_object(&self) -> bool {
        !self.is_condition && (self.has_type("object") || self.keywords.contains_key("properties"))
    }

    pub(super) fn properties(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.keywords
            .get("properties")
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(Map::keys)
            .map(String::as_str)
    }

    pub(super) fn required(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.keywords
            .get("required")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
    }

    pub(super) fn text(&self, keyword: &str) -> Option<&'a str> {
        self.keywords.get(keyword)?.as_str()
    }

    fn anchor(&self) -> Option<&'a str> {
        let old = || self.text("$id").or(self.text("id"))?.strip_prefix('#');
        self.text("$anchor").or(self.text("$dynamicAnchor")).or_else(old)
    }

    /// A pointer or an anchor. After bundling, every reference stays within the document.
    fn reference(&self) -> Option<String> {
        let written =
            ["$ref", "$dynamicRef", "$recursiveRef"].iter().find_map(|keyword| self.text(keyword))?;
        Some(percent_decode_str(written.strip_prefix('#')?).decode_utf8_lossy().into_owned())
    }
}
