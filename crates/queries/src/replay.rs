//! Sets each answer of a replay beside production's answer to the same request.

use futures_util::future::try_join_all;
use probity_domain::{Outcome, ProductionAnswer, Run};
use probity_grade::{Contract, field_values};
use probity_report::{AnswerFacts, Pairs, Report};
use probity_store::{Result, StoreError, Transaction, TrialFilter};

use crate::calls::case_of;

const PAGE: u32 = 256;

pub(crate) async fn add_comparison(transaction: &Transaction, run: &Run, report: &mut Report) -> Result<()> {
    let plan = transaction.plan_of(run).await?;
    let Some(source) = plan.replay.clone() else { return Ok(()) };
    let contract =
        Contract::compile(&plan.schemas[0]).map_err(|error| StoreError::Unreadable(error.to_string()))?;
    let mut pairs = Vec::from_iter((0..plan.cell_count()).map(|_| Pairs::default()));
    let mut filter = TrialFilter { limit: PAGE, ..TrialFilter::default() };
    loop {
        let records = transaction.trials(run.id, &filter).await?;
        let Some(last) = records.last() else { break };
        filter.from = last.trial.lease.trial + 1;
        let cases =
            try_join_all(Vec::from_iter(records.iter().map(|record| case_of(transaction, &plan, record))))
                .await?;
        for (record, case) in records.iter().zip(cases) {
            let Some((answer, logged)) = record.answer().zip(ProductionAnswer::of(&case)) else { continue };
            let (trial, cell) = (&record.trial, record.trial.cell as usize);
            let production = AnswerFacts {
                passed: logged.outcome == Outcome::Passed,
                values: field_values(&logged.answer(), &contract, &case),
                latency_ms: logged.latency_ms,
                usage: logged.usage,
                cost: logged.cost,
            };
            let candidate = AnswerFacts {
                passed: trial.result.outcome() == Outcome::Passed,
                values: field_values(answer, &contract, &case),
                latency_ms: record.deciding_call().map(|call| call.facts.latency_ms),
                usage: answer.usage,
                cost: plan.tariff(plan.cell(cell).model).cost_of(answer),
            };
            pairs[cell].add(trial.lease.trial, &logged.model, production, candidate);
        }
    }
    report.compare_with_production(source, &pairs);
    Ok(())
}
