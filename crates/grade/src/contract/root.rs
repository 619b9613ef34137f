//! What kind of value a schema asks for, so that gate A can tell a citation such as `[1]` from an answer.

use super::{
    Types,
    graph::{Edge, Graph},
};

/// The kinds of value, other than objects, that the schema's root admits.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub arrays: bool,
    pub scalars: bool,
}

impl Root {
    pub(super) fn of(graph: &Graph) -> Self {
        let types = admitted(graph, 0, &mut vec![None; graph.nodes.len()]);
        Self { arrays: types.overlaps(Types::ARRAY), scalars: types.overlaps(Types::SCALAR.or(Types::NULL)) }
    }
}

/// Unlike the outline, this stays exact however many alternatives there are.
fn admitted(graph: &Graph, position: usize, known: &mut [Option<Types>]) -> Types {
    if let Some(types) = known[position] {
        return types;
    }
    let node = &graph.nodes[position];
    let has_properties = node.edges.iter().any(|(edge, _)| matches!(edge, Edge::Property(_)));
    let mut types = match Types::admitted_by(node) {
        // A schema with `properties` and no `type` is meant for an object.
        Types::ANY if has_properties || node.keywords.get("required").is_some() => Types::OBJECT,
        types => types,
    };
    for group in [Edge::Always, Edge::AnyOf, Edge::OneOf] {
        let members = node.edges.iter().filter(|(edge, _)| *edge == group);
        let combine = if group == Edge::Always { Types::and } else { Types::or };
        let combined = members.map(|(_, next)| admitted(graph, *next, known)).reduce(combine);
        types = types.and(combined.unwrap_or(Types::ANY));
    }
    known[position] = Some(types);
    types
}
