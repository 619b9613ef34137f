use jiff::Timestamp;
use probity_stats::{Sample, wilson};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{DAY_MS, HOUR_MS, ProjectName, RunId, named_enum, text};

/// Something that changed about one model of a campaign. With a `url`, it is a webhook's body.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Event {
    /// Rises with each event of its project.
    pub id: u64,
    #[serde(default)]
    pub project: ProjectName,
    #[serde(rename = "type")]
    pub kind: EventKind,
    #[serde(default)]
    pub source: EventSource,
    /// When it was noticed.
    #[schema(value_type = String, format = DateTime)]
    pub time: Timestamp,
    /// The start of the hour in which it began. Null for probes, and for logged lines that have no time.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub began: Option<Timestamp>,
    pub campaign: String,
    /// In traffic and audits, the version that answered.
    pub model: String,
    pub text: String,
    /// The run that showed it, or the day in which it `began`.
    pub run: RunId,
    pub simulated: bool,
    /// The cells that it concerns. Empty where it concerns the whole model.
    pub cells: Vec<CellEvent>,
}

impl Event {
    /// Its words may quote a provider's error or the keys of an answer, so they are made anew from its numbers.
    pub fn without_text(mut self) -> Self {
        self.cells.iter_mut().for_each(|cell| cell.cause = None);
        let news = match self.kind {
            EventKind::ProviderChanged | EventKind::TrafficStopped | EventKind::BudgetSpent => return self,
            EventKind::Regression => "fell",
            EventKind::Recovery => "rose again",
            EventKind::ShapeDrift => "answers in a new shape",
            EventKind::NullRise => "leaves a field empty more often",
            EventKind::BelowRequired => "misses its required bound",
            EventKind::ProbeFailing => "cannot be measured, which says nothing of its answers",
        };
        let share = |level: Level| text::percent(level.count, level.trials);
        let change = self.cells.first().and_then(|cell| {
            let is_one_of_several = self.cells.iter().any(|other| other.cell != cell.cell);
            let part = if is_one_of_several {
                format!(" in several cells, such as {} · {}", cell.schema, cell.prompt)
            } else {
                String::new()
            };
            Some(format!("{part}, from {} to {}", share(cell.before?), share(cell.after)))
        });
        let label = if self.simulated { "(Simulated) " } else { "" };
        let place = if self.source == EventSource::Probe { "" } else { "in production, " };
        self.text =
            format!("{label}{}: {place}{} {news}{}.", self.campaign, self.model, change.unwrap_or_default());
        self
    }

    /// The dashboard's page for it, within its project.
    pub fn path(&self) -> String {
        match self.began {
            Some(began) => {
                format!("/runs/{}?hour={}", self.run, began.as_millisecond().rem_euclid(DAY_MS) / HOUR_MS)
            }
            None => format!("/runs/{}", self.run),
        }
    }
}

named_enum! {
    pub enum EventKind {
        Regression,
        Recovery,
        ProviderChanged,
        ShapeDrift,
        BelowRequired,
        ProbeFailing,
        NullRise,
        TrafficStopped,
        /// Of a whole project.
        BudgetSpent,
    }
}

named_enum! {
    /// Whose answers showed an event.
    #[derive(Default)]
    pub enum EventSource {
        #[default]
        Probe,
        Traffic,
        Audit,
    }
}

impl EventKind {
    pub fn words(self) -> String {
        self.name().replace('_', " ")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CellEvent {
    pub cell: u32,
    pub schema: String,
    pub prompt: String,
    /// The start of the first run or hour that shows it.
    #[schema(value_type = String, format = DateTime)]
    pub began: Timestamp,
    pub before: Option<Level>,
    pub after: Level,
    /// The failure that grew most, the new shape, or the field that is null.
    pub cause: Option<String>,
}

/// A rate over one or more runs of a series, with its Wilson bounds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Level {
    pub count: u64,
    pub trials: u64,
    pub lower: f64,
    pub upper: f64,
}

impl From<Sample> for Level {
    fn from(Sample { passed, trials }: Sample) -> Self {
        let bounds = wilson(passed, trials);
        Self { count: passed, trials, lower: bounds.lower, upper: bounds.upper }
    }
}
