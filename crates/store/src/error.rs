use std::{io, path::PathBuf};

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot create {}: {source}", path.display())]
    Create { path: PathBuf, source: io::Error },
    #[error("cannot open the database {location}: {cause}")]
    Connect { location: String, cause: String },
    #[error(
        "the database was written by a newer Probity (storage version {found}; this one knows {known}). \
         It has not been changed. Upgrade Probity, or pass another --db"
    )]
    Newer { found: i64, known: i64 },
    #[error("the database belongs to another program ({0}). It has not been changed. Pass another --db")]
    Foreign(String),
    #[error("the database is locked: another program has held it for 20 s. Close that program and try again")]
    Locked,
    #[error("the database's disk is full. All that was stored is safe. Free some space and try again")]
    Full,
    #[error(
        "the database's disk refused a write: it is full, over a quota or a file size limit, or failing. \
         All that was stored is safe. Make room and try again"
    )]
    Unwritable,
    #[error("the database holds a value that Probity cannot read: {0}")]
    Unreadable(String),
    #[error("the database failed in an earlier statement of the same transaction")]
    Aborted,
    #[error("this role sees rates and trends, but no prompts, cases or answers")]
    Withheld,
    #[error("cannot read the cases: {0}")]
    Cases(io::Error),
    #[error("the database failed: {0}")]
    Disconnected(String),
    #[error("the database failed: {0}")]
    Database(String),
}

impl StoreError {
    pub(crate) fn timed_out() -> Self {
        Self::Database(
            "no connection could be made in time: it is locked by another program, busy or out of reach"
                .to_owned(),
        )
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}
