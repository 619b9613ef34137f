//! Notices that an applied campaign's traffic has stopped. A silence is counted from the last arrival, by the
//! database's clock, and only while a server was there to hear.

use std::collections::BTreeMap;

use probity_domain::{Digest, EventKind, Millis, short_hash, text, timestamp};
use probity_stats::Rhythm;
use probity_store::{Queue, Result, Store, Transaction};
use serde::{Deserialize, Serialize};

use super::{
    findings::{Finding, Origin},
    hour_of, judged_time,
};

const CHECK_EVERY_MS: Millis = 60_000;
/// A check that comes later than this shows that no server was running.
const LATEST_CHECK_MS: Millis = 180_000;
/// Arrivals this close together may be one upload.
const UPLOAD_MS: Millis = 600_000;

/// The calls of one review.
#[derive(Default)]
pub(super) struct Arrivals {
    by_hour: BTreeMap<i64, u64>,
    /// When the first and the last came.
    span: Option<(Millis, Millis)>,
    /// The age of the oldest on arrival.
    delay: Millis,
    latest: Option<LatestCall>,
}

#[derive(Serialize, Deserialize)]
struct LatestCall {
    time: Millis,
    model: String,
    origin: Origin,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Listener {
    rhythm: Rhythm,
    latest: Option<LatestCall>,
    arrived: Millis,
    /// The last arrival, or else the end of a pause or of downtime.
    silent_since: Millis,
    is_reported: bool,
    /// How old calls have lately been on arrival, and when. A log that is uploaded daily is silent for a day.
    delay: Millis,
    delayed_at: Millis,
    /// The plan that the campaign had at the last arrival.
    plan: Option<String>,
}

impl Arrivals {
    pub fn add(&mut self, digest: &Digest) {
        let (first, last) = self.span.unwrap_or((digest.arrived, digest.arrived));
        self.span = Some((first.min(digest.arrived), last.max(digest.arrived)));
        for block in &digest.blocks {
            let time = judged_time(digest, block.last);
            *self.by_hour.entry(hour_of(time)).or_default() += block.calls;
            self.delay = self.delay.max(digest.arrived - block.first);
            if let Some(cell) = digest.cells.get(&block.cell)
                && self.latest.as_ref().is_none_or(|latest| time > latest.time)
            {
                self.latest =
                    Some(LatestCall { time, model: cell.model.clone(), origin: Origin::of(digest, block) });
            }
        }
    }
}

pub(super) async fn note(transaction: &Transaction, queue: &Queue, arrivals: Arrivals) -> Result<()> {
    let Some((first, last)) = arrivals.span else { return Ok(()) };
    let (listener, applied) = futures_util::try_join!(
        transaction.detector_state(subject(queue)),
        transaction.applied(&queue.campaign)
    )?;
    let mut listener: Listener = listener.unwrap_or_default();
    arrivals.by_hour.into_iter().for_each(|(hour, calls)| listener.rhythm.add(hour, calls));
    if listener.latest.is_some() && !listener.is_reported {
        listener.rhythm.note_pause(first - listener.silent_since);
    }
    if arrivals.delay >= listener.delay || last - listener.delayed_at > UPLOAD_MS {
        (listener.delay, listener.delayed_at) = (arrivals.delay, last);
    }
    listener.latest = listener.latest.into_iter().chain(arrivals.latest).max_by_key(|call| call.time);
    listener.arrived = last;
    listener.silent_since = last;
    listener.is_reported = false;
    listener.plan = applied.map(|applied| applied.plan);
    transaction.save_detector_state(subject(queue), &listener);
    transaction.schedule_check(queue, listener.plan.as_ref().map(|_| transaction.now() + CHECK_EVERY_MS));
    Ok(())
}

pub(super) async fn check(store: &Store, id: i64) -> Result<()> {
    let transaction = store.write().await?;
    let now = transaction.now();
    let is_due =
        |queue: &Queue| queue.queued == queue.reviewed && queue.check_at.is_some_and(|time| time <= now);
    let Some(queue) = transaction.queue(id).await?.filter(is_due) else { return Ok(()) };
    let (listener, applied) = futures_util::try_join!(
        transaction.detector_state(subject(&queue)),
        transaction.applied(&queue.campaign)
    )?;
    let mut listener: Listener = listener.unwrap_or_default();
    // An edit may have sent the calls elsewhere on purpose, so the campaign is watched again from its next call.
    let applied = applied.filter(|applied| listener.plan.as_ref() == Some(&applied.plan));
    let was_down = queue.check_at.is_some_and(|time| now - time > LATEST_CHECK_MS);
    if was_down || applied.as_ref().is_some_and(|applied| applied.timing.paused) {
        listener.silent_since = now;
        transaction.save_detector_state(subject(&queue), &listener);
    } else if let Some(finding) = listener.stop(now).filter(|_| applied.is_some()) {
        crate::raise(&transaction, &finding.event(&queue, now));
        listener.is_reported = true;
        transaction.save_detector_state(subject(&queue), &listener);
    }
    let goes_on = applied.is_some() && !listener.is_reported && now - listener.arrived < Rhythm::MEMORY_MS;
    transaction.schedule_check(&queue, goes_on.then_some(now + CHECK_EVERY_MS));
    transaction.commit().await
}

impl Listener {
    fn stop(&self, now: Millis) -> Option<Finding> {
        let latest = self.latest.as_ref().filter(|_| now - self.silent_since > 2 * self.delay)?;
        let missed = self.rhythm.missed_calls(self.silent_since, now)?;
        let words = format!(
            "no call has arrived since {}. Usually {} or more would have.",
            timestamp(self.arrived).strftime(crate::TIME),
            text::thousands(missed)
        );
        Some(Finding::general(EventKind::TrafficStopped, &latest.model, words, latest.origin))
    }
}

fn subject(queue: &Queue) -> i64 {
    short_hash(&[b"listener", &queue.id.to_le_bytes()])
}
