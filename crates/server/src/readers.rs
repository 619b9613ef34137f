//! Makes readers take turns, so that they leave the workers some cores and database connections.

use std::{sync::Arc, thread::available_parallelism, time::Duration};

use axum::{
    extract::{Request, State},
    middleware::Next,
    response::Response,
};
use tokio::{sync::Semaphore, time::timeout};

/// A reader then goes ahead anyway, so that a slow page or a lost database holds up no others for long.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Fewer than the store has connections for reading.
pub(crate) fn turns() -> Arc<Semaphore> {
    Arc::new(Semaphore::new(available_parallelism().map_or(2, usize::from).clamp(2, 6)))
}

pub(crate) async fn take_turns(
    State(turns): State<Arc<Semaphore>>,
    request: Request,
    next: Next,
) -> Response {
    let is_reader = request.method().is_safe() && request.uri().path() != "/healthz";
    let _turn = if is_reader { Some(timeout(LONGEST_WAIT, turns.acquire()).await) } else { None };
    next.run(request).await
}
