//! All that is remembered of a campaign's traffic, or of its audits: which series a call belongs to, and which series
//! has taken over from which.

use std::collections::{BTreeMap, BTreeSet};

use probity_domain::{Block, DAY_MS, Digest, RunKind, short_hash};
use probity_store::Queue;
use serde::{Deserialize, Serialize};

use super::{
    findings::{self, Finding, Raised},
    hour_of, judged_time,
    providers::{self, Provider},
    series::Series,
};

/// Beyond this many, the series that has been silent longest is forgotten.
const MAX_SERIES: usize = 300;
const REMEMBERED_FINDINGS: usize = 500;
/// A new model may turn out to have replaced another for this long.
const NEW_FOR_MS: i64 = 14 * DAY_MS;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Detectors {
    series: BTreeMap<i64, Series>,
    /// For each model that replaced another, the series that it carries on.
    successors: BTreeMap<i64, i64>,
    /// By [family](providers::family). They outlive an edit of the contract.
    providers: BTreeMap<String, Provider>,
    /// What audits have found, so that grading the same lines by another contract does not raise it again.
    audited: Vec<Audited>,
    #[serde(skip)]
    changed: BTreeSet<i64>,
    #[serde(skip)]
    findings: Vec<Finding>,
}

#[derive(Serialize, Deserialize)]
struct Audited {
    feed: i64,
    /// Of the event's type, model and prompt.
    subject: i64,
    hour: i64,
}

impl Audited {
    fn repeats(&self, known: &Self) -> bool {
        self.subject == known.subject && self.feed != known.feed && self.hour.abs_diff(known.hour) <= 24
    }
}

impl Detectors {
    pub fn add(&mut self, digests: &[Digest]) {
        let blocks = digests.iter().flat_map(|digest| digest.blocks.iter().map(move |block| (digest, block)));
        let mut blocks = Vec::from_iter(blocks.filter(|(_, block)| block.sample.trials > 0));
        blocks.sort_by_key(|(_, block)| block.first);
        blocks.into_iter().for_each(|(digest, block)| self.add_block(digest, block));
    }

    fn add_block(&mut self, digest: &Digest, block: &Block) {
        let Some(cell) = digest.cells.get(&block.cell) else { return };
        let (family, feed) = (
            providers::family(cell.requested_model.as_ref().unwrap_or(&cell.model)),
            digest.feed.to_le_bytes(),
        );
        let own =
            short_hash(&[&feed, &[u8::from(digest.is_timed)], family.as_bytes(), cell.prompt.as_bytes()]);
        let hour = hour_of(judged_time(digest, block.first));
        let id = self.series_of(own);
        if self.series.get_mut(&id).is_some_and(|series| series.close_hours_before(hour)) {
            self.judge(id);
        }
        // It may have turned out to be a successor.
        let id = self.series_of(own);
        let series = self.series.entry(id).or_insert_with(|| Series::new(digest, block, cell, &family));
        series.add(digest, block, &cell.model);
        self.changed.insert(id);
        let provider = self.providers.entry(family.clone()).or_default();
        provider.add(digest, block);
        self.findings.extend(provider.news(&cell.model, &family));
    }

    fn series_of(&self, own: i64) -> i64 {
        self.successors.get(&own).copied().unwrap_or(own)
    }

    fn judge(&mut self, id: i64) {
        let id = self.join_predecessor(id).unwrap_or(id);
        if let Some(series) = self.series.get_mut(&id) {
            series.judge(id, &mut self.findings);
        }
    }

    /// Where a model has replaced another, one series holds both, so that a fall between them shows. Returns it.
    fn join_predecessor(&mut self, id: i64) -> Option<i64> {
        let new = self.series.get(&id).filter(|new| new.last - new.first < NEW_FOR_MS)?;
        let replaced = self.series.iter().filter(|(_, old)| new.has_replaced(old));
        let old_id = *replaced.max_by_key(|(_, old)| old.last)?.0;
        let new = self.series.remove(&id)?;
        let old = self.series.get_mut(&old_id)?;
        // Where the requests are known to differ, it is the app that has changed.
        if !new.is_named_by_request && providers::are_versions(&old.model, &new.model) {
            let provider = self.providers.entry(new.family.clone()).or_default();
            self.findings.extend(provider.succeeds(&old.model, &new.model, new.origin));
        }
        old.carry_on_with(&new);
        self.successors.values_mut().filter(|series| **series == id).for_each(|series| *series = old_id);
        self.successors.insert(id, old_id);
        Some(old_id)
    }

    /// Judges the newest hours as they stand, and returns what the whole review has found, oldest first.
    pub fn conclude(&mut self, queue: &Queue) -> Vec<Raised> {
        std::mem::take(&mut self.changed).into_iter().for_each(|id| self.judge(id));
        let mut findings = std::mem::take(&mut self.findings);
        if queue.kind == RunKind::AuditedDay {
            let is_known = |found: Audited| self.audited.iter().any(|known| found.repeats(known));
            findings.retain(|finding| !self.as_audited(finding).is_some_and(is_known));
            let found = Vec::from_iter(findings.iter().filter_map(|finding| self.as_audited(finding)));
            self.audited.extend(found);
            self.audited.drain(..self.audited.len().saturating_sub(REMEMBERED_FINDINGS));
        }
        let newest = self.series.values().map(|series| series.last).max().unwrap_or_default();
        self.forget_oldest();
        findings::raise(findings, hour_of(newest))
    }

    fn as_audited(&self, finding: &Finding) -> Option<Audited> {
        let series = self.series.get(&finding.series?).filter(|_| finding.origin.audited_at.is_none())?;
        let subject = short_hash(&[finding.kind.name(), &finding.model, &series.prompt].map(str::as_bytes));
        Some(Audited { feed: series.feed, subject, hour: finding.origin.hour })
    }

    fn forget_oldest(&mut self) {
        let mut by_age = Vec::from_iter(self.series.iter().map(|(id, series)| (series.last, *id)));
        by_age.sort_unstable();
        for (_, id) in &by_age[..by_age.len().saturating_sub(MAX_SERIES)] {
            self.series.remove(id);
        }
        self.successors.retain(|_, id| self.series.contains_key(id));
        if self.providers.len() > MAX_SERIES {
            let used = BTreeSet::from_iter(self.series.values().map(|series| &series.family));
            self.providers.retain(|family, _| used.contains(family));
        }
    }
}
