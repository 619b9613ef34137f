//! A cell's slices and required fields, and a run's doubtful labels.

use probity_report::{DoubtfulLabelView, PartView, Report};

use super::{
    layout::{labelled, paragraph},
    style,
    table::{self, Align::*},
};

const SHOWN_PARTS: usize = 12;
const SHOWN_LABELS: usize = 8;

/// Where there are too many, those that miss their bound or are weak are kept.
pub fn parts(parts: &[PartView]) -> String {
    let mut shown: Vec<_> = parts.iter().collect();
    if shown.len() > SHOWN_PARTS {
        shown.sort_by_key(|part| (!part.misses(), !part.is_weak));
        shown.truncate(SHOWN_PARTS);
    }
    let rows = shown.iter().map(|part| {
        let note = if part.misses() || part.is_weak { style::bad(part.note()) } else { part.note() };
        [table::clipped(&part.title, 30), part.score.clone(), format!("{}–{}", part.lower, part.upper), note]
    });
    let lines = table::lines([Left, Right, Left, Left], &rows.collect::<Vec<_>>());
    let lines = lines.into_iter().chain(more((parts.len() - shown.len()) as u64));
    lines
        .enumerate()
        .map(|(position, line)| labelled(if position == 0 { "slices" } else { "" }, &line))
        .collect()
}

pub fn doubtful_labels(report: &Report) -> Option<String> {
    let (lead, rows) = report.doubtful_label_views()?;
    let shown = &rows[..rows.len().min(SHOWN_LABELS)];
    let lines = shown.iter().map(|DoubtfulLabelView { label, agreement }| {
        let [value, expected] = [&label.value, &label.label].map(|json| table::clipped(json, 60));
        let trial = style::faint(format!("(trial {})", label.example_trial));
        format!(
            "case {}, {}: {value} from {agreement}, but the label is {expected} {trial}",
            label.case, label.path
        )
    });
    let lines = lines.chain(more(report.doubtful_label_count - shown.len() as u64));
    let heading = paragraph("", &format!("{} {lead}", style::strong("Doubtful labels.")));
    Some(heading + &lines.map(|line| paragraph("  ", &line)).collect::<String>())
}

fn more(count: u64) -> Option<String> {
    (count > 0).then(|| style::faint(format!("and {count} more in --format json")))
}
