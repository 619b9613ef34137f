//! How a command ends.

use std::{fmt::Display, io::ErrorKind, process::ExitCode};

use probity_audit::AuditError;
use probity_campaign::CampaignError;
use probity_coordinator::CoordinatorError;
use probity_domain::Status;
use probity_improve::ImproveError;
use probity_queries::QueryError;
use probity_report::{Comparison, Report};
use probity_store::StoreError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    MissedRequire = 1,
    BadInput = 2,
    Incomplete = 3,
}

impl Exit {
    /// An incomplete run is neither a pass nor a miss.
    pub fn of(report: &Report) -> Self {
        match (report.status, report.require_met) {
            (Status::Complete, Some(false)) => Self::MissedRequire,
            (Status::Complete, _) => report.baseline.as_ref().map_or(Self::Done, Self::against),
            _ => Self::Incomplete,
        }
    }

    pub fn against(comparison: &Comparison) -> Self {
        match comparison.any_worse() {
            true => Self::MissedRequire,
            false if comparison.is_whole() => Self::Done,
            false => Self::Incomplete,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

pub type Result<T = Exit> = std::result::Result<T, Failure>;

pub enum Failure {
    Campaign(Box<CampaignError>),
    /// A server that may answer later.
    Unreachable(String),
    Message(Exit, String),
}

impl Failure {
    pub fn bad_input(message: impl Display) -> Self {
        Self::Message(Exit::BadInput, message.to_string())
    }

    /// The input was sound, and the same command may succeed later.
    pub fn incomplete(message: impl Display) -> Self {
        Self::Message(Exit::Incomplete, message.to_string())
    }
}

impl From<CampaignError> for Failure {
    fn from(error: CampaignError) -> Self {
        Self::Campaign(error.into())
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        match &error {
            StoreError::Locked
            | StoreError::Full
            | StoreError::Unwritable
            | StoreError::Disconnected(_)
            | StoreError::Database(_) => Self::incomplete(error),
            StoreError::Create { source, .. }
                if matches!(source.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) =>
            {
                Self::incomplete(error)
            }
            _ => Self::bad_input(error),
        }
    }
}

impl From<CoordinatorError> for Failure {
    fn from(error: CoordinatorError) -> Self {
        match error {
            CoordinatorError::Store(error) => error.into(),
            CoordinatorError::Unavailable(_) => Self::incomplete(error),
            _ => Self::bad_input(error),
        }
    }
}

impl From<AuditError> for Failure {
    fn from(error: AuditError) -> Self {
        match error {
            AuditError::Store(error) => error.into(),
            AuditError::Cancelled(_) => Self::incomplete(error),
            AuditError::Log(_) | AuditError::Cases(_) | AuditError::Refused(_) => Self::bad_input(error),
        }
    }
}

impl From<ImproveError> for Failure {
    fn from(error: ImproveError) -> Self {
        match error {
            ImproveError::Campaign(error) => Self::Campaign(error),
            ImproveError::Stopped { run, cause } => {
                Self::incomplete(format!("{cause}\nTo go on, repeat this command with --resume {run}"))
            }
            ImproveError::Refused(_) | ImproveError::Cases(_) => Self::bad_input(error),
        }
    }
}

impl From<QueryError> for Failure {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::Store(error) => error.into(),
            QueryError::Unknown(message) => Self::bad_input(message),
        }
    }
}
