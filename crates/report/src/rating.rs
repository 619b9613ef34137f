//! What stands in the place of a cell's verdict.

use probity_domain::{Counts, Miss, Verdict};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rating {
    Judged {
        verdict: Verdict,
        settled: bool,
        /// The campaign's `require`, where the cell falls short of it.
        misses: Option<Miss>,
        /// The same, where the cell reaches it.
        meets: Option<f64>,
    },
    Incomplete,
    Cached,
    Unmeasured,
    /// As in a canary.
    Withheld,
}

impl Rating {
    pub fn of(
        verdict: Option<Verdict>,
        counts: Counts,
        whole: bool,
        require: Option<f64>,
        partial_miss: Option<Miss>,
    ) -> Self {
        let misses =
            require.filter(|require| counts.bounds().lower < *require).map(Miss::Overall).or(partial_miss);
        match verdict {
            Some(verdict) if whole => Self::Judged {
                verdict,
                settled: verdict.is_settled(counts),
                misses,
                meets: require.filter(|_| misses.is_none()),
            },
            _ if counts.looks_cached() => Self::Cached,
            _ if counts.trials == 0 => Self::Unmeasured,
            _ if !whole => Self::Incomplete,
            _ => Self::Withheld,
        }
    }

    pub fn verdict(self) -> Option<Verdict> {
        if let Self::Judged { verdict, .. } = self { Some(verdict) } else { None }
    }

    pub fn misses(self) -> Option<Miss> {
        if let Self::Judged { misses, .. } = self { misses } else { None }
    }

    pub fn meets(self) -> Option<f64> {
        if let Self::Judged { meets, .. } = self { meets } else { None }
    }

    /// It would ship, were it not for a stricter `require`, and so must not be shown as good.
    pub fn is_overruled(self) -> bool {
        self.verdict() == Some(Verdict::Ship) && self.misses().is_some()
    }

    /// More trials may change the verdict, which `unproven` says by itself.
    pub fn is_provisional(self) -> bool {
        matches!(self, Self::Judged { verdict, settled: false, .. } if verdict != Verdict::Unproven)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Judged { verdict, .. } => verdict.name(),
            Self::Incomplete => "incomplete",
            Self::Cached => "cached",
            Self::Unmeasured => "unmeasured",
            Self::Withheld => "no verdict",
        }
    }
}
