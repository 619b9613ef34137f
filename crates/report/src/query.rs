//! What a page or an API call may ask for. A key that is not known is refused: ignoring a mistyped filter
//! would show the wrong numbers.

use std::{fmt, str::FromStr};

use jiff::civil::Date;
use probity_domain::{Counts, Outcome, RunId, Tally, failure_label, named_enum};
use probity_store::TrialFilter;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RunQuery {
    pub campaign: Option<String>,
    /// The last run of the previous page.
    pub before: Option<RunId>,
    /// 50 by default, 10,000 at most.
    pub limit: Option<u32>,
}

impl RunQuery {
    pub fn page_size(&self) -> u32 {
        self.limit.unwrap_or(50).clamp(1, 10_000)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventQuery {
    pub campaign: Option<String>,
    /// The id of the last event of the previous page.
    pub before: Option<u64>,
}

impl EventQuery {
    pub const PAGE: u32 = 100;
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CompareQuery {
    /// By default, the latest run.
    pub first: Option<RunId>,
    /// Without it, the first run's cells are compared with each other.
    pub second: Option<RunId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TrialQuery {
    pub cell: Option<u32>,
    /// `all`, `failed` (the rejection bucket), `escalated` (those that no repair rescued) or one outcome.
    #[param(value_type = Option<String>)]
    pub outcome: Option<Selection>,
    /// `GATE:REASON:PATH`, such as `contract:pattern:ticket_id`, or `unmeasured:KIND`.
    #[param(value_type = Option<String>)]
    pub reason: Option<Reason>,
    /// The first trial number to consider.
    pub from: Option<u64>,
    /// Lists the last trials below this number.
    pub before: Option<u64>,
    /// Of an export.
    #[param(inline)]
    pub format: Option<ExportFormat>,
}

impl TrialQuery {
    pub fn filter(&self, limit: u32) -> TrialFilter {
        TrialFilter {
            from: self.from.unwrap_or(0),
            before: self.before,
            cell: self.cell,
            outcome: if let Some(Selection::Only(outcome)) = self.outcome { Some(outcome) } else { None },
            // A reason says by itself whether its trials were measured.
            failed: matches!(self.outcome, Some(Selection::Failed | Selection::Escalated))
                && self.reason.is_none(),
            unrescued: self.outcome == Some(Selection::Escalated),
            reason: self.reason.clone().map(|reason| reason.0),
            limit,
        }
    }
}

named_enum! {
    #[derive(Default)]
    pub enum ExportFormat {
        #[default]
        Jsonl,
        Csv,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Selection {
    All,
    Failed,
    /// Failed, and no repair rescued it.
    Escalated,
    Only(Outcome),
}

impl fmt::Display for Selection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::All => "all",
            Self::Failed => "failed",
            Self::Escalated => "escalated",
            Self::Only(outcome) => outcome.name(),
        })
    }
}

impl FromStr for Selection {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = || {
            [Self::All, Self::Failed, Self::Escalated]
                .into_iter()
                .chain(Outcome::ALL.iter().copied().map(Self::Only))
        };
        let names = || known().map(|selection| format!("`{selection}`")).collect::<Vec<_>>().join(", ");
        known()
            .find(|selection| selection.to_string() == text)
            .ok_or_else(|| format!("an outcome is one of {}", names()))
    }
}

/// Why a trial did not pass: a [`Tally::Failure`] or a [`Tally::Unmeasured`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Reason(pub Tally);

impl Reason {
    pub fn label(&self) -> String {
        match &self.0 {
            Tally::Failure { gate, reason, path } => failure_label(*gate, reason, path),
            _ => self.to_string().replace(':', ": ").replace('_', " "),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Tally::Failure { gate, reason, path } => write!(formatter, "{gate}:{reason}:{path}"),
            Tally::Unmeasured(kind) => write!(formatter, "unmeasured:{kind}"),
            _ => Ok(()),
        }
    }
}

impl FromStr for Reason {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut parts = text.splitn(3, ':');
        let tally = match (parts.next(), parts.next(), parts.next().unwrap_or_default()) {
            (Some("unmeasured"), Some(kind), "") => kind.parse().ok().map(Tally::Unmeasured),
            (Some(gate), Some(reason), path) => gate.parse().ok().map(|gate| Tally::Failure {
                gate,
                reason: reason.into(),
                path: path.into(),
            }),
            _ => None,
        };
        tally.map(Self).ok_or_else(|| {
            "a reason looks like `contract:pattern:ticket_id` or `unmeasured:deadline`".to_owned()
        })
    }
}

macro_rules! written_as_text {
    ($($type:ty),+) => {$(
        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }

        impl TryFrom<String> for $type {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }
    )+};
}
written_as_text!(Selection, Reason);

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TrendQuery {
    /// By default, every campaign in the API and the latest on the page.
    pub campaign: Option<String>,
    /// Repeat the key for several, here and in the next two.
    #[param(required = false)]
    pub model: Vec<String>,
    #[param(required = false)]
    pub schema: Vec<String>,
    #[param(required = false)]
    pub prompt: Vec<String>,
    #[param(inline)]
    pub gate: Option<Measure>,
    #[param(inline)]
    pub range: Option<Range>,
    /// The first and the last day, in UTC, of a `custom` range.
    #[param(value_type = Option<String>, format = Date)]
    pub from: Option<Date>,
    #[param(value_type = Option<String>, format = Date)]
    pub to: Option<Date>,
    /// How many of the latest runs in the range to read: 500 by default, 10,000 at most.
    pub limit: Option<u32>,
    #[param(inline)]
    pub format: Option<DataFormat>,
    #[param(ignore)]
    pub group: Option<Dimension>,
    #[param(ignore)]
    pub view: Option<TrendView>,
    #[param(ignore)]
    pub page: Option<usize>,
}

impl TrendQuery {
    pub fn range(&self) -> Range {
        self.range.unwrap_or(if self.from.or(self.to).is_some() { Range::Custom } else { Range::All })
    }

    pub fn run_limit(&self) -> u32 {
        self.limit.unwrap_or(500).clamp(1, 10_000)
    }

    pub fn chosen(&self, dimension: Dimension) -> &[String] {
        match dimension {
            Dimension::Model => &self.model,
            Dimension::Schema => &self.schema,
            Dimension::Prompt => &self.prompt,
        }
    }
}

named_enum! {
    /// What a trend counts: answers through a gate, or parsed answers by shape or by null field.
    #[derive(Default)]
    pub enum Measure {
        #[default]
        Passed,
        Conformant,
        Parsed,
        Shapes,
        Nulls,
    }
}

impl Measure {
    pub fn is_gate(self) -> bool {
        !matches!(self, Self::Shapes | Self::Nulls)
    }

    pub fn of(self, counts: Counts) -> u64 {
        match self {
            Self::Passed => counts.passed,
            Self::Conformant => counts.conformant,
            Self::Parsed | Self::Shapes | Self::Nulls => counts.parsed,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => "Passed every gate",
            Self::Conformant => "Matched the schema",
            Self::Parsed => "Parsed as JSON",
            Self::Shapes => "Share of each shape",
            Self::Nulls => "Null rate of each field",
        }
    }
}

named_enum! {
    pub enum Range {
        Day,
        Week,
        Month,
        Quarter,
        All,
        Custom,
    }
}

impl Range {
    pub fn days(self) -> Option<i64> {
        match self {
            Self::Day => Some(1),
            Self::Week => Some(7),
            Self::Month => Some(30),
            Self::Quarter => Some(90),
            Self::All | Self::Custom => None,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Self::Day => "Last 24 hours",
            Self::Week => "Last 7 days",
            Self::Month => "Last 30 days",
            Self::Quarter => "Last 90 days",
            Self::All => "All time",
            Self::Custom => "Between dates",
        }
    }
}

named_enum! {
    /// In the order of a cell's names.
    #[derive(Default)]
    pub enum Dimension {
        #[default]
        Model,
        Schema,
        Prompt,
    }
}

impl Dimension {
    pub fn words(self) -> &'static str {
        match self {
            Self::Model => "Model",
            Self::Schema => "Schema",
            Self::Prompt => "Prompt",
        }
    }
}

named_enum! {
    #[derive(Default)]
    pub enum TrendView {
        #[default]
        Charts,
        Table,
    }
}

named_enum! {
    pub enum DataFormat {
        Json,
        Csv,
    }
}
