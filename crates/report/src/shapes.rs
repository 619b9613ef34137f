//! Groups a cell's answers by shape, and guesses which keys were renamed.

use std::cmp::Reverse;

use probity_domain::{Shape, ShapeExample, Tally, TallyCount, text};
use probity_stats::wilson;

use crate::{Rename, ShapeShare};

const MAX_SHAPES: usize = 50;
/// Rarer shapes are left as they are, so that the work stays small when every answer has its own.
const MAX_MERGED: usize = 500;

/// Of `parsed` answers, most frequent first.
pub(crate) fn shapes<'a>(tallies: impl Iterator<Item = &'a TallyCount>, parsed: u64) -> Vec<ShapeShare> {
    let mut tallies: Vec<_> = tallies.filter(|count| matches!(count.tally, Tally::Shape(_))).collect();
    tallies.sort_by_key(|count| (Reverse(count.count), count.example_trial));
    let read = |count: &TallyCount| {
        Some((serde_json::from_str::<ShapeExample>(&count.example).ok()?, count.count, count.example_trial))
    };
    let mut seen: Vec<_> = tallies.into_iter().take(MAX_MERGED).filter_map(read).collect();
    // Those that hide least come first, so that the others can join them.
    seen.sort_by_key(|(example, ..)| example.shape.open.len());
    let mut groups: Vec<(ShapeExample, u64, u64)> = Vec::new();
    for (example, count, trial) in seen {
        match groups.iter_mut().find(|(group, ..)| could_be(&example.shape, &group.shape)) {
            Some(group) => group.1 += count,
            None => groups.push((example, count, trial)),
        }
    }
    groups.sort_by_key(|(_, count, trial)| (Reverse(*count), *trial));
    groups
        .into_iter()
        .take(MAX_SHAPES)
        .map(|(example, count, trial)| share(example, count, trial, parsed))
        .collect()
}

/// Whether two shapes agree outside their nulls and empty arrays, and differ from the schema alike. So an
/// empty array is no drift, and is not counted toward a shape that has drifted inside its arrays.
fn could_be(one: &Shape, other: &Shape) -> bool {
    let is_below = |path: &str, open: &str| {
        path.strip_prefix(open).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    let accounts_for = |shape: &Shape, path: &String, own: &Shape| {
        shape.paths.binary_search(path).is_ok()
            || shape.open.iter().any(|open| is_below(path, open))
            || own.open.contains(path) && shape.paths.iter().any(|deeper| is_below(deeper, path))
    };
    (&one.missing, &one.extra) == (&other.missing, &other.extra)
        && one.paths.iter().all(|path| accounts_for(other, path, one))
        && other.paths.iter().all(|path| accounts_for(one, path, other))
}

fn share(
    ShapeExample { shape, text }: ShapeExample,
    count: u64,
    example_trial: u64,
    parsed: u64,
) -> ShapeShare {
    let (bounds, renames) = (wilson(count, parsed), renames(&shape));
    ShapeShare {
        difference: difference(&shape, &renames),
        paths: shape.paths,
        count,
        share: count as f64 / parsed.max(1) as f64,
        lower: bounds.lower,
        upper: bounds.upper,
        missing: shape.missing,
        extra: shape.extra,
        renames,
        example: text,
        example_trial,
    }
}

fn renames(shape: &Shape) -> Vec<Rename> {
    let only_pair = shape.missing.len() == 1 && shape.extra.len() == 1;
    let pairs = shape.missing.iter().take(40).flat_map(|expected| {
        shape.extra.iter().take(40).map(move |found| (likeness(found, expected), found, expected))
    });
    let mut pairs: Vec<_> =
        pairs.filter(|(likeness, found, _)| !found.is_empty() && (only_pair || *likeness >= 0.5)).collect();
    pairs.sort_by(|left, right| right.0.total_cmp(&left.0));
    let mut renames: Vec<Rename> = Vec::new();
    for (_, found, expected) in pairs {
        if renames.iter().all(|taken| taken.found != *found && taken.expected != *expected) {
            renames.push(Rename { found: found.clone(), expected: expected.clone() });
        }
    }
    renames
}

/// From 0 to 1: the share of words that two paths have in common, or how alike they are spelt.
fn likeness(one: &str, other: &str) -> f64 {
    let (one, other) = (words(one), words(other));
    let shared = one.iter().filter(|word| other.contains(word)).count() as f64;
    let spelling = strsim::normalized_damerau_levenshtein(&one.concat(), &other.concat());
    (2.0 * shared / (one.len() + other.len()).max(1) as f64).max(if spelling >= 0.7 { spelling } else { 0.0 })
}

/// `customer.emailAddress` is `customer`, `email` and `address`.
fn words(path: &str) -> Vec<String> {
    let characters: Vec<_> = path.chars().collect();
    let humps = characters.chunk_by(|before, after| !(before.is_lowercase() && after.is_uppercase()));
    let pieces = humps
        .flat_map(|hump| hump.split(|character| !character.is_alphanumeric()))
        .filter(|piece| !piece.is_empty());
    pieces.map(|piece| piece.iter().flat_map(|character| character.to_lowercase()).collect()).collect()
}

/// How a shape with these `missing` and `extra` paths differs, in words.
pub fn shape_difference(shape: &Shape) -> String {
    difference(shape, &renames(shape))
}

fn difference(shape: &Shape, renames: &[Rename]) -> String {
    if *shape == Shape::of_schema_echo() {
        return "the schema itself, sent back".to_owned();
    }
    let list = |lead: &str, paths: Vec<&String>| {
        let names: Vec<_> =
            paths.iter().map(|path| if path.is_empty() { "a bare value" } else { path }).collect();
        (!names.is_empty()).then(|| format!("{lead} {}", text::one_line(&names.join(", "), 120)))
    };
    let missing = shape.missing.iter().filter(|path| renames.iter().all(|rename| rename.expected != **path));
    let extra = shape.extra.iter().filter(|path| renames.iter().all(|rename| rename.found != **path));
    let renamed = renames.iter().take(4).map(|rename| format!("{} for {}", rename.found, rename.expected));
    let parts: Vec<_> =
        renamed.chain(list("lacks", missing.collect())).chain(list("adds", extra.collect())).collect();
    if parts.is_empty() { "the schema's keys".to_owned() } else { parts.join("; ") }
}

#[cfg(test)]
mod tests {
    use probity_domain::RunId;

    use super::*;

    /// Each shape is its paths, open, missing and extra paths, with spaces between the paths of each.
    fn grouped(shapes_seen: &[([&str; 4], u64)]) -> Vec<(u64, String)> {
        let tallies = (0..).zip(shapes_seen).map(|(number, (lists, count))| {
            let [paths, open, missing, extra] =
                lists.map(|list| list.split_whitespace().map(str::to_owned).collect());
            let example = ShapeExample { shape: Shape { paths, open, missing, extra }, text: String::new() };
            let example = serde_json::to_string(&example).unwrap();
            TallyCount {
                run: RunId(1),
                cell: 0,
                tally: Tally::Shape(number),
                count: *count,
                example_trial: number as u64,
                example,
            }
        });
        shapes(tallies.collect::<Vec<_>>().iter(), 100)
            .into_iter()
            .map(|shape| (shape.count, shape.difference))
            .collect()
    }

    #[test]
    fn an_empty_array_or_a_null_joins_the_shape_that_has_not_drifted() {
        let seen = [
            (["c.id items[].SKU", "", "items[].sku", "items[].SKU"], 50),
            (["c.id items[]", "items[]", "", ""], 20),
            (["c items", "c items", "", ""], 20),
            (["c.id items[].sku", "", "", ""], 11),
        ];
        assert_eq!(
            grouped(&seen),
            [(51, "the schema's keys".into()), (50, "items[].SKU for items[].sku".into())]
        );
    }

    #[test]
    fn renames_are_paired_by_their_words() {
        let seen = [(
            [
                "customer.email note totalAmount",
                "",
                "customer_email id total_amount",
                "customer.email note totalAmount",
            ],
            1,
        )];
        assert_eq!(
            grouped(&seen)[0].1,
            "customer.email for customer_email; totalAmount for total_amount; lacks id; adds note"
        );
    }
}
