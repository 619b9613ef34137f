//! Files an audit's lines under the days when they were logged, where charts and alerts find them.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use futures_util::future::try_join_all;
use probity_domain::{DAY_MS, Feed, Plan, RunCell, RunId, RunKind, short_hash};
use probity_recorder::LoggedCall;
use probity_store::{LoggedLine, Result, Store, Transaction};

/// So many days are settled in one transaction, which keeps the write lock short.
const DAYS_AT_ONCE: usize = 8;

#[derive(Default)]
pub(crate) struct AuditedDays {
    /// By the schema's position.
    feeds: BTreeMap<usize, Feed>,
    /// By the cell's index.
    series: BTreeMap<u32, i64>,
    /// Each with its schema's position.
    unwritten: Vec<(usize, LoggedLine, LoggedCall)>,
    /// The audit's cells that have lines on each day.
    cells_by_day: BTreeMap<i64, BTreeSet<u32>>,
}

impl AuditedDays {
    /// `hash` is of the line's id, answer and case.
    pub fn add(&mut self, plan: &Plan, cell: &RunCell, call: LoggedCall, hash: i64) {
        let schema = cell.progress.schema;
        self.feeds.entry(schema).or_insert_with(|| feed_of(plan, cell));
        self.cells_by_day.entry(call.time.div_euclid(DAY_MS)).or_default().insert(cell.index);
        let series =
            *self.series.entry(cell.index).or_insert_with(|| LoggedLine::series(&plan.name, &cell.label));
        let line = LoggedLine { series, time: call.time, hash };
        self.unwritten.push((schema, line, call));
    }

    pub async fn write(&mut self, transaction: &Transaction, audit: RunId) -> Result<()> {
        let unwritten = mem::take(&mut self.unwritten);
        let lines = Vec::from_iter(unwritten.iter().map(|(_, line, call)| {
            let text = call.reply.as_ref().map_or(&[][..], |answer| &answer.text);
            (*line, short_hash(&[text]), call.result.outcome())
        }));
        let mut by_schema = BTreeMap::<_, Vec<_>>::new();
        for ((schema, _, call), is_new) in
            unwritten.into_iter().zip(transaction.add_logged(audit, &lines).await?)
        {
            by_schema.entry(schema).or_default().extend(is_new.then_some(call));
        }
        let writes =
            by_schema.into_iter().map(|(schema, calls)| transaction.record_days(&self.feeds[&schema], calls));
        try_join_all(Vec::from_iter(writes)).await.map(drop)
    }

    /// Call it once every line is written.
    pub async fn finish(&self, store: &Store, campaign: &str, cells: &[RunCell]) -> Result<()> {
        let labels =
            |of_day: &BTreeSet<u32>| Vec::from_iter(of_day.iter().map(|cell| &cells[*cell as usize].label));
        let days = Vec::from_iter(self.cells_by_day.iter().map(|(day, of_day)| (*day, labels(of_day))));
        for days in days.chunks(DAYS_AT_ONCE) {
            let transaction = store.write().await?;
            let steps = days.iter().map(|(day, labels)| transaction.supersede(campaign, *day, labels));
            try_join_all(Vec::from_iter(steps)).await?;
            transaction.commit().await?;
        }
        Ok(())
    }
}

pub(crate) fn feed_of(plan: &Plan, cell: &RunCell) -> Feed {
    Feed {
        kind: RunKind::AuditedDay,
        plan: plan.of_feed(cell.progress.schema),
        revision: cell.label.revision.clone(),
        keep: plan.keep,
    }
}
