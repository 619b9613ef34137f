//! Differences between the cells of one run, or between two runs.

use std::collections::{BTreeMap, HashMap};

use probity_domain::{Counts, Method, Part, Plan, RunKind, text};
use probity_stats::{Difference, Sample, after_stopping, independent, level_for, paired};

use crate::{
    CellDifference, CellReport, ComparedCell, Comparison, Judgement, Pairing, Piece, Report, diff::pieces,
};

/// With more cells, only the best is set against each other one.
const ALL_PAIRS_UP_TO: usize = 6;

/// A run to compare. A report alone, as from a file, allows no pairing by case and no diffs.
pub struct Contender {
    report: Report,
    plan: Option<Plan>,
    /// For each cell, by a case's input or, in a log, by its id.
    by_case: HashMap<u32, BTreeMap<String, Sample>>,
}

impl From<Report> for Contender {
    fn from(report: Report) -> Self {
        Self { report, plan: None, by_case: HashMap::new() }
    }
}

impl Contender {
    /// `results` are each cell's, by case.
    pub fn new(report: Report, plan: Plan, results: Vec<(u32, String, Sample)>) -> Self {
        let mut by_case: HashMap<u32, BTreeMap<_, Sample>> = HashMap::new();
        for (cell, case, sample) in results {
            by_case.entry(cell).or_default().insert(case, sample);
        }
        Self { report, plan: Some(plan), by_case }
    }

    /// The cells that have a verdict, best first.
    pub fn judged(&self) -> impl Iterator<Item = &CellReport> {
        self.report.cells.iter().filter(|cell| cell.standing().is_some())
    }

    /// The prompt's text and the schema's.
    fn texts(&self, cell: &CellReport) -> Option<[String; 2]> {
        let plan = self.plan.as_ref()?;
        let prompt = plan
            .prompts
            .iter()
            .find(|prompt| prompt.name == cell.prompt)
            .filter(|_| self.report.kind == RunKind::Probe);
        let prompt = prompt.map(|prompt| {
            prompt.system.iter().chain([&prompt.user]).cloned().collect::<Vec<_>>().join("\n\n")
        });
        Some([
            prompt.unwrap_or_default(),
            format!("{:#}", plan.schemas.iter().find(|schema| schema.name == cell.schema)?.document),
        ])
    }
}

type Entry<'a> = (&'a Contender, &'a CellReport);

/// The cells to set against each other, and what that leaves out.
struct Pairs<'a> {
    pairs: Vec<(&'a CellReport, &'a CellReport)>,
    comparisons: usize,
    unmatched: Vec<String>,
    lost: usize,
}

/// Each cell of `second` against its namesake in `first` or, with no second run, the cells of one run.
pub fn compare(first: &Contender, second: Option<&Contender>) -> Comparison {
    let later = second.unwrap_or(first);
    let Pairs { pairs, comparisons, unmatched, lost } =
        second.map_or_else(|| within(first), |second| between(first, second));
    let unjudged = [first].into_iter().chain(second).flat_map(|Contender { report, .. }| {
        let cells = report.cells.iter().filter(|cell| cell.standing().is_none());
        cells.map(|cell| format!("{} has no verdict in run {}.", report.title_of(cell), report.run))
    });
    let level = level_for(comparisons);
    let mut differences: Vec<_> =
        pairs.iter().map(|(one, two)| difference((first, one), (later, two), level)).collect();
    let in_doubt: Vec<_> = (pairs.iter().zip(&differences))
        .filter(|((old, new), found)| {
            second.is_some() && found.verdict != Judgement::Worse && could_hide_a_fall(old, new, level)
        })
        .map(|((_, new), _)| {
            let (title, trials) =
                (later.report.title_of(new), text::count(new.counts.unmeasured, "unmeasured trial"));
            format!("{title} would be worse if its {trials} had failed.")
        })
        .collect();
    differences
        .sort_by_key(|found| (found.verdict != Judgement::Worse, found.verdict == Judgement::TooClose));
    Comparison {
        first_run: first.report.run,
        second_run: later.report.run,
        simulated: first.report.simulated || later.report.simulated,
        summary: summary(&differences, second.is_some()),
        comparisons: comparisons as u64,
        differences,
        lost: (lost + in_doubt.len()) as u64,
        skipped: unjudged.chain(unmatched).chain(in_doubt).collect(),
        cheapest: cheapest(&later.report),
    }
}

/// Whether the new cell would be clearly worse with every unmeasured trial, on both sides, as a failure.
fn could_hide_a_fall(old: &CellReport, new: &CellReport, level: f64) -> bool {
    let falls = |trials: fn(&Counts) -> u64| {
        let [old, new] =
            [old, new].map(|cell| Sample { passed: cell.counts.passed, trials: trials(&cell.counts) });
        let found = independent(old, new, level);
        found.is_clear && found.estimate < 0.0
    };
    new.counts.unmeasured > old.counts.unmeasured && falls(Counts::finished) && !falls(|counts| counts.trials)
}

fn within(run: &Contender) -> Pairs<'_> {
    let cells: Vec<_> = run.judged().collect();
    let leaders = if cells.len() <= ALL_PAIRS_UP_TO { cells.len() } else { 1 };
    let pairs = cells[..leaders]
        .iter()
        .enumerate()
        .flat_map(|(rank, better)| cells[rank + 1..].iter().map(move |other| (*other, *better)));
    Pairs {
        pairs: pairs.collect(),
        // The best was picked by looking, so all pairs are allowed for even where they are not shown.
        comparisons: cells.len() * cells.len().saturating_sub(1) / 2,
        unmatched: Vec::new(),
        lost: 0,
    }
}

fn between<'a>(first: &'a Contender, second: &'a Contender) -> Pairs<'a> {
    let both_single = first.report.cells.len() == 1 && second.report.cells.len() == 1;
    let are_namesakes = |one: &CellReport, two: &CellReport| both_single || one.names() == two.names();
    let pairs: Vec<_> = second
        .judged()
        .filter_map(|new| Some((first.judged().find(|old| are_namesakes(old, new))?, new)))
        .collect();
    let unmatched = [(second, first), (first, second)].into_iter().flat_map(|(own, other)| {
        own.judged()
            .filter(|cell| !other.report.cells.iter().any(|rival| are_namesakes(cell, rival)))
            .map(|cell| format!("{} is not in run {}.", own.report.title_of(cell), other.report.run))
    });
    Pairs {
        comparisons: pairs.len(),
        unmatched: unmatched.collect(),
        lost: first.judged().count() - pairs.len(),
        pairs,
    }
}

fn difference(one: Entry<'_>, two: Entry<'_>, level: f64) -> CellDifference {
    let (method, found, scope) = measured(one, two, level);
    let verdict = match found.is_clear {
        true if found.estimate > 0.0 => Judgement::Better,
        true => Judgement::Worse,
        false => Judgement::TooClose,
    };
    let trials_to_tell = found
        .trials_to_tell
        .filter(|_| !found.is_clear && method != Pairing::Sequential)
        .map(|trials| trials.max(one.1.counts.trials.min(two.1.counts.trials) + 1));
    let (first, second) = (compared(one), compared(two));
    let rival = match (one.0.report.run == two.0.report.run, one.1.names() == two.1.names()) {
        (true, _) => first.title.clone(),
        (false, true) => format!("its result in run {}", one.0.report.run),
        (false, false) => format!("{} in run {}", one.1.names().join(" · "), one.0.report.run),
    };
    let amount = format!(
        "{} points ({} to {}){}",
        points(found.estimate),
        points(found.bounds.lower),
        points(found.bounds.upper),
        scope.unwrap_or_default()
    );
    let text = match (verdict, trials_to_tell) {
        (Judgement::TooClose, Some(trials)) => format!(
            "{} against {rival} is too close to call: {amount}. About {} each would tell.",
            second.title,
            text::count(trials, "trial")
        ),
        (Judgement::TooClose, None) => {
            format!("{} against {rival} is too close to call: {amount}.", second.title)
        }
        _ => format!("{} is {verdict} than {rival}: {amount}.", second.title),
    };
    let text = match verdict != Judgement::TooClose
        && Part::changed(&one.1.revision, &two.1.revision).contains(&Part::Grading)
    {
        true => format!("{text} Another release of Probity graded that run, which may be the cause."),
        false => text,
    };
    let diff = |part: usize| -> Vec<Piece> {
        let texts =
            one.0.texts(one.1).zip(two.0.texts(two.1)).filter(|(old, new)| {
                old[part] != new[part] && !old[part].is_empty() && !new[part].is_empty()
            });
        texts.map(|(old, new)| pieces(&old[part], &new[part])).unwrap_or_default()
    };
    let (difference, lower, upper, changes) =
        (found.estimate, found.bounds.lower, found.bounds.upper, changes(one, two));
    CellDifference {
        first,
        second,
        difference,
        lower,
        upper,
        method,
        verdict,
        trials_to_tell,
        text,
        changes,
        prompt_diff: diff(0),
        schema_diff: diff(1),
    }
}

/// With the words for what was compared, where that is not all of both cells.
fn measured(one: Entry<'_>, two: Entry<'_>, level: f64) -> (Pairing, Difference, Option<String>) {
    let (first, second) = (one.1.counts.sample(), two.1.counts.sample());
    if [one.1, two.1].iter().any(|cell| cell.counts.method == Method::Sequential) {
        return (Pairing::Sequential, after_stopping(first, second, level), None);
    }
    let cases = one.0.by_case.get(&one.1.cell).zip(two.0.by_case.get(&two.1.cell));
    let shared: Vec<_> = cases
        .into_iter()
        .flat_map(|(old, new)| old.iter().filter_map(|(case, old)| Some((*old, *new.get(case)?))))
        .collect();
    let (old, new) =
        shared.iter().fold(<(Sample, Sample)>::default(), |sum, case| (sum.0 + case.0, sum.1 + case.1));
    // Pairing on a small overlap would throw most of the evidence away.
    let smaller = first.trials.min(second.trials);
    let covered = [(old, first), (new, second)]
        .into_iter()
        .any(|(shared, cell)| cell.trials == smaller && shared.trials * 2 >= smaller);
    if shared.len() < 2 || !covered {
        return (Pairing::Independent, independent(first, second, level), None);
    }
    let scope = ((old, new) != (first, second)).then(|| {
        let [new, old] = [new, old].map(|side| text::out_of(side.passed, side.trials));
        format!(" on the {} ({new} against {old})", text::count(shared.len() as u64, "shared case"))
    });
    (Pairing::Paired, paired(&shared, level), scope)
}

fn compared((run, cell): Entry<'_>) -> ComparedCell {
    let ([model, schema, prompt], counts) = (cell.names().map(str::to_owned), cell.counts);
    ComparedCell {
        cell: cell.cell,
        title: run.report.title_of(cell),
        model,
        schema,
        prompt,
        passed: counts.passed,
        trials: counts.trials,
    }
}

/// A difference of rates in percentage points, with its sign, and finer where it would read as none.
pub fn points(difference: f64) -> String {
    (1..=5)
        .map(|decimals| format!("{:+.decimals$}", difference * 100.0))
        .find(|shown| shown.parse() != Ok(0.0))
        .unwrap_or_else(|| "+0.0".to_owned())
}

/// The failures whose share of the trials differs most, each with how much it grew and in words.
pub fn failure_changes(old: &CellReport, new: &CellReport) -> Vec<(f64, String)> {
    let mut counts: BTreeMap<_, [u64; 2]> = BTreeMap::new();
    for (side, cell) in [old, new].into_iter().enumerate() {
        cell.failures
            .iter()
            .for_each(|failure| counts.entry(failure.label()).or_default()[side] += failure.count);
    }
    let (was, is) = (old.counts.trials, new.counts.trials);
    let change = |(label, [before, after]): (String, [u64; 2])| {
        let growth = after as f64 / is as f64 - before as f64 / was as f64;
        (
            growth,
            format!(
                "“{label}”, from {} to {} of answers",
                text::percent(before, was),
                text::percent(after, is)
            ),
        )
    };
    let mut changes: Vec<_> = counts.into_iter().map(change).filter(|(growth, _)| *growth != 0.0).collect();
    changes.sort_by(|left, right| right.0.abs().total_cmp(&left.0.abs()));
    changes
}

fn changes((old_run, old): Entry<'_>, (new_run, new): Entry<'_>) -> Vec<String> {
    let parts: Vec<_> = Part::changed(&old.revision, &new.revision).iter().map(|part| part.name()).collect();
    let parts = (!parts.is_empty()).then(|| format!("Differs in: {}", parts.join(", ")));
    let failures = failure_changes(old, new).into_iter().take(3).map(|(_, words)| format!("Failure {words}"));
    let latency = old.latency_ms.zip(new.latency_ms).map(|(old, new)| {
        format!(
            "Median latency from {} to {}",
            text::duration(old.p50.into()),
            text::duration(new.p50.into())
        )
    });
    let cost = old.cost_per_pass.zip(new.cost_per_pass).map(|(was, is)| {
        let (was, is) = (old_run.report.shown_cost(old, was * 1e3), new_run.report.shown_cost(new, is * 1e3));
        format!("Cost of 1,000 passed answers from {was} to {is}")
    });
    let retried = (old.retried + new.retried > 0).then(|| {
        let [was, is] = [old, new].map(|cell| text::percent(cell.retried, cell.counts.finished()));
        format!("Trials that needed a second call from {was} to {is}")
    });
    parts.into_iter().chain(failures).chain(retried).chain(latency).chain(cost).collect()
}

fn summary(differences: &[CellDifference], two_runs: bool) -> String {
    let count = |verdict| differences.iter().filter(|difference| difference.verdict == verdict).count();
    let (all, close) = (differences.len(), count(Judgement::TooClose));
    let undecided = format!("{close} {} too close to call", if close == 1 { "is" } else { "are" });
    match differences {
        [] => "There are no two cells to compare.".to_owned(),
        [only] => only.text.clone(),
        _ if two_runs => format!(
            "Of {all} cells, {} got worse, {} got better and {undecided}.",
            count(Judgement::Worse),
            count(Judgement::Better)
        ),
        _ if all - close == 1 => format!("Of {all} pairs of cells, 1 differs and {undecided}."),
        _ => format!("Of {all} pairs of cells, {} differ and {undecided}.", all - close),
    }
}

fn cheapest(report: &Report) -> Option<String> {
    let meeting = report.cells.iter().filter(|cell| cell.meets_require == Some(true));
    let (cell, cost) = meeting
        .filter_map(|cell| Some((cell, cell.cost_per_pass?)))
        .min_by(|left, right| left.1.total_cmp(&right.1))?;
    Some(format!(
        "{}, at {} for 1,000 passed answers",
        report.title_of(cell),
        report.shown_cost(cell, cost * 1e3)
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_no_difference_reads_as_none() {
        assert_eq!([0.061, -0.0004, -0.0, -1e-17].map(super::points), ["+6.1", "-0.04", "+0.0", "+0.0"]);
    }
}
