//! What is known of one revision of one cell. An edit starts a new series, so it is never a provider's fault.

use std::collections::BTreeMap;

use probity_domain::{CellEvent, EventKind, Level, Millis, Run, RunId, Verdict, short_hash, text, timestamp};
use probity_report::CellReport;
use probity_stats::{Change, History, Sample, wilson};
use probity_store::{Result, Transaction};
use serde::{Deserialize, Serialize};

/// A shape is common once its lower bound reaches this share, and new if its share so far is below it.
pub(crate) const COMMON_SHARE: f64 = 0.10;
const REMEMBERED_SHAPES: usize = 200;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct SeriesState {
    /// Runs, with their cell's number and their start.
    history: History<(RunId, u32, Millis)>,

    below: bool,
    parsed: u64,
    /// By a hash of the paths: its answers so far, and whether it has been reported.
    shapes: BTreeMap<i64, (u64, bool)>,
}

type Finding = (EventKind, String, CellEvent);

pub(crate) async fn review(transaction: &Transaction, run: &Run, cell: &CellReport) -> Result<Vec<Finding>> {
    let subject = short_hash(
        &[&run.campaign, &cell.model, &cell.schema, &cell.prompt, &cell.revision].map(String::as_bytes),
    );
    let mut state: SeriesState = transaction.detector_state(subject).await?.unwrap_or_default();
    // A resumed run closes again.
    if state.history.runs().any(|(seen, ..)| *seen == run.id) {
        return Ok(Vec::new());
    }
    let detail = |began, before, after, cause| CellEvent {
        cell: cell.cell,
        schema: cell.schema.clone(),
        prompt: cell.prompt.clone(),
        began: timestamp(began),
        before,
        after,
        cause,
    };
    let mut findings = Vec::new();

    let change =
        state.history.add((run.id, cell.cell, run.started_at), cell.counts.sample(), run.started_at, false);
    if let Some(change) = change.filter(|change| change.fell || change.recovered) {
        let (began, before, after) =
            (change.first_after.2, Level::from(change.before), Level::from(change.after));
        let cause = grown_failure(transaction, &change, cell).await?;
        let (kind, verb) =
            if change.fell { (EventKind::Regression, "fell") } else { (EventKind::Recovery, "rose again") };
        let (since, grew) = (
            timestamp(began).strftime(crate::TIME),
            cause.as_ref().map(|cause| format!(" The failure that grew most is {cause}.")),
        );
        let words = format!(
            "{verb} from {} to {}, starting {since}.{}",
            shown(before),
            shown(after),
            grew.unwrap_or_default()
        );
        findings.push((kind, words, detail(began, Some(before), after, cause)));
    }

    for shape in &cell.shapes {
        let (seen, reported) = state
            .shapes
            .entry(short_hash(&shape.paths.iter().map(String::as_bytes).collect::<Vec<_>>()))
            .or_default();
        let is_new = (*seen as f64) < COMMON_SHARE * state.parsed as f64
            && wilson(*seen, state.parsed).upper < shape.lower;
        if is_new && shape.lower >= COMMON_SHARE && !std::mem::replace(reported, true) {
            let (before, after) = (
                Level::from(Sample { passed: *seen, trials: state.parsed }),
                Level::from(Sample { passed: shape.count, trials: cell.counts.parsed }),
            );
            let words = format!(
                "answers in a new shape ({}): {}, up from {}.",
                shape.difference,
                shown(after),
                shown(before)
            );
            findings.push((
                EventKind::ShapeDrift,
                words,
                detail(run.started_at, Some(before), after, Some(shape.difference.clone())),
            ));
        }
        *seen += shape.count;
    }
    state.parsed += cell.counts.parsed;
    if state.shapes.len() > REMEMBERED_SHAPES {
        state.shapes.retain(|_, (seen, reported)| *reported || *seen * 100 >= state.parsed);
    }

    if let Some(require) = run.outline.require.filter(|_| run.outline.scheduled) {
        let was_below = std::mem::replace(&mut state.below, cell.meets_require == Some(false));
        if state.below && !was_below {
            let after = Level { lower: cell.lower, upper: cell.upper, ..cell.counts.sample().into() };
            let words = match cell.shortfall(Some(require)).filter(|_| cell.lower >= require) {
                Some(shortfall) => format!("misses {shortfall}."),
                None => format!(
                    "misses the required {require}: its lower bound is {}.",
                    text::rate(cell.lower, &Verdict::marks(Some(require)))
                ),
            };
            findings.push((EventKind::BelowRequired, words, detail(run.started_at, None, after, None)));
        }
    }
    transaction.save_detector_state(subject, &state);
    Ok(findings)
}

pub(crate) fn shown(level: Level) -> String {
    probity_report::share(level.count, level.trials, level.lower, level.upper)
}

/// Between the last run before a fall and this one.
async fn grown_failure(
    transaction: &Transaction,
    change: &Change<(RunId, u32, Millis)>,
    cell: &CellReport,
) -> Result<Option<String>> {
    let (id, number, _) = change.last_before;
    let Some(run) = transaction.run(id).await?.filter(|_| change.fell) else { return Ok(None) };
    let old = probity_queries::report_of_counts(transaction, &run)
        .await?
        .cells
        .into_iter()
        .find(|old| old.cell == number);
    Ok(old
        .and_then(|old| {
            probity_report::failure_changes(&old, cell).into_iter().find(|(growth, _)| *growth > 0.0)
        })
        .map(|(_, words)| words))
}
