//! Says what to do about a cell: act on its verdict, or gather the evidence that is missing.

use probity_domain::{Method, Verdict, text};
use probity_stats::trials_to_reach;

use crate::{CellReport, remedy};

/// More trials than anyone would pay for are no advice.
const MOST_TRIALS: u64 = 20_000;

pub(crate) fn of(cell: &CellReport, require: Option<f64>) -> String {
    if cell.counts.looks_cached() {
        return "Turn the cache off for probes. If the server merely reuses ids, set `reuses_ids: true` on its endpoint.".to_owned();
    }
    let (Some(verdict), Some(rate)) = (cell.verdict, cell.rate) else {
        return "Mend what kept the calls from being answered, then resume the run.".to_owned();
    };
    if !cell.whole {
        return "Trials are missing or in doubt, so do not act on this verdict yet.".to_owned();
    }
    let remedy = remedy::of(cell).filter(|_| verdict != Verdict::Ship);
    let repaired = cell.repair.attempts.last().map(|last| Verdict::of(last.lower));
    let action = match cell.settled {
        _ if verdict == Verdict::WrongModel && repaired > Some(verdict) => {
            Some("Use it only with its repair calls.".to_owned())
        }
        true => Some(format!("{}.", verdict.advice())),
        // With no failure, it is the evidence that falls short, not the model.
        false if rate >= 1.0 => None,
        false => Some(format!("On this evidence: {}.", lower_first(verdict.advice()))),
    };
    if cell.counts.method == Method::Sequential {
        let stop = match (cell.counts.stopped_early, cell.meets_require) {
            (_, Some(true)) => "It is clearly above `require`.",
            (true, _) if require.is_some_and(|require| cell.upper < require) => {
                "It stopped early, clearly below `require`, so its bounds are wide."
            }
            (false, Some(false)) => "It reached its last trial without clearing `require`.",
            // A regrade, under other checks or another `require` than those that stopped the run.
            _ => "Its run could stop early, so its bounds are wide.",
        };
        let action = action.filter(|_| cell.settled || !cell.counts.stopped_early);
        return [Some(stop.to_owned()), action, remedy, more_cases(cell, verdict), runaways(cell)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
    }
    let trials = (!cell.settled).then(|| more_trials(verdict, rate));
    let to_require =
        require.filter(|require| cell.lower < *require && !Verdict::marks(None).contains(require));
    let to_require = to_require.and_then(|require| Some((require, needed(require, rate)?)));
    let to_require =
        to_require.map(|(require, trials)| format!("The required {require} would take about {trials}."));
    let sentences = [action, remedy, trials, to_require, more_cases(cell, verdict), runaways(cell)];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn needed(target: f64, rate: f64) -> Option<String> {
    trials_to_reach(target, rate)
        .filter(|trials| *trials <= MOST_TRIALS)
        .map(|trials| text::count(trials, "trial"))
}

fn more_trials(verdict: Verdict, rate: f64) -> String {
    let mut better = Verdict::ALL.iter().rev().filter(|better| **better > verdict);
    match better.find_map(|better| Some((better, needed(better.floor(), rate)?))) {
        Some((better, trials)) => format!(
            "More trials may raise the verdict: at this rate, about {trials} in all reach `{better}`."
        ),
        None => "More trials may raise the verdict, but only if the rate itself turns out higher.".to_owned(),
    }
}

fn more_cases(cell: &CellReport, verdict: Verdict) -> Option<String> {
    let inputs = cell.new_inputs.as_ref()?;
    let weaker = Verdict::of(inputs.lower) < verdict || !cell.settled;
    weaker.then(|| {
        let (cases, lower) = (text::count(inputs.cases, "case"), text::rate(inputs.lower, &Verdict::marks(None)));
        format!("For new inputs, {cases} give a lower bound of only {lower}: that takes more cases, not more repeats.")
    })
}

fn runaways(cell: &CellReport) -> Option<String> {
    (cell.counts.redrawn > 0).then(|| {
        let (trials, lower) = (text::count(cell.counts.redrawn, "trial"), text::rate(cell.counts.lower_at_worst(), &Verdict::marks(None)));
        format!("{trials} passed only after a missed deadline; if the model ran away, the lower bound is {lower}. An output cap would tell.")
    })
}

fn lower_first(sentence: &str) -> String {
    sentence
        .char_indices()
        .map(|(at, letter)| if at == 0 { letter.to_ascii_lowercase() } else { letter })
        .collect()
}

#[cfg(test)]
mod tests {
    use probity_domain::{CaseSpread, Gate};

    use crate::cell::tests::cell_with;

    #[test]
    fn a_perfect_small_sample_asks_for_trials_and_blames_nothing() {
        let advice = cell_with(20, &[], None).advice;
        assert_eq!(
            advice,
            "More trials may raise the verdict: at this rate, about 73 trials in all reach `ship`."
        );
    }

    #[test]
    fn an_unsettled_verdict_gives_its_action_a_remedy_and_the_trials_needed() {
        assert_eq!(
            cell_with(20, &[(Gate::Contract, "required", "summary", 3)], None).advice,
            "On this evidence: ask for fewer fields and plainer types. Name `summary` in the prompt, or try \
             `mode: schema`. More trials may raise the verdict: at this rate, about 246 trials in all reach `repair`."
        );
    }

    #[test]
    fn many_repeats_of_few_cases_ask_for_more_cases() {
        let spread = CaseSpread { cases: 10, repeated: 10, mean_rate: 1.0, worst: Vec::new() };
        assert_eq!(
            cell_with(500, &[], Some(spread)).advice,
            "Use it, with no repair loop. For new inputs, 10 cases give a lower bound of only 0.72: that takes more \
             cases, not more repeats."
        );
    }
}
