//! Writes production calls to the runs of their days, and keeps each day's size bounded.

use std::collections::{BTreeMap, HashMap};

use futures_util::future::try_join_all;
use probity_domain::{DAY_MS, Feed, Keep, KeptSample, Millis, Run, RunId};
use probity_recorder::{Batch, Day, LoggedCall};

use crate::{
    Result, Transaction,
    retention::lifetime,
    row::Row,
    runs::read_run,
    sql::{args, columns},
};

/// Answers with keys that are data have no end of shapes, null fields and failures. After every so many calls, a day
/// keeps only the commonest of each kind in each cell.
const CALLS_BETWEEN_TRIMS: u64 = 5_000;
const TALLIES_KEPT: u64 = 500;

impl Transaction {
    /// Counts each call, so the caller must have taken out any that was counted before. Returns the days' runs.
    pub async fn record_days(&self, feed: &Feed, calls: Vec<LoggedCall>) -> Result<Vec<Run>> {
        let mut by_day = BTreeMap::<_, Vec<_>>::new();
        calls.into_iter().for_each(|call| by_day.entry(call.time.div_euclid(DAY_MS)).or_default().push(call));
        let mut days = self.open_days(feed, by_day.keys().copied().collect()).await?;
        let (mut batch, mut changed, mut grown) = (Batch::default(), Vec::new(), Vec::new());
        for (day, calls) in days.iter_mut().zip(by_day.into_values()) {
            let (sample, counted) = (day.kept_sample(), day.calls());
            let cells = day.add(feed, calls, &mut batch);
            changed.extend(cells.into_iter().map(|cell| (day.run.id, day.cells[cell].clone())));
            day.run.progress.seen_at = self.now();
            self.update_run(&day.run);
            if day.kept_sample() != sample {
                self.thin_sample(day.run.id, day.kept_sample());
            }
            if day.calls() / CALLS_BETWEEN_TRIMS > counted / CALLS_BETWEEN_TRIMS {
                grown.push(day.run.id);
            }
        }
        self.save_cells(changed.iter().map(|(run, cell)| (*run, cell)));
        self.queue_digests(feed, std::mem::take(&mut batch.digests));
        self.save_batch(batch).await?;
        grown.into_iter().for_each(|run| self.trim_tallies(run));
        Ok(days.into_iter().map(|day| day.run).collect())
    }

    /// In the order of `numbers`. Those that are new are stored, with no cells.
    pub(crate) async fn open_days(&self, feed: &Feed, numbers: Vec<i64>) -> Result<Vec<Day>> {
        let (key, now) = (self.project().salted(feed.key()), self.now());
        let sql = "WITH wanted (of_feed, number) AS (VALUES {rows})
            SELECT runs.*, day, text_until FROM wanted CROSS JOIN days CROSS JOIN runs
            WHERE feed = of_feed AND day = number AND id = run_id";
        let read = |row: &Row| Ok((row.get("day")?, (read_run(row)?, row.optional("text_until")?)));
        let keys = numbers.iter().map(|day| args![key, *day]).collect();
        let mut stored: HashMap<i64, (Run, Option<Millis>)> =
            self.all_for_rows(sql, keys, read).await?.into_iter().collect();
        let ids = Vec::from_iter((stored.len()..numbers.len()).map(|_| self.new_run_id()));
        let runs = stored.values().map(|(run, _)| run.id).collect();
        let (mut ids, mut cells) = futures_util::try_join!(try_join_all(ids), self.cells_of(runs))?;
        let plan = if ids.is_empty() { String::new() } else { self.save_plan(&feed.plan) };

        let mut days = Vec::new();
        for number in numbers {
            let (mut day, text_until) = match stored.remove(&number) {
                Some((run, until)) => (Day { cells: cells.remove(&run.id).unwrap_or_default(), run }, until),
                None => {
                    let day = Day::empty(
                        ids.pop().unwrap_or(RunId(0)),
                        self.project().clone(),
                        feed,
                        plan.clone(),
                        number,
                    );
                    let until = feed.keep.map(|keep| now + lifetime(keep));
                    let row = columns! { feed: key, day: number, run_id: day.run.id, opened_at: now, text_until: until };
                    self.insert("days", [row], "");
                    self.insert_run(&day.run, &[]);
                    (day, until)
                }
            };
            day.run.progress.pruned |=
                feed.keep == Some(Keep::Counts) || text_until.is_some_and(|end| end <= now);
            if std::mem::replace(&mut day.run.outline.require, feed.plan.require) != feed.plan.require {
                self.execute(
                    "UPDATE runs SET require = $2 WHERE id = $1",
                    args![day.run.id, feed.plan.require],
                );
            }
            days.push(day);
        }
        Ok(days)
    }

    fn thin_sample(&self, run: RunId, sample: KeptSample) {
        let dropped = format!(
            "SELECT trial FROM trials WHERE run_id = $1
             AND {} >= CASE WHEN outcome IN ('passed', 'unmeasured') THEN $2 ELSE $3 END",
            draw()
        );
        for table in ["calls", "trial_reasons", "trials"] {
            let sql = format!("DELETE FROM {table} WHERE run_id = $1 AND trial IN ({dropped})");
            self.execute(sql, args![run, sample.others, sample.failed]);
        }
    }

    fn trim_tallies(&self, run: RunId) {
        const KEY: &str = "cell, kind, gate, name, path, fingerprint, number";
        let rare = format!(
            "SELECT {KEY} FROM (
                SELECT {KEY}, ROW_NUMBER() OVER (PARTITION BY cell, kind ORDER BY total DESC, example_trial) AS place
                FROM tallies WHERE run_id = $1 AND kind IN ('shape', 'null', 'failure', 'served')) AS ranked
            WHERE place > {TALLIES_KEPT}"
        );
        for table in ["hour_tallies", "tallies"] {
            self.execute(
                format!("DELETE FROM {table} WHERE run_id = $1 AND ({KEY}) IN ({rare})"),
                args![run],
            );
        }
    }
}

/// [`KeptSample::draw`] for a row of `trials`.
pub(crate) fn draw() -> String {
    format!("(trial * {} + run_id) % {}", KeptSample::STRIDE, KeptSample::DRAWS)
}
