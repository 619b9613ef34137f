//! Trials that are owed a call, first or repair.

use probity_domain::{Fault, FaultKind, Lease, Millis, RepairTurn, RunId, Ticket};
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;

use crate::{
    Result, Transaction,
    row::Row,
    sql::{Arg, args, json},
};

const OPEN: &str = "run_id, trial, cell, lease, worker, account, due_at, attempts, repair";

#[derive(Clone, Debug, PartialEq)]
pub struct OpenTrial {
    /// The latest lease, held or not.
    pub lease: Lease,
    pub cell: u32,
    pub holder: Option<Holder>,
    /// When the lease expires or, with no holder, when the next call may be made.
    pub due_at: Millis,
    pub attempts: Attempts,
    /// Set once the trial has been counted, and is owed a repair call.
    pub repair: Option<Repair>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repair {
    /// The trial's time.
    pub time: Millis,
    pub turns: Vec<RepairTurn>,
}

impl OpenTrial {
    /// When its first answer was asked for.
    pub fn time(&self) -> Millis {
        self.repair
            .as_ref()
            .map_or((self.attempts.ticket.at * 1000.0).round() as Millis, |repair| repair.time)
    }

    /// 0 for a first call, then the number of the repair.
    pub fn attempt(&self) -> u32 {
        self.repair.as_ref().map_or(0, |repair| repair.turns.len() as u32)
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
    pub lost_leases: u32,
    pub latest_fault: Option<Fault>,
    /// Of the latest lease.
    pub ticket: Ticket,
}

impl Attempts {
    /// Whether the provider left any call unanswered. A lost worker is not its doing.
    pub fn met_a_fault(&self) -> bool {
        self.errors + self.throttles + self.deadlines > 0
            || self.latest_fault.as_ref().is_some_and(|fault| fault.kind != FaultKind::WorkerLost)
    }
}

impl Transaction {
    /// Those of the leases' trials that are still open, under whatever lease they have now.
    pub async fn open_trials(&mut self, leases: &[Lease]) -> Result<Vec<OpenTrial>> {
        let sql = format!(
            "WITH wanted (id, number) AS (VALUES {{rows}})
             SELECT {OPEN} FROM wanted CROSS JOIN queue WHERE run_id = id AND trial = number"
        );
        self.all_for_rows(&sql, keys(leases), read_open).await
    }

    /// A cell's trials whose next call may be made by `due`, longest waiting first.
    pub async fn waiting_trials(
        &mut self,
        run: RunId,
        cell: u32,
        due: Millis,
        limit: u64,
    ) -> Result<Vec<OpenTrial>> {
        let sql = format!(
            "SELECT {OPEN} FROM queue WHERE run_id = $1 AND cell = $2 AND worker IS NULL AND due_at <= $3
             ORDER BY due_at, trial LIMIT $4"
        );
        self.all(AssertSqlSafe(sql), args![run, cell, due, limit], read_open).await
    }

    /// A run's trials whose lease expires by `due`.
    pub async fn leased_trials(&mut self, run: RunId, due: Millis) -> Result<Vec<OpenTrial>> {
        let sql =
            format!("SELECT {OPEN} FROM queue WHERE run_id = $1 AND worker IS NOT NULL AND due_at <= $2");
        self.all(AssertSqlSafe(sql), args![run, due], read_open).await
    }

    pub async fn trials_held_by(&mut self, worker: &str) -> Result<Vec<OpenTrial>> {
        self.all(
            AssertSqlSafe(format!("SELECT {OPEN} FROM queue WHERE worker = $1")),
            args![worker],
            read_open,
        )
        .await
    }

    /// Each worker that holds live leases, with their number.
    pub async fn leases_by_worker(&mut self) -> Result<Vec<(String, u64)>> {
        let sql =
            "SELECT worker, COUNT(*) FROM queue WHERE worker IS NOT NULL AND due_at > $1 GROUP BY worker";
        self.all(sql, args![self.now], |row| Ok((row.take()?, row.take()?))).await
    }

    /// Calls under way on an account, from every process.
    pub async fn calls_in_flight(&mut self, account: &str) -> Result<u64> {
        let sql = "SELECT COUNT(*) FROM queue WHERE account = $1 AND due_at > $2";
        self.one(sql, args![account, self.now]).await?.take()
    }

    pub async fn save_open_trials(&mut self, trials: &[OpenTrial]) -> Result<()> {
        let sql = format!(
            "INSERT INTO queue ({OPEN}) VALUES {{rows}}
             ON CONFLICT (run_id, trial) DO UPDATE SET lease = excluded.lease, worker = excluded.worker,
                 account = excluded.account, due_at = excluded.due_at, attempts = excluded.attempts,
                 repair = excluded.repair"
        );
        let rows = trials.iter().map(|OpenTrial { lease, cell, holder, due_at, attempts, repair }| {
            let (worker, account) = holder.as_ref().map(|holder| (&holder.worker, &holder.account)).unzip();
            args![
                lease.run,
                lease.trial,
                *cell,
                lease.number,
                worker,
                account,
                *due_at,
                json(attempts),
                repair.as_ref().map(json)
            ]
        });
        self.execute_for_rows(&sql, rows.collect()).await
    }

    pub async fn remove_open_trials(&mut self, leases: &[Lease]) -> Result<()> {
        // The inner SELECT lets SQLite use the primary key; a bare VALUES list makes it scan.
        let sql = "WITH done (id, number) AS (VALUES {rows})
                   DELETE FROM queue WHERE (run_id, trial) IN (SELECT id, number FROM done)";
        self.execute_for_rows(sql, keys(leases)).await
    }

    /// Extends those of the leases that are current and still held.
    pub async fn extend_leases(&mut self, leases: &[Lease], until: Millis) -> Result<()> {
        let sql = "WITH held (id, number, generation, expiry) AS (VALUES {rows})
                   UPDATE queue SET due_at = expiry FROM held
                   WHERE run_id = id AND trial = number AND lease = generation AND worker IS NOT NULL";
        let rows = leases.iter().map(|lease| args![lease.run, lease.trial, lease.number, until]);
        self.execute_for_rows(sql, rows.collect()).await
    }

    /// Frees every lease of a run, makes its unmeasured trials wait for a call again, and gives all of
    /// its open trials a fresh allowance of retries, though a missed deadline is remembered.
    /// The caller puts the cells' counts right.
    pub async fn reopen_trials(&mut self, run: RunId) -> Result<()> {
        let statements = [
            "UPDATE queue SET worker = NULL, account = NULL, due_at = 0, attempts = '{}' WHERE run_id = $1",
            "INSERT INTO queue (run_id, trial, cell, lease, due_at, attempts)
             SELECT run_id, trial, cell, lease, 0, '{}' FROM trials WHERE run_id = $1 AND outcome = 'unmeasured'",
            r#"UPDATE queue SET attempts = '{"deadlines":1}' WHERE run_id = $1 AND EXISTS (
                   SELECT 1 FROM calls WHERE calls.run_id = queue.run_id AND calls.trial = queue.trial
                   AND fault LIKE '{"kind":"deadline"%')"#,
            "DELETE FROM trials WHERE run_id = $1 AND outcome = 'unmeasured'",
            r#"DELETE FROM trial_reasons WHERE run_id = $1 AND reason LIKE '{"unmeasured"%'"#,
            r#"DELETE FROM tallies WHERE run_id = $1 AND tally LIKE '{"unmeasured"%'"#,
        ];
        for sql in statements {
            self.execute(sql, args![run]).await?;
        }
        Ok(())
    }
}

pub(crate) fn keys(leases: &[Lease]) -> Vec<Vec<Arg>> {
    leases.iter().map(|lease| args![lease.run, lease.trial]).collect()
}

fn read_open(row: &mut Row) -> Result<OpenTrial> {
    let (run, trial, cell, number) = (row.take()?, row.take()?, row.take()?, row.take()?);
    let (worker, account) = (row.optional()?, row.optional()?);
    Ok(OpenTrial {
        lease: Lease { run, trial, number },
        cell,
        holder: worker.zip(account).map(|(worker, account)| Holder { worker, account }),
        due_at: row.take()?,
        attempts: row.json()?,
        repair: row.optional_json()?,
    })
}
