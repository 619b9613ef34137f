//! The four ways in which records turn out to be of one call, from the surest to the least sure.

use std::{collections::HashMap, hash::Hash, iter};

use super::{
    call::{Call, Content, SLACK, differ},
    recent::Recent,
};
use crate::item::Source;

/// More records with one reply id come from a server that repeats its ids, or from a cache.
const MAX_RECORDS_OF_A_CALL: usize = 6;
/// A record is compared with this many neighbours, so that no log takes quadratic time.
const NEIGHBOURS: usize = 64;
const MAX_ANCESTORS: usize = 64;

/// Leaves one record of each call, in their order.
pub fn merge(calls: &mut Vec<Call>, parents: &Recent<u64>) {
    let mut merger = Merger { merged_into: vec![None; calls.len()], calls };
    merger.by_span();
    merger.by_nesting(parents);
    merger.by_reply_id();
    merger.by_timing();
    let mut merged_into = merger.merged_into.into_iter();
    calls.retain(|_| merged_into.next().flatten().is_none());
}

struct Merger<'a> {
    calls: &'a mut [Call],
    merged_into: Vec<Option<usize>>,
}

impl Merger<'_> {
    /// A record that was exported twice, or a span and the event that holds its content.
    fn by_span(&mut self) {
        for group in self.groups(|call| call.identity.place.span) {
            let Some(&kept) = group.iter().find(|position| !self.calls[**position].is_event()) else {
                continue;
            };
            let mut has_event = false;
            for position in group {
                let (call, other) = (&self.calls[kept], &self.calls[position]);
                let is_first_event = other.is_event() && !has_event;
                has_event |= other.is_event();
                if is_first_event
                    || other.identity.source == Source::Row
                    || !call.content.contradicts(other.content)
                {
                    self.join(kept, position);
                }
            }
        }
    }

    /// A wrapper around one call or several, such as a framework's span around that of an SDK. The inner
    /// records stay, since they are nearer to what the model sent, and each try has its own.
    fn by_nesting(&mut self, parents: &Recent<u64>) {
        let spans = self.live().filter(|position| !self.calls[*position].is_event());
        let by_span: HashMap<u64, usize> = spans
            .filter_map(|position| Some((self.calls[position].identity.place.span?, position)))
            .collect();
        let mut inner_calls = vec![Vec::new(); self.calls.len()];
        for position in self.live() {
            let call = &self.calls[position];
            let first = call.identity.place.parent;
            let mut ancestors = iter::successors(first, |span| parents.get(*span)).take(MAX_ANCESTORS);
            let outer = ancestors.find_map(|span| by_span.get(&span));
            // A span that is left open as the context becomes the parent of later calls.
            if let Some(&outer) = outer.filter(|outer| self.calls[**outer].period().overlaps(call.period())) {
                inner_calls[outer].push(position);
            }
        }
        for (outer, inner) in inner_calls.into_iter().enumerate() {
            let inner: Vec<_> = inner.into_iter().map(|position| self.survivor(position)).collect();
            let Some(kept) = self.wrapped_by(outer, &inner) else { continue };
            let prompt = self.calls[outer].entry.prompt.clone();
            for entry in inner {
                let own = &mut self.calls[entry].entry.prompt;
                *own = own.take().or_else(|| prompt.clone());
            }
            self.join(kept, outer);
        }
    }

    /// The inner call whose result the outer record repeats. `None` if that is a call of its own.
    fn wrapped_by(&self, outer: usize, inner: &[usize]) -> Option<usize> {
        let outer = &self.calls[outer];
        let latest = |fits: &dyn Fn(&Call) -> bool| {
            let fitting = inner.iter().copied().filter(|position| fits(&self.calls[*position]));
            fitting.max_by_key(|position| self.calls[*position].period().start)
        };
        let usage = |call: &Call| call.entry.answer.as_ref().ok()?.usage.map(|usage| usage.output);
        // A wrapper may log what its program made of the answer.
        let may_be_reworked = |call: &Call| {
            call.content != Content::Outage
                && outer.may_have_the_model_of(call)
                && !differ(outer.identity.reply, call.identity.reply)
                && !differ(usage(outer), usage(call))
        };
        match outer.content {
            Content::Text(_) => {
                latest(&|call| call.content == outer.content).or_else(|| latest(&may_be_reworked))
            }
            _ => latest(&|_| true),
        }
    }

    /// Two instrumentations of one call, which need not share a trace.
    fn by_reply_id(&mut self) {
        for mut group in self.groups(|call| call.identity.reply) {
            let mut texts = group.iter().filter_map(|position| self.calls[*position].content.text());
            let has_several_texts = texts.next().is_some_and(|first| texts.any(|text| text != first));
            let is_common = has_several_texts || group.len() > MAX_RECORDS_OF_A_CALL;
            for position in &group {
                let call = &mut self.calls[*position];
                call.has_common_reply_id |= is_common;
                // Otherwise the audit would think that its equal answers came from a cache.
                if has_several_texts && let Ok(answer) = &mut call.entry.answer {
                    answer.reply_id = None;
                }
            }
            group.sort_by_key(|position| self.calls[*position].period().start);
            self.join_neighbours(&group, |one, other| {
                let (period, has_one_writer) = (one.period(), one.shares_a_writer(other));
                let is_one_call = match one.has_common_reply_id {
                    true => !has_one_writer && period.overlaps(other.period()),
                    false if one.identity.reply.is_some_and(|reply| reply.is_long) => true,
                    false if has_one_writer => period.overlaps(other.period()),
                    false => period.is_near(other.period()),
                };
                is_one_call && !one.content.contradicts(other.content)
            });
        }
    }

    /// The same where there is no reply id, as for a call that failed: one span closely encloses the other.
    fn by_timing(&mut self) {
        let is_timed_span = |call: &Call| {
            call.identity.source == Source::Span && call.entry.time.is_some() && call.identity.end.is_some()
        };
        let mut spans: Vec<_> =
            self.live().filter(|position| is_timed_span(&self.calls[*position])).collect();
        spans.sort_by_key(|position| self.calls[*position].period().start);
        self.join_neighbours(&spans, |outer, inner| {
            let margins =
                [inner.period().start - outer.period().start, outer.period().end - inner.period().end];
            let has_same_input =
                outer.identity.input.is_some() && outer.identity.input == inner.identity.input;
            let contents_fit = match (outer.content.min(inner.content), outer.content.max(inner.content)) {
                (Content::Missing, Content::Outage) | (Content::Outage, Content::Text(_)) => false,
                (Content::Failure | Content::Text(_), Content::Text(_)) => has_same_input,
                _ => true,
            };
            margins.iter().all(|margin| (1..=SLACK).contains(margin))
                && contents_fit
                && !outer.content.contradicts(inner.content)
                && !outer.shares_a_writer(inner)
                && outer.may_have_the_model_of(inner)
                && !differ(outer.identity.reply, inner.identity.reply)
                && !differ(outer.identity.input, inner.identity.input)
        });
    }

    /// Merges each record into the nearest later one that is of the same call.
    fn join_neighbours(&mut self, sorted: &[usize], is_one_call: impl Fn(&Call, &Call) -> bool) {
        for (place, &earlier) in sorted.iter().enumerate() {
            let mut neighbours = sorted[place + 1..].iter().take(NEIGHBOURS);
            if let Some(&later) =
                neighbours.find(|later| is_one_call(&self.calls[earlier], &self.calls[**later]))
            {
                self.join(later, earlier);
            }
        }
    }

    fn join(&mut self, kept: usize, dropped: usize) {
        if let Ok([call, other]) = self.calls.get_disjoint_mut([kept, dropped]) {
            call.absorb(other);
            self.merged_into[dropped] = Some(kept);
        }
    }

    fn survivor(&self, mut position: usize) -> usize {
        while let Some(next) = self.merged_into[position] {
            position = next;
        }
        position
    }

    fn live(&self) -> impl Iterator<Item = usize> {
        (0..self.calls.len()).filter(|position| self.merged_into[*position].is_none())
    }

    /// The records that share their key with another.
    fn groups<K: Eq + Hash>(&self, key: impl Fn(&Call) -> Option<K>) -> Vec<Vec<usize>> {
        let mut groups = HashMap::<K, Vec<usize>>::new();
        for position in self.live() {
            if let Some(key) = key(&self.calls[position]) {
                groups.entry(key).or_default().push(position);
            }
        }
        groups.into_values().filter(|group| group.len() > 1).collect()
    }
}
