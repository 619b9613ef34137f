//! Hashes by which a call is known when it comes again in a later request, long after its records have gone.

use probity_domain::Millis;

use super::{
    call::{Call, Content},
    models::plain_name,
};
use crate::{Origin, item::hash};

/// Two wrappers of one call that failed end within about this time of each other.
const FAILURE_SLOT_MS: Millis = 100;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    /// When the call ended. Another record of it has a time within [`Marks::SLACK_MS`] of this.
    pub time: Option<Millis>,
    /// To be stored once the call is counted.
    pub stored: Vec<u64>,
    /// If one of these is stored, so is this very record, or another of its span.
    same: Vec<u64>,
    /// A result, and that result as each of the call's instrumentations would have stored it. If only the first is
    /// stored, another instrumentation has logged the call. One that logs a result twice has seen two calls.
    results: Vec<(u64, Vec<u64>)>,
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

    /// `None` for a call that has no id or no time.
    pub(super) fn of(call: &Call) -> Option<Self> {
        let (place, entry) = (call.identity.place, &call.entry);
        let (span, time) = (place.span?, call.identity.end.or(entry.time)?);
        let mut marks = Self { time: Some(time.as_millisecond()), ..Self::default() };
        let mark = |what: &str| hash((span, what));
        match call.content {
            // It does not stand in the way of a late event that has the answer.
            Content::Missing => {
                marks.same = vec![mark("span"), mark("event"), mark("empty")];
                marks.stored = vec![mark("empty")];
            }
            // Several events of a span that is no model call are several calls.
            _ if call.is_event() => {
                marks.same = vec![mark("span"), hash((span, time.as_nanosecond()))];
                marks.stored = vec![mark("event"), marks.same[1]];
            }
            _ => {
                marks.same = vec![mark("span"), mark("event")];
                marks.stored = vec![mark("span")];
            }
        }

        if matches!(call.content, Content::Missing | Content::Failure) {
            // An SDK's own span, inside that of an instrumentation which logs more.
            marks.same.extend(place.parent.map(|parent| hash((parent, "span"))));
        }

        let model = entry.model.as_deref().map(plain_name);
        let in_trace = place.trace.map(|trace| hash((trace, model, call.content)));
        let reply = call.identity.reply.filter(|reply| reply.is_long && !call.has_common_reply_id).map(hash);
        let inside = |span: u64| hash((span, model, "inside"));
        // Instrumentations that share neither a trace nor a reply id still log the same question and answer.
        let is_answered = call.content > Content::Outage;
        let exchange =
            call.identity.input.filter(|_| is_answered).map(|input| hash((input, model, call.content)));
        let (service, slot) = (entry.origin.first(Origin::SERVICE), time.as_millisecond() / FAILURE_SLOT_MS);
        let failed_in = |slot: Millis| hash((service, slot, "failed"));
        let near = (slot - 1..=slot + 1).filter(|_| !is_answered).map(failed_in);
        for result in [in_trace, reply, exchange, Some(inside(span))].into_iter().flatten().chain(near) {
            marks.results.push((result, call.writers().map(|writer| hash((result, writer))).collect()));
        }
        // A call with no answer must not take the place of a record that has one.
        let of_answer = [reply, place.parent.map(inside)].map(|result| result.filter(|_| is_answered));
        let failure = matches!(call.content, Content::Outage | Content::Failure).then(|| failed_in(slot));
        for result in of_answer.into_iter().chain([in_trace, exchange, failure]).flatten() {
            marks.stored.extend([result, hash((result, call.identity.writer))]);
        }
        Some(marks)
    }
}
