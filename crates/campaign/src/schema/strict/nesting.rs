//! How deep a schema's objects nest, and where it recurs.

use std::mem::replace;

use probity_grade::{Edge, Subschema};

pub(super) struct Nesting {
    /// The subschemas whose `$ref` closes a cycle.
    pub recursive: Vec<usize>,
    /// How many objects nest in each other at most, without going round a cycle.
    pub depth: usize,
}

impl Nesting {
    /// Depth first, on a stack of its own, as a chain of references can be of any length.
    pub(super) fn of(nodes: &[Subschema], through_optional: bool) -> Self {
        let required: Vec<_> = nodes.iter().map(Subschema::required).collect();
        let mut depths = vec![None; nodes.len()];
        let (mut entered, mut recursive) = (vec![false; nodes.len()], Vec::new());
        for start in 0..nodes.len() {
            // Each step holds its node, its next edge, and the last node before it that followed a `$ref`.
            let mut path = Vec::from_iter((!replace(&mut entered[start], true)).then_some((start, 0, start)));
            while let Some((position, next, referrer)) = path.pop() {
                let node = &nodes[position];
                let Some((edge, to)) = node.edges.get(next) else {
                    let below = node.edges.iter().filter_map(|(_, to)| depths[*to]).max().unwrap_or(0);
                    depths[position] = Some(below + usize::from(node.is_object()));
                    continue;
                };
                path.push((position, next + 1, referrer));
                let referrer = if node.target == Some(*to) { position } else { referrer };
                let is_optional = matches!(edge, Edge::Property(key) if !required[position].contains(&**key));
                if is_optional && !through_optional || depths[*to].is_some() {
                    continue;
                }
                match replace(&mut entered[*to], true) {
                    true => recursive.push(referrer),
                    false => path.push((*to, 0, referrer)),
                }
            }
        }
        recursive.sort_unstable();
        recursive.dedup();
        Self { recursive, depth: depths.first().copied().flatten().unwrap_or(0) }
    }
}
