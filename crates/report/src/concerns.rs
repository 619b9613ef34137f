//! What is wrong with a campaign now. It follows from where the cells stand, so a concern ends when its cause does.

use std::cmp::Reverse;

use jiff::Timestamp;
use probity_domain::{Event, EventKind, EventSource, Miss, RunId, RunKind, Status, text};

use crate::{AppliedCampaign, CampaignOverview, Direction, Point, Standing, Trouble};

/// The most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConcernKind {
    Worse,
    Unmeasured,
    Nulls,
    TrafficStopped,
    Canary,
    BelowRequired,
}

pub struct Concern {
    pub campaign: String,
    pub kind: ConcernKind,
    pub text: String,
    pub since: Timestamp,
    /// The one that told of it.
    pub event: Option<Event>,
    /// The latest that shows it.
    pub run: RunId,
    /// Of a probe's fall: the last run before it, to compare `run` with.
    pub earlier: Option<RunId>,
}

/// Every campaign, and what is wrong with any.
pub struct Overview {
    /// The most pressing first, and then the newest.
    pub concerns: Vec<Concern>,
    /// By the kind of their most pressing concern, and then lowest bound first.
    pub campaigns: Vec<CampaignOverview>,
}

impl Overview {
    pub fn new(mut campaigns: Vec<CampaignOverview>, mut concerns: Vec<Concern>) -> Self {
        concerns.sort_by_key(|concern| (concern.kind, Reverse(concern.since)));
        campaigns.sort_by_cached_key(|campaign| {
            let kind = concerns
                .iter()
                .find(|concern| concern.campaign == campaign.campaign)
                .map(|concern| concern.kind);
            let current = campaign.standings().filter(|cell| cell.is_current());
            // Bounds are never negative, so their bits are in order.
            (kind.is_none(), kind, current.map(|cell| cell.latest.lower.to_bits()).min().unwrap_or(u64::MAX))
        });
        Self { concerns, campaigns }
    }
}

impl CampaignOverview {
    /// One of each kind for its probes and for each source of production calls. `events` come newest first.
    pub fn concerns(&self, applied: Option<&AppliedCampaign>, events: &[Event]) -> Vec<Concern> {
        let group = |source, cells| Group { campaign: &self.campaign, source, cells, events };
        let probes = group(EventSource::Probe, self.shown_cells().iter().collect());
        let mut concerns = vec![probes.worse(), probes.below_required(), self.unmeasured(&probes, applied)];

        for production in &self.production {
            let source =
                if production.source == RunKind::Traffic { EventSource::Traffic } else { EventSource::Audit };
            let calls = group(source, production.cells.iter().map(|cell| &cell.standing).collect());
            concerns.extend([calls.worse(), calls.below_required()]);
            let current = production.cells.iter().filter(|cell| !cell.standing.is_stale);
            let nulls = current.clone().flat_map(|cell| {
                cell.raised_nulls.iter().map(|null| (&cell.standing, null.words(), null.began))
            });
            concerns.push(calls.concern(ConcernKind::Nulls, EventKind::NullRise, nulls, "field"));
            let last =
                production.cells.iter().max_by_key(|cell| cell.last_period).filter(|_| current.count() == 0);
            let silence = last.map(|cell| {
                (&cell.standing, "No call has come for over two days".to_owned(), cell.last_period)
            });
            concerns.push(calls.concern(
                ConcernKind::TrafficStopped,
                EventKind::TrafficStopped,
                silence.into_iter(),
                "cell",
            ));
        }
        concerns.push(
            applied
                .and_then(|applied| applied.canary_trouble.clone())
                .map(|trouble| trouble.concern(&self.campaign, ConcernKind::Canary)),
        );
        concerns.into_iter().flatten().collect()
    }

    fn unmeasured(&self, probes: &Group, applied: Option<&AppliedCampaign>) -> Option<Concern> {
        let failed = self.latest.as_ref().filter(|run| run.status == Status::Incomplete);
        // One that stopped the model says more than the count of trials that it cost.
        let cause = |cell: &Standing| {
            let notices =
                || failed.iter().flat_map(|run| &run.notices).map(|notice| notice.trim_end_matches('.'));
            let stop =
                notices().find(|notice| notice.starts_with("Stopped ") && notice.contains(&cell.model));
            let own = notices().find_map(|notice| notice.strip_prefix(&cell.title)?.strip_prefix(": "));
            stop.or(own).or(notices().next()).unwrap_or("The latest run could not measure it").to_owned()
        };
        let is_lost = |cell: &&&Standing| {
            let latest = &cell.latest;
            cell.is_stale || latest.was_tried && !latest.whole && latest.status == Status::Incomplete
        };
        let lost = probes
            .cells
            .iter()
            .filter(is_lost)
            .map(|cell| (*cell, cause(cell), lasting_since(cell, |point| !point.whole)));
        let lost = probes.concern(ConcernKind::Unmeasured, EventKind::ProbeFailing, lost, "cell");
        let lost = lost.map(|concern| Concern { run: failed.map_or(concern.run, |run| run.run), ..concern });
        lost.or_else(|| Some(applied?.trouble.clone()?.concern(&self.campaign, ConcernKind::Unmeasured)))
    }
}

/// A campaign's cells from one source.
struct Group<'a> {
    campaign: &'a str,
    source: EventSource,
    cells: Vec<&'a Standing>,
    events: &'a [Event],
}

impl Group<'_> {
    fn worse(&self) -> Option<Concern> {
        let mut fallen = Vec::from_iter(
            self.cells.iter().filter(|cell| !cell.is_stale && cell.movement.direction == Direction::Falling),
        );
        fallen.sort_by_key(|cell| Reverse(cell.movement.began));
        let found = fallen
            .iter()
            .filter_map(|cell| Some((**cell, cell.movement.words.clone(), cell.movement.began?)));
        let concern = self.concern(ConcernKind::Worse, EventKind::Regression, found, "cell")?;
        let is_before = |point: &&Point| point.whole && point.period.is_none() && point.time < concern.since;
        Some(Concern { earlier: fallen[0].points.iter().rfind(is_before).map(|point| point.run), ..concern })
    }

    fn below_required(&self) -> Option<Concern> {
        let mut worst_first = Vec::from_iter(self.cells.iter().filter(|cell| cell.is_current()));
        worst_first.sort_by(|left, right| left.latest.lower.total_cmp(&right.latest.lower));
        let missing = worst_first.into_iter().filter_map(|cell| {
            let (point, misses) = (&cell.latest, cell.latest.rating().misses()?);
            // Nobody can order more of production's calls, so a bound that only lacks them needs no attention.
            if point.period.is_some() && point.rate >= point.require {
                return None;
            }
            let words = match misses {
                Miss::Overall(_) => {
                    format!("With a lower bound of {}, it misses {misses}", point.shown(point.lower))
                }
                Miss::Slice(_) | Miss::Field(_) => format!("It misses {misses}"),
            };
            Some((*cell, words, lasting_since(cell, |point| point.rating().misses().is_some())))
        });
        self.concern(ConcernKind::BelowRequired, EventKind::BelowRequired, missing, "cell")
    }

    /// It names the first that is `found`, each of which is a cell, what is wrong with it and since when.
    fn concern<'c>(
        &self,
        kind: ConcernKind,
        told_by: EventKind,
        mut found: impl Iterator<Item = (&'c Standing, String, Timestamp)>,
        noun: &str,
    ) -> Option<Concern> {
        let (cell, words, since) = found.next()?;
        let place = match self.source {
            EventSource::Probe => "",
            EventSource::Traffic => " in live traffic",
            EventSource::Audit => " in the audited logs",
        };
        let others = match found.count() {
            0 => String::new(),
            more => format!(" The same goes for {}.", text::count(more as u64, &format!("other {noun}"))),
        };
        let tells_of_it = |event: &&Event| {
            (event.kind, event.source, event.campaign.as_str()) == (told_by, self.source, self.campaign)
                && (event.model == cell.model || told_by == EventKind::TrafficStopped)
                && event.time >= since
        };
        Some(Concern {
            campaign: self.campaign.to_owned(),
            kind,
            text: format!("{}{place}: {words}.{others}", cell.title),
            since,
            event: self.events.iter().find(tells_of_it).cloned(),
            run: cell.latest.run,
            earlier: None,
        })
    }
}

/// The start of the latest points that all show it.
fn lasting_since(cell: &Standing, shows_it: impl Fn(&Point) -> bool) -> Timestamp {
    let first = cell.points.iter().rev().take_while(|point| shows_it(point)).last().unwrap_or(&cell.latest);
    // A day of production may show it for a change that came during that day.
    let is_within = |began: &Timestamp| {
        first.period.is_some()
            && *began > first.time
            && !cell.points.iter().any(|next| next.time > first.time && next.time <= *began)
    };
    cell.movement
        .began
        .filter(|_| cell.movement.direction == Direction::Falling)
        .filter(is_within)
        .unwrap_or(first.time)
}

impl Trouble {
    fn concern(self, campaign: &str, kind: ConcernKind) -> Concern {
        let Self { run, since, text } = self;
        Concern { campaign: campaign.to_owned(), kind, text, since, event: None, run, earlier: None }
    }
}
