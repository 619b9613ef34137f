//! A fair sample of stored calls, each with its request and its answer, for a replay.

use std::collections::HashMap;

use futures_util::future::try_join_all;
use probity_domain::{
    CallFacts, Case, Checks, DOLLARS, Format, KeptSample, Mode, Plan, ProductionAnswer, PromptVersion,
    Recorded, ReplaySource, RequestGap, Run, RunCell, RunId, SchemaVersion,
};
use probity_prompt::{Template, as_written};
use probity_report::CallQuery;
use probity_store::{Transaction, TrialRecord};
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;

use crate::{
    QueryError,
    calls::{StoredCalls, case_of},
    trials::record,
};

/// For each request that is wanted, so many calls are looked at.
const EXAMINED_PER_REQUEST: u32 = 10;
const CALLS_AT_ONCE: usize = 64;
/// A sample of long requests ends early.
const MAX_BYTES: usize = 64 << 20;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CallSample {
    pub source: ReplaySource,
    /// What graded the newest of them, with one schema.
    #[schema(value_type = Object)]
    pub grading: Plan,
    /// Each holds its request, and production's answer.
    #[schema(value_type = Vec<Object>)]
    pub cases: Vec<Case>,
}

struct Holder {
    run: Run,
    plan: Plan,
    cells: Vec<RunCell>,
}

pub async fn sample_of_calls(transaction: &Transaction, query: &CallQuery) -> Result<CallSample, QueryError> {
    let size = query.size.unwrap_or(ReplaySource::DEFAULT_REQUESTS);
    if !(1..=ReplaySource::MAX_REQUESTS).contains(&size) {
        return Err(QueryError::Unknown(format!(
            "a sample has 1 to {} requests",
            ReplaySource::MAX_REQUESTS
        )));
    }
    let StoredCalls { name, runs, since } = StoredCalls::find(transaction, query).await?;
    let plans = try_join_all(Vec::from_iter(runs.iter().map(|run| transaction.plan_of(run)))).await?;
    let results = transaction.results_by_run(&runs).await?;
    let mut cells = transaction.cells_of(runs.iter().map(|run| run.id).collect()).await?;
    let grading = plans[0].of_feed(0);
    // Under each further schema, the same calls are stored again.
    let is_wanted = |run: RunId, cell: &RunCell| {
        let stands = || {
            results.get(&run).is_some_and(|results| results.iter().any(|result| result.cell == cell.index))
        };
        cell.label.schema == grading.schemas[0].name && stands()
    };
    let (mut wanted, mut limit, mut holders) = (Vec::new(), KeptSample::DRAWS, HashMap::new());
    let ends = try_join_all(Vec::from_iter(runs.iter().map(|run| transaction.text_until(run.id)))).await?;
    let first_to_go = runs.iter().zip(ends).min_by_key(|(_, end)| *end).map(|(run, _)| run.id);
    let mut source = ReplaySource { name, run: first_to_go, ..ReplaySource::default() };
    for (run, plan) in runs.into_iter().zip(plans) {
        let cells = cells.remove(&run.id).unwrap_or_default();
        wanted.extend(cells.iter().filter(|cell| is_wanted(run.id, cell)).map(|cell| (run.id, cell.index)));
        if run.kind.is_day() {
            limit = limit.min(KeptSample::of(cells.iter().map(|cell| cell.counts)).fair_limit());
        }
        holders.insert(run.id, Holder { run, plan, cells });
    }

    let drawn = transaction.drawn_trials(&wanted, since, limit, size * EXAMINED_PER_REQUEST).await?;
    let (mut cases, mut bytes) = (Vec::new(), 0);
    'drawing: for some in drawn.chunks(CALLS_AT_ONCE) {
        let reads = some.iter().map(|(run, trial)| holders[run].call(transaction, *trial));
        for call in try_join_all(Vec::from_iter(reads)).await? {
            source.examined += 1;
            match call {
                Ok(case) => {
                    bytes += json!(case).to_string().len();
                    cases.push(case);
                }
                Err(cause) => source.left_out.add(&cause),
            }
            if cases.len() == size as usize || bytes > MAX_BYTES {
                break 'drawing;
            }
        }
    }
    Ok(CallSample { source, grading, cases })
}

impl Holder {
    /// The inner error says why it cannot be replayed.
    async fn call(
        &self,
        transaction: &Transaction,
        trial: u64,
    ) -> probity_store::Result<Result<Case, String>> {
        let Some(record) = record(transaction, &self.run, trial).await? else {
            return Ok(Err("its text is no longer kept".to_owned()));
        };
        Ok(self.with_answer(case_of(transaction, &self.plan, &record).await?, &record))
    }

    fn with_answer(&self, mut case: Case, record: &TrialRecord) -> Result<Case, String> {
        let cell = &self.cells[record.trial.cell as usize];
        if self.run.kind.is_driven() {
            self.render(&mut case, cell)?;
        }
        let gap = if case.variables.contains_key(Recorded::VARIABLE) {
            case.request_gap()
        } else {
            Some(RequestGap::NoMessages)
        };
        if let Some(gap) = gap.filter(|gap| *gap <= RequestGap::NoMessages) {
            return Err(gap.cause());
        }
        let answer = record.answer().ok_or("its text is no longer kept")?;
        let facts =
            record.deciding_call().map(|call| &call.facts).filter(|facts| **facts != CallFacts::default());
        let mut production = ProductionAnswer::new(
            &cell.label.model,
            record.trial.time,
            answer,
            facts.map(|facts| facts.latency_ms),
        );
        if self.run.kind.is_driven() && self.plan.currency() == DOLLARS {
            production.cost = self.plan.tariff(cell.progress.model).cost_of(answer);
        }
        case.variables.insert(Case::PRODUCTION.to_owned(), json!(production));
        Ok(case)
    }

    /// Gives a probe's case the request that was made of it.
    fn render(&self, case: &mut Case, cell: &RunCell) -> Result<(), String> {
        if cell.progress.is_app {
            return Err("an app was called, which takes no messages".to_owned());
        }
        let schema = &self.plan.schemas[cell.progress.schema];
        let template = Template::compile(&self.plan.prompts[self.plan.cell(cell.index as usize).prompt]);
        let prompt =
            template.and_then(|template| template.render(schema, case)).map_err(|error| error.message)?;
        let mut recorded = Recorded::of(case).ok().flatten().unwrap_or_else(|| {
            let contract = SchemaVersion { code: None, ..schema.clone() };
            Recorded { contract: Some(contract), logged: true, ..Recorded::default() }
        });
        if cell.label.mode != Mode::Prompt && prompt.tools.is_none() {
            recorded.format = Some(Format { mode: cell.label.mode, name: None, strict: true });
        }
        // Checks go on seeing the case's own conversation as its input, and not the prompt around it.
        let input = case.variable(Case::INPUT).map(|input| (Case::INPUT.to_owned(), input.into_owned()));
        case.variables.extend(input.filter(|_| self.plan.checks != Checks::default()));
        case.variables
            .insert(PromptVersion::MESSAGES.to_owned(), prompt.messages.iter().map(as_written).collect());
        case.variables.insert(Recorded::VARIABLE.to_owned(), json!(recorded));
        Ok(())
    }
}
