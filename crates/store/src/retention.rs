//! Deletes the text of live traffic, and every copy of it, as its campaign's `keep` says.

use probity_domain::{HOUR_MS, Keep, Millis};

use crate::{Result, Scope, Store, Transaction, row::Row, runs::read_run, sql::args};

/// A copy stays so long after its run has ended, so that whoever paid for the run can read its report.
const GRACE_MS: Millis = HOUR_MS;

impl Transaction {
    /// Holds the text that a campaign's traffic has now to a new `keep`.
    pub fn limit_text(&self, campaign: &str, keep: Keep) {
        let sql = "UPDATE days SET text_until = opened_at + $2 WHERE text_until IS NOT NULL
            AND run_id IN (SELECT id FROM runs WHERE project = $3 AND campaign = $1 AND kind <> 'canary' AND kind = 'traffic')";
        self.execute(sql, args![campaign, lifetime(keep), self.project()]);
    }
}

impl Store {
    /// Deletes the text of the days whose time is up, in all projects.
    pub async fn expire_text(&self) -> Result<()> {
        let transaction = self.read().await?;
        let sql = "SELECT feed, day, run_id, project FROM days CROSS JOIN runs WHERE text_until <= $1 AND id = run_id";
        let read = |row: &Row| {
            Ok((row.get::<i64>("feed")?, row.get::<i64>("day")?, row.get("run_id")?, row.get("project")?))
        };
        let due = transaction.all(sql, args![transaction.now()], read).await?;
        drop(transaction);
        for (feed, day, run, project) in due {
            self.within(Scope::of(&project)).prune(run).await?;
            let transaction = self.write().await?;
            transaction
                .execute("UPDATE days SET text_until = NULL WHERE feed = $1 AND day = $2", args![feed, day]);
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Prunes the replays of days whose text is gone, and the runs that were made from those, in all projects.
    pub async fn expire_copies(&self) -> Result<()> {
        let transaction = self.read().await?;
        let sql = "WITH RECURSIVE copies (copy_id, copy_project) AS (
                SELECT replay.id, replay.project FROM runs AS replay JOIN runs AS source ON source.id = replay.source_id
                WHERE replay.kind = 'replay' AND source.kind = 'traffic' AND source.project = replay.project
                AND NOT EXISTS (SELECT 1 FROM days WHERE text_until IS NOT NULL AND run_id = source.id)
                UNION SELECT id, project FROM copies JOIN runs ON source_id = copy_id AND project = copy_project)
            SELECT runs.*, CASE WHEN EXISTS (SELECT 1 FROM trials WHERE run_id = id) THEN 1 ELSE 0 END AS has_trials
            FROM copies JOIN runs ON id = copy_id WHERE finished_at <= $1";
        let read = |row: &Row| Ok((read_run(row)?, row.get::<bool>("has_trials")?));
        let copies = transaction.all(sql, args![transaction.now() - GRACE_MS], read).await?;
        drop(transaction);
        for (run, has_trials) in copies {
            if has_trials || !run.progress.pruned {
                self.within(Scope::of(&run.project)).prune(run.id).await?;
            }
        }
        Ok(())
    }
}

pub(crate) fn lifetime(keep: Keep) -> Millis {
    match keep {
        Keep::Counts => 0,
        Keep::Text(time) => time.as_millis() as Millis,
    }
}
