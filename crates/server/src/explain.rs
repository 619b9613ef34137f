//! Words a refusal for whoever asked: as a page, as JSON or as a gRPC status.

use axum::{
    Json,
    extract::{Request, State},
    http::{StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use tonic::Code;

use crate::{access::NamedProject, identity::Identities, problem::Problem, shown::Shown, sign_in};

pub(crate) async fn explain(State(identities): State<Identities>, request: Request, next: Next) -> Response {
    let prefix =
        request.extensions().get().map(|NamedProject(name)| format!("/p/{name}")).unwrap_or_default();
    let (uri, method) = (request.uri().clone(), request.method().clone());
    let is_grpc = request
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"));
    let mut response = next.run(request).await;
    let problem = match response.extensions_mut().remove::<Problem>() {
        Some(problem) => problem,
        None if is_bare_refusal(&response) => of_bare_refusal(&mut response).await,
        None => return response,
    };
    let allowed = response.headers_mut().remove(header::ALLOW).map(|methods| [(header::ALLOW, methods)]);
    let (status, unknown) = (problem.status, problem.status == StatusCode::UNAUTHORIZED);
    let account = response.extensions_mut().remove::<probity_web::Account>().map(axum::Extension);
    let challenge = unknown.then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
    if is_grpc {
        let code = match status {
            StatusCode::UNAUTHORIZED => Code::Unauthenticated,
            StatusCode::FORBIDDEN => Code::PermissionDenied,
            // A stored token cannot be checked while the database is down, and its worker must try again.
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Code::Unavailable,
            _ => Code::Unimplemented,
        };
        tonic::Status::new(code, problem.sentences()).into_http()
    } else if uri.path().starts_with("/api/") || uri.path() == "/metrics" {
        (status, challenge, allowed, Json(problem)).into_response()
    } else if unknown {
        let next = uri.path_and_query().filter(|_| method.is_safe()).map_or("/", |page| page.as_str());
        (status, challenge, sign_in::form(&identities, &(prefix + next), None)).into_response()
    } else {
        let may_pass = status == StatusCode::SERVICE_UNAVAILABLE && method.is_safe();
        (status, account, allowed, Shown(probity_web::problem_page(problem.error, &problem.detail, may_pass)))
            .into_response()
    }
}

/// As the framework makes them, for a wrong method or an address or a form that it cannot read.
fn is_bare_refusal(response: &Response) -> bool {
    let is_plain = response
        .headers()
        .get(header::CONTENT_TYPE)
        .is_none_or(|kind| kind.as_bytes().starts_with(b"text/plain"));
    response.status().is_client_error()
        && is_plain
        && response.extensions().get::<probity_web::Page>().is_none()
}

async fn of_bare_refusal(response: &mut Response) -> Problem {
    let status = response.status();
    if status == StatusCode::METHOD_NOT_ALLOWED {
        return Problem::new(
            status,
            "This address cannot be used that way",
            "it is for a button or a program, or takes another HTTP method",
        );
    }
    let body = axum::body::to_bytes(std::mem::take(response.body_mut()), 4096).await.unwrap_or_default();
    Problem::new(status, "This request cannot be read", String::from_utf8_lossy(&body))
}
