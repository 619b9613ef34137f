//! What a page or an API call may ask for. A key that is not known is refused: ignoring a mistyped filter
//! would show the wrong numbers.

mod calls;
mod cases;
mod number;
mod pages;
mod trends;
mod trials;

use probity_domain::{RunId, RunKind, named_enum};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use self::number::{hour, number};
pub use self::{
    cases::{CaseGroup, CaseOrder, CaseQuery},
    pages::{ActivityQuery, ComparePageQuery, OverviewQuery, Price, RunPageQuery},
    trends::{DataFormat, Dimension, Facets, Measure, Period, Range, TrendQuery, TrendView},
    trials::{ExportFormat, Reason, Selection, TrialQuery},
};
pub use calls::{Age, CallQuery};

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RunQuery {
    pub campaign: Option<String>,
    /// Days of production calls are listed only as `traffic` or `audited_day`.
    #[param(inline)]
    pub kind: Option<RunKind>,
    /// The last run of the previous page.
    pub before: Option<RunId>,
    /// 50 by default, 10,000 at most.
    #[serde(deserialize_with = "number")]
    pub limit: Option<u32>,
}

impl RunQuery {
    pub fn page_size(&self) -> u32 {
        self.limit.unwrap_or(50).clamp(1, 10_000)
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct HourQuery {
    /// One hour of a day of production calls, from 0 to 23 in UTC.
    #[serde(deserialize_with = "hour")]
    pub hour: Option<u8>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventQuery {
    pub campaign: Option<String>,
    /// The id of the last event of the previous page.
    #[serde(deserialize_with = "number")]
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
pub struct BaselineQuery {
    /// By default, the one that ran last.
    pub campaign: Option<String>,
    /// A run that is accepted as it is. Earlier runs are left out.
    pub since: Option<RunId>,
    /// The trials in each cell of the run to be gated, to be told if the baseline has far fewer.
    pub trials: Option<u64>,
    /// A stored run, for the baseline that it had when it started.
    pub before: Option<RunId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct GateQuery {
    /// A run that is accepted as it is. Earlier runs are left out.
    pub since: Option<RunId>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PeriodQuery {
    /// By default, the one that ran last.
    pub campaign: Option<String>,
    /// The last `90m`, `12h` or `7d`, which is the default.
    #[param(value_type = Option<String>)]
    pub since: Option<Age>,
    #[param(inline)]
    pub format: Option<PeriodFormat>,
}

named_enum! {
    pub enum PeriodFormat {
        Json,
        Html,
    }
}
