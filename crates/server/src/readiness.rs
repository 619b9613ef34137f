//! Whether this coordinator should be sent work, over HTTP and by gRPC's health protocol.

use std::time::Duration;

use axum::{Router, http::StatusCode, routing::get};
use probity_coordinator::Coordinator;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tonic_health::ServingStatus;

const CHECK_EVERY: Duration = Duration::from_secs(1);

/// Ready while the coordinator's rounds succeed and `draining` is not cancelled.
pub(crate) fn routes<S: Clone + Send + Sync + 'static>(
    coordinator: Coordinator,
    draining: CancellationToken,
) -> Router<S> {
    let ((reporter, health), (setter, ready)) =
        (tonic_health::server::health_reporter(), watch::channel(true));
    tokio::spawn(async move {
        loop {
            let is_ready = coordinator.is_working() && !draining.is_cancelled();
            setter.send_replace(is_ready);
            for service in ["", "probity.v1.Work"] {
                reporter
                    .set_service_status(
                        service,
                        if is_ready { ServingStatus::Serving } else { ServingStatus::NotServing },
                    )
                    .await;
            }
            if draining.is_cancelled() && !is_ready {
                return;
            }
            draining.run_until_cancelled(tokio::time::sleep(CHECK_EVERY)).await;
        }
    });
    let readyz = move || {
        std::future::ready(if *ready.borrow() {
            (StatusCode::OK, "ready\n")
        } else {
            (StatusCode::SERVICE_UNAVAILABLE, "not ready\n")
        })
    };
    Router::new().route("/readyz", get(readyz)).route_service("/grpc.health.v1.Health/{method}", health)
}
