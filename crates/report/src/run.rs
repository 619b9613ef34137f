//! Makes a run's report from its counts.

use std::collections::{BTreeMap, HashSet};

use probity_domain::{
    AnswerCount, CaseSpread, Millis, Outline, Run, RunCell, RunKind, SlicedCases, Status, TallyCount, text,
    timestamp,
};

use crate::{
    CellReport, KeywordTable, Report, cell, notices, phrases::on_cases, repeatability, shortfall, weak,
};

/// What is stored about a run, but for its trials.
#[derive(Default)]
pub struct RunCounts {
    pub cells: Vec<RunCell>,
    pub tallies: Vec<TallyCount>,
    pub spreads: BTreeMap<u32, CaseSpread>,
    /// By cell and case, commonest first.
    pub answers: Vec<AnswerCount>,
    pub sliced_cases: Vec<SlicedCases>,
}

/// A [`Diff`](crate::Diff) in it names two trials and has no pieces yet, as counts hold no answers.
pub fn report(run: &Run, counts: RunCounts, now: Millis) -> Report {
    let RunCounts { cells: stored, tallies: all_tallies, mut spreads, answers, sliced_cases } = counts;
    let mut tallies: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    for count in all_tallies {
        tallies.entry(count.cell).or_default().push(count);
    }
    let is_constrained = |cell: &&RunCell| cell.label.mode.sends_schema();
    let constrained: HashSet<_> =
        stored.iter().filter(is_constrained).map(|cell| &cell.progress.model_id).collect();
    let report_of = |cell: &RunCell| {
        // Only a probe knows its models' ids.
        let id = &cell.progress.model_id;
        let schema_mode_tried = is_constrained(&cell) || !id.is_empty() && constrained.contains(id);
        cell::report(
            &run.outline,
            cell,
            tallies.remove(&cell.index).unwrap_or_default(),
            spreads.remove(&cell.index),
            schema_mode_tried,
        )
    };
    let mut cells: Vec<_> = stored.iter().map(report_of).collect();
    for counts in answers.chunk_by(|one, next| one.cell == next.cell) {
        let cell = counts[0].cell as usize;
        cells[cell].repeatability = repeatability::of(run, &stored[cell], counts);
    }
    // Looking again after every trial would find one sooner or later.
    if run.status_at(now) != Status::Running {
        for (cell, weak) in cells.iter_mut().zip(weak::weak_slices(&stored, &sliced_cases)) {
            if let Some(slice) =
                weak.first().filter(|_| cell.whole && cell.shortfall(run.outline.require).is_none())
            {
                cell.advice +=
                    &format!(" Its bound does not speak for {}, which is clearly weaker.", slice.title());
            }
            cell.weak_slices = weak;
        }
    }
    cells.sort_by(|left, right| right.lower.total_cmp(&left.lower).then(right.verdict.cmp(&left.verdict)));
    let mut report = Report {
        run: run.id,
        kind: run.kind,
        source: run.outline.source,
        day: None,
        pruned: run.progress.pruned,
        withheld: false,
        project: run.project.clone(),
        author: run.author.clone(),
        campaign: run.campaign.clone(),
        status: run.status_at(now),
        cut_short: run.progress.cut_short,
        simulated: run.outline.simulated,
        started_at: timestamp(run.started_at),
        finished_at: run.finished_at.map(timestamp),
        elapsed_ms: run.elapsed_ms(now),
        in_flight: run.in_flight(&stored, now),
        cases: run.outline.cases,
        currency: run.outline.currency.clone(),
        require: run.outline.require,
        require_met: run.outline.require.map(|_| cells.iter().all(|cell| cell.meets_require == Some(true))),
        summary: String::new(),
        events: Vec::new(),
        baseline: None,
        replay: None,
        earlier_steps: Vec::new(),
        keywords: KeywordTable::of(&stored),
        notices: notices::of(run, &stored, now),
        cells,
        doubtful_labels: Vec::new(),
        doubtful_label_count: 0,
    };
    report.notices.extend(shortfall::weak_slice_notices(&report));
    match run.kind {
        RunKind::Canary => withhold_verdicts(&mut report),
        _ if let Some(table) = report.keywords.as_ref().filter(|_| report.require.is_none()) => {
            report.summary = table.summary()
        }
        _ => report.summary = summary_sentence(&report, run.outline.has_cases && run.kind != RunKind::Audit),
    }
    report
}

/// One answer is no ground for a verdict.
fn withhold_verdicts(report: &mut Report) {
    report.summary =
        "A canary calls each model once, to see which version answers. It gives no verdict.".to_owned();
    for cell in &mut report.cells {
        (cell.verdict, cell.advice) = (None, "See the campaign's latest full run.".to_owned());
    }
}

fn summary_sentence(report: &Report, has_cases: bool) -> String {
    let mut judged = report.cells.iter().filter(|cell| cell.counts.is_evidence());
    let mut sentence = match judged.next() {
        None if report.cells.iter().all(|cell| cell.counts.trials == 0) => {
            return "No answer was measured.".to_owned();
        }
        None => "There is no verdict, as the replies look cached.".to_owned(),
        Some(best) => {
            let score = text::out_of(best.counts.passed, best.counts.trials);
            let has_truth = best.counts.passed < best.counts.conformant || !best.fields.is_empty();
            let verb = if has_truth { "passed" } else { "conformed" };
            let result = format!("{score} {verb}, lower bound {}.", report.shown(best.lower));
            let others: Vec<_> = judged.collect();
            let tied = others.iter().take_while(|other| other.lower == best.lower).count();
            let close = others.first().is_some_and(|second| second.upper >= best.lower);
            let caveat = if close { " Its interval overlaps the next, so the order may change." } else { "" };
            match tied {
                _ if report.cells.len() == 1 => result,
                0 => format!("Best is {}: {result}{caveat}", report.title_of(best)),
                _ => format!("{} cells tie for best: {result}", tied + 1),
            }
        }
    };
    if let Some(require) = report.require {
        let (lower, require) = (require.to_string(), report.requirement(require));
        // Of several bounds, a cell may have met the others.
        let missed =
            if require == lower { format!("the required {lower}") } else { "a required bound".to_owned() };
        let scope = if has_cases { on_cases(report.cases) } else { String::new() };
        let missing = report.cells.iter().filter(|cell| cell.meets_require != Some(true)).count();
        sentence += &match (missing, report.cells.len()) {
            _ if report.cells.iter().any(|cell| !cell.whole) => {
                format!(" The run as a whole is held to the required {require} only once it is complete.")
            }
            (0, 1) => format!(" That meets the required {require}{scope}."),
            (_, 1) => format!(" That misses {missed}{scope}."),
            (0, _) => format!(" Every cell meets the required {require}{scope}."),
            (1, cells) => format!(" 1 of {cells} cells misses {missed}{scope}."),
            (_, cells) => format!(" {missing} of {cells} cells miss {missed}{scope}."),
        };
        sentence.extend(partial_miss(report));
    }
    sentence
}

/// Of the best cell whose own bound would do, since nothing else in the summary says why it misses.
fn partial_miss(report: &Report) -> Option<String> {
    let would_do =
        |cell: &&CellReport| cell.whole && report.require.is_some_and(|require| cell.lower >= require);
    let (cell, shortfall) = report
        .cells
        .iter()
        .filter(would_do)
        .find_map(|cell| Some((cell, cell.shortfall(report.require)?)))?;
    let subject = if report.cells.len() == 1 { "It".to_owned() } else { report.title_of(cell) };
    Some(format!(" {subject} falls short of {shortfall}."))
}

impl Report {
    /// What starting the run's plan again would take, in a sentence.
    pub fn calls_of_rerun(&self, outline: &Outline) -> String {
        let trials = outline.trials * self.cells.len() as u64;
        let made = text::count(self.cells.iter().map(|cell| cell.calls).sum(), "call");
        let repaired = match u64::from(outline.repair) {
            0 => String::new(),
            repairs => format!(", and up to {} with repairs", text::thousands(trials * (1 + repairs))),
        };
        let has_hard_cases = self.cells.iter().any(|cell| !cell.perturbed.is_empty());
        let more = if has_hard_cases { "its hard cases and any retries" } else { "any retries" };
        format!("It plans {}{repaired}, plus {more}. This run made {made}.", text::count(trials, "call"))
    }
}
