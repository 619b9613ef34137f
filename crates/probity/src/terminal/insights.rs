//! A cell's tool use, shapes, fields, repairs and a diff, where they have something to tell.

use probity_domain::text;
use probity_report::{CellReport, CellView, Piece, Side};

use super::{layout::labelled, style};

const SHOWN: usize = 5;
const SHOWN_PIECES: usize = 12;

pub fn render(view: &CellView) -> String {
    let shapes = view.shapes.iter().map(|row| match row.detail.as_str() {
        "" => row.sentence.clone(),
        example => format!("{}\n  {}", row.sentence, style::faint(example)),
    });
    let perturbed = view.perturbed.iter().enumerate().map(|(position, row)| match &row.item.example {
        Some(example) if position == 0 => format!("{}\n  {}", row.sentence, style::faint(example)),
        _ => row.sentence.clone(),
    });
    list("tool use", view.tool_steps.iter().map(|row| row.sentence.clone()).collect())
        + &list("confused", view.confusions.iter().map(|row| row.sentence.clone()).collect())
        + &list("shapes", shapes.collect())
        + &list("nulls", view.nulls.iter().map(|row| row.sentence.clone()).collect())
        + &list("fields", view.fields.iter().map(|row| row.sentence.clone()).collect())
        + &list("hard cases", perturbed.collect())
        + &list("lists", view.lists.iter().map(|list| list.sentence.clone()).collect())
        + &list(
            "in items",
            view.lists.iter().flat_map(|list| &list.fields).map(|row| row.sentence.clone()).collect(),
        )
        + &list("wrong", view.wrong_values.iter().map(|field| field.sentence.clone()).collect())
        + &list("", view.wrong_values_note.iter().map(style::faint).collect())
        + &list("mixed up", view.confused_values.iter().map(|table| table.sentence.clone()).collect())
        + &near_miss(view).unwrap_or_default()
        + &list("repair call", view.repairs.iter().map(|row| row.sentence.clone()).collect())
        + &list("they differ", diff(view.cell).into_iter().collect())
}

/// The lines are neither wrapped nor indented, so that they can be pasted.
fn near_miss(view: &CellView) -> Option<String> {
    let (sentence, lines) = view.near_miss.as_ref()?;
    Some(format!("{}\n{}\n\n", labelled("near misses", sentence), lines.join("\n")))
}

fn list(label: &str, mut items: Vec<String>) -> String {
    if items.len() > SHOWN {
        let more = items.split_off(SHOWN).len();
        items.push(style::faint(format!("and {more} more in --format json")));
    }
    items
        .iter()
        .enumerate()
        .map(|(position, item)| labelled(if position == 0 { label } else { "" }, item))
        .collect()
}

/// Only where answers were meant to be the same.
fn diff(cell: &CellReport) -> Option<String> {
    let repeatability =
        cell.repeatability.as_ref().filter(|repeatability| repeatability.deterministic.is_some())?;
    marked(&repeatability.diff.as_ref()?.pieces)
}

/// A diff on one line.
pub fn marked(pieces: &[Piece]) -> Option<String> {
    let more = (pieces.len() > SHOWN_PIECES).then(|| style::faint(" … and more in --format html"));
    let pieces = pieces.iter().take(SHOWN_PIECES).map(|piece| {
        let text = text::harmless(&piece.text).replace('\n', "\\n").replace('\t', " ");
        match piece.side {
            Side::Both => text,
            Side::First => style::bad(format!("[-{text}-]")),
            Side::Second => style::good(format!("[+{text}+]")),
        }
    });
    pieces.chain(more).reduce(|line, piece| line + &piece)
}
