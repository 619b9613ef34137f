//! Works out which branch of a failed `anyOf` or `oneOf` the value meant.

use std::collections::{HashMap, HashSet};

use super::{
    fault::Fault,
    graph::{Edge, Graph, Node},
};

/// The keys that can tell branches apart: those that the schema pins to different values in different places.
pub fn tags(graph: &Graph) -> HashSet<String> {
    let pinned = |node: &Node| Some(node.keywords.get("const").or(node.keywords.get("enum"))?.to_string());
    let mut values: HashMap<&String, HashSet<String>> = HashMap::new();
    for (edge, position) in graph.nodes.iter().flat_map(|node| &node.edges) {
        let Edge::Property(key) = edge else { continue };
        let property = &graph.nodes[*position];
        let referenced = property.edges.iter().filter(|(edge, _)| *edge == Edge::Always);
        let schemas = referenced.map(|(_, next)| &graph.nodes[*next]).chain([property]);
        values.entry(key).or_default().extend(schemas.filter_map(pinned));
    }
    values.into_iter().filter(|(_, values)| values.len() > 1).map(|(key, _)| key.clone()).collect()
}

/// The faults of the branch that was meant. Failing that, what the likeliest branches agree on, or else `whole`.
pub fn explain<'e>(
    whole: Fault<'e>,
    mut branches: Vec<Vec<Fault<'e>>>,
    tags: &HashSet<String>,
) -> Vec<Fault<'e>> {
    let here = whole.pointer;
    let wrong_type = |fault: &Fault| fault.pointer == here && matches!(fault.reason, "type" | "false_schema");
    let wrong_value = |fault: &Fault| fault.pointer == here && matches!(fault.reason, "const" | "enum");
    let wrong_tag = |fault: &Fault| {
        let key = fault.pointer.strip_prefix(here).and_then(|rest| rest.strip_prefix('/'));
        matches!(fault.reason, "const" | "enum") && key.is_some_and(|key| tags.contains(key))
    };
    let wrong_key = |fault: &Fault| fault.pointer == here && fault.key.is_some();

    let signs: [&dyn Fn(&Fault) -> bool; 3] = [&wrong_type, &wrong_value, &wrong_tag];
    for rules_out in signs {
        if branches.iter().any(|branch| !branch.iter().any(rules_out)) {
            branches.retain(|branch| !branch.iter().any(rules_out));
        } else if branches.len() > 1
            && let Some(fault) =
                merge(branches.iter().flatten().filter(|fault| rules_out(fault)), whole.reason)
        {
            return vec![fault];
        }
    }
    let distance = |branch: &Vec<Fault>| branch.iter().filter(|fault| wrong_key(fault)).count();
    let nearest = branches.iter().map(distance).min();
    branches.retain(|branch| Some(distance(branch)) == nearest);
    let fewest = branches.iter().map(Vec::len).min();
    branches.retain(|branch| Some(branch.len()) == fewest);

    if fewest == Some(1)
        && let Some(fault) = merge(branches.iter().flatten(), whole.reason)
    {
        return vec![fault];
    }
    let agreed = shared(branches);
    if agreed.is_empty() { vec![whole] } else { agreed }
}

/// One fault that lists the alternatives, if all the faults are in one place.
fn merge<'a, 'e: 'a>(mut faults: impl Iterator<Item = &'a Fault<'e>>, union: &'e str) -> Option<Fault<'e>> {
    let mut merged = faults.next()?.clone();
    for fault in faults {
        if (fault.pointer, fault.key) != (merged.pointer, merged.key) || fault.key.is_some() {
            return None;
        }
        merged.reason = match (merged.reason, fault.reason) {
            ("const" | "enum", "const" | "enum") => "enum",
            (one, other) if one == other => one,
            _ => union,
        };
        merged.causes.extend(&fault.causes);
    }
    Some(merged)
}

fn shared<'e>(branches: Vec<Vec<Fault<'e>>>) -> Vec<Fault<'e>> {
    let identity = |fault: &Fault<'e>| (fault.reason, fault.pointer, fault.key);
    let common = branches.into_iter().reduce(|mut common, branch| {
        let others: HashSet<_> = branch.iter().map(identity).collect();
        common.retain(|fault| others.contains(&identity(fault)));
        common
    });
    common.unwrap_or_default()
}
