//! A run's trials: a page of them, one with its prompt, or all for an export.

use futures_util::{Stream, StreamExt, future::try_join_all, stream, try_join};
use probity_domain::{
    Attachment, Case, DAY_MS, Endpoint, HOUR_MS, ProductionAnswer, Prompt, PromptVersion, Recorded, Run,
};
use probity_prompt::{BodyTemplate, Template, as_logged, is_conversation};
use probity_report::{
    AppRequest, ExportFormat, ExportedTrial, Report, Selection, TrialDetail, TrialPage, TrialQuery, distinct,
};
use probity_store::{Result, Store, StoreError, Transaction, TrialFilter, TrialRecord};

use crate::{QueryError, calls::case_of, exported::exported, trends::midnight};

const PAGE: u32 = 50;
const EXPORT_PAGE: u32 = 128;
const EXAMPLES_PER_CELL: usize = 2;

pub async fn trial_page(transaction: &Transaction, run: &Run, query: &TrialQuery) -> Result<TrialPage> {
    let wanted = filter(run, query, PAGE);
    let unpaged = TrialFilter { from: 0, before: None, ..wanted.clone() };
    let (cells, records, total) = try_join!(
        transaction.cells(run.id),
        transaction.trials(run.id, &wanted),
        transaction.count_trials(run.id, &unpaged)
    )?;
    let trials: Vec<_> = records.iter().map(|record| exported(run, &cells, record)).collect();
    let Some((first, last)) =
        trials.first().zip(trials.last()).map(|(first, last)| (first.trial, last.trial))
    else {
        return Ok(TrialPage { trials, total, before: None, next: None });
    };
    let earlier = TrialFilter { from: 0, before: Some(first), ..filter(run, query, 1) };
    let later = TrialFilter { from: last + 1, before: None, ..filter(run, query, 1) };
    let (earlier, later) =
        try_join!(transaction.trials(run.id, &earlier), transaction.trials(run.id, &later))?;
    Ok(TrialPage {
        trials,
        total,
        before: earlier.first().map(|_| first),
        next: later.first().map(|_| last + 1),
    })
}

pub async fn trial_detail(transaction: &Transaction, run: &Run, number: u64) -> Result<Option<TrialDetail>> {
    let (record, plan, cells) =
        try_join!(record(transaction, run, number), transaction.plan_of(run), transaction.cells(run.id))?;
    let Some(record) = record else { return Ok(None) };
    let cell = &cells[record.trial.cell as usize];
    let schema = &plan.schemas[cell.progress.schema];
    let mut case = case_of(transaction, &plan, &record).await?;
    let endpoint = run.kind.is_driven().then(|| plan.endpoint_of(cell.progress.model));
    let app_request = endpoint.and_then(|endpoint| app_request(endpoint, &schema.document, &case));
    let request = endpoint.filter(|endpoint| endpoint.app.is_none()).map(|_| {
        Template::compile(&plan.prompts[plan.cell(cell.index as usize).prompt])?
            .render(schema, &case)
            .map(Into::into)
    });
    let mut request = request.transpose().map_err(|error| StoreError::Unreadable(error.to_string()))?;
    let recorded = Recorded::of(&case)?.unwrap_or_default();
    let contract = recorded.contract_over(schema).unwrap_or(schema).shown();
    if recorded.logged && case.variables.get(PromptVersion::MESSAGES).is_some_and(is_conversation) {
        let messages = as_logged(&case.variables.shift_remove(PromptVersion::MESSAGES).unwrap_or_default());
        let tools = recorded.contract.and_then(|own| own.tools);
        request.get_or_insert_with(|| Prompt { messages, tools, ..Prompt::default() }.into());
    }
    let request_gap = recorded.gap;
    let production = ProductionAnswer::of(&case).map(Into::into);
    case.variables.retain(|name, _| ![Recorded::VARIABLE, Case::PRODUCTION].contains(&name.as_str()));
    let (mut trial, variables, expect) =
        (exported(run, &cells, &record), case.variables.into(), case.expect.into());
    add_feedback(&mut trial, contract.get("choice").is_some());
    Ok(Some(TrialDetail {
        trial,
        request,
        request_gap,
        app_request,
        production,
        contract,
        variables,
        expect,
    }))
}

/// Each repair is told of the faults of the answer before it.
fn add_feedback(trial: &mut ExportedTrial, has_tools: bool) {
    let mut faults = trial.failures.clone();
    for call in trial.calls.iter_mut().filter(|call| call.attempt > 0 && call.perturbation.is_none()) {
        call.feedback = probity_grade::feedback_on(&faults, has_tools);
        faults = call.failures.clone().unwrap_or(faults);
    }
}

/// A case that the body cannot be rendered for was never sent.
fn app_request(endpoint: &Endpoint, schema: &serde_json::Value, case: &Case) -> Option<AppRequest> {
    let shortened = |file: &Attachment| format!("data:{};base64,… ({})", file.format.media_type(), file.name);
    let body = BodyTemplate::compile(endpoint.app.as_ref()?.body.as_ref())
        .ok()?
        .render(schema, case, &shortened)
        .ok()?;
    Some(AppRequest { to: endpoint.destination(), body })
}

/// A failed trial for each cell's commonest failures.
pub async fn examples(transaction: &Transaction, run: &Run, report: &Report) -> Result<Vec<ExportedTrial>> {
    let mut reads = Vec::new();
    for cell in &report.cells {
        let numbers = distinct(cell.failures.iter().map(|failure| failure.example_trial));
        reads.extend(
            numbers.into_iter().take(EXAMPLES_PER_CELL).map(|number| record(transaction, run, number)),
        );
    }
    let (cells, records) = try_join!(transaction.cells(run.id), try_join_all(reads))?;
    Ok(records.iter().flatten().map(|record| exported(run, &cells, record)).collect())
}

/// Reads a page at a time, so that memory stays flat and no snapshot is held for a slow reader.
pub async fn export(
    store: Store,
    run: Run,
    query: &TrialQuery,
    format: ExportFormat,
) -> Result<impl Stream<Item = std::result::Result<Vec<u8>, QueryError>> + use<>> {
    let cells = store.read().await?.cells(run.id).await?;
    let wanted = filter(&run, query, EXPORT_PAGE);
    let start = (store, run, cells, wanted);
    let pages = stream::try_unfold(start, move |(store, run, cells, mut wanted)| async move {
        let transaction = store.read().await?;
        let (current, records) = try_join!(transaction.run(run.id), transaction.trials(run.id, &wanted))?;
        if current.is_none_or(|run| run.progress.pruned) {
            return Err(QueryError::Unknown(format!("run {} was pruned meanwhile", run.id)));
        }
        let Some(last) = records.last() else { return Ok(None) };
        wanted.from = last.trial.lease.trial + 1;
        let rows = format.rows(records.iter().map(|record| {
            let has_replays = cells[record.trial.cell as usize].counts.replayed > 0;
            let reply_id = record.answer().filter(|_| has_replays).and_then(|answer| answer.reply_id.clone());
            ExportedTrial { reply_id, ..exported(&run, &cells, record) }
        }));
        Ok(Some((rows, (store, run, cells, wanted))))
    });
    Ok(stream::iter([Ok(format.header())]).chain(pages))
}

pub(crate) async fn record(transaction: &Transaction, run: &Run, trial: u64) -> Result<Option<TrialRecord>> {
    let only = TrialFilter {
        from: trial,
        before: Some(trial.saturating_add(1)),
        limit: 1,
        ..TrialFilter::default()
    };
    Ok(transaction.trials(run.id, &only).await?.pop())
}

fn filter(run: &Run, query: &TrialQuery, limit: u32) -> TrialFilter {
    let day = query.day.and_then(midnight);
    let hour = query.hour.map(|hour| day.unwrap_or(run.started_at) + i64::from(hour) * HOUR_MS);
    TrialFilter {
        times: hour.map(|start| start..start + HOUR_MS).or(day.map(|start| start..start + DAY_MS)),
        from: query.from.unwrap_or(0),
        before: query.before,
        cell: query.cell,
        case: query.case.clone(),
        outcome: if let Some(Selection::Only(outcome)) = query.outcome { Some(outcome) } else { None },
        // A reason says by itself whether its trials were measured.
        failed: matches!(query.outcome, Some(Selection::Failed | Selection::Escalated))
            && query.reason.is_none(),
        unrescued: query.outcome == Some(Selection::Escalated),
        reason: query.reason.clone().map(|reason| reason.0),
        limit,
    }
}
