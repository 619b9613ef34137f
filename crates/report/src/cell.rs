//! One cell's numbers.

use std::cmp::Reverse;

use probity_domain::{CaseSpread, CostBound, Outline, RunCell, Tally, TallyCount, Verdict, Wrapping};

use crate::{
    CellReport, Failure, FaultCount, Latency, NewInputs, Served, Wrappings, advice, diagnosis, fields, lists,
    near_miss, perturbed, repair, shapes::shapes, slices, tool_use, values,
};

/// A model that invents keys can fail in as many ways as it has trials.
const MAX_FAILURES: usize = 200;

/// `schema_mode_tried` says that some cell of the run has the provider hold this model to the schema.
pub(crate) fn report(
    outline: &Outline,
    cell: &RunCell,
    mut tallies: Vec<TallyCount>,
    spread: Option<CaseSpread>,
    schema_mode_tried: bool,
) -> CellReport {
    let (counts, spend, bounds) = (cell.counts, cell.progress.spend, cell.counts.bounds());
    let whole = cell.is_whole(outline);
    let parts_meet = cell.progress.subtotals.miss(counts.method).is_none();
    tallies
        .sort_by(|left, right| (Reverse(left.count), &left.tally).cmp(&(Reverse(right.count), &right.tally)));
    if counts.looks_cached() {
        // Copies of one answer support no bound on any part of it.
        tallies.retain(|count| {
            !matches!(
                count.tally,
                Tally::Shape(_)
                    | Tally::Null(_)
                    | Tally::Field { .. }
                    | Tally::Items { .. }
                    | Tally::NearMiss
                    | Tally::Expecting { .. }
                    | Tally::ToolStep { .. }
            )
        });
    }
    let verdict = Verdict::of(counts, spread.as_ref().map(|spread| spread.inputs));
    let repeats = spread.as_ref().map_or(1.0, |spread| counts.trials as f64 / spread.inputs.cases as f64);
    let cost = cell.cost();
    let mut report = CellReport {
        cell: cell.index,
        model: cell.label.model.clone(),
        schema: cell.label.schema.clone(),
        prompt: cell.label.prompt.clone(),
        mode: cell.label.mode,
        is_app: cell.progress.is_app,
        revision: cell.label.revision.clone(),
        planned: cell.planned(outline),
        counts,
        rate: counts.rate(),
        lower: bounds.lower,
        upper: bounds.upper,
        verdict,
        settled: verdict.is_some_and(|verdict| verdict.is_settled(counts)),
        whole,
        meets_require: outline
            .require
            .map(|require| counts.is_evidence() && bounds.lower >= require && parts_meet)
            .filter(|meets| whole || !meets),
        new_inputs: spread.map(new_inputs),
        slices: slices::slices(cell),
        weak_slices: Vec::new(),
        required_fields: slices::required_fields(cell),
        diagnosis: String::new(),
        advice: String::new(),
        wrapping: Wrappings::default(),
        failures: Vec::new(),
        shapes: shapes(tallies.iter(), counts.parsed),
        nulls: fields::nulls(&tallies, counts.parsed),
        fields: values::add_to(fields::accuracy(&tallies), &tallies),
        lists: lists::report(&tallies, repeats),
        near_miss: near_miss::report(&tallies, counts),
        invented: fields::incidence(&tallies, true),
        silent_nulls: fields::incidence(&tallies, false),
        perturbed: perturbed::report(&tallies),
        tools: tool_use::report(&tallies),
        repair: repair::gain(outline, cell),
        repeatability: None,
        unmeasured_by: Vec::new(),
        faults: Vec::new(),
        stopped: cell.progress.stopped.clone(),
        calls: spend.calls,
        retried: cell.progress.retried,
        latency_ms: None,
        first_token_ms: None,
        tokens: (spend.metered > 0).then_some(spend.usage),
        unmetered: spend.answers - spend.metered,
        cost,
        cost_bound: if cost.is_some() { spend.cost_bound() } else { CostBound::Exact },
        cost_per_pass: cell.cost_per_pass(),
        served: Vec::new(),
    };
    let mut latencies = Vec::new();
    let mut first_tokens = Vec::new();
    for TallyCount { tally, count, example, example_trial, .. } in tallies {
        match tally {
            Tally::Failure { gate, reason, path } => {
                report.failures.push(Failure { gate, reason, path, count, example, example_trial })
            }
            Tally::Unmeasured(reason) => report.unmeasured_by.push(FaultCount { reason, count, example }),
            Tally::Fault(reason) => report.faults.push(FaultCount { reason, count, example }),
            Tally::Wrapping(Wrapping::Bare) => report.wrapping.bare = count,
            Tally::Wrapping(Wrapping::Fenced) => report.wrapping.fenced = count,
            Tally::Wrapping(Wrapping::Prose) => report.wrapping.prose = count,
            Tally::Latency(millis) => latencies.push((millis, count)),
            Tally::FirstToken(millis) => first_tokens.push((millis, count)),
            Tally::Shape(_) | Tally::Null(_) | Tally::Field { .. } | Tally::Expecting { .. } => {}
            Tally::ToolStep { .. } | Tally::ToolExpected(_) | Tally::Confusion { .. } => {}
            Tally::Items { .. } | Tally::WrongValue { .. } | Tally::Choice { .. } => {}
            Tally::NearMiss | Tally::Leniency { .. } | Tally::Perturbed { .. } => {}
            Tally::Served { model: None, fingerprint: None } => {}
            Tally::Served { model, fingerprint } => report.served.push(Served { model, fingerprint, count }),
        }
    }
    report.failures.truncate(MAX_FAILURES);
    report.latency_ms = Latency::of(latencies);
    report.first_token_ms = Latency::of(first_tokens);
    report.diagnosis = diagnosis::of(&report);
    report.advice = advice::of(&report, outline, schema_mode_tried || report.is_app);
    report
}

fn new_inputs(CaseSpread { inputs, worst }: CaseSpread) -> NewInputs {
    let bounds = inputs.bounds();
    NewInputs { cases: inputs.cases, rate: inputs.rate, lower: bounds.lower, upper: bounds.upper, worst }
}

#[cfg(test)]
pub(crate) mod tests {
    use probity_domain::{CellLabel, CellProgress, Counts, Gate, Inputs, Mode, RunId};

    use super::*;

    /// A cell in `prompt` mode with these failures, as (gate, reason, path, count).
    pub fn cell_with(
        trials: u64,
        failures: &[(Gate, &str, &str, u64)],
        spread: Option<CaseSpread>,
    ) -> CellReport {
        let failed =
            |gate| failures.iter().filter(|failure| failure.0 == gate).map(|failure| failure.3).sum::<u64>();
        let parsed = trials - failed(Gate::Parse);
        let conformant = parsed - failed(Gate::Contract);
        let passed = conformant - failed(Gate::Truth);
        let name = || "default".to_owned();
        let cell = RunCell {
            index: 0,
            label: CellLabel {
                model: name(),
                schema: name(),
                prompt: name(),
                mode: Mode::Prompt,
                revision: name(),
            },
            counts: Counts { trials, parsed, conformant, passed, ..Counts::default() },
            progress: CellProgress::default(),
        };
        let tallies = failures.iter().map(|&(gate, reason, path, count)| TallyCount {
            run: RunId(1),
            cell: 0,
            tally: Tally::Failure { gate, reason: reason.into(), path: path.into() },
            count,
            example_trial: 0,
            example: String::new(),
        });
        let outline = Outline {
            trials,
            cases: spread.as_ref().map_or(1, |spread| spread.inputs.cases),
            has_cases: spread.is_some(),
            applied: false,
            require: None,
            simulated: true,
            repair: 0,
            scheduled: false,
            source: None,
            seed: 0,
            currency: String::new(),
        };
        report(&outline, &cell, tallies.collect(), spread, false)
    }

    #[test]
    fn a_verdict_is_settled_only_when_both_bounds_earn_it() {
        let failing =
            |trials, failed| cell_with(trials, &[(Gate::Contract, "type", "a", failed)], None).settled;
        assert_eq!(
            [failing(20, 3), failing(1000, 150), failing(20, 20), failing(0, 0)],
            [false, true, true, false]
        );
    }

    #[test]
    fn repeats_of_ten_cases_are_still_ten_inputs() {
        let cell = cell_with(
            500,
            &[],
            Some(CaseSpread { inputs: Inputs { cases: 10, rate: 1.0 }, worst: Vec::new() }),
        );
        assert_eq!(
            (format!("{:.4}", cell.lower), format!("{:.4}", cell.new_inputs.unwrap().lower)),
            ("0.9924".into(), "0.7225".into())
        );
    }
}
