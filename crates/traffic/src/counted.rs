//! The marks of the calls that have been counted, so that none counts twice.
//!
//! They are stored in buckets of the calls' own time, one row for each commit. This copy of the recent buckets reads
//! only the rows that other coordinators have added, so a call costs the database a few bytes and no look-up.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use probity_domain::{Millis, short_hash};
use probity_logs::Marks;
use probity_store::{CountedPiece, Result, Transaction};

const BUCKET_MS: Millis = 2 * Marks::SLACK_MS;
/// Calls that have no time are spread over so many buckets before 1970.
const TIMELESS_BUCKETS: u64 = 256;
const MAX_HASHES_HELD: usize = 1_000_000;
const MAX_BUCKETS_HELD: usize = 10_000;

#[derive(Default)]
pub(crate) struct Counted {
    buckets: HashMap<i64, Bucket>,
    /// By bucket, and by how long they are kept.
    unsaved: BTreeMap<(i64, Option<Millis>), Vec<u64>>,
}

#[derive(Default)]
struct Bucket {
    hashes: HashSet<u64>,
    last_piece: i64,
}

impl Counted {
    /// Call it under the write lock, for all calls that are to be added.
    pub async fn load(
        &mut self,
        transaction: &Transaction,
        calls: impl Iterator<Item = &Marks>,
    ) -> Result<()> {
        let wanted = BTreeSet::from_iter(calls.flat_map(buckets_of));
        let held: usize = self.buckets.values().map(|bucket| bucket.hashes.len()).sum();
        if held > MAX_HASHES_HELD || self.buckets.len() > MAX_BUCKETS_HELD {
            self.buckets.retain(|number, _| wanted.contains(number));
        }
        let known = Vec::from_iter(
            wanted.into_iter().map(|number| (number, self.buckets.entry(number).or_default().last_piece)),
        );
        for CountedPiece { bucket, piece, hashes } in transaction.counted_pieces(known.into_iter()).await? {
            let bucket = self.buckets.entry(bucket).or_default();
            bucket.hashes.extend(hashes);
            bucket.last_piece = bucket.last_piece.max(piece);
        }
        Ok(())
    }

    /// Returns whether the call is new to the campaign. It is then known for `memory`, or for ever.
    pub fn add(&mut self, campaign: &str, marks: &Marks, memory: Option<Millis>) -> bool {
        let (salt, near) = (short_hash(&[campaign.as_bytes()]).cast_unsigned(), buckets_of(marks));
        let held = near.map(|number| self.buckets.get(&number));
        if marks
            .were_counted(|hash| held.iter().flatten().any(|bucket| bucket.hashes.contains(&(hash ^ salt))))
        {
            return false;
        }
        let hashes = marks.stored.iter().map(|hash| hash ^ salt);
        self.buckets.entry(near[0]).or_default().hashes.extend(hashes.clone());
        self.unsaved.entry((near[0], memory)).or_default().extend(hashes);
        true
    }

    /// If the transaction then fails, this copy is wrong and must be dropped.
    pub fn save(&mut self, transaction: &Transaction) {
        for ((bucket, memory), hashes) in std::mem::take(&mut self.unsaved) {
            let last = &mut self.buckets.entry(bucket).or_default().last_piece;
            // By the clock, so that numbers go on rising after old pieces have been deleted.
            *last = transaction.now().max(*last + 1);
            let expires_at = memory.map(|memory| transaction.now() + memory);
            transaction.add_counted_piece(CountedPiece { bucket, piece: *last, hashes }, expires_at);
        }
    }
}

/// The call's own, and the neighbour in which another record of it could lie.
fn buckets_of(marks: &Marks) -> [i64; 2] {
    let Some(time) = marks.time else {
        return [-1 - (marks.stored.first().unwrap_or(&0) % TIMELESS_BUCKETS) as i64; 2];
    };
    let own = time / BUCKET_MS;
    [own, if time % BUCKET_MS < Marks::SLACK_MS { own - 1 } else { own + 1 }]
}
