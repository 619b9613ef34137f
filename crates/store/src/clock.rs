use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use probity_domain::Millis;

/// The database's clock, or one that tests and the demo move. Clones move together.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    stopped: bool,
    shift: Arc<AtomicI64>,
}

impl Clock {
    /// A clock that moves only by [`Clock::advance`].
    pub fn stopped_at(time: Millis) -> Self {
        Self { stopped: true, shift: Arc::new(time.into()) }
    }

    pub fn advance(&self, millis: i64) {
        self.shift.fetch_add(millis, Ordering::Relaxed);
    }

    pub(crate) fn read(&self, database_now: Millis) -> Millis {
        self.shift.load(Ordering::Relaxed) + if self.stopped { 0 } else { database_now }
    }
}
