//! Reads `03/04/2026` as the log's other dates show: after `03/13/2026`, the month comes first.

use std::collections::VecDeque;

use crate::{Entry, time::EitherOrder};

/// So many entries may wait for a date that tells.
const MAX_WAITING: usize = 40_000;
const MAX_WAITING_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct DayOrder {
    has_day_first: bool,
    has_month_first: bool,
    waiting: VecDeque<Entry>,
    bytes: usize,
}

impl DayOrder {
    /// The entry, if it need not wait.
    pub fn add(&mut self, entry: Entry) -> Option<Entry> {
        match &entry.unsettled_time {
            None if self.waiting.is_empty() => return Some(entry),
            None => {}
            Some(time) => {
                self.has_day_first |= time.month_first.is_none();
                self.has_month_first |= time.day_first.is_none();
            }
        }
        self.bytes += entry.size();
        self.waiting.push_back(entry);
        None
    }

    /// Once the log has `ended`, nothing is left to wait for.
    pub fn take(&mut self, ended: bool) -> Option<Entry> {
        let is_full = self.waiting.len() > MAX_WAITING || self.bytes > MAX_WAITING_BYTES;
        let is_known = self.has_day_first || self.has_month_first;
        if self.waiting.front()?.unsettled_time.is_some() && !is_known && !is_full && !ended {
            return None;
        }
        let mut entry = self.waiting.pop_front()?;
        self.bytes -= entry.size();
        let Some(time) = entry.unsettled_time.take() else { return Some(entry) };
        let EitherOrder { day_first, month_first, .. } = *time;
        entry.time = match (self.has_day_first, self.has_month_first) {
            (true, false) => day_first,
            (false, true) => month_first,
            _ => time.only_moment(),
        };
        let cause = entry.time.is_none().then(|| time.refusal());
        Some(entry.spoiled_by(cause))
    }
}
