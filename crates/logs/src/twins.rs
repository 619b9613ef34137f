//! Counts a call once where a log holds it twice: exports overlap, and a span's content may be in an event.

use std::{
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
    hash::{DefaultHasher, Hash, Hasher},
    mem,
};

use crate::Entry;

/// At least this many of the latest calls are remembered, and at most twice as many.
const REMEMBERED: usize = 400_000;
const MAX_WAITING: usize = 50_000;

/// An entry, and what tells its call from others.
pub struct Sighting {
    entry: Entry,
    call: Option<Call>,
    lacks_output: bool,
}

type Call = (u64, Source);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Source {
    Observation,
    Span,
    Event,
}

impl Sighting {
    pub fn of_call(entry: Entry, source: Source, trace: Option<String>, lacks_output: bool) -> Self {
        let call = entry.id.as_ref().map(|id| {
            let mut hasher = DefaultHasher::new();
            (trace, id).hash(&mut hasher);
            (hasher.finish(), source)
        });
        Self { entry, call, lacks_output }
    }
}

impl From<Entry> for Sighting {
    fn from(entry: Entry) -> Self {
        Self { entry, call: None, lacks_output: false }
    }
}

#[derive(Default)]
pub struct Twins {
    ready: VecDeque<Entry>,
    recent: HashSet<Call>,
    earlier: HashSet<Call>,
    /// Calls without an output, in their order, for which a later record may still bring one.
    waiting: BTreeMap<u64, (Call, Entry)>,
    turns: HashMap<Call, u64>,
    turn: u64,
}

impl Twins {
    pub fn add(&mut self, Sighting { entry, call, lacks_output }: Sighting) {
        let Some(call @ (id, source)) = call else { return self.ready.push_back(entry) };
        // Several events of one span are several calls.
        let twin = match source {
            Source::Observation => call,
            Source::Span => (id, Source::Event),
            Source::Event => (id, Source::Span),
        };
        if self.recent.contains(&twin) || self.earlier.contains(&twin) {
            return;
        }
        if let Some(turn) = self.turns.remove(&twin) {
            self.waiting.remove(&turn);
        }
        if lacks_output {
            return self.hold(call, entry);
        }
        if self.recent.len() == REMEMBERED {
            self.earlier = mem::take(&mut self.recent);
        }
        self.recent.insert(call);
        self.ready.push_back(entry);
    }

    /// Once the log has `ended`, nothing is left to wait for.
    pub fn take(&mut self, ended: bool) -> Option<Entry> {
        if self.ready.is_empty() && (ended || self.waiting.len() > MAX_WAITING) {
            let (_, (call, entry)) = self.waiting.pop_first()?;
            self.turns.remove(&call);
            return Some(entry);
        }
        self.ready.pop_front()
    }

    fn hold(&mut self, call: Call, entry: Entry) {
        self.turn += 1;
        self.turns.insert(call, self.turn);
        self.waiting.insert(self.turn, (call, entry));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_bounded_and_no_call_is_lost() {
        let (mut twins, mut taken, calls) = (Twins::default(), 0, 3 * REMEMBERED as u64);
        let entry = Entry::of(1, Ok(probity_domain::Answer::default()));
        for id in 0..calls {
            twins.add(Sighting {
                entry: entry.clone(),
                call: Some((id, Source::Span)),
                lacks_output: id % 20 == 0,
            });
            taken += u64::from(twins.take(false).is_some());
        }
        assert!(
            twins.recent.len() + twins.earlier.len() <= 2 * REMEMBERED && twins.turns.len() <= MAX_WAITING
        );
        assert_eq!(taken + std::iter::from_fn(|| twins.take(true)).count() as u64, calls);
    }
}
