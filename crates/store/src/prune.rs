//! Deletes old runs' trials and calls. Reports and charts read counts, which stay.

use futures_util::future::try_join_all;
use probity_domain::{Millis, Run, RunId, RunKind, ShapeExample, Status};

use crate::{
    Result, Store, Transaction,
    row::Row,
    runs::read_run,
    sql::{args, json},
};

/// So many go in one transaction, so that running campaigns never wait long for the write lock.
const TRIALS_AT_ONCE: u64 = 2_000;
const SHAPES_AT_ONCE: usize = 1_000;
/// Of each cell. With many optional fields every answer has a shape of its own, as large as the answer.
const SHAPES_KEPT: u64 = 500;

impl Store {
    /// Runs that ended before `time` and still have trials, with how many.
    pub async fn prunable(&self, time: Millis) -> Result<Vec<(RunId, u64)>> {
        let sql = "SELECT run_id, COUNT(*) AS trials FROM runs JOIN trials ON run_id = id WHERE project = $2 AND finished_at < $1 GROUP BY run_id";
        self.read()
            .await?
            .all(sql, args![time, &self.scope.project], |row| Ok((row.get("run_id")?, row.get("trials")?)))
            .await
    }

    /// Leaves alone a run that has been resumed since. One that is cut short is prunable again.
    pub async fn prune(&self, id: RunId) -> Result<()> {
        let transaction = self.write().await?;
        let Some(mut run) = transaction.run(id).await?.filter(|run| run.status != Status::Running) else {
            return Ok(());
        };
        // From here on it cannot be resumed, so its rows stay as they are read.
        run.progress.pruned = true;
        transaction.update_run(&run);
        transaction.commit().await?;
        self.prune_shapes(id).await?;
        loop {
            let transaction = self.write().await?;
            let sql = "SELECT trial FROM trials WHERE run_id = $1 ORDER BY trial LIMIT 1 OFFSET $2";
            let rest: Option<u64> =
                transaction.all(sql, args![id, TRIALS_AT_ONCE], |row| row.get("trial")).await?.pop();
            for table in ["calls", "trials"] {
                let sql = format!("DELETE FROM {table} WHERE run_id = $1 AND trial < $2");
                transaction.execute(sql, args![id, rest.unwrap_or(u64::MAX)]);
            }
            if rest.is_none() {
                for table in [
                    "trial_reasons",
                    "replies",
                    "queue",
                    "labelled_answers",
                    "disputes",
                    "squares",
                    "lost_calls",
                ] {
                    transaction.execute(format!("DELETE FROM {table} WHERE run_id = $1"), args![id]);
                }
                transaction
                    .execute("DELETE FROM tallies WHERE run_id = $1 AND kind = 'wrong_value'", args![id]);
                transaction.execute(
                    "UPDATE tallies SET example = '' WHERE run_id = $1 AND kind <> 'shape'",
                    args![id],
                );
                if run.kind == RunKind::Replay {
                    transaction.prune_sample(&run).await?;
                }
                return transaction.commit().await;
            }
            transaction.commit().await?;
        }
    }

    /// Deletes the rare shapes. The example of each other one keeps its shape, and loses the answer that it quotes.
    async fn prune_shapes(&self, id: RunId) -> Result<()> {
        let sql =
            "SELECT cell, number, ROW_NUMBER() OVER (PARTITION BY cell ORDER BY total DESC, number) AS place
                   FROM tallies WHERE run_id = $1 AND kind = 'shape'";
        let read =
            |row: &Row| Ok((row.get::<u32>("cell")?, row.get::<i64>("number")?, row.get::<u64>("place")?));
        let shapes = self.read().await?.all(sql, args![id], read).await?;
        for shapes in shapes.chunks(SHAPES_AT_ONCE) {
            let transaction = self.write().await?;
            let pruning = shapes
                .iter()
                .map(|&(cell, hash, place)| transaction.prune_shape(id, cell, hash, place <= SHAPES_KEPT));
            try_join_all(pruning).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}

impl Transaction {
    /// A replay's cases are production's text. They stay while a repeat of the run needs them.
    async fn prune_sample(&self, replay: &Run) -> Result<()> {
        let sql =
            "SELECT * FROM runs WHERE project = $3 AND campaign = $1 AND kind <> 'canary' AND plan_id = $2";
        let repeats = self.all(sql, args![&replay.campaign, &replay.plan, self.project()], read_run).await?;
        if repeats.iter().all(|run| run.progress.pruned) {
            let set = self.plan_of(replay).await?.cases.id;
            for sql in [
                "DELETE FROM contents WHERE project = $2 AND hash IN (SELECT content FROM cases WHERE project = $2 AND set_id = $1)",
                "DELETE FROM cases WHERE project = $2 AND set_id = $1",
                "DELETE FROM case_sets WHERE project = $2 AND id = $1",
            ] {
                self.execute(sql, args![&set, self.project()]);
            }
            self.release_files(&set);
        }
        Ok(())
    }

    async fn prune_shape(&self, run: RunId, cell: u32, hash: i64, is_kept: bool) -> Result<()> {
        const SHAPE: &str =
            "run_id = $1 AND cell = $2 AND kind = 'shape' AND gate = '' AND name = '' AND path = ''
                             AND fingerprint = '' AND number = $3";
        if is_kept {
            let row = self
                .one(format!("SELECT example FROM tallies WHERE {SHAPE}"), args![run, cell, hash])
                .await?;
            let blanked = json(&ShapeExample { text: String::new(), ..row.json("example")? });
            self.execute(
                format!("UPDATE tallies SET example = $4 WHERE {SHAPE}"),
                args![run, cell, hash, blanked],
            );
        } else {
            self.execute(format!("DELETE FROM tallies WHERE {SHAPE}"), args![run, cell, hash]);
        }
        Ok(())
    }
}
