//! Lines that have no time belong to no day. For alerts, those of one audit are one point, at the audit's own time.

use std::collections::BTreeMap;

use probity_domain::{Answer, Feed, Plan, Run, RunCell, TrialResult, short_hash};
use probity_recorder::Digester;
use probity_store::{Result, Store};

use crate::days::feed_of;

#[derive(Default)]
pub(crate) struct UntimedLines {
    /// By the schema's position.
    digesters: BTreeMap<usize, (Feed, Digester)>,
    /// Of all the lines, whatever their order.
    hash: i64,
}

impl UntimedLines {
    /// `hash` is of the line's id and answer.
    pub fn add(
        &mut self,
        plan: &Plan,
        audit: &Run,
        cell: &RunCell,
        line: (Option<&Answer>, &TrialResult),
        hash: i64,
    ) {
        let (_, digester) = self.digesters.entry(cell.progress.schema).or_insert_with(|| {
            let feed = feed_of(plan, cell);
            let digester = Digester::of_audit(&feed, audit.id);
            (feed, digester)
        });
        digester.add(cell, audit.started_at, line.0, line.1);
        let names = [&cell.label.model, &cell.label.prompt, &cell.label.revision].map(String::as_bytes);
        self.hash = self.hash.wrapping_add(hash ^ short_hash(&names));
    }

    /// The very lines that the campaign's last audit had are no new evidence.
    pub async fn queue(self, store: &Store, campaign: &str) -> Result<()> {
        if self.digesters.is_empty() {
            return Ok(());
        }
        let (transaction, subject) = (store.write().await?, short_hash(&[b"untimed", campaign.as_bytes()]));
        if transaction.detector_state(subject).await? != Some(self.hash) {
            transaction.save_detector_state(subject, &self.hash);
            for (feed, digester) in self.digesters.into_values() {
                transaction.queue_digests(&feed, vec![digester.finish()]);
            }
        }
        transaction.commit().await
    }
}
