//! Finds which item of an answer's list stands for which item of the label's.

use std::cmp::Reverse;

use super::node::{List, Node};

/// Of a label's list. The time to pair two lists grows with the product of their lengths.
pub const MAX_ITEMS: usize = 2_000;
/// Of an answer's list. It is wrong with so many, and those beyond count as made up.
const MAX_GIVEN: usize = 2 * MAX_ITEMS;
/// The likeness of two items of which every field agrees.
const ALIKE: u64 = 1_000;
/// So that one pair that agrees outweighs any number of altered ones.
const AGREEING: u64 = (ALIKE + 1) * MAX_ITEMS as u64;

/// Positions in the two lists.
#[derive(Clone, Copy)]
pub struct Pair {
    pub expected: usize,
    pub given: usize,
    pub agrees: bool,
}

pub fn agree(given: &[Node], list: &List) -> bool {
    let expected = &list.items;
    if given.len() != expected.len() {
        return false;
    }
    if !list.unordered || expected.len() > MAX_ITEMS {
        return given.iter().zip(expected).all(|(given, expected)| given.agrees(expected));
    }
    let options =
        expected.iter().map(|item| Some(agreeing(given, item)).filter(|options| !options.is_empty()));
    options
        .collect::<Option<Vec<_>>>()
        .is_some_and(|options| most_pairs(&options, given.len()).iter().all(Option::is_some))
}

/// As many pairs that agree as there can be, and then altered ones. Sorted by the label's order.
pub fn pair(given: &[Node], list: &List) -> Vec<Pair> {
    let expected = &list.items;
    let same_place = |position| Pair { expected: position, given: position, agrees: true };
    let head = given.iter().zip(expected).take_while(|(given, expected)| given.agrees(expected)).count();
    let mut pairs: Vec<_> = (0..head).map(same_place).collect();
    if head == expected.len() || head == given.len() {
        return pairs;
    }
    if list.unordered && expected.len() <= MAX_ITEMS {
        // Under a tolerance, an item that agrees where it stands may be needed elsewhere, so all are paired anew.
        return in_any_order(&given[..given.len().min(MAX_GIVEN)], list);
    }
    let ends = given[head..].iter().rev().zip(expected[head..].iter().rev());
    let tail = ends.take_while(|(given, expected)| given.agrees(expected)).count();
    let (given_end, expected_end) = (given.len() - tail, expected.len() - tail);
    let middle = in_order(&given[head..given_end.min(head + MAX_GIVEN)], &expected[head..expected_end]);
    pairs.extend(middle.into_iter().map(|pair| Pair {
        expected: pair.expected + head,
        given: pair.given + head,
        ..pair
    }));
    pairs.extend((0..tail).map(|step| Pair {
        expected: expected_end + step,
        given: given_end + step,
        agrees: true,
    }));
    pairs
}

fn agreeing(given: &[Node], expected: &Node) -> Vec<usize> {
    (0..given.len()).filter(|position| given[*position].agrees(expected)).collect()
}

fn in_any_order(given: &[Node], list: &List) -> Vec<Pair> {
    let options: Vec<_> = list.items.iter().map(|item| agreeing(given, item)).collect();
    let mut partners = most_pairs(&options, given.len());
    let mut pairs = vec![None; list.items.len()];
    for (given, expected) in
        partners.iter().enumerate().filter_map(|(given, expected)| Some((given, (*expected)?)))
    {
        pairs[expected] = Some(Pair { expected, given, agrees: true });
    }
    let spare: Vec<_> = (0..given.len()).filter(|position| partners[*position].is_none()).collect();
    let mut candidates = Vec::new();
    for (expected, item) in list.items.iter().enumerate().filter(|(position, _)| pairs[*position].is_none()) {
        candidates.extend(
            spare.iter().filter_map(|&at| Some((likeness(&given[at], item, list.key)?, expected, at))),
        );
    }
    candidates.sort_by_key(|(likeness, ..)| Reverse(*likeness));
    for (_, expected, given) in candidates {
        if pairs[expected].is_none() && partners[given].is_none() {
            partners[given] = Some(expected);
            pairs[expected] = Some(Pair { expected, given, agrees: false });
        }
    }
    pairs.into_iter().flatten().collect()
}

/// For each given item, its expected one: a maximum matching, by Kuhn's algorithm. Earlier expected items come first.
pub(crate) fn most_pairs(options: &[Vec<usize>], given: usize) -> Vec<Option<usize>> {
    let (mut partners, mut tried) = (vec![None; given], vec![false; given]);
    for expected in 0..options.len() {
        // What led nowhere still does, until a pair changes.
        if place(expected, options, &mut partners, &mut tried) {
            tried.fill(false);
        }
    }
    partners
}

/// Finds an expected item a partner, if need be by moving another on.
fn place(
    expected: usize,
    options: &[Vec<usize>],
    partners: &mut [Option<usize>],
    tried: &mut [bool],
) -> bool {
    let own = || options[expected].iter().copied();
    let chosen = own().find(|given| partners[*given].is_none()).or_else(|| {
        own().find(|given| {
            !std::mem::replace(&mut tried[*given], true)
                && partners[*given].is_some_and(|other| place(other, options, partners, tried))
        })
    });
    chosen.inspect(|given| partners[*given] = Some(expected)).is_some()
}

/// The heaviest pairs that keep both orders, as a diff finds them. Past the limit, by position.
fn in_order(given: &[Node], expected: &[Node]) -> Vec<Pair> {
    let weight = |given: &Node, expected| {
        if given.agrees(expected) { Some(AGREEING) } else { likeness(given, expected, &[]) }
    };
    if expected.len() > MAX_ITEMS {
        let pair = |at| {
            Some(Pair { expected: at, given: at, agrees: weight(&given[at], &expected[at])? == AGREEING })
        };
        return (0..given.len().min(expected.len())).filter_map(pair).collect();
    }
    #[derive(Clone, Copy)]
    enum Move {
        Pair { agrees: bool },
        SkipExpected,
        SkipGiven,
    }
    let (mut moves, mut above) = (Vec::with_capacity(given.len() * expected.len()), vec![0; given.len() + 1]);
    for wanted in expected {
        let mut row = vec![0; given.len() + 1];
        for (column, item) in given.iter().enumerate() {
            let skipping = above[column + 1].max(row[column]);
            let (total, step) = match weight(item, wanted) {
                Some(weight) if above[column] + weight >= skipping => {
                    (above[column] + weight, Move::Pair { agrees: weight == AGREEING })
                }
                _ if above[column + 1] == skipping => (skipping, Move::SkipExpected),
                _ => (skipping, Move::SkipGiven),
            };
            row[column + 1] = total;
            moves.push(step);
        }
        above = row;
    }
    let (mut rows, mut columns, mut pairs) = (expected.len(), given.len(), Vec::new());
    while rows > 0 && columns > 0 {
        match moves[(rows - 1) * given.len() + columns - 1] {
            Move::Pair { agrees } => {
                (rows, columns) = (rows - 1, columns - 1);
                pairs.push(Pair { expected: rows, given: columns, agrees });
            }
            Move::SkipExpected => rows -= 1,
            Move::SkipGiven => columns -= 1,
        }
    }
    pairs.reverse();
    pairs
}

/// Of two items that are the same one: they have the same key or, without one, half of their fields agree.
fn likeness(given: &Node, expected: &Node, key: &[String]) -> Option<u64> {
    let label = key
        .iter()
        .try_fold(expected, |node, key| node.get(key))
        .filter(|label| !key.is_empty() && !label.is_null());
    if label.is_some_and(|label| !key.iter().fold(given, |node, key| node.member(key)).agrees(label)) {
        return None;
    }
    let wanted = || expected.members().iter().filter(|(_, wanted)| !wanted.is_null());
    let extra = match expected {
        Node::Object(_) => given.members().iter().filter(|(key, _)| expected.get(key).is_none()).count(),
        _ => 0,
    };
    let fields = (wanted().count() + extra) as u64;
    let least = if label.is_some() { 1 } else { fields.div_ceil(2).max(1) };
    let mut right = fields - extra as u64;
    for slow in [false, true] {
        for (key, wanted) in wanted().filter(|(_, wanted)| wanted.is_slow() == slow) {
            right -= u64::from(!given.member(key).agrees(wanted));
            if right < least {
                return None;
            }
        }
    }
    (right >= least).then(|| ALIKE * right / fields)
}
