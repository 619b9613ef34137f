//! Works out a call's [`Marks`].

use probity_domain::Millis;

use super::{
    call::{Call, Content},
    models::plain_name,
};
use crate::{Marks, Origin, item::hash};

/// Two wrappers of one call that failed end within about this time of each other.
const FAILURE_SLOT_MS: Millis = 100;

impl Marks {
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
