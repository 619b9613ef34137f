//! What time calls for, in all projects. Any number of coordinators may do it.

use std::{sync::PoisonError, time::Duration};

use tokio::time::{Instant, sleep};

use crate::{Ingest, Result, parts::WAIT_MS};

const EVERY: Duration = Duration::from_secs(1);
const FORGET_EVERY: Duration = Duration::from_secs(600);

impl Ingest {
    /// Runs for as long as the server does.
    pub async fn keep_up(self) {
        let (mut working_since, mut forgot_at) = (Instant::now(), Instant::now());
        loop {
            sleep(EVERY).await;
            // After an outage, exporters need a while to send the parts that they have held back.
            let may_end_waits = working_since.elapsed() >= Duration::from_millis(WAIT_MS as u64);
            let forgets = forgot_at.elapsed() >= FORGET_EVERY;
            if let Err(error) = self.upkeep(may_end_waits, forgets).await {
                // The coordinator reports a failing database.
                tracing::debug!(%error, "the upkeep of traffic failed");
                working_since = Instant::now();
            } else if forgets {
                forgot_at = Instant::now();
            }
        }
    }

    /// All of it at once, for a caller who moves the clock.
    pub async fn catch_up(&self) -> Result<()> {
        self.upkeep(true, true).await
    }

    async fn upkeep(&self, may_end_waits: bool, forgets: bool) -> Result<()> {
        let store = &self.0.store;
        if may_end_waits {
            let snapshot = store.read().await?;
            let (projects, now) = (snapshot.projects_with_parts_due().await?, snapshot.now());
            drop(snapshot);
            for project in projects {
                self.in_project(&project).end_waits().await?;
            }
            self.1
                .started
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .values()
                .for_each(|shared| shared.parts.forget_old_ids(now));
        }
        store.expire_text().await?;
        if forgets {
            store.expire_copies().await?;
            let transaction = store.write().await?;
            transaction.forget_old_ingest();
            transaction.commit().await?;
        }
        Ok(probity_watch::review_traffic(store).await?)
    }
}
