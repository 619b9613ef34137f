//! A cell's shapes, fields, repairs and a diff, where they have something to tell.

use probity_domain::{CellReport, Piece, Report, Side, text};
use probity_report::{field_errors, repair_cost, share};

use super::{labelled, style};

const SHOWN: usize = 5;

pub fn render(report: &Report, cell: &CellReport) -> String {
    let shapes = cell.shapes.iter().filter(|_| cell.has_drifted()).map(|shape| {
        let example = text::one_line(&shape.example.split_whitespace().collect::<Vec<_>>().join(" "), 62);
        let example = if example.is_empty() { example } else { format!("\n  {}", style::faint(example)) };
        format!(
            "{}: {}{example}",
            share(shape.count, cell.counts.parsed, shape.lower, shape.upper),
            shape.difference
        )
    });
    let fields = cell.fields.iter().map(|field| {
        let errors =
            Some(field_errors(field)).filter(|errors| !errors.is_empty()).map(|errors| format!("; {errors}"));
        format!(
            "{}: {} right, of {}{}",
            field.path,
            share(field.right, field.checked, field.lower, field.upper),
            text::count(field.checked, "conformant answer"),
            errors.unwrap_or_default()
        )
    });
    let repairs = cell.repair.attempts.iter().map(|attempt| {
        let (rate, lower, upper) =
            (text::rate(attempt.rate, &[]), text::rate(attempt.lower, &[]), text::rate(attempt.upper, &[]));
        format!(
            "{}: rescued {} of {}, to a rate of {rate} ({lower}–{upper}); {}",
            attempt.attempt,
            attempt.rescued,
            attempt.attempted,
            repair_cost(report, cell, attempt)
        )
    });
    list("shapes", shapes.collect())
        + &list("fields", fields.collect())
        + &list("repair call", repairs.collect())
        + &list("they differ", diff(cell).into_iter().collect())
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
    let pieces = pieces.iter().take(12).map(|piece| {
        let text = text::harmless(&piece.text).replace('\n', "\\n").replace('\t', " ");
        match piece.side {
            Side::Both => text,
            Side::First => style::bad(format!("[-{text}-]")),
            Side::Second => style::good(format!("[+{text}+]")),
        }
    });
    pieces.reduce(|line, piece| line + &piece)
}
