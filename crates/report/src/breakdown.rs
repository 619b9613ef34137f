//! Turns each cell's trend into trends of its shapes' shares, or of its fields' null rates.

use std::collections::HashMap;

use probity_domain::{RunId, TallyCount};
use probity_stats::wilson;

use crate::{Point, Series, fields, shapes::shapes};

/// The commonest shapes, or most often null fields, of each cell.
const MOST_SUBJECTS: usize = 6;

/// What is counted, as its identity and its name, with its count in one run.
type Subject = (Vec<String>, String, u64);

/// `counts` are the shapes, or else the nulls, of the cells' points.
pub fn break_down(cells: &[Series], counts: Vec<TallyCount>) -> Vec<Series> {
    let mut tallies: HashMap<(RunId, u32), Vec<TallyCount>> = HashMap::new();
    for count in counts {
        tallies.entry((count.run, count.cell)).or_default().push(count);
    }
    let subjects = |point: &Point| -> Vec<Subject> {
        let (own, parsed) =
            (tallies.get(&(point.run, point.cell)).map_or(&[][..], Vec::as_slice), point.counts.parsed);
        let shapes =
            shapes(own.iter(), parsed).into_iter().map(|shape| (shape.paths, shape.difference, shape.count));
        shapes
            .chain(
                fields::nulls(own, parsed)
                    .into_iter()
                    .map(|null| (vec![null.path.clone()], null.path, null.count)),
            )
            .collect()
    };
    cells.iter().flat_map(|cell| split(cell, &cell.points.iter().map(subjects).collect::<Vec<_>>())).collect()
}

fn split(cell: &Series, by_point: &[Vec<Subject>]) -> Vec<Series> {
    let mut totals: HashMap<&Vec<String>, (&String, u64)> = HashMap::new();
    by_point
        .iter()
        .flatten()
        .for_each(|(identity, name, count)| totals.entry(identity).or_insert((name, 0)).1 += count);
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|(identity, (_, total))| (std::cmp::Reverse(*total), *identity));
    totals.truncate(MOST_SUBJECTS);
    let series = totals.iter().map(|(identity, (name, _))| {
        let points = cell.points.iter().zip(by_point).map(|(point, subjects)| {
            let count =
                subjects.iter().filter(|subject| subject.0 == **identity).map(|subject| subject.2).sum();
            let (of, bounds) = (point.counts.parsed, wilson(count, point.counts.parsed));
            let rate = (of > 0).then(|| count as f64 / of as f64);
            Point {
                count,
                of,
                rate,
                lower: bounds.lower,
                upper: bounds.upper,
                joined: point.joined && of > 0,
                ..point.clone()
            }
        });
        let mut points: Vec<_> = points.collect();
        (1..points.len()).for_each(|next| points[next].joined &= points[next - 1].of > 0);
        // Shapes that differ only in optional keys have the same words.
        let is_unique = totals.iter().filter(|(_, (other, _))| other == name).count() == 1;
        let subject = if is_unique {
            (*name).clone()
        } else {
            probity_domain::text::one_line(&identity.join(", "), 120)
        };
        Series { subject: Some(subject), points, ..cell.clone() }
    });
    series.collect()
}
