//! Refuses a name that is not stored.

use probity_domain::text;
use probity_store::{StoreError, Transaction};

const SUGGESTED_NAMES: usize = 12;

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
