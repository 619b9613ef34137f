//! Trials that are owed a call: their first, a repair, or a hard case.

use std::collections::HashMap;

use probity_domain::{Fault, FaultKind, Lease, Millis, Perturbation, RepairTurn, RunId, Ticket};
use serde::{Deserialize, Serialize};

use crate::{
    Result, Transaction,
    leases::{keys, read_lease},
    row::Row,
    sql::{args, columns, json},
};

#[derive(Clone, Debug, PartialEq)]
pub struct OpenTrial {
    /// The latest lease, held or not.
    pub lease: Lease,
    pub cell: u32,
    pub holder: Option<Holder>,
    /// When the lease expires or, with no holder, when the next call may be made.
    pub due_at: Millis,
    pub attempts: Attempts,
    /// Set once the trial has been counted, and is owed a further call.
    pub follow_up: Option<FollowUp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FollowUp {
    /// The trial's time.
    pub time: Millis,
    /// Empty once no repair is owed.
    pub turns: Vec<RepairTurn>,
    /// Asked about after any repairs, from the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub perturbations: Vec<Perturbation>,
}

impl OpenTrial {
    /// When its first answer was asked for.
    pub fn time(&self) -> Millis {
        self.follow_up.as_ref().map_or((self.attempts.ticket.at * 1000.0).round() as Millis, |next| next.time)
    }

    /// 0 for a first call, then the number of the repair.
    pub fn attempt(&self) -> u32 {
        self.follow_up.as_ref().map_or(0, |next| next.turns.len() as u32)
    }

    /// What its next call, or the one under way, asks about.
    pub fn perturbation(&self) -> Option<&Perturbation> {
        self.follow_up.as_ref().filter(|next| next.turns.is_empty())?.perturbations.first()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    pub worker: String,
    /// Whose quota the call was charged to.
    pub account: String,
}

/// What has become of a trial's calls so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempts {
    pub errors: u32,
    pub throttles: u32,
    pub deadlines: u32,
    pub dropped: u32,
    pub lost_leases: u32,
    pub latest_fault: Option<Fault>,
    /// Of the latest lease.
    pub ticket: Ticket,
}

impl Attempts {
    /// Whether the provider left any call unanswered. A lost worker or a dropped call is not its doing.
    pub fn met_a_fault(&self) -> bool {
        self.errors + self.throttles + self.deadlines > 0
            || self
                .latest_fault
                .as_ref()
                .is_some_and(|fault| !matches!(fault.kind, FaultKind::WorkerLost | FaultKind::Dropped))
    }
}

impl Transaction {
    /// Those of the leases' trials that are still open, under whatever lease they have now.
    pub async fn open_trials(&self, leases: &[Lease]) -> Result<Vec<OpenTrial>> {
        let sql = "WITH wanted (id, number) AS (VALUES {rows})
                   SELECT queue.* FROM wanted CROSS JOIN queue WHERE run_id = id AND trial = number";
        self.all_for_rows(sql, keys(leases), read_open).await
    }

    /// A cell's trials whose next call may be made by `due`, longest waiting first.
    pub async fn waiting_trials(
        &self,
        run: RunId,
        cell: u32,
        due: Millis,
        limit: u64,
    ) -> Result<Vec<OpenTrial>> {
        let sql = "SELECT * FROM queue WHERE run_id = $1 AND cell = $2 AND worker IS NULL AND due_at <= $3
                   ORDER BY due_at, trial LIMIT $4";
        self.all(sql, args![run, cell, due, limit], read_open).await
    }

    /// The trials whose lease has run out, in the running runs of one local process or of the fleet.
    pub async fn expired_trials(&self, driver: Option<&str>) -> Result<Vec<OpenTrial>> {
        let sql =
            "SELECT queue.* FROM runs CROSS JOIN queue WHERE status = 'running' AND COALESCE(driver, '') = $1
                   AND run_id = id AND worker IS NOT NULL AND due_at <= $2";
        self.all(sql, args![driver.unwrap_or_default(), self.now()], read_open).await
    }

    pub async fn trials_held_by(&self, worker: &str) -> Result<Vec<OpenTrial>> {
        self.all("SELECT * FROM queue WHERE worker = $1", args![worker], read_open).await
    }

    /// Each worker that holds live leases of this project, with their number.
    pub async fn leases_by_worker(&self) -> Result<Vec<(String, u64)>> {
        let sql = "SELECT worker, COUNT(*) AS leases FROM queue CROSS JOIN runs
            WHERE worker IS NOT NULL AND due_at > $1 AND id = run_id AND project = $2 GROUP BY worker";
        self.all(sql, args![self.now(), self.project()], |row| Ok((row.get("worker")?, row.get("leases")?)))
            .await
    }

    /// Calls under way on an account, from every process.
    pub async fn calls_in_flight(&self, account: &str) -> Result<u64> {
        let sql = "SELECT COUNT(*) AS calls FROM queue WHERE account = $1 AND due_at > $2";
        self.one(sql, args![account, self.now()]).await?.get("calls")
    }

    pub fn save_open_trials(&self, trials: &[OpenTrial]) {
        let rows = trials.iter().map(|trial| {
            columns! {
                run_id: trial.lease.run,
                trial: trial.lease.trial,
                cell: trial.cell,
                lease: trial.lease.number,
                worker: trial.holder.as_ref().map(|holder| &holder.worker),
                account: trial.holder.as_ref().map(|holder| &holder.account),
                due_at: trial.due_at,
                attempts: json(&trial.attempts),
                repair: trial.follow_up.as_ref().map(json),
            }
        });
        self.upsert("queue", &["run_id", "trial"], rows);
    }

    pub fn remove_open_trials(&self, leases: &[Lease]) {
        // The inner SELECT lets SQLite use the primary key; a bare VALUES list makes it scan.
        let sql = "WITH done (id, number) AS (VALUES {rows})
                   DELETE FROM queue WHERE (run_id, trial) IN (SELECT id, number FROM done)";
        self.execute_for_rows(sql, keys(leases));
    }

    /// Remembers the tokens that were guessed for the calls of expired leases.
    pub fn save_lost_calls(&self, calls: &[(Lease, u64)]) {
        let rows = calls.iter().map(|(lease, tokens)| {
            columns! { run_id: lease.run, trial: lease.trial, lease: lease.number, tokens: *tokens }
        });
        self.insert("lost_calls", rows, "ON CONFLICT DO NOTHING");
    }

    /// Those guesses, for every lease of the leases' trials.
    pub async fn lost_calls(&self, leases: &[Lease]) -> Result<HashMap<Lease, u64>> {
        let sql = "WITH wanted (id, number) AS (VALUES {rows})
                   SELECT lost_calls.* FROM wanted CROSS JOIN lost_calls WHERE run_id = id AND trial = number";
        let read = |row: &Row| Ok((read_lease(row)?, row.get("tokens")?));
        Ok(self.all_for_rows(sql, keys(leases), read).await?.into_iter().collect())
    }

    /// Extends those of the leases that are current and still held.
    pub fn extend_leases(&self, leases: &[Lease], until: Millis) {
        let sql = "WITH held (id, number, generation, expiry) AS (VALUES {rows})
                   UPDATE queue SET due_at = expiry FROM held
                   WHERE run_id = id AND trial = number AND lease = generation AND worker IS NOT NULL";
        self.execute_for_rows(
            sql,
            leases.iter().map(|lease| args![lease.run, lease.trial, lease.number, until]),
        );
    }

    /// Brings in the times of a run's open trials that lie beyond `latest`, as after the clock was set back.
    pub fn limit_due_times(&self, run: RunId, latest: Millis) {
        self.execute("UPDATE queue SET due_at = $2 WHERE run_id = $1 AND due_at > $2", args![run, latest]);
    }

    /// Frees every lease of a run, makes its unmeasured trials wait for a call again, and gives all of
    /// its open trials a fresh allowance of retries, though a missed deadline is remembered.
    /// The caller puts the cells' counts right.
    pub fn reopen_trials(&self, run: RunId) {
        let [fresh, late] = [0, 1].map(|deadlines| json(&Attempts { deadlines, ..Attempts::default() }));
        let sql = "INSERT INTO queue (run_id, trial, cell, lease, due_at, attempts)
                   SELECT run_id, trial, cell, lease, 0, '' FROM trials WHERE run_id = $1 AND outcome = 'unmeasured'";
        self.execute(sql, args![run]);
        let sql = "UPDATE queue SET worker = NULL, account = NULL, due_at = 0, attempts = CASE WHEN EXISTS (
                       SELECT 1 FROM calls WHERE calls.run_id = queue.run_id AND calls.trial = queue.trial
                       AND fault_kind = 'deadline') THEN $3 ELSE $2 END
                   WHERE run_id = $1";
        self.execute(sql, args![run, fresh, late]);
        self.execute("DELETE FROM trials WHERE run_id = $1 AND outcome = 'unmeasured'", args![run]);
        self.execute("DELETE FROM trial_reasons WHERE run_id = $1 AND gate = ''", args![run]);
        self.execute("DELETE FROM tallies WHERE run_id = $1 AND kind = 'unmeasured'", args![run]);
    }
}

fn read_open(row: &Row) -> Result<OpenTrial> {
    let holder = row.optional("worker")?.zip(row.optional("account")?);
    Ok(OpenTrial {
        lease: read_lease(row)?,
        cell: row.get("cell")?,
        holder: holder.map(|(worker, account)| Holder { worker, account }),
        due_at: row.get("due_at")?,
        attempts: row.json("attempts")?,
        follow_up: row.optional_json("repair")?,
    })
}
