//! Differences between the cells of one run, or between two runs.

use probity_domain::{Counts, text};
use probity_stats::{Sample, independent, level_for};

use crate::{
    CellDifference, CellReport, Comparison, Contender, Judgement, Price, Report, cell_title,
    contender::Entry,
    counterparts::{Identity, counterparts},
    difference::difference,
};

/// With more cells, only the best is set against each other one.
const ALL_PAIRS_UP_TO: usize = 6;

/// The cells to set against each other, and what that leaves out.
struct Pairs<'a> {
    pairs: Vec<(Entry<'a>, &'a CellReport)>,
    comparisons: usize,
    unmatched: Vec<String>,
    lost: usize,
}

/// Each cell of `later` against its counterpart among the cells of `earlier` or, with none, against the others.
pub fn compare(earlier: &[Contender], later: &Contender) -> Comparison {
    let Pairs { pairs, comparisons, unmatched, lost } =
        if earlier.is_empty() { within(later) } else { between(earlier, later) };
    let cells = earlier.iter().chain([later]).flat_map(Contender::entries);
    let unjudged =
        cells.filter(|(_, cell)| cell.standing().is_none()).map(|(Contender { report, .. }, cell)| {
            format!("{} has no verdict in run {}.", report.title_of(cell), report.run)
        });
    let level = level_for(comparisons);
    let mut differences: Vec<_> =
        pairs.iter().map(|(one, two)| difference(*one, (later, two), level)).collect();
    let in_doubt: Vec<_> = (pairs.iter().zip(&differences))
        .filter(|((old, new), found)| {
            !earlier.is_empty() && found.verdict != Judgement::Worse && could_hide_a_fall(old.1, new, level)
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
        first_run: earlier.first().unwrap_or(later).report.run,
        second_run: later.report.run,
        simulated: earlier.iter().chain([later]).any(|run| run.report.simulated),
        summary: summary(&differences, !earlier.is_empty()),
        comparisons: comparisons as u64,
        differences,
        lost: (lost + in_doubt.len()) as u64,
        skipped: unjudged.chain(unmatched).chain(in_doubt).collect(),
        cheapest: cheapest(&later.report),
        cautions: cautions(&later.report),
        slices: later.report.cell_slices(),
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
    let cells: Vec<_> = run.report.cells.iter().filter(|cell| cell.standing().is_some()).collect();
    let leaders = if cells.len() <= ALL_PAIRS_UP_TO { cells.len() } else { 1 };
    let pairs = cells[..leaders]
        .iter()
        .enumerate()
        .flat_map(|(rank, better)| cells[rank + 1..].iter().map(move |other| ((run, *other), *better)));
    Pairs {
        pairs: pairs.collect(),
        // The best was picked by looking, so all pairs are allowed for even where they are not shown.
        comparisons: cells.len() * cells.len().saturating_sub(1) / 2,
        unmatched: Vec::new(),
        lost: 0,
    }
}

fn between<'a>(earlier: &'a [Contender], later: &'a Contender) -> Pairs<'a> {
    let old: Vec<_> = earlier.iter().flat_map(Contender::entries).collect();
    let new: Vec<_> = later.entries().collect();
    let identity = |(_, cell): &Entry<'a>| -> Identity<'a> { (cell.names(), &cell.revision) };
    let found =
        counterparts(&Vec::from_iter(old.iter().map(identity)), &Vec::from_iter(new.iter().map(identity)));
    let is_judged = |cell: &CellReport| cell.standing().is_some();
    let mut pairs: Vec<_> =
        found.iter().zip(&new).filter_map(|(found, new)| Some((old[(*found)?], new.1))).collect();
    pairs.retain(|(old, new)| is_judged(old.1) && is_judged(new));

    let added =
        new.iter().zip(&found).filter(|(_, found)| found.is_none()).map(|(new, _)| (new.1, &earlier[0]));
    let gone = (0..old.len())
        .filter(|position| !found.contains(&Some(*position)))
        .map(|position| (old[position].1, later));
    let unmatched = added.chain(gone).filter(|(cell, _)| is_judged(cell)).map(|(cell, other)| {
        // By all that differs in either run, or a cell of one would have the title of a cell of the other.
        let title = cell_title(old.iter().chain(&new).map(|(_, cell)| cell.names()), cell.names());
        format!("{title} is not in run {}.", other.report.run)
    });
    Pairs {
        comparisons: pairs.len(),
        unmatched: unmatched.collect(),
        lost: old.iter().filter(|(_, cell)| is_judged(cell)).count() - pairs.len(),
        pairs,
    }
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

/// With the cost of 1,000 passed answers.
fn cheapest_cell(report: &Report) -> Option<(&CellReport, f64)> {
    report.choice(Price::Cost).filter(|_| report.require.is_some())
}

fn cheapest(report: &Report) -> Option<String> {
    let (cell, cost) = cheapest_cell(report)?;
    let weakness = cell.weakness().map(|weakness| format!(", but it is {weakness}")).unwrap_or_default();
    Some(format!(
        "{}{}, at {} for 1,000 passed answers{weakness}",
        report.title_of(cell),
        report.unpriced_note(Price::Cost).unwrap_or_default(),
        report.shown_cost(cell, cost)
    ))
}

/// What a cell's overall rate hides. The cheapest cell's is said where it is named.
fn cautions(report: &Report) -> Vec<String> {
    let cheapest = cheapest_cell(report);
    let caution = |cell: &CellReport| {
        let title = report.title_of(cell);
        let costs_less = cell.cost_per_pass.zip(cheapest).is_some_and(|(own, (_, least))| own * 1e3 < least);
        let would_do = report.require.is_some_and(|require| cell.lower >= require);
        Some(match cell.shortfall(report.require).filter(|_| would_do) {
            Some(shortfall) if costs_less => format!("{title} costs less, but misses {shortfall}."),
            Some(shortfall) => format!("{title} misses {shortfall}."),
            None => format!("{title} is {}.", cell.weakness()?),
        })
    };
    let is_other = |cell: &&CellReport| cheapest.is_none_or(|(named, _)| named.cell != cell.cell);
    report
        .cells
        .iter()
        .filter(|cell| cell.standing().is_some())
        .filter(is_other)
        .filter_map(caution)
        .collect()
}
