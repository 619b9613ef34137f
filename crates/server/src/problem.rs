//! Why a request cannot be served.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use probity_audit::AuditError;
use probity_coordinator::CoordinatorError;
use probity_domain::text;
use probity_queries::QueryError;
use probity_store::StoreError;
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) type Result<T> = std::result::Result<T, Problem>;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Problem {
    #[serde(skip)]
    pub status: StatusCode,
    /// `detail` as it was given, for a command in the same process.
    #[serde(skip)]
    pub cause: String,
    pub(crate) error: &'static str,
    /// The cause, and the fix where there is one.
    pub(crate) detail: String,
}

impl Problem {
    pub fn new(status: StatusCode, error: &'static str, detail: impl ToString) -> Self {
        let cause = detail.to_string();
        let mut detail = text::one_line(&cause, 600);
        if let Some(first) = detail.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        Self { status, cause, error, detail: format!("{}.", detail.trim_end_matches('.')) }
    }

    /// The error and its detail, for a protocol that has room for one message.
    pub(crate) fn sentences(&self) -> String {
        format!("{}. {}", self.error, self.detail)
    }

    pub fn bad_filter(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "That filter cannot be used", detail)
    }

    pub fn not_found(error: &'static str, detail: impl ToString) -> Self {
        Self::new(StatusCode::NOT_FOUND, error, detail)
    }

    pub async fn no_such_page() -> Self {
        Self::not_found("No such page", "Check the address. The API is described at `/api/v1/openapi.json`.")
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        if let StoreError::Withheld = error {
            return Self::new(StatusCode::FORBIDDEN, "Not allowed", error);
        }
        tracing::warn!(%error, "a request failed");
        match error {
            StoreError::Unreadable(_) => {
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "The database cannot be read", error)
            }
            _ => Self::new(StatusCode::SERVICE_UNAVAILABLE, "The database is not answering", error),
        }
    }
}

impl From<QueryError> for Problem {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::Store(error) => error.into(),
            QueryError::Unknown(detail) => Self::bad_filter(detail),
        }
    }
}

impl From<CoordinatorError> for Problem {
    fn from(error: CoordinatorError) -> Self {
        match error {
            CoordinatorError::Store(error) => error.into(),
            CoordinatorError::UnknownRun(_) => Self::not_found("No such run", error),
            CoordinatorError::UnknownCampaign(_) => Self::not_found("No such campaign", error),
            CoordinatorError::NotAllowed { .. } => {
                Self::new(StatusCode::CONFLICT, "The operator does not allow this", error)
            }
            CoordinatorError::Pruned(_) => Self::new(StatusCode::CONFLICT, "These answers are gone", error),
            _ => Self::new(StatusCode::CONFLICT, "The server declines", error),
        }
    }
}

impl From<AuditError> for Problem {
    fn from(error: AuditError) -> Self {
        match error {
            AuditError::Store(error) => error.into(),
            AuditError::Cancelled(_) => {
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "The grading was stopped", error)
            }
            _ => Self::new(StatusCode::BAD_REQUEST, "The answers cannot be graded", error),
        }
    }
}

/// The body is left to [`explain`](crate::explain), which knows who is asking.
impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self)).into_response()
    }
}
