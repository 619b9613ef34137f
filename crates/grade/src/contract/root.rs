//! What kind of value a schema asks for, which tells gate A a citation from an answer.

use serde_json::Value;

use super::graph::{Edge, Graph};

/// The kinds of value, other than objects, that the schema's root admits.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub arrays: bool,
    pub scalars: bool,
}

impl Root {
    pub(super) fn of(graph: &Graph) -> Self {
        let admits = |kind| admits(graph, 0, kind, &mut vec![None; graph.nodes.len()]);
        Self { arrays: admits(Kind::Array), scalars: admits(Kind::Scalar) }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Object,
    Array,
    Scalar,
}

fn admits(graph: &Graph, position: usize, kind: Kind, known: &mut [Option<bool>]) -> bool {
    if let Some(answer) = known[position] {
        return answer;
    }
    let node = &graph.nodes[position];
    let has_properties = node.edges.iter().any(|(edge, _)| matches!(edge, Edge::Property(_)));
    let keyword = |name| node.keywords.get(name);
    let mut answer = match (keyword("type"), keyword("const"), keyword("enum")) {
        (Some(Value::Array(names)), ..) => names.iter().any(|name| Kind::named(name) == kind),
        (Some(name), ..) => Kind::named(name) == kind,
        (_, Some(value), _) => Kind::of(value) == kind,
        (.., Some(Value::Array(values))) => values.iter().any(|value| Kind::of(value) == kind),
        // Whoever lists properties means an object, with or without saying so.
        _ => !has_properties && keyword("required").is_none(),
    };
    for group in [Edge::Always, Edge::AnyOf, Edge::OneOf] {
        let members = node.edges.iter().filter(|(edge, _)| *edge == group);
        let verdicts: Vec<_> = members.map(|(_, next)| admits(graph, *next, kind, known)).collect();
        answer &= !verdicts.contains(&false) || group != Edge::Always && verdicts.contains(&true);
    }
    known[position] = Some(answer);
    answer
}

impl Kind {
    fn named(name: &Value) -> Self {
        match name.as_str() {
            Some("object") => Self::Object,
            Some("array") => Self::Array,
            _ => Self::Scalar,
        }
    }

    fn of(value: &Value) -> Self {
        match value {
            Value::Object(_) => Self::Object,
            Value::Array(_) => Self::Array,
            _ => Self::Scalar,
        }
    }
}
