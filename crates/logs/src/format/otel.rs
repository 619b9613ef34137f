//! OpenTelemetry's spans and events: a batch in OTLP JSON, or one flat object.
//!
//! Instrumentations follow several conventions. `span` knows their names for the facts of a call, `content`
//! their places for its answer, and `request` those for its request.

mod attributes;
mod content;
mod request;
mod span;

use attributes::Attributes;
use span::Span;

use super::{LineCounter, Members};
use crate::{
    Entry, Origin,
    item::{Identity, Item, Place, ReplyId, Source, Turn, hash},
    time,
};
use probity_domain::{Answer, text};
use probity_provider::Json;

const STARTS: [&str; 8] = [
    "startTimeUnixNano",
    "start_time_unix_nano",
    "start_time",
    "startTime",
    "timeUnixNano",
    "timestamp",
    "observedTimeUnixNano",
    "observed_timestamp",
];
const TRACE_IDS: [&str; 2] = ["traceId", "trace_id"];
const SPAN_IDS: [&str; 2] = ["spanId", "span_id"];
const ENDS: [&str; 4] = ["endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime"];
const CONVENTIONS: [&str; 3] = ["gen_ai.", "openinference.", "llm.output_messages."];

pub fn read_batch(line: u64, batch: &Members) -> Option<Vec<Item>> {
    batch.find("resourceSpans").or(batch.find("resourceLogs")).or(batch.find("resourceMetrics"))?;
    let mut found = Vec::new();
    for (source, [resources, scopes, items]) in [
        (Source::Span, ["resourceSpans", "scopeSpans", "spans"]),
        (Source::Event, ["resourceLogs", "scopeLogs", "logRecords"]),
    ] {
        let mut lines = LineCounter::new(line, batch.whole);
        for resource in batch.get(resources).items().map(Members::of) {
            let origin = origin_of_resource(resource.get("resource"));
            for scope in resource.get(scopes).items().map(Members::of) {
                let writer = scope.get("scope").get("name").text();
                for item in scope.get(items).items() {
                    found.push(read(
                        lines.line_of(item),
                        &Members::of(item),
                        source,
                        writer.as_deref(),
                        &origin,
                    ));
                }
            }
        }
    }
    Some(found)
}

pub fn read_flat(line: u64, record: &Members) -> Option<Vec<Item>> {
    let has = |names: &[&str]| names.iter().any(|name| record.find(name).is_some());
    let has_ids = has(&SPAN_IDS) || !record.get("context").get("span_id").is_null();
    let is_span = has_ids && (has(&STARTS) || has(&["attributes"]));
    let follows_a_convention = || {
        let attributes = Attributes::of(record);
        CONVENTIONS.iter().any(|prefix| attributes.has_any_under(prefix))
    };
    if record.has_output() || !is_span && !follows_a_convention() {
        return None;
    }
    let source = if has(&["eventName", "event_name", "body"]) { Source::Event } else { Source::Span };
    let writer =
        record.first_of(&["instrumentationScope", "instrumentation_scope", "scope"]).get("name").text();
    Some(vec![read(line, record, source, writer.as_deref(), &origin_of_resource(record.get("resource")))])
}

pub fn origin_of_resource(resource: Json) -> Origin {
    let mut origin = Origin::default();
    Attributes::of(&Members::of(resource)).add_short_ones_to(&mut origin);
    origin
}

/// Those of a record's trace and span together.
pub fn ids(record: &Members) -> Option<String> {
    Some(format!("{} {}", id(record, &TRACE_IDS)?, id(record, &SPAN_IDS)?))
}

/// Python's console exporter writes `0x` before an id, and zeros where there is no span.
fn id(record: &Members, names: &[&str]) -> Option<String> {
    let id = record.first_of(names).text().or_else(|| record.get("context").first_of(names).text())?;
    Some(text::harmless(id.trim_start_matches("0x"))).filter(|id| id.contains(|digit| digit != '0'))
}

pub fn read(line: u64, record: &Members, source: Source, writer: Option<&str>, resource: &Origin) -> Item {
    let (trace, own) = (id(record, &TRACE_IDS), id(record, &SPAN_IDS));
    let parent = id(record, &["parentSpanId", "parent_span_id", "parent_id", "parentId"]);
    let place = Place::of(trace.as_deref(), own.as_deref(), parent.as_deref());
    let span = Span { record, attributes: Attributes::of(record) };
    let time =
        |names: &[&str]| names.iter().find_map(|name| record.get(name).text().filter(|time| time != "0"));
    if let Some(message) = request::turn(&span) {
        return Item::Turn(
            place,
            Turn { time: time(&STARTS).and_then(|time| time::parse(&time).ok()), message },
        );
    }
    if !span.is_model_call() {
        return Item::Step(place);
    }
    let usage = span.usage();
    let logged = content::answer(&span);
    let failure = span.failure(logged.is_ok());
    let answer = match &failure {
        Some(failure) => failure.answer(logged.ok()),
        None => logged,
    };
    let fingerprint = span.fingerprint();
    let answer = answer.map(|answer| Answer {
        usage: answer.usage.or(usage),
        cost: answer.cost.or_else(|| span.cost()),
        served_model: span.served_model().or(answer.served_model),
        fingerprint: fingerprint.clone().or(answer.fingerprint),
        reply_id: span.reply_id().or(answer.reply_id),
        ..answer
    });
    let (mut origin, requested_model) = (resource.clone(), span.requested_model());
    span.attributes.add_short_ones_to(&mut origin);
    origin.add(Origin::SPAN, &record.get("name").text().unwrap_or_default());
    origin.add(Origin::REQUESTED_MODEL, requested_model.as_deref().unwrap_or_default());
    let entry = Entry {
        id: own,
        model: span.model(),
        prompt: span.prompt(),
        fingerprint,
        origin,
        ..Entry::of(line, answer)
    };
    let entry = request::read(&span).into_entry(entry);
    let identity = Identity {
        source,
        place,
        // Where the scope is not logged, each instrumentation still has its own name for a span.
        writer: writer.map_or_else(|| hash(record.get("name").raw()), hash),
        reply: span.reply_id().as_deref().map(ReplyId::of).or_else(|| ReplyId::in_answer(&entry)),
        requested_model: requested_model.map(hash),
        input: entry.input_hash(),
        end: time(&ENDS).and_then(|end| time::parse(&end).ok()),
        usage,
        failed: failure.is_some(),
        failure_is_inferred: span.failed_in_anthropics_parser(),
    };
    Item::Call(entry.at(time(&STARTS)).ending(identity.end), identity)
}
