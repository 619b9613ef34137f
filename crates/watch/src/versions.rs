//! What is known of a model as a whole: the versions that have answered for it, and whether it answers.

use std::collections::BTreeMap;

use probity_domain::text;
use probity_report::{CellReport, Report};
use serde::{Deserialize, Serialize};

const REMEMBERED: usize = 500;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ModelState {
    served: Vec<String>,
    fingerprints: Vec<String>,
    /// Fingerprints that a canary has asked a run to judge.
    suspected: Vec<String>,
    /// The last full run saw several fingerprints.
    rotating: bool,
    failing: bool,
    canary_stopped: bool,
}

pub(crate) struct Sighting {
    pub news: Option<String>,
    pub wants_run: bool,
}

impl ModelState {
    /// The first sighting is the baseline. Where a provider rotates among fingerprints, new ones are news
    /// only once they give most of a full run's answers, and not if each answer has its own.
    pub fn sight(&mut self, cells: &[&CellReport], is_canary: bool) -> Sighting {
        let (mut served, mut fingerprints) = (BTreeMap::new(), BTreeMap::new());
        for seen in cells.iter().flat_map(|cell| &cell.served) {
            for (counts, name) in [(&mut served, &seen.model), (&mut fingerprints, &seen.fingerprint)] {
                name.iter().for_each(|name| *counts.entry(name.clone()).or_insert(0) += seen.count);
            }
        }
        let unknown = |seen: &BTreeMap<String, u64>, known: &[String]| -> Vec<String> {
            seen.keys().filter(|name| !known.contains(name)).cloned().collect()
        };
        let (new_models, mut new_prints) =
            (unknown(&served, &self.served), unknown(&fingerprints, &self.fingerprints));
        let (answers, new_answers) = (
            fingerprints.values().sum::<u64>(),
            new_prints.iter().map(|print| fingerprints[print]).sum::<u64>(),
        );
        let is_noise = answers >= 4 && fingerprints.len() as u64 * 2 > answers;
        let prints_count = !self.rotating || !is_canary && !is_noise && new_answers * 2 > answers;
        let news = match (self.served.last(), self.fingerprints.last()) {
            (Some(old), _) if !new_models.is_empty() => {
                Some(format!("is now served by {}, not {old}.", listed(&new_models)))
            }
            (_, Some(old)) if !new_prints.is_empty() && prints_count => {
                Some(format!("has the new fingerprint {}, after {old}.", listed(&new_prints)))
            }
            _ => None,
        };
        let mut wants_run = news.is_some();
        if is_canary && self.rotating && news.is_none() {
            new_prints.retain(|print| !self.suspected.contains(print));
            // Suspicions that a run has not borne out twice over are a provider's habit.
            wants_run = !new_prints.is_empty() && self.suspected.len() < 2;
            keep(&mut self.suspected, std::mem::take(&mut new_prints));
        } else if !is_canary && answers > 0 {
            self.rotating = fingerprints.len() > 1;
            self.suspected.retain(|print| !fingerprints.contains_key(print));
        }
        if is_canary {
            // One call cannot tell an outage from a mishap, so a full run judges both its start and its end.
            let stopped = cells.iter().any(|cell| cell.stopped.is_some());
            wants_run |=
                std::mem::replace(&mut self.canary_stopped, stopped) != stopped && stopped != self.failing;
        }
        keep(&mut self.served, new_models);
        keep(&mut self.fingerprints, new_prints);
        Sighting { news, wants_run }
    }

    /// Why the model cannot be measured, when that begins.
    pub fn outage(&mut self, report: &Report, cells: &[&CellReport]) -> Option<String> {
        let cause = cells.iter().filter(|cell| !cell.whole).find_map(|cell| {
            let unmeasured =
                cell.unmeasured_by.first().filter(|_| report.cut_short.is_none()).map(|fault| &fault.example);
            cell.stopped.as_ref().map(|fault| &fault.message).or(unmeasured)
        });
        let began = cause.is_some() && !self.failing;
        self.failing = cause.is_some() || self.failing && cells.iter().any(|cell| !cell.whole);
        cause
            .filter(|_| began)
            .map(|cause| format!("cannot be measured, which says nothing of its answers: {cause}"))
    }
}

fn listed(names: &[String]) -> String {
    text::one_line(&names.join(", "), 200)
}

fn keep(known: &mut Vec<String>, new: Vec<String>) {
    known.extend(new);
    known.drain(..known.len().saturating_sub(REMEMBERED));
}
