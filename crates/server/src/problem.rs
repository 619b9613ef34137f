//! A request that cannot be served, as a page for people and as JSON under `/api`.

use axum::{
    Json,
    extract::Request,
    http::StatusCode,
    middleware::Next,
    response::{Html, IntoResponse, Response},
};
use probity_coordinator::CoordinatorError;
use probity_domain::text;
use probity_store::StoreError;
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) type Result<T> = std::result::Result<T, Problem>;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub(crate) struct Problem {
    #[serde(skip)]
    status: StatusCode,
    error: &'static str,
    /// The cause, and the fix where there is one.
    detail: String,
}

impl Problem {
    pub fn new(status: StatusCode, error: &'static str, detail: impl ToString) -> Self {
        let mut detail = text::one_line(&detail.to_string(), 600);
        if let Some(first) = detail.get_mut(..1) {
            first.make_ascii_uppercase();
        }
        Self { status, error, detail: format!("{}.", detail.trim_end_matches('.')) }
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
        tracing::warn!(%error, "a request failed");
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "The database is not answering", error)
    }
}

impl From<CoordinatorError> for Problem {
    fn from(error: CoordinatorError) -> Self {
        match error {
            CoordinatorError::Store(error) => error.into(),
            CoordinatorError::UnknownRun(_) => Self::not_found("No such run", error),
            _ => Self::new(StatusCode::CONFLICT, "That cannot be done now", error),
        }
    }
}

/// The body is left to [`explain`], which knows who is asking.
impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self)).into_response()
    }
}

pub(crate) async fn explain(request: Request, next: Next) -> Response {
    let is_api = request.uri().path().starts_with("/api/");
    let (mut parts, body) = next.run(request).await.into_parts();
    match parts.extensions.remove::<Problem>() {
        Some(problem) if is_api => (problem.status, Json(problem)).into_response(),
        Some(problem) => {
            (problem.status, Html(probity_web::problem_page(problem.error, &problem.detail))).into_response()
        }
        None => Response::from_parts(parts, body),
    }
}
