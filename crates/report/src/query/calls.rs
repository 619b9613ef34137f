//! Which stored calls are wanted: those of a run, or a campaign's recent ones.

use std::{fmt, str::FromStr};

use probity_domain::{DAY_MS, HOUR_MS, Millis, RunId};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::number::number;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CallQuery {
    /// Default: the latest run.
    #[param(value_type = Option<String>)]
    pub run: Option<RunId>,
    /// In place of a run: this campaign's traffic, or else its audited days.
    pub campaign: Option<String>,
    /// Only calls of the last `90m`, `12h` or `7d`. Default for a campaign: the last 7 days that it has calls of.
    #[param(value_type = Option<String>)]
    pub since: Option<Age>,
    /// Of a sample. Default: 200.
    #[serde(deserialize_with = "number")]
    pub size: Option<u32>,
    /// Only failures that no repair rescued.
    #[param(required = false)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub escalated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Age(pub Millis);

const MINUTE_MS: Millis = 60_000;

impl FromStr for Age {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let units = [('m', MINUTE_MS), ('h', HOUR_MS), ('d', DAY_MS), ('w', 7 * DAY_MS)];
        let read = |(unit, millis): (char, Millis)| {
            let count = text.strip_suffix(unit)?.trim().parse::<u32>().ok().filter(|count| *count > 0)?;
            Some(Self(Millis::from(count) * millis))
        };
        units.into_iter().find_map(read).ok_or("write minutes, hours or days, such as 90m, 12h or 7d")
    }
}

impl fmt::Display for Age {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [('d', DAY_MS), ('h', HOUR_MS)];
        let (unit, millis) =
            units.into_iter().find(|(_, millis)| self.0 % millis == 0).unwrap_or(('m', MINUTE_MS));
        write!(formatter, "{}{unit}", self.0 / millis)
    }
}

impl From<Age> for String {
    fn from(age: Age) -> Self {
        age.to_string()
    }
}

impl TryFrom<String> for Age {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
