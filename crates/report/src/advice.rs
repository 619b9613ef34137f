//! Says what to do about a cell: the cheapest remedy that has not been tried, or the evidence that is missing.

use probity_domain::{Method, Outline, Verdict, text};

use crate::{
    CellReport, remedy,
    shortfall::{self, needed},
};

pub(crate) fn of(cell: &CellReport, outline: &Outline, schema_mode_tried: bool) -> String {
    if cell.counts.looks_cached() {
        return "Turn the cache off for probes. If the server merely reuses ids, set `reuses_ids: true` on its endpoint.".to_owned();
    }
    let (Some(verdict), Some(rate)) = (cell.verdict, cell.rate) else {
        return "Mend what kept the calls from being answered, then resume the run.".to_owned();
    };
    if !cell.whole {
        return "Trials are missing or in doubt, so do not act on this verdict yet.".to_owned();
    }
    let remedy = remedy::of(cell, schema_mode_tried);
    let steps = match verdict {
        Verdict::Ship if cell.meets_require == Some(false) => vec![remedy],
        Verdict::Ship | Verdict::Unproven if is_untested(cell) => {
            vec![Some(
                "Nothing says when a call is due, so this shows nothing yet: give the cases an `expect`."
                    .to_owned(),
            )]
        }
        Verdict::Ship => vec![Some("Use it, with no repair loop.".to_owned())],
        Verdict::Unproven => vec![Some(missing_evidence(cell, outline, rate)), remedy],
        _ => vec![remedy, last_resort(cell, outline, verdict), more_trials(cell, verdict, rate)],
    };
    let notes =
        [toward_require(cell, outline, rate), shortfall::advice(cell, outline.require), runaways(cell)];
    steps.into_iter().chain(notes).flatten().collect::<Vec<_>>().join(" ")
}

/// Where calls are optional and unlabelled, a model that never makes one passes.
fn is_untested(cell: &CellReport) -> bool {
    cell.tools.as_ref().is_some_and(|tools| tools.called.count == 0 && !tools.is_labelled())
}

/// What an `unproven` cell lacks, and how much of it.
fn missing_evidence(cell: &CellReport, outline: &Outline, rate: f64) -> String {
    let ship = Verdict::Ship.floor();
    let too_near = "More trials can prove 0.95 only if the rate itself turns out higher.".to_owned();
    let more = |needed: u64, present: u64| text::thousands(needed.saturating_sub(present).max(1));
    if let Some(inputs) = cell.new_inputs.as_ref().filter(|_| cell.lower >= ship) {
        let Some(needed) = needed(ship, inputs.rate) else { return too_near };
        return format!(
            "Distinct inputs are missing: for new inputs, the lower bound from {} is only {}. At this rate, `ship` takes \
             about {} more, {} in all. More repeats will not help.",
            text::count(inputs.cases, "case"),
            text::rate(inputs.lower, &[ship]),
            more(needed, inputs.cases),
            text::count(needed, "case"),
        );
    }
    let Some(needed) = needed(ship, rate) else { return too_near };
    if cell.counts.method == Method::Sequential {
        let needed = text::count(needed, "trial");
        return format!(
            "Trials are missing: at this rate, `ship` takes about {needed}, with `stop_early` off."
        );
    }
    let trials = format!(
        "Trials are missing: at this rate, `ship` takes about {} more, {} in all.",
        more(needed, cell.counts.trials),
        text::thousands(needed)
    );
    match outline.has_cases && outline.cases < needed {
        true => format!("{trials} So are distinct inputs: about {} more cases.", more(needed, outline.cases)),
        false => trials,
    }
}

/// The dearer step, for when the remedy is not enough.
fn last_resort(cell: &CellReport, outline: &Outline, verdict: Verdict) -> Option<String> {
    let repaired = cell.repair.attempts.last().map(|last| Verdict::band(last.lower));
    if repaired > Some(Verdict::band(cell.lower)) {
        return Some("Until then, use it only with its repair calls.".to_owned());
    }
    let is_mostly_near =
        cell.near_miss.as_ref().is_some_and(|it| it.answers * 2 > cell.counts.sample().failed());
    if is_mostly_near || remedy::is_of_set_up(cell.failures.first()?) {
        return None;
    }
    let beyond_repair = cell.failures.iter().filter(|failure| !failure.gate.allows_repair(&failure.reason));
    let can_repair =
        beyond_repair.map(|failure| failure.count).sum::<u64>() * 2 < cell.counts.sample().failed();
    let fields = cell
        .shapes
        .first()
        .map(|shape| (shape.paths.len() + shape.missing.len()).saturating_sub(shape.extra.len()));
    let step = match verdict {
        Verdict::Repair | Verdict::WrongValues if can_repair && outline.repair == 0 && !cell.is_app => {
            "allow one repair call and log what still fails"
        }
        Verdict::ShrinkSchema if fields.is_none_or(|fields| fields > 1) => {
            "ask for fewer fields and plainer types"
        }
        Verdict::Repair => return None,
        _ => "try another model",
    };
    Some(format!("If that is not enough, {step}."))
}

fn more_trials(cell: &CellReport, verdict: Verdict, rate: f64) -> Option<String> {
    if cell.settled || verdict == Verdict::WrongValues || cell.counts.method == Method::Sequential {
        return None;
    }
    let mut better = Verdict::BANDS.into_iter().rev().filter(|better| *better > verdict);
    Some(match better.find_map(|better| Some((better, needed(better.floor(), rate)?))) {
        Some((better, trials)) => format!(
            "More trials may raise the verdict: at this rate, about {} in all reach `{better}`.",
            text::count(trials, "trial")
        ),
        None => "More trials may raise the verdict, but only if the rate itself turns out higher.".to_owned(),
    })
}

fn toward_require(cell: &CellReport, outline: &Outline, rate: f64) -> Option<String> {
    if cell.counts.method == Method::Sequential {
        let stop = match (cell.counts.stopped_early, cell.meets_require) {
            (_, Some(true)) => "It is clearly above `require`.",
            (true, _) if outline.require.is_some_and(|require| cell.upper < require) => {
                "It stopped early, clearly below `require`, so its bounds are wide."
            }
            (true, _) if cell.shortfall(outline.require).is_some() => {
                "It stopped early, so its bounds are wide."
            }
            (false, Some(false)) => "It reached its last trial without clearing `require`.",
            // A regrade, under other checks or another `require` than those that stopped the run.
            _ => "Its run could stop early, so its bounds are wide.",
        };
        return Some(stop.to_owned());
    }
    let require =
        outline.require.filter(|require| cell.lower < *require && !Verdict::marks(None).contains(require))?;
    Some(format!("The required {require} would take about {}.", text::count(needed(require, rate)?, "trial")))
}

fn runaways(cell: &CellReport) -> Option<String> {
    (cell.counts.redrawn > 0).then(|| {
        let trials = text::count(cell.counts.redrawn, "trial");
        let lower = text::rate(cell.counts.lower_at_worst(), &Verdict::marks(None));
        format!("{trials} passed only after a missed deadline; if the model ran away, the lower bound is {lower}. An output cap would tell.")
    })
}

#[cfg(test)]
mod tests {
    use probity_domain::{CaseSpread, Gate, Inputs};

    use crate::cell::tests::cell_with;

    #[test]
    fn an_unproven_cell_is_told_what_is_missing_and_how_many() {
        let table = [
            (20, None, "Trials are missing: at this rate, `ship` takes about 53 more, 73 in all."),
            (
                20,
                Some(4),
                "Trials are missing: at this rate, `ship` takes about 53 more, 73 in all. So are distinct inputs: about \
                 69 more cases.",
            ),
            (
                300,
                Some(3),
                "Distinct inputs are missing: for new inputs, the lower bound from 3 cases is only 0.44. At this rate, \
                 `ship` takes about 70 more, 73 cases in all. More repeats will not help.",
            ),
        ];
        for (trials, cases, advice) in table {
            let spread =
                cases.map(|cases| CaseSpread { inputs: Inputs { cases, rate: 1.0 }, worst: Vec::new() });
            assert_eq!(cell_with(trials, &[], spread).advice, advice);
        }
    }

    #[test]
    fn advice_leads_with_the_cheapest_remedy_and_never_with_a_repair_that_cannot_be_made() {
        let table: [(&[_], _); 7] = [
            (
                &[(Gate::Contract, "schema_echo", "", 600), (Gate::Parse, "invalid_json", "", 100)],
                "The model sends the schema back: in the prompt, name the fields and show an example answer in its \
                 place, or try `mode: schema`. Ask for one JSON value and nothing else.",
            ),
            (
                &[(Gate::Contract, "required", "summary", 300)],
                "Name `summary` in the prompt, or try `mode: schema`. If that is not enough, ask for fewer fields and \
                 plainer types.",
            ),
            (
                &[(Gate::Contract, "required", "summary", 100)],
                "Name `summary` in the prompt, or try `mode: schema`. If that is not enough, allow one repair call and \
                 log what still fails.",
            ),
            (&[(Gate::Parse, "truncated", "", 900)], "Raise the output cap in `params`, or ask for less."),
            (
                &[(Gate::Contract, "schema_echo", "", 600), (Gate::Parse, "truncated", "", 400)],
                "The model sends the schema back: in the prompt, name the fields and show an example answer in its \
                 place, or try `mode: schema`. Raise the output cap in `params`, or ask for less.",
            ),
            (
                &[(Gate::Truth, "wrong_value", "label", 100)],
                "Say in the prompt how to find `label`. If that is not enough, try another model.",
            ),
            (
                &[(Gate::Parse, "input_filtered", "", 100)],
                "Read the filtered cases, and review the provider's filter.",
            ),
        ];
        for (failures, advice) in table {
            assert_eq!(cell_with(1000, failures, None).advice, advice);
        }
    }
}
