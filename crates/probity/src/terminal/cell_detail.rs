//! Why one cell's answers failed, and what they cost.

use probity_domain::{CellReport, FaultCount, Report, text};

use super::{
    WIDTH, labelled, paragraph, style,
    table::{self, Align::*},
};

const SHOWN_FAILURES: usize = 6;
const HISTOGRAM_COLUMNS: u64 = 10;
const INDENT: &str = "    ";

pub fn render(report: &Report, cell: &CellReport) -> String {
    let facts = [
        ("conformed", conformance(cell)),
        ("wrapping", wrappings(cell)),
        ("new inputs", new_inputs(report, cell)),
        ("unmeasured", unmeasured(cell)),
        ("calls", calls(cell)),
        ("latency", latency(cell)),
        ("tokens", tokens(cell)),
        ("cost", cost(cell)),
        ("next", Some(cell.advice.clone()).filter(|_| cell.counts.trials > 0)),
    ];
    let facts: String =
        facts.iter().filter_map(|(label, value)| Some(labelled(label, value.as_ref()?))).collect();
    paragraph("  ", &cell.diagnosis) + &histogram(cell) + &facts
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
        if position == 0 {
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
    let share = |part| {
        format!(
            "{} of {} ({})",
            text::thousands(part),
            text::thousands(counts.trials),
            text::percent(part, counts.trials)
        )
    };
    (counts.conformant < counts.trials)
        .then(|| format!("{}; parsed {}", share(counts.conformant), share(counts.parsed)))
}

fn listed(parts: impl IntoIterator<Item = (u64, String)>) -> Option<String> {
    let parts = parts.into_iter().filter(|(count, _)| *count > 0);
    parts
        .map(|(count, name)| format!("{} {name}", text::thousands(count)))
        .reduce(|list, part| list + ", " + &part)
}

fn wrappings(cell: &CellReport) -> Option<String> {
    let counts =
        [(cell.wrapping.bare, "bare"), (cell.wrapping.fenced, "fenced"), (cell.wrapping.prose, "in prose")];
    listed(counts.map(|(count, name)| (count, name.to_owned())))
}

fn new_inputs(report: &Report, cell: &CellReport) -> Option<String> {
    let inputs = cell.new_inputs.as_ref()?;
    let worst = inputs
        .worst
        .iter()
        .take(3)
        .map(|case| format!("{} ({}/{})", text::one_line(&case.case, 30), case.passed, case.trials));
    let worst = worst.reduce(|list, case| list + ", " + &case).map(|cases| format!("; weakest: {cases}"));
    let (lower, upper) = (report.shown(inputs.lower), report.shown(inputs.upper));
    Some(format!(
        "{lower} to {upper}, from {}{}",
        text::count(inputs.cases, "case"),
        worst.unwrap_or_default()
    ))
}

fn by_kind(faults: &[FaultCount]) -> Option<String> {
    listed(faults.iter().map(|fault| (fault.count, fault.reason.name().replace('_', " "))))
}

fn unmeasured(cell: &CellReport) -> Option<String> {
    // The notice of a stopped cell has given the provider's words.
    let example = cell.unmeasured_by.first().filter(|_| cell.stopped.is_none());
    let example = example.map(|fault| format!(": {}", text::one_line(&fault.example, 200)));
    Some(format!("{}, left out of the rate{}", by_kind(&cell.unmeasured_by)?, example.unwrap_or_default()))
}

fn calls(cell: &CellReport) -> Option<String> {
    Some(format!("{}; without an answer: {}", text::thousands(cell.calls), by_kind(&cell.faults)?))
}

fn latency(cell: &CellReport) -> Option<String> {
    let latency = cell.latency_ms?;
    let [median, slow, slowest] =
        [latency.p50, latency.p95, latency.max].map(|millis| text::duration(millis.into()));
    Some(format!("median {median}, p95 {slow}, slowest {slowest}"))
}

fn tokens(cell: &CellReport) -> Option<String> {
    let tokens = cell.tokens?;
    let part = |count, name: &str| {
        listed([(count, name.to_owned())]).map(|part| format!(" ({part})")).unwrap_or_default()
    };
    let missing =
        (cell.unmetered > 0).then(|| format!("; not counted for {}", text::count(cell.unmetered, "answer")));
    let (input, output) = (text::thousands(tokens.input), text::thousands(tokens.output));
    Some(format!(
        "{input} in{}, {output} out{}{}",
        part(tokens.cached, "cached"),
        part(tokens.reasoning, "reasoning"),
        missing.unwrap_or_default()
    ))
}

fn cost(cell: &CellReport) -> Option<String> {
    let cost = text::money(cell.cost?);
    Some(match cell.cost_per_pass {
        Some(each) => format!("{cost}, or {} for 1,000 passed answers", text::money(each * 1000.0)),
        None if cell.unmetered > 0 => format!("at least {cost}"),
        None => cost,
    })
}
