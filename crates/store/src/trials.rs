//! The evidence: finished trials and every call.

use std::collections::HashSet;

use probity_domain::{Answer, Call, CallFacts, FaultKind, Lease, Outcome, RunId, Tally, Trial};
use sqlx::AssertSqlSafe;

use crate::{
    Result, Transaction,
    queue::keys,
    row::Row,
    sql::{Conditions, args, json},
};

const TRIAL: &str = "run_id, trial, lease, cell, case_index, case_id, time, result, rescued, logged_case";
const CALL: &str =
    "run_id, trial, lease, finished_at, latency_ms, http_status, request_id, attempt, grade, fault,
                    finish, finish_reason, usage, served_model, fingerprint, reply_id, output, tool_calls, cost";

/// Which of a run's trials to list, in the order that they were dealt.
#[derive(Clone, Debug, Default)]
pub struct TrialFilter {
    /// The first trial number to consider.
    pub from: u64,
    /// Lists the last trials below this number.
    pub before: Option<u64>,
    pub cell: Option<u32>,
    pub outcome: Option<Outcome>,
    /// The rejection bucket: measured, and did not pass.
    pub failed: bool,
    /// Only trials that no repair rescued.
    pub unrescued: bool,
    /// A [`Tally::Failure`] or [`Tally::Unmeasured`].
    pub reason: Option<Tally>,
    pub limit: u32,
}

/// A trial with all of its calls, in order.
#[derive(Clone, Debug, PartialEq)]
pub struct TrialRecord {
    pub trial: Trial,
    pub calls: Vec<Call>,
    /// What was graded where a call's fault was the model's own.
    stand_in: Option<Answer>,
}

impl TrialRecord {
    fn new(trial: Trial, calls: Vec<Call>) -> Self {
        let record = Self { trial, calls, stand_in: None };
        let fault = record.deciding_call().and_then(|call| call.reply.as_ref().err());
        Self { stand_in: fault.and_then(Answer::in_place_of), ..record }
    }

    /// The call whose result was counted.
    pub fn deciding_call(&self) -> Option<&Call> {
        self.calls.iter().find(|call| call.lease == self.trial.lease)
    }

    /// A first call that missed its deadline, so that the result is of a second draw.
    pub fn missed_deadline(&self) -> Option<&Call> {
        self.calls
            .iter()
            .filter(|call| call.attempt == 0 && call.lease != self.trial.lease)
            .find(|call| call.reply.as_ref().is_err_and(|fault| fault.kind == FaultKind::Deadline))
    }

    /// The answer that was graded.
    pub fn answer(&self) -> Option<&Answer> {
        let call = self.deciding_call().filter(|_| self.trial.result.fault().is_none())?;
        call.reply.as_ref().ok().or(self.stand_in.as_ref())
    }
}

impl Transaction {
    /// Returns the leases of the calls that were new: a worker sends a result again if it saw no reply.
    pub async fn insert_calls(&mut self, calls: &[Call]) -> Result<HashSet<Lease>> {
        let sql = format!(
            "INSERT INTO calls ({CALL}) VALUES {{rows}} ON CONFLICT DO NOTHING RETURNING run_id, trial, lease"
        );
        let rows: Vec<_> = calls
            .iter()
            .map(|Call { lease, finished_at, facts, reply, attempt, grade }| {
                let answer = reply.as_ref().ok();
                args![
                    lease.run,
                    lease.trial,
                    lease.number,
                    *finished_at,
                    facts.latency_ms,
                    facts.http_status,
                    facts.request_id.as_ref(),
                    *attempt,
                    grade.as_ref().map(json),
                    reply.as_ref().err().map(json),
                    answer.map(|answer| answer.finish.name()),
                    answer.and_then(|answer| answer.finish_reason.as_ref()),
                    answer.and_then(|answer| answer.usage.as_ref()).map(json),
                    answer.and_then(|answer| answer.served_model.as_ref()),
                    answer.and_then(|answer| answer.fingerprint.as_ref()),
                    answer.and_then(|answer| answer.reply_id.as_ref()),
                    answer.map(|answer| answer.text.clone()),
                    answer.map(|answer| &answer.tool_calls).filter(|calls| !calls.is_empty()).map(json),
                    answer.and_then(|answer| answer.cost),
                ]
            })
            .collect();
        Ok(self.all_for_rows(&sql, rows, read_lease).await?.into_iter().collect())
    }

    pub async fn mark_rescued(&mut self, leases: &[Lease]) -> Result<()> {
        let sql = "WITH done (id, number) AS (VALUES {rows})
                   UPDATE trials SET rescued = 1 FROM done WHERE run_id = id AND trial = number";
        self.execute_for_rows(sql, keys(leases)).await
    }

    /// Fails if one is there already.
    pub(crate) async fn insert_trials(&mut self, trials: &[Trial]) -> Result<()> {
        let rows = trials.iter().map(
            |Trial { lease, cell, case_index, case_id, time, result, rescued, logged_case }| {
                let (rescued, case, outcome) =
                    (*rescued, logged_case.as_ref().map(json), result.outcome().name());
                args![
                    lease.run,
                    lease.trial,
                    lease.number,
                    *cell,
                    *case_index,
                    case_id,
                    *time,
                    json(result),
                    rescued,
                    case,
                    outcome
                ]
            },
        );
        self.execute_for_rows(
            &format!("INSERT INTO trials ({TRIAL}, outcome) VALUES {{rows}}"),
            rows.collect(),
        )
        .await?;
        let reasons = trials.iter().flat_map(|Trial { lease, result, .. }| {
            result.reasons().into_iter().map(|(reason, _)| args![lease.run, json(&reason), lease.trial])
        });
        self.execute_for_rows(
            "INSERT INTO trial_reasons (run_id, reason, trial) VALUES {rows}",
            reasons.collect(),
        )
        .await
    }

    /// Removes and returns a cell's trials that ended unmeasured for this cause, to be counted anew. The caller
    /// puts the cell's counts right.
    pub async fn take_unmeasured(&mut self, run: RunId, cell: u32, kind: FaultKind) -> Result<Vec<Trial>> {
        let reason = json(&Tally::Unmeasured(kind));
        let sql = format!(
            "DELETE FROM trials WHERE run_id = $1 AND cell = $2
             AND trial IN (SELECT trial FROM trial_reasons WHERE run_id = $1 AND reason = $3) RETURNING {TRIAL}"
        );
        let trials = self.all(AssertSqlSafe(sql), args![run, cell, &reason], read_trial).await?;
        let sql = "WITH taken (id, cause, number) AS (VALUES {rows})
                   DELETE FROM trial_reasons WHERE (run_id, reason, trial) IN (SELECT id, cause, number FROM taken)";
        let keys = trials.iter().map(|trial| args![run, &reason, trial.lease.trial]);
        self.execute_for_rows(sql, keys.collect()).await?;
        let sql = "DELETE FROM tallies WHERE run_id = $1 AND cell = $2 AND tally = $3";
        self.execute(sql, args![run, cell, &reason]).await?;
        Ok(trials)
    }

    pub async fn trials(&mut self, run: RunId, filter: &TrialFilter) -> Result<Vec<TrialRecord>> {
        let conditions = Conditions::default()
            .with("run_id = ?", Some(run))
            .with("trial >= ?", Some(filter.from.min(i64::MAX as u64)))
            .with("trial < ?", filter.before.map(|trial| trial.min(i64::MAX as u64)))
            .with("cell = ?", filter.cell)
            .with("outcome = ?", filter.outcome.map(Outcome::name))
            .with("reason = ?", filter.reason.as_ref().map(json))
            .when(filter.failed, "outcome <> 'unmeasured'")
            .when(filter.unrescued, "rescued = 0")
            // Spelt as in the partial index, so that both planners use it.
            .when(
                filter.failed || filter.outcome.is_some_and(|outcome| outcome != Outcome::Passed),
                "outcome <> 'passed'",
            );
        let source = if filter.reason.is_some() {
            "trial_reasons JOIN trials USING (run_id, trial)"
        } else {
            "trials"
        };
        let (wanted, order) = (conditions.sql(), if filter.before.is_some() { "DESC" } else { "ASC" });
        let sql = format!(
            "SELECT {TRIAL} FROM {source} WHERE {wanted} ORDER BY trial {order} LIMIT {}",
            filter.limit
        );
        let mut trials = self.all(AssertSqlSafe(sql), conditions.args, read_trial).await?;
        trials.sort_by_key(|trial| trial.lease.trial);

        let sql = format!(
            "WITH wanted (id, number) AS (VALUES {{rows}})
             SELECT {CALL} FROM wanted CROSS JOIN calls WHERE run_id = id AND trial = number ORDER BY trial, lease"
        );
        let keys: Vec<_> = trials.iter().map(|trial| args![run, trial.lease.trial]).collect();
        let mut calls = self.all_for_rows(&sql, keys, read_call).await?.into_iter().peekable();
        let records = trials.into_iter().map(|trial| {
            let own = std::iter::from_fn(|| calls.next_if(|call| call.lease.trial == trial.lease.trial));
            let own = own.collect();
            TrialRecord::new(trial, own)
        });
        Ok(records.collect())
    }
}

fn read_lease(row: &mut Row) -> Result<Lease> {
    Ok(Lease { run: row.take()?, trial: row.take()?, number: row.take()? })
}

fn read_trial(row: &mut Row) -> Result<Trial> {
    Ok(Trial {
        lease: read_lease(row)?,
        cell: row.take()?,
        case_index: row.take()?,
        case_id: row.take()?,
        time: row.take()?,
        result: row.json()?,
        rescued: row.take()?,
        logged_case: row.optional_json()?,
    })
}

fn read_call(row: &mut Row) -> Result<Call> {
    let (lease, finished_at) = (read_lease(row)?, row.take()?);
    let facts =
        CallFacts { latency_ms: row.take()?, http_status: row.optional()?, request_id: row.optional()? };
    let (attempt, grade) = (row.take()?, row.optional_json()?);
    let reply = match row.optional_json()? {
        Some(fault) => Err(fault),
        None => Ok(Answer {
            finish: row.take()?,
            finish_reason: row.optional()?,
            usage: row.optional_json()?,
            served_model: row.optional()?,
            fingerprint: row.optional()?,
            reply_id: row.optional()?,
            text: row.take()?,
            tool_calls: row.optional_json()?.unwrap_or_default(),
            cost: row.optional()?,
        }),
    };
    Ok(Call { lease, finished_at, facts, reply, attempt, grade })
}
