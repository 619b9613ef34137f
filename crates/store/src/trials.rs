//! The evidence: finished trials and every call.

use std::{collections::HashSet, ops::Range};

use probity_domain::{
    Answer, Call, CallFacts, Fault, FaultKind, Lease, Millis, Outcome, RunId, Tally, Trial,
};

use crate::{
    Result, Transaction,
    cells::read_usage,
    leases::{keys, read_lease},
    row::Row,
    sql::{Conditions, args},
    tallies::TallyKey,
};

/// Which of a run's trials to list, in the order that they were started.
#[derive(Clone, Debug, Default)]
pub struct TrialFilter {
    /// The first trial number to consider.
    pub from: u64,
    /// Lists the last trials below this number.
    pub before: Option<u64>,
    pub cell: Option<u32>,
    /// A case's id.
    pub case: Option<String>,
    pub outcome: Option<Outcome>,
    /// The rejection bucket: measured, and did not pass.
    pub failed: bool,
    /// Only trials that no repair rescued.
    pub unrescued: bool,
    /// A [`Tally::Failure`] or [`Tally::Unmeasured`].
    pub reason: Option<Tally>,
    /// Bounds on [`Trial::time`].
    pub times: Option<Range<Millis>>,
    pub limit: u32,
}

impl TrialFilter {
    fn source_and_conditions(&self, run: RunId) -> (&'static str, Conditions) {
        let reason = self.reason.as_ref().map(TallyKey::of);
        let conditions = Conditions::default()
            .with("run_id = ?", Some(run))
            .with("trial >= ?", Some(self.from))
            .with("trial < ?", self.before)
            .with("cell = ?", self.cell)
            .with("case_id = ?", self.case.as_ref())
            .with("time >= ?", self.times.as_ref().map(|times| times.start))
            .with("time < ?", self.times.as_ref().map(|times| times.end))
            .with("outcome = ?", self.outcome.map(Outcome::name))
            .with("gate = ?", reason.as_ref().map(|reason| reason.gate))
            .with("reason = ?", reason.as_ref().map(|reason| reason.name))
            .with("path = ?", reason.as_ref().map(|reason| reason.path))
            .when(self.failed, "outcome <> 'unmeasured'")
            .when(self.unrescued, "rescued = 0")
            // Spelt as in the partial index, so that both planners use it.
            .when(
                self.failed || self.outcome.is_some_and(|outcome| outcome != Outcome::Passed),
                "outcome <> 'passed'",
            );
        (
            if reason.is_some() { "trial_reasons JOIN trials USING (run_id, trial)" } else { "trials" },
            conditions,
        )
    }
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
            .filter(|call| call.attempt == 0 && call.perturbation.is_none() && call.lease != self.trial.lease)
            .find(|call| call.reply.as_ref().is_err_and(|fault| fault.kind == FaultKind::Deadline))
    }

    /// The answer that was graded.
    pub fn answer(&self) -> Option<&Answer> {
        let call = self.deciding_call().filter(|_| self.trial.result.fault().is_none())?;
        call.reply.as_ref().ok().or(self.stand_in.as_ref())
    }
}

impl Transaction {
    /// Those of the leases whose calls are stored: a worker sends a result again if it saw no reply.
    pub async fn stored_calls(&self, leases: &[Lease]) -> Result<HashSet<Lease>> {
        let sql = "WITH wanted (id, number) AS (VALUES {rows})
                   SELECT run_id, trial, lease FROM wanted CROSS JOIN calls WHERE run_id = id AND trial = number";
        Ok(self.all_for_rows(sql, keys(leases), read_lease).await?.into_iter().collect())
    }

    pub fn mark_rescued(&self, leases: &[Lease]) {
        let sql = "WITH done (id, number) AS (VALUES {rows})
                   UPDATE trials SET rescued = 1 FROM done WHERE run_id = id AND trial = number";
        self.execute_for_rows(sql, keys(leases));
    }

    /// Removes and returns a cell's trials that ended unmeasured for this cause, to be counted anew. The caller
    /// puts the cell's counts right.
    pub async fn take_unmeasured(&self, run: RunId, cell: u32, kind: FaultKind) -> Result<Vec<Trial>> {
        let sql = "DELETE FROM tallies WHERE run_id = $1 AND cell = $2 AND kind = 'unmeasured' AND name = $3";
        self.execute(sql, args![run, cell, kind.name()]);
        let sql = "DELETE FROM trials WHERE run_id = $1 AND cell = $2 AND trial IN (
                       SELECT trial FROM trial_reasons WHERE run_id = $1 AND gate = '' AND reason = $3) RETURNING *";
        let trials = self.all(sql, args![run, cell, kind.name()], read_trial).await?;
        let sql = "DELETE FROM trial_reasons WHERE run_id = $1 AND gate = '' AND reason = $2 AND path = '' AND trial = $3";
        trials.iter().for_each(|trial| self.execute(sql, args![run, kind.name(), trial.lease.trial]));
        Ok(trials)
    }

    /// The cell, and the case's position and id, of each trial that failed for one of these reasons.
    pub async fn failed_for(&self, run: RunId, reasons: &[&Tally]) -> Result<Vec<(u32, u64, String)>> {
        let sql = "WITH wanted (id, stage, cause, place) AS (VALUES {rows})
                   SELECT cell, case_index, case_id FROM wanted CROSS JOIN trial_reasons CROSS JOIN trials
                   WHERE trial_reasons.run_id = id AND gate = stage AND reason = cause AND path = place
                       AND trials.run_id = id AND trials.trial = trial_reasons.trial";
        let keys = reasons
            .iter()
            .map(|reason| TallyKey::of(reason))
            .map(|key| args![run, key.gate, key.name, key.path]);
        let read = |row: &Row| Ok((row.get("cell")?, row.get("case_index")?, row.get("case_id")?));
        self.all_for_rows(sql, keys.collect(), read).await
    }

    /// Whatever the filter's `limit`.
    pub async fn count_trials(&self, run: RunId, filter: &TrialFilter) -> Result<u64> {
        let (source, conditions) = filter.source_and_conditions(run);
        let sql = format!("SELECT COUNT(*) AS total FROM {source} WHERE {}", conditions.sql());
        self.one(sql, conditions.args).await?.get("total")
    }

    pub async fn trials(&self, run: RunId, filter: &TrialFilter) -> Result<Vec<TrialRecord>> {
        self.require_text()?;
        let (source, conditions) = filter.source_and_conditions(run);
        let order = if filter.before.is_some() { "DESC" } else { "ASC" };
        let sql = format!(
            "SELECT * FROM {source} WHERE {} ORDER BY trial {order} LIMIT {}",
            conditions.sql(),
            filter.limit
        );
        let mut trials = self.all(sql, conditions.args, read_trial).await?;
        trials.sort_by_key(|trial| trial.lease.trial);

        let sql = "WITH wanted (id, number) AS (VALUES {rows})
                   SELECT calls.* FROM wanted CROSS JOIN calls WHERE run_id = id AND trial = number ORDER BY trial, lease";
        let keys = trials.iter().map(|trial| args![run, trial.lease.trial]).collect();
        let mut calls = self.all_for_rows(sql, keys, read_call).await?.into_iter().peekable();
        let records = trials.into_iter().map(|trial| {
            let own =
                std::iter::from_fn(|| calls.next_if(|call| call.lease.trial == trial.lease.trial)).collect();
            TrialRecord::new(trial, own)
        });
        Ok(records.collect())
    }
}

pub(crate) fn read_trial(row: &Row) -> Result<Trial> {
    Ok(Trial {
        lease: read_lease(row)?,
        cell: row.get("cell")?,
        case_index: row.get("case_index")?,
        case_id: row.get("case_id")?,
        time: row.get("time")?,
        result: row.json("result")?,
        rescued: row.get("rescued")?,
        logged_case: row.optional_json("logged_case")?,
    })
}

fn read_call(row: &Row) -> Result<Call> {
    let reply = match row.optional("fault_kind")? {
        Some(kind) => Err(Fault { kind, message: row.get("fault")? }),
        None => Ok(Answer {
            text: row.get("output")?,
            tool_calls: row.optional_json("tool_calls")?.unwrap_or_default(),
            finish: row.get("finish")?,
            finish_reason: row.optional("finish_reason")?,
            usage: read_usage(row)?,
            cost: row.optional("cost")?,
            served_model: row.optional("served_model")?,
            fingerprint: row.optional("fingerprint")?,
            reply_id: row.optional("reply_id")?,
        }),
    };
    let facts = CallFacts {
        latency_ms: row.get("latency_ms")?,
        first_token_ms: row.optional("first_token_ms")?,
        http_status: row.optional("http_status")?,
        request_id: row.optional("request_id")?,
    };
    Ok(Call {
        lease: read_lease(row)?,
        finished_at: row.get("finished_at")?,
        facts,
        reply,
        attempt: row.get("attempt")?,
        perturbation: row.optional_json("perturbation")?,
        grade: row.optional_json("grade")?,
    })
}
