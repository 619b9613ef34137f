//! Runs: a report, a list, or two to compare.

use futures_util::{future::try_join_all, try_join};
use probity_domain::{Run, RunKind, Status};
use probity_report::{Comparison, Contender, Diff, Report, RunCounts, RunQuery, RunSummary, compare, pieces};
use probity_store::{Result, RunFilter, Transaction};

use crate::{QueryError, days, error::check_campaign, replay, trials::record};

const DIFF_PIECES: usize = 60;

/// With an `hour`, the run must be a day of production calls.
pub async fn report_of_period(transaction: &Transaction, run: &Run, hour: Option<u8>) -> Result<Report> {
    let report = async {
        if run.kind.is_day() {
            days::report(transaction, run, hour).await
        } else {
            report(transaction, run).await
        }
    };
    let (mut report, mut events) = try_join!(report, transaction.events_of(run))?;
    if transaction.scope().hides_text {
        report.withhold();
    }
    events.retain(|event| hour.is_none() || event.began == Some(report.started_at));
    Ok(Report { events, ..report })
}

pub async fn report(transaction: &Transaction, run: &Run) -> Result<Report> {
    // Until a run ends, the model that would contradict the others may not have answered yet.
    let has_ended = run.status_at(transaction.now()) != Status::Running;
    let doubtful_labels =
        async { if has_ended { transaction.doubtful_labels(run.id).await } else { Ok(Default::default()) } };
    let (mut report, doubtful_labels) = try_join!(report_of_counts(transaction, run), doubtful_labels)?;
    (report.doubtful_labels, report.doubtful_label_count) = doubtful_labels;
    if transaction.scope().hides_text {
        return Ok(report);
    }
    let diffs = report.cells.iter_mut().filter_map(|cell| cell.repeatability.as_mut()?.diff.as_mut());
    let filling: Vec<_> = diffs.map(|diff| fill_diff(transaction, run, diff)).collect();
    try_join_all(filling).await?;
    if run.kind == RunKind::Improve
        && let Some(step) = transaction.plan_of(run).await?.search
    {
        let number = step.earlier.len() + 1;
        report.notices.insert(
            0,
            format!(
                "Step {number} of `probity improve`: {}. It moves no trend, baseline or alert.",
                step.title
            ),
        );
        report.earlier_steps = step.earlier;
    }
    if has_ended && run.kind == RunKind::Replay && !run.progress.pruned {
        replay::add_comparison(transaction, run, &mut report).await?;
    }
    Ok(report)
}

/// It reads no answer, and so its diffs are empty.
pub async fn report_of_counts(transaction: &Transaction, run: &Run) -> Result<Report> {
    if run.kind.is_day() {
        return days::report(transaction, run, None).await;
    }
    let (cells, tallies, spreads, answers, sliced_cases) = try_join!(
        transaction.cells(run.id),
        transaction.tallies(run.id),
        transaction.case_spreads(run.id),
        transaction.answer_counts(run.id),
        transaction.sliced_cases(run.id),
    )?;
    Ok(probity_report::report(
        run,
        RunCounts { cells, tallies, spreads, answers, sliced_cases },
        transaction.now(),
    ))
}

async fn fill_diff(transaction: &Transaction, run: &Run, diff: &mut Diff) -> Result<()> {
    let (first, second) =
        try_join!(record(transaction, run, diff.first_trial), record(transaction, run, diff.second_trial))?;
    let [first, second] = [&first, &second].map(|record| {
        let answer = record.as_ref().and_then(|record| record.answer());
        answer.map(|answer| String::from_utf8_lossy(&answer.text)).unwrap_or_default()
    });
    diff.pieces = pieces(&first, &second, DIFF_PIECES);
    Ok(())
}

pub async fn summary(transaction: &Transaction, run: &Run) -> Result<RunSummary> {
    Ok(RunSummary::of(run, &transaction.cells(run.id).await?, transaction.now()))
}

/// Newest first.
pub async fn summaries(
    transaction: &Transaction,
    query: &RunQuery,
) -> std::result::Result<Vec<RunSummary>, QueryError> {
    check_campaign(transaction, query.campaign.as_deref()).await?;
    if let Some(id) = query.before
        && transaction.run(id).await?.is_none()
    {
        return Err(QueryError::Unknown(format!("there is no run {id} to list the runs before")));
    }
    let filter = RunFilter {
        campaign: query.campaign.clone(),
        kind: query.kind,
        before: query.before,
        limit: query.page_size(),
        ..RunFilter::default()
    };
    Ok(summaries_of(transaction, &transaction.runs(&filter).await?).await?)
}

pub(crate) async fn summaries_of(transaction: &Transaction, runs: &[Run]) -> Result<Vec<RunSummary>> {
    let mut cells = transaction.cells_of(runs.iter().map(|run| run.id).collect()).await?;
    let summary =
        |run: &Run| RunSummary::of(run, &cells.remove(&run.id).unwrap_or_default(), transaction.now());
    Ok(runs.iter().map(summary).collect())
}

pub async fn compare_runs(
    transaction: &Transaction,
    first: &Run,
    second: Option<&Run>,
) -> Result<Comparison> {
    let first = contender(transaction, first).await?;
    Ok(match second {
        Some(second) => compare(&[first], &contender(transaction, second).await?),
        None => compare(&[], &first),
    })
}

pub(crate) async fn contender(transaction: &Transaction, run: &Run) -> Result<Contender> {
    let plan = async {
        if transaction.scope().hides_text { Ok(None) } else { transaction.plan_of(run).await.map(Some) }
    };
    let (report, plan) = try_join!(report_of_counts(transaction, run), plan)?;
    let set = match &plan {
        Some(plan) => plan.cases.clone(),
        None => transaction.case_set_of(run).await?,
    };
    // A day's trials are mostly its failures, so it is compared by its counts alone.
    let results =
        if run.kind.is_day() { Vec::new() } else { transaction.results_by_case(run.id, &set).await? };
    Ok(Contender::new(report, plan, results))
}
