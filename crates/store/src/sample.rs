//! Draws trials evenly from some runs.

use probity_domain::{KeptSample, Millis, RunId};

use crate::{Result, Transaction, days::draw, row::Row, sql::args};

impl Transaction {
    /// Measured trials from `since` on, in the order of their [draws](KeptSample::draw), so that any number of the first
    /// are a fair sample. It ends at `limit`, from which on some outcome is no longer kept.
    pub async fn drawn_trials(
        &self,
        cells: &[(RunId, u32)],
        since: Millis,
        limit: u64,
        most: u32,
    ) -> Result<Vec<(RunId, u64)>> {
        let sql = format!(
            "WITH wanted (id, number) AS (VALUES {{rows}})
             SELECT run_id, trial FROM wanted CROSS JOIN trials
             WHERE run_id = id AND cell = number AND outcome <> 'unmeasured' AND time >= {since} AND {draw} < {limit}
             ORDER BY {draw} LIMIT {most}",
            draw = draw()
        );
        let keys = cells.iter().map(|(run, cell)| args![*run, *cell]).collect();
        let read = |row: &Row| Ok((row.get("run_id")?, row.get("trial")?));
        let mut trials: Vec<(RunId, u64)> = self.all_for_rows(&sql, keys, read).await?;
        // Many cells take several statements.
        trials.sort_by_key(|(run, trial)| KeptSample::draw(*run, *trial));
        trials.truncate(most as usize);
        Ok(trials)
    }
}
