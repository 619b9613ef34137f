//! Whether this coordinator should be sent work, over HTTP and by gRPC's health protocol.

use std::time::Duration;

use axum::{Router, http::StatusCode, routing::get};
use probity_store::Store;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tonic_health::ServingStatus;

const CHECK_EVERY: Duration = Duration::from_secs(1);
const PATIENCE: Duration = Duration::from_secs(3);

/// Ready while the database answers and `draining` is not cancelled.
pub(crate) fn routes<S: Clone + Send + Sync + 'static>(
    store: Store,
    draining: CancellationToken,
) -> Router<S> {
    let ((reporter, health), (setter, ready)) =
        (tonic_health::server::health_reporter(), watch::channel(true));
    tokio::spawn(async move {
        loop {
            let check =
                async { tokio::time::timeout(PATIENCE, store.read()).await.is_ok_and(|read| read.is_ok()) };
            let is_ready = draining.run_until_cancelled(check).await.unwrap_or(false);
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
