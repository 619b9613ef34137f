//! Which trends are wanted, and in what form.

use jiff::{Timestamp, civil::Date};
use probity_domain::{Counts, DAY_MS, HOUR_MS, Millis, named_enum};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use utoipa::IntoParams;

use super::number::number;
use crate::distinct;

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
    /// Where the gate is `field`. By default, the least accurate in the latest runs.
    pub field: Option<String>,
    #[param(inline)]
    pub range: Option<Range>,
    /// The first and the last day, in UTC, of a `custom` range.
    #[param(value_type = Option<String>, format = Date)]
    #[serde(deserialize_with = "day")]
    pub from: Option<Date>,
    #[param(value_type = Option<String>, format = Date)]
    #[serde(deserialize_with = "day")]
    pub to: Option<Date>,
    /// A point of production calls for each hour or day. By default, audited logs are by day, and so is traffic
    /// where the range is over 8 days.
    #[param(inline)]
    pub by: Option<Period>,
    /// How many of the latest runs or days of each source to read: 10,000 at most, and by default 500, or 31 days by hour.
    #[serde(deserialize_with = "number")]
    pub limit: Option<u32>,
    #[param(inline)]
    pub format: Option<DataFormat>,
    #[param(ignore)]
    pub group: Option<Dimension>,
    #[param(ignore)]
    pub view: Option<TrendView>,
    #[param(ignore)]
    #[serde(deserialize_with = "number")]
    pub page: Option<usize>,
    /// The reader has just chosen this campaign, which may lack the names that were chosen for the last.
    #[param(ignore)]
    #[serde(skip_serializing)]
    pub switched: bool,
}

impl TrendQuery {
    /// Unless `limit` asks for more.
    pub const DAYS_BY_HOUR: u32 = 31;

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

    /// Drops the names that `facets` lack.
    pub fn keep_known(&mut self, facets: &Facets) {
        for (dimension, names) in
            Dimension::ALL.iter().zip([&mut self.model, &mut self.schema, &mut self.prompt])
        {
            names.retain(|name| facets.of(*dimension).contains(name));
        }
    }
}

/// What a trend can be filtered by.
#[derive(Clone, Debug, Default)]
pub struct Facets {
    pub campaigns: Vec<String>,
    pub cells: Vec<[String; 3]>,
    names: [Vec<String>; 3],
}

impl Facets {
    pub fn new(campaigns: Vec<String>, cells: Vec<[String; 3]>) -> Self {
        let names = [0, 1, 2].map(|part| {
            distinct(cells.iter().map(|names| names[part].as_str())).into_iter().map(str::to_owned).collect()
        });
        Self { campaigns, cells, names }
    }

    pub fn of(&self, dimension: Dimension) -> &[String] {
        &self.names[dimension as usize]
    }
}

/// `Date`'s own reading takes a time too, and drops it with its offset.
pub(super) fn day<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Date>, D::Error> {
    Date::strptime("%Y-%m-%d", String::deserialize(deserializer)?.trim())
        .map(Some)
        .map_err(|_| D::Error::custom("write a day in UTC, such as 2027-01-31, with no time"))
}

named_enum! {
    /// What a trend shows: answers through a gate, parsed answers by shape or by null field, conformant answers
    /// with one field right, or an amount.
    #[derive(Default)]
    pub enum Measure {
        #[default]
        Passed,
        Conformant,
        Parsed,
        Shapes,
        Nulls,
        Field,
        Cost,
        Latency,
    }
}

impl Measure {
    pub fn names_keys_of_answers(self) -> bool {
        matches!(self, Self::Shapes | Self::Nulls)
    }

    pub fn is_gate(self) -> bool {
        matches!(self, Self::Passed | Self::Conformant | Self::Parsed)
    }

    /// It is no rate, and has no bounds.
    pub fn is_amount(self) -> bool {
        matches!(self, Self::Cost | Self::Latency)
    }

    pub fn of(self, counts: Counts) -> u64 {
        match self {
            Self::Passed | Self::Cost | Self::Latency => counts.passed,
            Self::Conformant | Self::Field => counts.conformant,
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
            Self::Field => "Accuracy of one field",
            Self::Cost => "Cost of 1,000 passed answers",
            Self::Latency => "Median latency",
        }
    }
}

named_enum! {
    /// What a point of production calls stands for, in UTC.
    pub enum Period {
        Hour,
        Day,
    }
}

impl Period {
    pub fn length(self) -> Millis {
        if self == Self::Hour { HOUR_MS } else { DAY_MS }
    }

    /// `2 Mar 2026`, or `2 Mar 2026, 14:00–15:00 UTC`.
    pub fn words(self, start: Timestamp) -> String {
        let (day, hour) = (start.strftime("%-d %b %Y"), start.as_millisecond().rem_euclid(DAY_MS) / HOUR_MS);
        match self {
            Self::Day => day.to_string(),
            Self::Hour => format!("{day}, {hour:02}:00–{:02}:00 UTC", hour + 1),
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
