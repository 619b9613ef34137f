//! A campaign over a period: where each cell began and ended, what happened, and what was paid.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use probity_domain::{CostBound, Event, EventKind, Run, RunCell, RunId, RunKind, Verdict, text};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    CampaignOverview, Point, Series, Trends, cell_title,
    markdown::{plain, simulated},
};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PeriodReport {
    pub campaign: String,
    #[schema(value_type = String, format = DateTime)]
    pub from: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub to: Timestamp,
    pub simulated: bool,
    pub summary: String,
    /// Lowest bound first.
    pub cells: Vec<PeriodCell>,
    /// Oldest first.
    pub events: Vec<Event>,
    /// Of the runs that started in the period. Production's own calls are not among them.
    pub costs: Vec<PeriodCost>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PeriodCell {
    pub title: String,
    /// `probe`, `audit` or `traffic`.
    pub source: RunKind,
    /// Runs, or days of production calls.
    pub points: u64,
    /// Of the first and the latest that were measured in full. For production, the latest is of its recent calls, as
    /// on the Overview.
    pub first_lower: Option<f64>,
    pub lower: Option<f64>,
    pub verdict: Option<Verdict>,
    pub require: Option<f64>,
    /// The latest misses `require`, if only in a slice or a field.
    pub misses_require: bool,
    /// More trials may change the verdict.
    pub provisional: bool,
    /// A later run could not measure it, or its traffic has stopped.
    pub stale: bool,
    /// It has left the campaign.
    pub removed: bool,
}

/// One model's calls in runs of one kind.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PeriodCost {
    pub kind: RunKind,
    pub model: String,
    pub calls: u64,
    /// Null where the model has no price.
    pub cost: Option<f64>,
    pub cost_bound: CostBound,
    pub currency: String,
}

impl PeriodReport {
    pub const CELL_HEADINGS: [&str; 5] = ["Cell", "Measured", "First lower bound", "Latest", "Verdict"];
    pub const COST_HEADINGS: [&str; 4] = ["Model", "For", "Calls", "Cost"];

    /// `runs` are all that made calls, and `events` come newest first.
    pub fn new(
        campaign: &CampaignOverview,
        trends: &Trends,
        mut events: Vec<Event>,
        runs: &[Run],
        cells: &HashMap<RunId, Vec<RunCell>>,
    ) -> Self {
        events.reverse();
        let mut report = Self {
            campaign: campaign.campaign.clone(),
            from: trends.from.unwrap_or_default(),
            to: trends.to.unwrap_or_default(),
            simulated: trends.series.iter().any(|series| series.simulated)
                || runs.iter().any(|run| run.outline.simulated),
            summary: String::new(),
            cells: trends.series.iter().map(|series| period_cell(series, &trends.series, campaign)).collect(),
            events,
            costs: costs(runs, cells),
        };
        report
            .cells
            .sort_by(|left, right| left.lower.unwrap_or(-1.0).total_cmp(&right.lower.unwrap_or(-1.0)));
        report.summary =
            report.sentences(runs.iter().filter(|run| run.kind == RunKind::Probe).count() as u64);
        report
    }

    /// `25 Dec 2026, 03:00 to 1 Jan 2027, 03:00 UTC`.
    pub fn period_words(&self) -> String {
        format!("{} to {} UTC", self.from.strftime("%-d %b %Y, %H:%M"), self.to.strftime("%-d %b %Y, %H:%M"))
    }

    pub fn cell_rows(&self) -> Vec<[String; 5]> {
        let row = |cell: &PeriodCell| {
            let shown = |lower: Option<f64>| {
                lower.map_or("–".to_owned(), |lower| text::rate(lower, &Verdict::marks(cell.require)))
            };
            let points = text::count(cell.points, if cell.source == RunKind::Probe { "run" } else { "day" });
            [cell.title.clone(), points, shown(cell.first_lower), shown(cell.lower), cell.verdict_words()]
        };
        self.cells.iter().map(row).collect()
    }

    pub fn cost_rows(&self) -> Vec<[String; 4]> {
        let row = |row: &PeriodCost| {
            let cost =
                row.cost.map_or("unknown".to_owned(), |cost| row.cost_bound.shown(cost, &row.currency));
            [row.model.clone(), row.kind.name().to_owned(), text::thousands(row.calls), cost]
        };
        self.costs.iter().map(row).collect()
    }

    /// With a sum for each currency.
    pub fn total_cost(&self) -> Option<String> {
        let unpriced = if self.costs.iter().any(|row| row.cost.is_none()) {
            CostBound::AtLeast
        } else {
            CostBound::Exact
        };
        let mut sums = BTreeMap::new();
        for (row, cost) in self.costs.iter().filter_map(|row| Some((row, row.cost?))) {
            let (sum, bound) = sums.entry(&row.currency).or_insert((0.0, unpriced));
            (*sum, *bound) = (*sum + cost, bound.and(row.cost_bound));
        }
        sums.into_iter()
            .map(|(currency, (sum, bound))| bound.shown(sum, currency))
            .reduce(|all, next| all + " and " + &next)
    }

    pub fn markdown(&self) -> String {
        fn table<const N: usize>(headings: [&str; N], rows: Vec<[String; N]>) -> String {
            let rows: String = rows
                .iter()
                .map(|row| format!("| {} |\n", row.each_ref().map(|text| plain(text)).join(" | ")))
                .collect();
            if rows.is_empty() {
                rows
            } else {
                format!("\n| {} |\n|{}\n{rows}", headings.join(" | "), "---|".repeat(N))
            }
        }
        let event = |event: &Event| {
            format!(
                "\n- {}, **{}**: {}",
                event.time.strftime("%-d %b"),
                event.kind.words(),
                plain(&event.text)
            )
        };
        format!(
            "## {} · {}\n\n{}**{}**\n{}\n{}{}",
            plain(&self.campaign),
            self.period_words(),
            simulated(self.simulated),
            plain(&self.summary),
            self.events.iter().map(event).collect::<String>(),
            table(Self::CELL_HEADINGS, self.cell_rows()),
            table(Self::COST_HEADINGS, self.cost_rows()),
        )
    }

    fn sentences(&self, probes: u64) -> String {
        if self.cells.is_empty() && self.events.is_empty() && self.costs.is_empty() {
            return "Nothing was measured in this period.".to_owned();
        }
        let kinds = EventKind::ALL.iter().filter_map(|kind| {
            let count = self.events.iter().filter(|event| event.kind == *kind).count();
            (count > 0).then(|| format!("{} ({count})", kind.words()))
        });
        let events = kinds
            .reduce(|list, kind| list + ", " + &kind)
            .map_or("No event was raised.".to_owned(), |list| format!("Events: {list}."));
        let count = |is_one: fn(&PeriodCell) -> bool| {
            self.cells.iter().filter(|cell| !cell.removed && is_one(cell)).count() as u64
        };
        let (all, keeping, stale) =
            (count(|_| true), count(PeriodCell::keeps_contract), count(|cell| cell.stale));
        let state = (all > 0).then(|| {
            let stale =
                if stale > 0 { format!(", and {stale} could not be measured") } else { String::new() };
            format!(
                "At the end, {keeping} of {} had been shown to keep the contract{stale}.",
                text::count(all, "cell")
            )
        });
        let calls = self.costs.iter().map(|row| row.calls).sum();
        let cost = self.total_cost().map(|cost| format!(", for {cost}")).unwrap_or_default();
        let work = (calls > 0).then(|| {
            format!(
                "Probity made {} and {} in all{cost}.",
                text::count(probes, "probe run"),
                text::count(calls, "call")
            )
        });
        Vec::from_iter([Some(events), state, work].into_iter().flatten()).join(" ")
    }
}

impl PeriodCell {
    fn keeps_contract(&self) -> bool {
        let is_enough =
            |verdict| if self.require.is_some() { !self.misses_require } else { verdict == Verdict::Ship };
        !self.stale && self.verdict.is_some_and(is_enough)
    }

    fn verdict_words(&self) -> String {
        let verdict = match self.verdict {
            _ if self.removed => return "no longer measured".to_owned(),
            _ if self.stale => return "stale".to_owned(),
            None => return "no verdict".to_owned(),
            Some(verdict) => verdict.name().replace('_', " "),
        };
        let required = match self.require {
            None => "",
            Some(_) if self.misses_require => ", misses its required bound",
            Some(_) => ", meets its required bound",
        };
        format!("{verdict}{}{required}", if self.provisional { " so far" } else { "" })
    }
}

fn period_cell(series: &Series, all: &[Series], campaign: &CampaignOverview) -> PeriodCell {
    let standing = campaign.standing_of(series);
    let name = cell_title(all.iter().map(Series::names), series.names());
    let pooled = standing.filter(|_| series.source != RunKind::Probe).map(|standing| &standing.latest);
    let latest = pooled.or(series.latest()).filter(|point| point.verdict.is_some());
    let first = series.points.iter().find(|point| point.verdict.is_some());
    PeriodCell {
        title: if series.source == RunKind::Probe {
            name
        } else {
            format!("{name} ({})", series.source_word())
        },
        source: series.source,
        points: series.points.iter().filter(|point| point.rate.is_some()).count() as u64,
        first_lower: first.map(|point| point.lower),
        lower: latest.map(|point| point.lower),
        verdict: latest.and_then(|point| point.verdict),
        require: latest.and_then(|point| point.require),
        misses_require: latest.is_some_and(|point: &Point| point.rating().misses().is_some()),
        provisional: latest.is_some_and(|point| point.rating().is_provisional()),
        stale: standing.is_some_and(|standing| standing.is_stale),
        removed: standing.is_none(),
    }
}

fn costs(runs: &[Run], cells: &HashMap<RunId, Vec<RunCell>>) -> Vec<PeriodCost> {
    let mut rows = BTreeMap::new();
    for run in runs {
        for cell in cells.get(&run.id).into_iter().flatten().filter(|cell| cell.progress.spend.calls > 0) {
            let (spend, currency) = (cell.progress.spend, &run.outline.currency);
            // Each candidate of a search has a name of its own.
            let model = if run.kind == RunKind::Improve { "all candidates" } else { &cell.label.model };
            let row = rows.entry((run.kind, model, currency)).or_insert_with(|| PeriodCost {
                kind: run.kind,
                model: model.to_owned(),
                calls: 0,
                cost: None,
                cost_bound: CostBound::Exact,
                currency: currency.clone(),
            });
            row.calls += spend.calls;
            row.cost = row.cost.into_iter().chain(cell.cost()).reduce(|sum, cost| sum + cost);
            row.cost_bound = row.cost_bound.and(if spend.cost.is_none() && spend.answers > 0 {
                CostBound::AtLeast
            } else {
                spend.cost_bound()
            });
        }
    }
    rows.into_values().collect()
}
