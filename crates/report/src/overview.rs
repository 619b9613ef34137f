//! Where each campaign stands, and whether that is changing.

use std::ops::Add;

use probity_domain::{Status, Verdict, text};
use probity_stats::{History, Sample};

use crate::{Point, RunSummary, Series, cell_title};

pub struct CampaignOverview {
    pub campaign: String,
    pub headline: String,
    pub latest: RunSummary,
    /// The run that the verdicts are from: the latest complete one or, failing that, the latest with answers.
    pub judged: Option<RunSummary>,
    /// Its cells, best first.
    pub cells: Vec<Standing>,
}

pub struct Standing {
    pub title: String,
    pub model: String,
    pub schema: String,
    pub prompt: String,
    pub latest: Point,
    pub points: Vec<Point>,
    pub movement: Movement,
}

pub struct Movement {
    pub direction: Direction,
    pub words: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Falling,
    Rising,
    Level,
    Unknown,
}

impl CampaignOverview {
    /// `series` are those of the campaign's recent runs.
    pub fn new(latest: RunSummary, judged: Option<RunSummary>, series: Vec<Series>) -> Self {
        let cells = standings(series, judged.as_ref());
        Self { campaign: latest.campaign.clone(), headline: headline(&cells), latest, judged, cells }
    }
}

fn standings(mut series: Vec<Series>, judged: Option<&RunSummary>) -> Vec<Standing> {
    let position =
        |series: &Series| series.points.iter().position(|point| Some(point.run) == judged.map(|run| run.run));
    series.retain(|series| position(series).is_some());
    let standing = |one: &Series| {
        let position = position(one)?;
        Some(Standing {
            title: cell_title(series.iter().map(Series::names), one.names()),
            model: one.model.clone(),
            schema: one.schema.clone(),
            prompt: one.prompt.clone(),
            latest: one.points[position].clone(),
            movement: movement(&one.points[..=position]),
            points: one
                .points
                .iter()
                .filter(|point| point.status != Status::Running || point.run == one.points[position].run)
                .cloned()
                .collect(),
        })
    };
    let mut standings: Vec<_> = series.iter().filter_map(standing).collect();
    standings.sort_by(|left, right| right.latest.lower.total_cmp(&left.latest.lower));
    standings
}

/// The latest change that the detector behind the events finds in the last point's revision.
fn movement(points: &[Point]) -> Movement {
    let revision = points.last().map(|point| &point.revision);
    let same: Vec<_> =
        points.iter().filter(|point| point.whole && Some(&point.revision) == revision).collect();
    let mut history = History::default();
    let change = same.iter().filter_map(|point| history.add(point.time, point.counts.sample())).last();
    let (direction, words) = match change {
        None if same.len() >= 2 => (Direction::Level, "No clear change".to_owned()),
        None if points.iter().any(|point| Some(&point.revision) != revision) => {
            (Direction::Unknown, "Just edited".to_owned())
        }
        None => (Direction::Unknown, "No history yet".to_owned()),
        Some(change) => {
            let since = same
                .iter()
                .filter(|point| point.time >= change.first_after)
                .map(|point| point.counts.sample());
            let [was, is] = [change.before, since.fold(Sample::default(), Add::add)]
                .map(|sample| text::percent(sample.passed, sample.trials));
            let (direction, verb) =
                if change.fell { (Direction::Falling, "fell") } else { (Direction::Rising, "rose") };
            (direction, format!("Rate {verb} from {was} to {is}"))
        }
    };
    Movement { direction, words }
}

/// By the campaign's `require` or, with none, by what `ship` takes.
fn headline(cells: &[Standing]) -> String {
    let bar = cells.first().and_then(|cell| cell.latest.require).unwrap_or(Verdict::Ship.floor());
    let ready = cells.iter().filter(|cell| cell.latest.whole && cell.latest.lower >= bar).count();
    let often = format!("{}% of the time", (bar * 1e8).round() / 1e6);
    let state = match (ready, cells) {
        (_, []) => return "No answer has been measured yet.".to_owned(),
        (0, [only]) => format!("{} has not been shown to keep its contract {often}.", only.title),
        (_, [only]) => format!("{} keeps its contract at least {often}.", only.title),
        (0, _) => format!("None of {} cells has been shown to keep its contract {often}.", cells.len()),
        (1, _) => format!("1 of {} cells keeps its contract at least {often}.", cells.len()),
        _ => format!("{ready} of {} cells keep their contract at least {often}.", cells.len()),
    };
    match cells.iter().filter(|cell| cell.movement.direction == Direction::Falling).collect::<Vec<_>>()[..] {
        [] => state,
        [only] => format!("{state} {} has got worse.", only.title),
        ref several => format!("{state} {} have got worse.", several.len()),
    }
}
