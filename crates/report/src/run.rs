//! Makes a run's report from its counts.

use std::collections::BTreeMap;

use probity_domain::{AnswerCount, CaseSpread, Millis, Run, RunCell, RunKind, TallyCount, text, timestamp};

use crate::{Report, cell, notices, repeatability};

/// What is stored about a run, but for its trials.
pub struct RunCounts {
    pub cells: Vec<RunCell>,
    pub tallies: Vec<TallyCount>,
    pub spreads: BTreeMap<u32, CaseSpread>,
    /// By cell and case, commonest first.
    pub answers: Vec<AnswerCount>,
}

/// A [`Diff`](crate::Diff) in it names two trials and has no pieces yet, as counts hold no answers.
pub fn report(run: &Run, counts: RunCounts, now: Millis) -> Report {
    let RunCounts { cells: stored, tallies: all_tallies, mut spreads, answers } = counts;
    let mut tallies: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    for count in all_tallies {
        tallies.entry(count.cell).or_default().push(count);
    }
    let report_of = |cell: &RunCell| {
        cell::report(
            &run.outline,
            cell,
            tallies.remove(&cell.index).unwrap_or_default(),
            spreads.remove(&cell.index),
        )
    };
    let mut cells: Vec<_> = stored.iter().map(report_of).collect();
    for counts in answers.chunk_by(|one, next| one.cell == next.cell) {
        let cell = counts[0].cell as usize;
        cells[cell].repeatability = repeatability::of(run, &stored[cell], counts);
    }
    cells.sort_by(|left, right| right.lower.total_cmp(&left.lower).then(right.verdict.cmp(&left.verdict)));
    let mut report = Report {
        run: run.id,
        kind: run.kind,
        source: run.outline.source,
        pruned: run.progress.pruned,
        campaign: run.campaign.clone(),
        status: run.status_at(now),
        cut_short: run.progress.cut_short,
        simulated: run.outline.simulated,
        started_at: timestamp(run.started_at),
        finished_at: run.finished_at.map(timestamp),
        elapsed_ms: run.elapsed_ms(now),
        cases: run.outline.cases,
        currency: run.outline.currency.clone(),
        require: run.outline.require,
        require_met: run.outline.require.map(|_| cells.iter().all(|cell| cell.meets_require == Some(true))),
        summary: String::new(),
        baseline: None,
        notices: notices::of(run, &stored, now),
        cells,
    };
    match run.kind {
        RunKind::Canary => withhold_verdicts(&mut report),
        _ => report.summary = summary_sentence(&report),
    }
    report
}

/// One pass in one has a lower bound of 0.21, which would read as `wrong_model`.
fn withhold_verdicts(report: &mut Report) {
    report.summary =
        "A canary calls each model once, to see which version answers. It gives no verdict.".to_owned();
    for cell in &mut report.cells {
        (cell.verdict, cell.advice) = (None, "See the campaign's latest full run.".to_owned());
    }
}

fn summary_sentence(report: &Report) -> String {
    let mut judged = report.cells.iter().filter(|cell| cell.counts.is_evidence());
    let mut sentence = match judged.next() {
        None if report.cells.iter().all(|cell| cell.counts.trials == 0) => {
            return "No answer was measured.".to_owned();
        }
        None => "There is no verdict, as the replies look cached.".to_owned(),
        Some(best) => {
            let score = text::out_of(best.counts.passed, best.counts.trials);
            let verb = if best.counts.passed < best.counts.conformant { "passed" } else { "conformed" };
            let result = format!("{score} {verb}, lower bound {}.", report.shown(best.lower));
            let close = judged.next().is_some_and(|second| second.upper >= best.lower);
            let caveat = if close { " Its interval overlaps the next, so the order may change." } else { "" };
            if report.cells.len() == 1 {
                result
            } else {
                format!("Best is {}: {result}{caveat}", report.title_of(best))
            }
        }
    };
    if let Some(require) = report.require {
        let missing = report.cells.iter().filter(|cell| cell.meets_require != Some(true)).count();
        sentence += &match (missing, report.cells.len()) {
            _ if report.cells.iter().any(|cell| !cell.whole) => {
                format!(" The required {require} is judged only on a complete run.")
            }
            (0, 1) => format!(" That meets the required {require}."),
            (_, 1) => format!(" That misses the required {require}."),
            (0, _) => format!(" Every cell meets the required {require}."),
            (1, cells) => format!(" 1 of {cells} cells misses the required {require}."),
            (_, cells) => format!(" {missing} of {cells} cells miss the required {require}."),
        };
    }
    sentence
}
