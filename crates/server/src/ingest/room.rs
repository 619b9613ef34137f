//! The memory that senders may fill between them.

use std::sync::Arc;

use axum::http::StatusCode;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

use crate::problem::{Problem, Result};

/// Once inflated. A Collector's default batch is 8,192 spans, which may have 8 kB each.
pub const MAX_BODY_BYTES: usize = 64 << 20;
/// For all bodies together: the largest one, and room for small ones beside it.
const ROOM_BYTES: usize = 80 << 20;
/// Of the bodies that are graded at once. Grading takes several times their size.
const GRADED_BYTES: usize = 7 << 20;
/// What any request is charged, for its buffers and its thread.
const LEAST_BYTES: usize = 128 << 10;

#[derive(Clone)]
pub struct Room {
    free: Arc<Semaphore>,
    grading: Arc<Semaphore>,
    refusals: Arc<Notify>,
}

/// One request's part of the room, until it is dropped.
pub struct Share {
    room: Room,
    taken: OwnedSemaphorePermit,
}

impl Default for Room {
    fn default() -> Self {
        Self {
            free: Arc::new(Semaphore::new(ROOM_BYTES)),
            grading: Arc::new(Semaphore::new(GRADED_BYTES)),
            refusals: Arc::default(),
        }
    }
}

impl Room {
    /// The `expected` bytes must be free now, but are taken only as they come. So a sender cannot hold room by
    /// announcing a body that it never sends.
    pub fn enter(&self, expected: usize) -> Result<Share> {
        if self.free.available_permits() < expected {
            return Err(self.refuse());
        }
        Ok(Share { room: self.clone(), taken: self.take(LEAST_BYTES)? })
    }

    pub async fn turn_to_grade(&self, bytes: usize) -> Option<OwnedSemaphorePermit> {
        self.grading.clone().acquire_many_owned(bytes.clamp(LEAST_BYTES, GRADED_BYTES) as u32).await.ok()
    }

    pub async fn next_refusal(&self) {
        self.refusals.notified().await;
    }

    fn take(&self, bytes: usize) -> Result<OwnedSemaphorePermit> {
        self.free.clone().try_acquire_many_owned(bytes as u32).map_err(|_| self.refuse())
    }

    /// Not 429, which older SDKs do not retry.
    fn refuse(&self) -> Problem {
        self.refusals.notify_waiters();
        let detail = "calls arrive faster than they can be stored; send this again shortly";
        Problem::new(StatusCode::SERVICE_UNAVAILABLE, "The server is busy", detail)
    }
}

impl Share {
    pub fn grow_to(&mut self, bytes: usize) -> Result<()> {
        check_size(bytes)?;
        let more = self.room.take(bytes.saturating_sub(self.taken.num_permits()))?;
        self.taken.merge(more);
        Ok(())
    }
}

pub fn check_size(bytes: usize) -> Result<()> {
    if bytes <= MAX_BODY_BYTES {
        return Ok(());
    }
    let detail = format!("a body may take {} MiB, once inflated; send smaller batches", MAX_BODY_BYTES >> 20);
    Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "The request is too large", detail))
}
