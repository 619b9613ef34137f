//! Where a run's answers came from.

use crate::named_enum;

named_enum! {
    pub enum RunKind {
        /// Its own calls.
        Probe,
        /// A production log.
        Audit,
        /// Another run.
        Regrade,
        /// One call to each model of a watched campaign. Lists leave these out.
        Canary,
        /// A UTC day of live traffic. Lists leave out this kind and the next.
        Traffic,
        /// A UTC day of the lines that audits have read, each counted once.
        AuditedDay,
        /// Its own calls, with production's requests. It is an [experiment](RunKind::EXPERIMENTS).
        Replay,
        /// One step of a search for a better set-up. An experiment too.
        Improve,
    }
}

impl RunKind {
    /// Runs that are driven like a probe, but try something out. They say nothing of how their campaign stands, so
    /// they are in no trend, baseline, Overview or event.
    pub const EXPERIMENTS: [Self; 2] = [Self::Replay, Self::Improve];

    pub fn is_experiment(self) -> bool {
        Self::EXPERIMENTS.contains(&self)
    }

    /// Workers make its calls, and users can cancel, resume and repeat it.
    pub fn is_driven(self) -> bool {
        self == Self::Probe || self.is_experiment()
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Probe => "run",
            Self::AuditedDay => "audited day",
            Self::Improve => "search step",
            other => other.name(),
        }
    }

    /// A day of a [`Feed`](crate::Feed).
    pub fn is_day(self) -> bool {
        matches!(self, Self::Traffic | Self::AuditedDay)
    }
}
