//! Estimates what it would cost to list a value's violations, before the validator is asked to.
//!
//! The validator explains every branch of a failed union, with a copy of the value in each error. Under a
//! recursive union that grows exponentially with the depth of the answer, and it cannot be interrupted.

use serde_json::Value;

use super::graph::{Edge, Graph};

/// In units of about one copied value, or 100 bytes.
const BUDGET: usize = 3_000_000;
const ERROR: usize = 4;

pub fn is_affordable(graph: &Graph, value: &Value) -> bool {
    let mut spent = 0;
    let mut pending = vec![(0, value, false)];
    while let Some((position, value, in_union)) = pending.pop() {
        let node = &graph.nodes[position];
        let missing = match (node.keywords.get("required"), value) {
            (Some(Value::Array(keys)), Value::Object(members)) => {
                keys.iter().filter_map(Value::as_str).filter(|key| !members.contains_key(*key)).count()
            }
            _ => 0,
        };
        spent += if in_union { (1 + missing) * (ERROR + size(value)) } else { 1 + missing * ERROR };
        if spent + pending.len() > BUDGET {
            return false;
        }
        for (edge, next) in &node.edges {
            let in_union = in_union || matches!(edge, Edge::AnyOf | Edge::OneOf);
            let visit = |part| (*next, part, in_union);
            match edge {
                Edge::Always | Edge::AnyOf | Edge::OneOf | Edge::Conditional | Edge::Test => {
                    pending.push(visit(value))
                }
                Edge::Property(key) => pending.extend(value.get(key).map(visit)),
                Edge::Item(index) => pending.extend(value.get(index).map(visit)),
                Edge::OtherItems | Edge::Contains => {
                    pending.extend(value.as_array().into_iter().flatten().map(visit))
                }
                Edge::OtherProperties | Edge::PatternProperty(_) | Edge::PropertyNames
                    if graph.nodes[*next].edges.is_empty() =>
                {
                    spent += value.as_object().map_or(0, |members| members.len());
                }
                Edge::OtherProperties | Edge::PatternProperty(_) | Edge::PropertyNames => {
                    pending.extend(value.as_object().into_iter().flatten().map(|(_, member)| visit(member)));
                }
            }
        }
    }
    true
}

fn size(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(size).sum(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| 1 + key.len() / 100 + size(member)).sum()
        }
        Value::String(text) => text.len() / 100,
        _ => 0,
    }
}
