//! Reads what an app sends a little at a time, where the records of one call may come in different requests.

use std::{
    collections::HashMap,
    io::Cursor,
    iter,
    sync::{Arc, Mutex, PoisonError},
};

use probity_domain::{Finish, short_hash};
use probity_provider::Json;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    Entry, LeftOut, LogError, Marks, Origin,
    deduplicator::{Deduplicator, Models},
    format::{Members, otel},
    item::{Item, Source, hash},
};

const MAX_SERVICES: usize = 10_000;

/// Remembers which models answer for each service, as a failure may come in a request that holds no answer.
#[derive(Default)]
pub struct LiveReader(Mutex<HashMap<String, Models>>);

#[derive(Default)]
pub struct Delivery {
    /// Each has its [`Entry::marks`].
    pub calls: Vec<Entry>,
    pub parts: Vec<Part>,
    /// By service.
    pub left_out: Vec<(String, LeftOut)>,
}

/// A span without its answer, or an event.
pub struct Part {
    /// Of its trace and span.
    pub ids: String,
    pub kind: PartKind,
    pub service: String,
    /// An export of this record alone.
    pub export: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartKind {
    Span,
    /// A message of the request, which comes when the call starts.
    Input,
    Answer,
}

impl LiveReader {
    /// For a model that has answered before this process started.
    pub fn learn(&self, service: &str, model: &str) {
        let mut models = self.models(service);
        models.learn(model);
        self.keep_models(service, models);
    }

    /// One request of OTLP in JSON. The parts of calls are handed back, to wait for each other.
    pub fn export(&self, json: &[u8]) -> serde_json::Result<Delivery> {
        self.read_exports([json], true)
    }

    /// The calls that some parts make up, whether or not all have come.
    pub fn join<'a>(&self, parts: impl IntoIterator<Item = &'a [u8]>) -> serde_json::Result<Delivery> {
        self.read_exports(parts, false)
    }

    /// A log of any format, which holds its calls whole. It is read twice, so that its entries are never all in
    /// memory and a damaged log gives none: `preview` is shown each one before the first is returned.
    pub fn log(
        &self,
        log: Vec<u8>,
        preview: &mut dyn FnMut(&Entry),
    ) -> Result<(impl Iterator<Item = Entry> + use<>, LeftOut), LogError> {
        let mut marker = Marker::of(short_hash(&[&log]));
        let (log, models) = (SharedBytes(Arc::new(log)), self.models(""));
        let mut first = crate::read_knowing(Cursor::new(log.clone()), models.clone())?;
        first.try_for_each(|entry| entry.map(|entry| preview(&entry)))?;
        let left_out = first.left_out();
        self.keep_models("", first.deduplicator.models);
        let calls = crate::read_knowing(Cursor::new(log), models)?.flatten().map(move |mut entry| {
            marker.mark(&mut entry);
            entry
        });
        Ok((calls, left_out))
    }

    fn read_exports<'a>(
        &self,
        exports: impl IntoIterator<Item = &'a [u8]>,
        sets_parts_aside: bool,
    ) -> serde_json::Result<Delivery> {
        let (mut delivery, mut body) = (Delivery::default(), 0);
        // A gateway's span of an app's call is the gateway's own, so services are not merged.
        let mut services = HashMap::<String, Deduplicator>::new();
        for json in exports {
            body = hash((body, json)).cast_signed();
            let json = String::from_utf8_lossy(json);
            let Export { resource_spans, resource_logs } = serde_json::from_str(&json)?;
            let spans = resource_spans.into_iter().flatten().map(|resource| (Source::Span, resource));
            for (source, resource) in
                spans.chain(resource_logs.into_iter().flatten().map(|resource| (Source::Event, resource)))
            {
                let origin = otel::origin_of_resource(view(resource.resource));
                let service = origin.first(Origin::SERVICE).unwrap_or_default();
                let deduplicator = services
                    .entry(service.to_owned())
                    .or_insert_with(|| Deduplicator::knowing(self.models(service)));
                for scope in resource.scopes.iter().flatten() {
                    let writer = view(scope.scope).get("name").text();
                    for raw in scope.records.iter().flatten() {
                        let record = Members::of(Json::trusted(raw));
                        let item = otel::read(0, &record, source, writer.as_deref(), &origin);
                        match part_kind(&item, source).filter(|_| sets_parts_aside).zip(otel::ids(&record)) {
                            Some((kind, ids)) => {
                                let export = alone(source, resource.resource, scope.scope, raw);
                                delivery.parts.push(Part { ids, kind, service: service.to_owned(), export });
                            }
                            None => deduplicator.add(item),
                        }
                    }
                }
            }
        }
        for (service, mut deduplicator) in services {
            deduplicator.finish();
            delivery.calls.extend(iter::from_fn(|| deduplicator.take()));
            self.keep_models(&service, deduplicator.models);
            delivery.left_out.push((service, deduplicator.left_out));
        }
        let mut marker = Marker::of(body);
        delivery.calls.iter_mut().for_each(|entry| marker.mark(entry));
        Ok(delivery)
    }

    fn models(&self, service: &str) -> Models {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).get(service).cloned().unwrap_or_default()
    }

    fn keep_models(&self, service: &str, models: Models) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.len() < MAX_SERVICES || known.contains_key(service) {
            known.insert(service.to_owned(), models);
        }
    }
}

/// `None` for a record that needs no other.
fn part_kind(item: &Item, source: Source) -> Option<PartKind> {
    match (item, source) {
        (Item::Step(_) | Item::Entry(_), _) => None,
        (Item::Call(..), Source::Event) => Some(PartKind::Answer),
        (Item::Call(entry, identity), _) => {
            let lacks_answer = match &entry.answer {
                Ok(answer) => answer.text.is_empty() && answer.finish != Finish::Stop,
                Err(unusable) => !unusable.is_bad_line && !identity.failed,
            };
            lacks_answer.then_some(PartKind::Span)
        }
        (Item::Turn(..), _) => Some(PartKind::Input),
    }
}

/// A call with no id is known by its time and content, or else only as a line of this very request.
struct Marker {
    /// A hash of the request.
    body: i64,
    copies: HashMap<u64, u64>,
}

impl Marker {
    fn of(body: i64) -> Self {
        Self { body, copies: HashMap::new() }
    }

    fn mark(&mut self, entry: &mut Entry) {
        if entry.marks.is_some() {
            return;
        }
        let time = entry.time.map(|time| time.as_millisecond());
        let answer = entry.answer.as_ref().ok().map(|answer| &answer.text);
        let variables = serde_json::to_vec(&(&entry.variables, &entry.request)).unwrap_or_default();
        let content = hash((entry.time.ok_or(self.body), &entry.id, &entry.model, answer, variables));
        let copy = self.copies.entry(content).and_modify(|count| *count += 1).or_default();
        entry.marks = Some(Box::new(Marks::of_content(time, hash((content, *copy)))));
    }
}

#[derive(Clone)]
struct SharedBytes(Arc<Vec<u8>>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

fn alone(
    source: Source,
    resource: Option<&RawValue>,
    scope: Option<&RawValue>,
    record: &RawValue,
) -> Vec<u8> {
    let signal = if source == Source::Span { "resourceSpans" } else { "resourceLogs" };
    let [resource, scope] = [resource, scope].map(|raw| raw.map_or("null", RawValue::get));
    format!(
        r#"{{"{signal}":[{{"resource":{resource},"scopes":[{{"scope":{scope},"records":[{record}]}}]}}]}}"#
    )
    .into()
}

fn view(raw: Option<&RawValue>) -> Json<'_> {
    raw.map(Json::trusted).unwrap_or_default()
}

// One pass finds every record, where `Json` would go over the whole request again at each level.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Export<'a> {
    #[serde(borrow, alias = "resource_spans")]
    resource_spans: Option<Vec<Resource<'a>>>,
    #[serde(borrow, alias = "resource_logs")]
    resource_logs: Option<Vec<Resource<'a>>>,
}

#[derive(Deserialize)]
struct Resource<'a> {
    #[serde(borrow)]
    resource: Option<&'a RawValue>,
    #[serde(borrow, alias = "scopeSpans", alias = "scopeLogs", alias = "scope_spans", alias = "scope_logs")]
    scopes: Option<Vec<Scope<'a>>>,
}

#[derive(Deserialize)]
struct Scope<'a> {
    #[serde(borrow)]
    scope: Option<&'a RawValue>,
    #[serde(borrow, alias = "spans", alias = "logRecords", alias = "log_records")]
    records: Option<Vec<&'a RawValue>>,
}
