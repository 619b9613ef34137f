//! A cell's smaller facts, in words.

use probity_domain::{CostBound, text};

use crate::{CellReport, FaultCount, Incidence, Latency, Report, phrases::listed, share};

/// Labels with their values, for those that the cell has.
pub(crate) fn facts(report: &Report, cell: &CellReport) -> Vec<(&'static str, String)> {
    let facts = [
        ("wrapping", wrappings(cell)),
        ("invented", incidence(&cell.invented, "expected null")),
        ("silent null", incidence(&cell.silent_nulls, "expected value")),
        ("repair", cell.repair.advice.clone()),
        ("repeats", cell.repeatability.as_ref().map(|repeatability| repeatability.summary.clone())),
        ("new inputs", new_inputs(report, cell)),
        ("calls", calls(cell)),
        ("latency", cell.latency_ms.map(percentiles)),
        ("first token", cell.first_token_ms.map(percentiles)),
        ("tokens", tokens(cell)),
        ("cost", cost(report, cell)),
        ("served by", served(cell)),
    ];
    facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

fn incidence(incidence: &Incidence, chance: &str) -> Option<String> {
    let Incidence { count, chances, lower, upper, .. } = *incidence;
    (chances > 0).then(|| {
        format!(
            "{} of {}: {}",
            text::thousands(count),
            text::count(chances, chance),
            share(count, chances, lower, upper)
        )
    })
}

/// How many answers came through each gate, and how many never came.
pub(crate) fn losses(cell: &CellReport) -> Vec<(&'static str, String)> {
    let losses = [("conformed", conformance(cell)), ("unmeasured", unmeasured(cell))];
    losses.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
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

fn wrappings(cell: &CellReport) -> Option<String> {
    listed([
        (cell.wrapping.bare, "bare"),
        (cell.wrapping.fenced, "fenced"),
        (cell.wrapping.prose, "in prose"),
    ])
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

fn faults_by_kind(faults: &[FaultCount]) -> Option<String> {
    listed(faults.iter().map(|fault| (fault.count, fault.reason.words())))
}

fn calls(cell: &CellReport) -> Option<String> {
    let retried =
        (cell.retried > 0).then(|| format!("; {} needed a second call", text::count(cell.retried, "trial")));
    let (calls, faults) = (text::thousands(cell.calls), faults_by_kind(&cell.faults)?);
    Some(format!("{calls}; without an answer: {faults}{}", retried.unwrap_or_default()))
}

fn percentiles(latency: Latency) -> String {
    let [median, slow, slowest] =
        [latency.p50, latency.p95, latency.max].map(|millis| text::duration(millis.into()));
    format!("median {median}, p95 {slow}, slowest {slowest}")
}

fn tokens(cell: &CellReport) -> Option<String> {
    let tokens = cell.tokens?;
    let part =
        |count, name: &str| listed([(count, name)]).map(|part| format!(" ({part})")).unwrap_or_default();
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

fn cost(report: &Report, cell: &CellReport) -> Option<String> {
    let cost = report.shown_cost(cell, cell.cost?);
    let each = cell
        .cost_per_pass
        .map(|each| format!(", or {} for 1,000 passed answers", report.shown_cost(cell, each * 1e3)));
    let hint = match cell.cost_bound {
        CostBound::AtMost | CostBound::About => "; price.cached is not set",
        CostBound::AtLeast if cell.cost_per_pass.is_some() => "; price.cache_write is not set",
        CostBound::AtLeast | CostBound::Exact => "",
    };
    Some(format!("{cost}{}{hint}", each.unwrap_or_default()))
}

/// Only where it tells something that the model's name does not.
fn served(cell: &CellReport) -> Option<String> {
    let versions = crate::distinct(cell.served.iter().filter_map(|served| served.model.as_deref()));
    let is_news = versions.len() > 1 || versions.iter().any(|version| !cell.model.ends_with(version));
    is_news.then(|| text::one_line(&versions.join(", "), 200))
}
