//! 0.1.0 charted audited lines from the table `logged_days`. Each of its rows becomes a cell of an audited day, with
//! its hours. The answers stay in the audits, and the day names the last one that read it as its source.

use probity_domain::{CellLabel, DAY_MS, Feed, HOUR_MS, Outcome, Plan, RunId, RunKind};
use probity_recorder::{Batch, CellId};

use crate::{Result, Transaction, cells::read_label, row::Row, sql::args};

pub(super) async fn convert(transaction: &Transaction) -> Result<()> {
    let sql = "SELECT id FROM runs WHERE id IN (SELECT run_id FROM logged_days) ORDER BY started_at";
    for audit in transaction.all(sql, args![], |row| row.get("id")).await? {
        let Some(run) = transaction.run(audit).await? else { continue };
        let plan = transaction.plan_of(&run).await?;
        let sql = "SELECT series, day, model, schema_version, prompt_version, mode, revision
            FROM logged_days JOIN cells USING (run_id, cell) WHERE run_id = $1";
        let read = |row: &Row| Ok((row.get("series")?, row.get("day")?, read_label(row)?));
        for (series, day, label) in transaction.all(sql, args![audit], read).await? {
            convert_one(transaction, audit, &plan, series, day, &label).await?;
        }
    }
    transaction.run_script("DROP TABLE logged_days").await
}

async fn convert_one(
    transaction: &Transaction,
    audit: RunId,
    plan: &Plan,
    series: i64,
    number: i64,
    label: &CellLabel,
) -> Result<()> {
    let schema = plan.schemas.iter().position(|schema| schema.name == label.schema).unwrap_or(0);
    // As in 0.1.0, an audit's `require` does not judge its days.
    let plan = Plan { require: None, ..plan.of_feed(schema) };
    let feed = Feed { kind: RunKind::AuditedDay, plan, revision: label.revision.clone(), keep: None };
    let Some(mut day) = transaction.open_days(&feed, vec![number]).await?.pop() else { return Ok(()) };
    let position = day.open_cell(&feed, &label.model, &label.prompt);
    let (id, cell) = (CellId { run: day.run.id, cell: position as u32 }, &mut day.cells[position]);

    let sql = format!(
        "SELECT (time - $2) / {HOUR_MS} AS hour, outcome, CAST(SUM(counted) AS BIGINT) AS lines FROM logged
         WHERE series = $1 AND time >= $2 AND time < $3 GROUP BY 1, 2"
    );
    let read = |row: &Row| Ok((row.get("hour")?, row.get("outcome")?, row.get("lines")?));
    let totals: Vec<(i64, Outcome, u64)> =
        transaction.all(sql, args![series, number * DAY_MS, (number + 1) * DAY_MS], read).await?;
    let mut batch = Batch::default();
    for (hour, outcome, lines) in totals {
        let of_hour = batch.hours.entry((id, number * 24 + hour)).or_default();
        (0..lines).for_each(|_| {
            [&mut *of_hour, &mut cell.counts].into_iter().for_each(|counts| counts.add(outcome))
        });
    }
    transaction.save_hours(&batch);
    transaction.save_cells([(id.run, &*cell)].into_iter());
    day.settle();
    day.run.progress.seen_at = transaction.now();
    transaction.update_run(&day.run);
    transaction.execute("UPDATE runs SET source_id = $2 WHERE id = $1", args![id.run, audit]);
    transaction.supersede(&day.run.campaign, number, &[label]).await
}
