//! Probity's dashboard, REST API and gRPC on one port. Handlers only read a request, ask the coordinator
//! or the report crate, and hand the result to a page or to JSON.

mod api;
mod guard;
mod lookup;
mod pages;
mod problem;

use std::io;

use axum::{Router, middleware, serve::ListenerExt};
use probity_coordinator::Coordinator;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

/// Serves until `stop` is cancelled and the requests under way are answered.
pub async fn serve(
    listener: TcpListener,
    coordinator: Coordinator,
    stop: CancellationToken,
) -> io::Result<()> {
    let listener = listener.tap_io(|stream| {
        // A socket that refuses this still works, only with a delay on small messages.
        let _ = stream.set_nodelay(true);
    });
    axum::serve(listener, router(coordinator)).with_graceful_shutdown(stop.cancelled_owned()).await
}

fn router(coordinator: Coordinator) -> Router {
    Router::new()
        .merge(pages::routes())
        .merge(api::routes())
        .route_service("/probity.v1.Work/{method}", coordinator.work_service())
        .fallback(problem::Problem::no_such_page)
        .layer(middleware::from_fn(guard::refuse_other_sites))
        .layer(middleware::from_fn(problem::explain))
        .layer(middleware::map_response(guard::harden))
        .with_state(coordinator)
}
