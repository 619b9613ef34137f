//! Hashes by which a call is known when it comes again in a later request, long after its records have gone.

use probity_domain::Millis;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    /// When the call ended. Another record of it has a time within [`Marks::SLACK_MS`] of this.
    pub time: Option<Millis>,
    /// To be stored once the call is counted.
    pub stored: Vec<u64>,
    /// If one of these is stored, so is this very record, or another of its span.
    pub(crate) same: Vec<u64>,
    /// A result, and that result as each of the call's instrumentations would have stored it. If only the first is
    /// stored, another instrumentation has logged the call. One that logs a result twice has seen two calls.
    pub(crate) results: Vec<(u64, Vec<u64>)>,
}

impl Marks {
    pub const SLACK_MS: Millis = 2_000;

    pub fn were_counted(&self, is_stored: impl Fn(u64) -> bool) -> bool {
        let is_another_s =
            |(result, own): &(u64, Vec<u64>)| is_stored(*result) && !own.iter().copied().any(&is_stored);
        self.same.iter().copied().any(&is_stored) || self.results.iter().any(is_another_s)
    }

    /// For a record with no id of its own. `content` tells it from all others.
    pub(crate) fn of_content(time: Option<Millis>, content: u64) -> Self {
        Self { time, stored: vec![content], same: vec![content], results: Vec::new() }
    }
}
