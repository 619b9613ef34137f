//! What a page or an API call may ask for. A key that is not known is refused: ignoring a mistyped filter
//! would show the wrong numbers.

mod trends;
mod trials;

use std::str::FromStr;

use probity_domain::{RunId, text};
use probity_store::{StoreError, Transaction};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use utoipa::IntoParams;

pub use self::{trends::*, trials::*};

const SUGGESTED_NAMES: usize = 12;

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct RunQuery {
    pub campaign: Option<String>,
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
    /// The trials in each cell of the run to be gated. Runs of half as many or fewer are left out.
    pub trials: Option<u64>,
    /// A stored run to be gated, in place of `trials`. Later runs are left out.
    pub before: Option<RunId>,
}

#[derive(Debug, thiserror::Error)]
pub enum QueryError {
    /// It names something that is not stored, for which an empty answer would read as "nothing happened".
    #[error("{0}")]
    Unknown(String),
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub fn check_name(kind: &str, name: &str, known: &[String]) -> Result<(), QueryError> {
    if known.iter().any(|known| known == name) {
        return Ok(());
    }
    let choices: Vec<_> = known.iter().take(SUGGESTED_NAMES).map(|known| format!("`{known}`")).collect();
    let choices = if choices.is_empty() {
        "There are no runs yet".to_owned()
    } else {
        format!("Try {}", choices.join(", "))
    };
    Err(QueryError::Unknown(format!("there is no {kind} `{}`. {choices}", text::one_line(name, 80))))
}

pub(crate) async fn check_campaign(transaction: &Transaction, name: Option<&str>) -> Result<(), QueryError> {
    let Some(name) = name else { return Ok(()) };
    check_name("campaign", name, &transaction.campaigns().await?)
}

fn number<'de, D: Deserializer<'de>, T: FromStr>(deserializer: D) -> Result<Option<T>, D::Error> {
    let text = String::deserialize(deserializer)?;
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let fault = if is_digits { "that number is too large" } else { "write a whole number, such as 20" };
    text.parse().map(Some).map_err(|_| D::Error::custom(fault))
}
