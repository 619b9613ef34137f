//! Why one cell's answers failed, and what they cost.

use probity_domain::{CellReport, Report, text};
use probity_report::{facts, faults_by_kind};

use super::{
    WIDTH, insights, labelled, paragraph, style,
    table::{self, Align::*},
};

const SHOWN_FAILURES: usize = 6;
const HISTOGRAM_COLUMNS: u64 = 10;
const INDENT: &str = "    ";

pub fn render(report: &Report, cell: &CellReport) -> String {
    let first = [("conformed", conformance(cell)), ("unmeasured", unmeasured(cell))];
    let first = first.into_iter().filter_map(|(label, value)| Some((label, value?)));
    let last = if cell.counts.trials > 0 { labelled("next", &cell.advice) } else { String::new() };
    let facts: String =
        first.chain(facts(report, cell)).map(|(label, value)| labelled(label, &value)).collect();
    paragraph("  ", &cell.diagnosis) + &histogram(cell) + &insights::render(report, cell) + &facts + &last
}

fn histogram(cell: &CellReport) -> String {
    let shown = &cell.failures[..cell.failures.len().min(SHOWN_FAILURES)];
    let most = shown.first().map_or(1, |failure| failure.count);
    let rows = shown.iter().map(|failure| {
        let bar = "▇".repeat((failure.count * HISTOGRAM_COLUMNS).div_ceil(most).min(failure.count) as usize);
        [failure.count.to_string(), style::bad(bar), table::clipped(&failure.label(), 50)]
    });
    let mut rendered = String::new();
    for (position, line) in table::lines([Right, Left, Left], &rows.collect::<Vec<_>>()).iter().enumerate() {
        rendered += &format!("{INDENT}{line}\n");
        if position == 0 && !shown[0].example.is_empty() {
            let example = table::clipped(&shown[0].example, WIDTH - 2 * INDENT.len());
            rendered += &format!("{INDENT}{INDENT}{}\n", style::faint(example));
        }
    }
    match cell.failures.len() - shown.len() {
        0 => rendered,
        more => rendered + INDENT + &style::faint(format!("and {more} more in --format json")) + "\n",
    }
}

fn conformance(cell: &CellReport) -> Option<String> {
    let counts = cell.counts;
    let share =
        |part| format!("{} ({})", text::out_of(part, counts.trials), text::percent(part, counts.trials));
    (counts.conformant < counts.trials)
        .then(|| format!("{}; parsed {}", share(counts.conformant), share(counts.parsed)))
}

fn unmeasured(cell: &CellReport) -> Option<String> {
    // The notice of a stopped cell has given the provider's words.
    let example =
        cell.unmeasured_by.first().filter(|fault| cell.stopped.is_none() && !fault.example.is_empty());
    let example = example.map(|fault| format!(": {}", text::one_line(&fault.example, 200)));
    Some(format!(
        "{}, left out of the rate{}",
        faults_by_kind(&cell.unmeasured_by)?,
        example.unwrap_or_default()
    ))
}
