//! Where each campaign stands, and whether that is changing. Each cell is judged by its own latest evidence.

use std::collections::HashMap;

use probity_domain::{Millis, Miss, Run, RunKind, Status, Verdict};

use crate::{
    Course, Direction, Point, Production, RunSummary, Series, Standing, cell_title, course::is_smoke_test,
    phrases::on_cases, standing::movement,
};

pub struct CampaignOverview {
    pub campaign: String,
    pub headline: String,
    /// `None` where the campaign has only traffic.
    pub latest: Option<RunSummary>,
    /// Of its probes or, with none, of its last audit. Best first, and those with no current verdict last.
    pub cells: Vec<Standing>,
    /// The `cells` are of a whole log whose days are in `production`, which says more.
    pub is_dated_audit: bool,
    pub production: Vec<Production>,
}

impl CampaignOverview {
    /// `recent` are its latest runs, newest first. `series` also reach back to the evidence of each of `courses`.
    pub fn new(latest: RunSummary, recent: &[Run], series: &[Series], courses: &[Course]) -> Self {
        let full = last_full_run(recent);
        let mut cells = standings(recent, full, series, courses);
        cells.sort_by(|left, right| {
            right.is_current().cmp(&left.is_current()).then(right.latest.lower.total_cmp(&left.latest.lower))
        });
        mark_places(&mut cells);
        let (campaign, headline) = (latest.campaign.clone(), headline(&cells, full));
        Self {
            campaign,
            headline,
            latest: Some(latest),
            cells,
            is_dated_audit: false,
            production: Vec::new(),
        }
    }

    pub fn without_runs(campaign: String) -> Self {
        let (headline, cells, production) = Default::default();
        Self { campaign, headline, latest: None, cells, is_dated_audit: false, production }
    }

    pub fn with_production(self, production: Vec<Production>, is_dated_audit: bool) -> Self {
        let of_runs = Some(self.headline).filter(|headline| !headline.is_empty() && !is_dated_audit);
        let sentences: Vec<_> =
            of_runs.into_iter().chain(production.iter().map(Production::headline)).collect();
        Self { headline: sentences.join(" "), is_dated_audit, production, ..self }
    }

    /// Those of its runs' cells that are shown.
    pub fn shown_cells(&self) -> &[Standing] {
        if self.is_dated_audit { &[] } else { &self.cells }
    }

    /// `None` once the series' cell has left the campaign, or its calls have long ended.
    pub(crate) fn standing_of(&self, series: &Series) -> Option<&Standing> {
        let calls = self.production.iter().filter(|it| it.source == series.source).flat_map(|it| &it.cells);
        let probed = self.cells.iter().filter(|_| series.source == RunKind::Probe);
        let mut all = probed.chain(calls.map(|cell| &cell.standing));
        all.find(|cell| [&*cell.model, &cell.schema, &cell.prompt] == series.names())
    }

    /// Whether `text` is in its name or in that of a model, in either letter case.
    pub fn mentions(&self, text: &str) -> bool {
        let (text, models) = (text.trim().to_lowercase(), self.standings().map(|cell| &cell.model));
        models.chain([&self.campaign]).any(|name| name.to_lowercase().contains(&text))
    }

    /// Of its runs and of production.
    pub fn standings(&self) -> impl Iterator<Item = &Standing> {
        self.shown_cells()
            .iter()
            .chain(self.production.iter().flat_map(|it| &it.cells).map(|cell| &cell.standing))
    }

    pub fn is_simulated(&self) -> bool {
        self.latest.as_ref().is_some_and(|run| run.simulated) || self.production.iter().any(|it| it.simulated)
    }
}

/// It says which cells the campaign has now.
fn last_full_run(recent: &[Run]) -> Option<&Run> {
    let ended: Vec<_> = recent.iter().filter(|run| run.ended_by_itself()).collect();
    let is_small_beside = |run: &Run, earlier: &Run| {
        !run.outline.scheduled
            && is_smoke_test(run.outline.trials, earlier.outline.trials, run.started_at - earlier.started_at)
    };
    let full = (0..ended.len()).find(|position| {
        !ended[position + 1..].iter().any(|earlier| is_small_beside(ended[*position], earlier))
    });
    full.map(|position| ended[position]).or(recent.first())
}

fn standings(recent: &[Run], full: Option<&Run>, series: &[Series], courses: &[Course]) -> Vec<Standing> {
    let courses: HashMap<_, _> =
        courses.iter().map(|course| (course.names.each_ref().map(String::as_str), course)).collect();
    let time = |point: &Point| point.time.as_millisecond();
    let is_listed = |point: &Point| {
        full.is_some_and(|full| {
            point.run == full.id || time(point) > full.started_at && point.verdict.is_some()
        })
    };
    let listed: Vec<_> = series.iter().filter(|series| series.points.iter().any(is_listed)).collect();
    let window_start = recent.last().map_or(Millis::MIN, |run| run.started_at);
    let standing = |one: &&Series| {
        let course = courses.get(&one.names());
        let judged =
            course.and_then(|course| one.points.iter().find(|point| point.run == course.evidence.run));
        let latest = judged.or(one.points.iter().rfind(|point| is_listed(point)))?;
        let is_drawn = |point: &&Point| {
            time(point) >= window_start && (point.status != Status::Running || point.run == latest.run)
        };
        Some(Standing {
            title: cell_title(listed.iter().map(|series| series.names()), one.names()),
            model: one.model.clone(),
            schema: one.schema.clone(),
            prompt: one.prompt.clone(),
            latest: latest.clone(),
            is_stale: judged.is_some_and(|judged| one.is_stale_since(judged)),
            place: None,
            points: one.points.iter().filter(is_drawn).cloned().collect(),
            movement: movement(course.and_then(|it| it.shift.as_ref()), course.map_or(0, |it| it.runs)),
        })
    };
    listed.iter().filter_map(standing).collect()
}

fn mark_places(cells: &mut [Standing]) {
    let count = cells.iter().filter(|cell| cell.is_current()).count();
    if count >= 2 {
        for (end, neighbour, place) in [(0, 1, "Best"), (count - 1, count - 2, "Worst")] {
            cells[end].place = (cells[end].latest.lower != cells[neighbour].latest.lower).then_some(place);
        }
    }
}

/// By the campaign's `require` or, with none, by what `ship` takes.
fn headline(cells: &[Standing], full: Option<&Run>) -> String {
    let Some(Run { outline, kind, .. }) =
        full.filter(|_| cells.iter().any(|cell| cell.latest.rate.is_some()))
    else {
        return "No answer has been measured yet.".to_owned();
    };
    let is_ready = |cell: &&Standing| match outline.require {
        Some(require) => cell.latest.lower >= require && cell.latest.partial_miss.is_none(),
        None => cell.latest.verdict == Some(Verdict::Ship),
    };
    let ready = cells.iter().filter(|cell| cell.is_current()).filter(is_ready).count();
    let bar = outline.require.unwrap_or(Verdict::Ship.floor());
    let is_of_cases = outline.require.is_some() && outline.has_cases && *kind != RunKind::Audit;
    let scope = if is_of_cases { on_cases(outline.cases) } else { String::new() };
    let often = format!("{}% of the time{scope}", (bar * 1e8).round() / 1e6);
    let state = match (ready, cells) {
        (0, [only]) if only.is_stale => None,
        (0, [only]) => Some(format!("{} has not been shown to keep its contract {often}.", only.title)),
        (_, [only]) => Some(format!("{} keeps its contract at least {often}.", only.title)),
        (0, _) => Some(format!("None of {} cells has been shown to keep its contract {often}.", cells.len())),
        (1, _) => Some(format!("1 of {} cells keeps its contract at least {often}.", cells.len())),
        _ => Some(format!("{ready} of {} cells keep their contract at least {often}.", cells.len())),
    };
    let of_those = |is_one: fn(&Standing) -> bool, [one, several]: [&str; 2]| match cells
        .iter()
        .filter(|cell| is_one(cell))
        .collect::<Vec<_>>()[..]
    {
        [] => None,
        [only] => Some(format!("{} {one}.", only.title)),
        ref all => Some(format!("{} {several}.", all.len())),
    };
    let fallen =
        of_those(|cell| cell.movement.direction == Direction::Falling, ["has got worse", "have got worse"]);
    let stale = of_those(|cell| cell.is_stale, ["could not be measured in the latest run"; 2]);
    let in_part = of_those(
        |cell| {
            cell.is_current()
                && matches!(cell.latest.rating().misses(), Some(Miss::Slice(_) | Miss::Field(_)))
        },
        ["falls short in a slice or a field", "fall short in a slice or a field"],
    );
    [state, in_part, fallen, stale].into_iter().flatten().collect::<Vec<_>>().join(" ")
}
