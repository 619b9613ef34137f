//! Grades a request's calls, and gathers all that is to be stored of it.

use std::{
    collections::BTreeMap,
    sync::{Arc, PoisonError},
};

use probity_audit::ErrorNamer;
use probity_domain::{
    ArrivalResult, DAY_MS, Fault, FaultKind, Feed, HOUR_MS, Millis, Plan, Traffic, text::one_line,
};
use probity_logs::{Entry, LeftOut, LiveReader, Marks};
use probity_recorder::LoggedCall;
use probity_store::WaitingPart;

use crate::{
    IngestError, Receipt, Result,
    contracts::{Contract, Router, values},
};

/// How long a call is known if it comes again. An exporter gives up long before, but logs overlap at any distance.
pub(crate) const OTLP_MEMORY: Option<Millis> = Some(3 * DAY_MS);
/// A log is stored in pieces of so many calls, which keeps the write lock short.
const CALLS_AT_ONCE: usize = 1_024;
/// Where its lines are long, a piece has about so many bytes.
const BYTES_AT_ONCE: usize = 4 << 20;
/// A call from further in the future is filed under its arrival.
const CLOCK_ERROR_MS: Millis = HOUR_MS / 12;
/// Of one request. Past them, records are listed without their span and model.
const MAX_SOURCES: usize = 200;

#[derive(Default)]
pub(crate) struct Work {
    pub calls: Vec<GradedCall>,
    pub new_parts: Vec<WaitingPart>,
    pub joined_parts: Vec<(i64, i64)>,
    pub arrivals: Arrivals,
    /// It lacks what only the writer can tell: which of `calls` are repeats.
    pub receipt: Receipt,
    pub memory: Option<Millis>,
}

pub(crate) struct GradedCall {
    pub marks: Marks,
    pub sender: Sender,
    /// For each campaign, the call as each of its feeds has graded it.
    pub campaigns: Vec<Vec<(Arc<Feed>, LoggedCall)>>,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sender {
    pub service: String,
    pub span: String,
    pub model: String,
}

/// By sender, campaign and result: how many records, and the latest cause.
#[derive(Default)]
pub(crate) struct Arrivals(pub BTreeMap<(Sender, String, ArrivalResult), (u64, Option<String>)>);

impl Arrivals {
    pub fn add(
        &mut self,
        sender: &Sender,
        campaign: &str,
        result: ArrivalResult,
        count: u64,
        why: Option<String>,
    ) {
        let mut key = (sender.clone(), campaign.to_owned(), result);
        if self.0.len() >= MAX_SOURCES && !self.0.contains_key(&key) {
            key.0 = Sender::of_service(&sender.service);
        }
        if count > 0 {
            let total = self.0.entry(key).or_default();
            *total = (total.0 + count, why);
        }
    }
}

impl Sender {
    pub fn of_service(service: &str) -> Self {
        Self { service: one_line(service, 120), ..Self::default() }
    }

    fn of(entry: &Entry) -> Self {
        let [service, span, model] = [Traffic::SERVICE, Traffic::SPAN, Traffic::MODEL]
            .map(|key| values(entry, key).first().map_or_else(String::new, |value| one_line(value, 120)));
        Self { service, span, model }
    }
}

impl Work {
    pub fn of(
        router: &Router,
        calls: Vec<Entry>,
        left_out: Vec<(String, LeftOut)>,
        memory: Option<Millis>,
    ) -> Self {
        let mut work = Self { memory, ..Self::default() };
        for (service, LeftOut { repeats, others }) in left_out {
            work.receipt.repeats += repeats;
            work.receipt.others += others;
            work.arrivals.add(&Sender::of_service(&service), "", ArrivalResult::NoModelCall, others, None);
        }
        calls.into_iter().for_each(|entry| work.add(router, entry));
        work
    }

    /// Each piece is read and graded when it is asked for.
    pub fn of_log<'a>(
        router: &'a Router,
        reader: &LiveReader,
        log: Vec<u8>,
    ) -> Result<impl Iterator<Item = Self> + use<'a>> {
        let (bytes, mut namer) = (log.len(), ErrorNamer::default());
        let (mut entries, mut bad_lines, mut first_cause) = (0, 0, None);
        let read = reader.log(log, &mut |entry| {
            namer.preview(entry);
            entries += 1;
            if let Some(cause) = bad_line(entry) {
                bad_lines += 1;
                first_cause.get_or_insert(cause);
            }
        });
        let (mut calls, left_out) = read.map_err(|error| IngestError::Refused(error.to_string()))?;
        if let Some(cause) = first_cause.filter(|_| bad_lines == entries) {
            return Err(IngestError::Refused(format!("no line holds an answer; {cause}")));
        }
        let calls_at_once = (entries / bytes.div_ceil(BYTES_AT_ONCE).max(1)).clamp(1, CALLS_AT_ONCE);
        let mut left_out = vec![(String::new(), left_out)];
        Ok(std::iter::from_fn(move || {
            let mut piece = Vec::from_iter(calls.by_ref().take(calls_at_once));
            piece.iter_mut().for_each(|entry| namer.name(entry));
            (!piece.is_empty()).then(|| Self::of(router, piece, std::mem::take(&mut left_out), None))
        }))
    }

    fn add(&mut self, router: &Router, mut entry: Entry) {
        if let Some(cause) = bad_line(&entry) {
            self.receipt.bad_lines += 1;
            self.receipt.warn(&cause);
        }
        let (sender, marks) = (Sender::of(&entry), *entry.marks.take().unwrap_or_default());
        let logged = entry.time.map(|time| time.as_millisecond());
        let time = logged.filter(|time| *time <= router.now + CLOCK_ERROR_MS).unwrap_or(router.now);
        let contracts = router.contracts_of(&entry).unwrap_or_else(|why| {
            self.note_unmatched(&sender, "", why);
            Vec::new()
        });
        let mut campaigns = Vec::new();
        for (entry, contract) in std::iter::repeat_n(entry, contracts.len()).zip(contracts) {
            match grade(&contract, entry, time) {
                Ok(graded) => campaigns.push(graded),
                Err(why) => self.note_unmatched(&sender, contract.campaign(), why),
            }
        }
        if !campaigns.is_empty() {
            self.calls.push(GradedCall { marks, sender, campaigns });
        }
    }

    fn note_unmatched(&mut self, sender: &Sender, campaign: &str, why: String) {
        self.receipt.unmatched += 1;
        self.receipt.warn(&why);
        self.arrivals.add(sender, campaign, ArrivalResult::Unmatched, 1, Some(why));
    }
}

fn grade(
    contract: &Contract,
    entry: Entry,
    time: Millis,
) -> std::result::Result<Vec<(Arc<Feed>, LoggedCall)>, String> {
    let is_simulated = entry.simulated;
    let mut grader = contract.grader.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
    let calls = grader.grade(entry, time).map_err(|error| error.to_string())?;
    let feeds = contract.feeds.iter().map(|feed| match is_simulated {
        true => Arc::new(Feed { plan: Plan { simulated: true, ..feed.plan.clone() }, ..Feed::clone(feed) }),
        false => feed.clone(),
    });
    Ok(feeds.zip(calls).collect())
}

fn bad_line(entry: &Entry) -> Option<String> {
    let unusable = entry.answer.as_ref().err().filter(|unusable| unusable.is_bad_line)?;
    let place = if entry.line > 0 { format!("line {}: ", entry.line) } else { String::new() };
    Some(format!("{place}{}", unusable.fault.message))
}

/// Without what it quotes of the record, since arrivals are listed whatever a campaign keeps.
pub(crate) fn cause_of(fault: &Fault) -> String {
    match fault.kind {
        FaultKind::Unreadable => fault.message.split(": ").next().unwrap_or_default().to_owned(),
        kind => format!("the call got no answer ({})", kind.words()),
    }
}
