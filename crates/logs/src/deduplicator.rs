//! Counts a call once, however often a log holds it.
//!
//! Exports overlap, a span's content may be in an event, and several instrumentations may watch one call. So
//! traced calls wait in a buffer, where `merge` joins the records of each. Of calls that have left the buffer,
//! only ids are remembered. On the way out, `models` puts each failure with the answers of its model.

mod call;
mod merge;
mod models;
mod recent;

use std::collections::VecDeque;

use call::{Call, Content, Period};
use models::Models;
use recent::Recent;

use crate::{
    Entry,
    item::{Identity, Item, Source, hash},
};

/// A full buffer is merged, and lets go of its oldest quarter.
const BUFFERED: usize = 1 << 16;
const BUFFERED_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Deduplicator {
    ready: VecDeque<Entry>,
    buffer: Vec<Call>,
    bytes: usize,
    /// The parent of each span, model call or not.
    parents: Recent<u64>,
    counted_spans: Recent<Source>,
    /// By a hash of the reply's id, with and without its text.
    counted_replies: Recent<Period>,
    models: Models,
    pub left_out: LeftOut,
}

/// The records of a log that gave no entry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LeftOut {
    /// They hold a call that another record holds too.
    pub repeats: u64,
    /// Spans, events and rows that are no model call.
    pub others: u64,
}

impl Deduplicator {
    pub fn add(&mut self, item: Item) {
        if let Item::Call(_, Identity { place, .. }) | Item::Step(place) = &item
            && let Some((span, parent)) = place.span.zip(place.parent)
        {
            self.parents.insert(span, parent);
        }
        let call = match item {
            Item::Step(_) => return self.left_out.others += 1,
            Item::Entry(entry) if self.buffer.is_empty() => return self.ready.push_back(entry),
            // It waits only to keep its place in the log.
            Item::Entry(entry) => Call::untraced(entry),
            Item::Call(entry, identity) => Call::new(entry, identity),
        };
        if self.was_counted(&call) {
            return self.left_out.repeats += 1;
        }
        self.bytes += call.entry.size();
        self.buffer.push(call);
        if self.buffer.len() >= BUFFERED || self.bytes >= BUFFERED_BYTES {
            self.release(|held| held.div_ceil(4));
        }
    }

    /// At the end of the log, nothing is left to wait for.
    pub fn finish(&mut self) {
        self.release(|held| held);
    }

    pub fn take(&mut self) -> Option<Entry> {
        self.ready.pop_front()
    }

    fn was_counted(&self, call: &Call) -> bool {
        let source = call.identity.place.span.and_then(|span| self.counted_spans.get(span));
        // Several events of a span that is no model call are several calls.
        let has_counted_span =
            source.is_some_and(|source| [source, call.identity.source] != [Source::Event; 2]);
        let has_counted_reply = call.identity.reply.is_some_and(|reply| {
            let counted = self.counted_replies.get(hash((reply, call.content.text())));
            counted.is_some_and(|period| reply.is_long || period.is_near(call.period()))
        });
        has_counted_span || has_counted_reply
    }

    fn release(&mut self, how_many: impl FnOnce(usize) -> usize) {
        let before = self.buffer.len();
        merge::merge(&mut self.buffer, &self.parents);
        self.left_out.repeats += (before - self.buffer.len()) as u64;
        self.buffer.iter().for_each(|call| self.models.foresee(call));
        let released: Vec<_> = self.buffer.drain(..how_many(self.buffer.len())).collect();
        self.bytes = self.buffer.iter().map(|call| call.entry.size()).sum();
        for call in released {
            self.remember(&call);
            self.ready.push_back(self.models.settle(call));
        }
    }

    /// A call without its answer is forgotten, so that a late record with the answer is not lost.
    fn remember(&mut self, call: &Call) {
        if call.content == Content::Missing {
            return;
        }
        for span in call.identity.place.span.iter().chain(&call.merged_spans) {
            self.counted_spans.insert(*span, call.identity.source);
        }
        if let Some(reply) = call.identity.reply.filter(|_| !call.has_common_reply_id) {
            for text in [call.content.text(), None] {
                self.counted_replies.insert(hash((reply, text)), call.period());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use probity_domain::Answer;

    use super::*;
    use crate::item::{Place, ReplyId};

    #[test]
    fn the_buffer_is_bounded_and_a_repeat_is_found_after_its_call_has_left_it() {
        let (mut deduplicator, mut taken, calls) = (Deduplicator::default(), 0, 2 * BUFFERED as u64);
        for (writer, number) in (0..2).flat_map(|writer| (0..calls).map(move |number| (writer, number))) {
            let place = Place { span: Some(2 * number + writer), parent: None };
            let reply = Some(ReplyId::of(&format!("{number:020}")));
            let identity = Identity { source: Source::Span, place, writer, reply, ..Identity::default() };
            deduplicator.add(Item::Call(Entry::of(1, Ok(Answer::of("a"))), identity));
            taken += std::iter::from_fn(|| deduplicator.take()).count() as u64;
            assert!(deduplicator.buffer.len() < BUFFERED);
        }
        deduplicator.finish();
        assert_eq!((taken + deduplicator.ready.len() as u64, deduplicator.left_out.repeats), (calls, calls));
    }
}
