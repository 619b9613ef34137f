//! Production calls, live or from audited logs. Each UTC day of a feed is stored as one run.

use crate::{Counts, Keep, Plan, RunId, RunKind, short_hash};

/// The calls of one campaign that come one way, and are held to one revision of one schema.
#[derive(Clone, Debug, PartialEq)]
pub struct Feed {
    /// [`RunKind::Traffic`] or [`RunKind::AuditedDay`].
    pub kind: RunKind,
    /// Only what grades, with that one schema.
    pub plan: Plan,
    pub revision: String,
    /// With none, the text stays until it is pruned.
    pub keep: Option<Keep>,
}

impl Feed {
    pub fn key(&self) -> i64 {
        let Plan { name, schemas, simulated, .. } = &self.plan;
        let origin = if *simulated { "simulated" } else { "real" };
        short_hash(&[name, self.kind.name(), &schemas[0].name, &self.revision, origin].map(str::as_bytes))
    }
}

/// One hour of a cell of a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HourCounts {
    pub run: RunId,
    pub cell: u32,
    /// Whole hours since 1970.
    pub hour: i64,
    pub counts: Counts,
}
