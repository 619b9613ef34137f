//! Counts a call once, however often a log holds it.
//!
//! Exports overlap, a span's content may be in an event, and several instrumentations may watch one call. So
//! traced calls wait in a buffer, where `merge` joins the records of each. Of calls that have left the buffer,
//! only ids are remembered. On the way out, `models` puts each failure with the answers of its model.

mod call;
mod marks;
mod merge;
mod models;
mod recent;
mod turns;

use std::collections::{HashMap, VecDeque};

use call::{Call, Content, Period};
use recent::Recent;
use turns::Turns;

use crate::{
    Entry, Marks,
    entry::size_of_value,
    item::{Identity, Item, Source, hash},
};

pub use models::{Models, plain_name};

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
    pub models: Models,
    turns: Turns,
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
    pub fn knowing(models: Models) -> Self {
        Self { models, ..Self::default() }
    }
    pub fn add(&mut self, item: Item) {
        if let Item::Call(_, Identity { place, .. }) | Item::Step(place) = &item
            && let Some((span, parent)) = place.span.zip(place.parent)
        {
            self.parents.insert(span, parent);
        }
        let call = match item {
            Item::Step(_) => return self.left_out.others += 1,
            Item::Turn(place, turn) => {
                self.bytes += size_of_value(&turn.message);
                if let Some(span) = place.span {
                    self.turns.add(span, turn);
                }
                return self.left_out.others += 1;
            }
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
        if self.buffer.len() >= BUFFERED {
            self.release(|sizes| sizes.len().div_ceil(4));
        } else if self.bytes >= BUFFERED_BYTES {
            self.release(a_quarter_of_the_bytes);
        }
    }

    /// At the end of the log, nothing is left to wait for.
    pub fn finish(&mut self) {
        self.release(<[usize]>::len);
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

    /// `how_many` is given the size of each call in the buffer.
    fn release(&mut self, how_many: impl FnOnce(&[usize]) -> usize) {
        let before = self.buffer.len();
        merge::merge(&mut self.buffer, &self.parents);
        self.left_out.repeats += (before - self.buffer.len()) as u64;
        self.buffer.iter().for_each(|call| self.models.foresee(call));
        let size = |call: &Call| call.entry.size() + self.turns.bytes_of(call.identity.place.span);
        let sizes = Vec::from_iter(self.buffer.iter().map(size));
        let mut calls_of_span = HashMap::<u64, usize>::new();
        for span in
            self.buffer.iter().filter(|call| call.is_event()).filter_map(|call| call.identity.place.span)
        {
            *calls_of_span.entry(span).or_default() += 1;
        }
        let released: Vec<_> = self.buffer.drain(..how_many(&sizes)).collect();
        self.bytes = sizes[released.len()..].iter().sum();
        for mut call in released {
            // Under a span with the events of several calls, nothing says whose a message is.
            let is_own = |span: &&u64| calls_of_span.get(span).is_none_or(|calls| *calls == 1);
            let mut spans = call.identity.place.span.iter().chain(&call.merged_spans).filter(is_own);
            if let Some(turns) = spans.find_map(|span| self.turns.take(*span)) {
                call.entry = call.entry.with_turns(turns);
            }
            self.remember(&call);
            let mut call = self.models.settle(call);
            call.entry.marks = Marks::of(&call).map(Box::new);
            self.ready.push_back(call.entry);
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

/// The oldest calls that hold it. Calls that still wait for their content hold little, and so stay.
fn a_quarter_of_the_bytes(sizes: &[usize]) -> usize {
    let mut left = sizes.iter().sum::<usize>() / 4;
    let is_enough = |size: &usize| {
        left = left.saturating_sub(*size);
        left == 0
    };
    sizes.iter().position(is_enough).map_or(0, |last| last + 1)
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
            let place = Place { span: Some(2 * number + writer), ..Place::default() };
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
