//! The pace of a provider that refuses calls without saying what its limit is.
//!
//! Its bucket is empty at each refusal, so the calls that it took between episodes of refusals measure
//! its rate. But a refusal may have nothing to do with pace. So calls are only spaced out until episodes
//! recur; the pace is then held just under the measured rate, and let go again if that does not help.

use probity_domain::Ticket;
use serde::{Deserialize, Serialize};

/// Calls a second that a loose pace starts from, at least, and what each call adds: it doubles each second.
const LOOSE_PACE: f64 = 8.0;
const LOOSE_GROWTH: f64 = 0.7;
/// A measured rate includes the pauses, so a loose pace starts from this multiple of it.
const LOOSE_FACTOR: f64 = 3.0;
/// Refusals are too rare for a hold to pay after this many calls, if they also took this many pauses' time.
const RARE: (f64, f64) = (40.0, 10.0);
/// Episodes that it takes to hold the pace. Each failed hold quadruples this, so many times at most.
const EPISODES: u32 = 3;
const MOST_FAILED_HOLDS: u32 = 3;
const CUT: f64 = 0.95;
const DEEPEST_CUT: f64 = 0.8;
/// A held pace doubles in this many calls or, if that is more, in as many as it makes in these seconds.
const DOUBLING: (f64, f64) = (150.0, 10.0);
/// A hold has failed when, twice in a row, the run of calls between episodes is not this much longer.
const LONGER: f64 = 2.0;
/// It has also failed when it has sunk to this share of the best rate that it measured.
const SUNK: f64 = 0.5;
/// Time without calls beyond this is no part of a measurement.
const IDLE_S: f64 = 2.0;
/// After this long without a call, earlier episodes no longer count toward a hold.
const NEW_RUN_S: f64 = 60.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Inferred {
    pace: Pace,
    /// Since the latest episode.
    calls: f64,
    /// The latest episode's first refused call, and the last that was granted before it was heard of.
    episode_from: u64,
    episode_through: u64,
    /// The provider has taken `accepted` calls since this time.
    anchor: Option<f64>,
    accepted: f64,
    /// The mean run of calls between episodes at a loose pace.
    loose_run: f64,
    failed_holds: u32,
}

/// `base` is in calls a second, just after the latest episode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Pace {
    #[default]
    Free,
    Loose {
        base: f64,
        episodes: u32,
    },
    Held {
        base: f64,
        best: f64,
        was_short: bool,
    },
}

impl Inferred {
    pub fn pace(&self) -> Option<f64> {
        match self.pace {
            Pace::Free => None,
            Pace::Loose { base, .. } => Some(base + LOOSE_GROWTH * self.calls),
            Pace::Held { base, .. } => {
                // Slowly near the known limit, then quickly.
                let progress = self.calls / doubling(base);
                Some(base * (1.0 + 0.25 * progress + 0.75 * progress.powi(3)))
            }
        }
    }

    /// `idle_s` is how much sooner the call could have started.
    pub fn granted(&mut self, at: f64, idle_s: f64) {
        self.calls += 1.0;
        if let Pace::Loose { episodes, .. } = &mut self.pace
            && idle_s > NEW_RUN_S
        {
            *episodes = 0;
        }
        self.anchor = Some(self.anchor.map_or(at, |anchor| anchor + (idle_s - IDLE_S).max(0.0)));
    }

    /// An episode's calls may have been refused or given back, so these count only once answered.
    pub fn answered(&mut self, ticket: Ticket) {
        if (self.episode_from..=self.episode_through).contains(&ticket.serial) {
            self.accepted += 1.0;
        }
    }

    /// `granted` is the latest serial number.
    pub fn refused(&mut self, ticket: Ticket, wait: f64, granted: u64) {
        if ticket.serial <= self.episode_through {
            return;
        }
        // Serial numbers also count the calls of other models in the pool.
        let own_share = self.calls / (granted - self.episode_through) as f64;
        let run = (ticket.serial - self.episode_through - 1) as f64 * own_share;
        self.accepted += run;
        if run > 0.0 || self.pace == Pace::Free {
            let elapsed = self.anchor.map_or(0.0, |anchor| ticket.at - anchor).max(0.01);
            self.pace = self.next_pace(run, self.accepted / elapsed, wait);
            // Loose runs are short, so they are measured together.
            if !matches!(self.pace, Pace::Loose { episodes: 2.., .. }) {
                (self.anchor, self.accepted) = (Some(ticket.at), 0.0);
            }
        } else if let Pace::Loose { base, .. } = &mut self.pace {
            // Nothing was taken since the pause, so few calls should try after the next one.
            *base = LOOSE_PACE;
        }
        (self.calls, self.episode_from, self.episode_through) = (0.0, ticket.serial, granted);
    }

    fn next_pace(&mut self, run: f64, measured: f64, wait: f64) -> Pace {
        let loose = |base: f64, episodes| Pace::Loose { base: base.max(LOOSE_PACE), episodes };
        let held = |base: f64, best, was_short| Pace::Held { base: base.max(1.0 / 60.0), best, was_short };
        match self.pace {
            // This measurement includes whatever burst the bucket held at the start.
            Pace::Free => loose(measured / 2.0, 1),
            Pace::Loose { .. } if run > RARE.0.max(RARE.1 * wait * measured) => {
                loose(LOOSE_FACTOR * measured, 1)
            }
            Pace::Loose { episodes, .. } if episodes < EPISODES * 4u32.pow(self.failed_holds) => {
                loose(LOOSE_FACTOR * measured, episodes + 1)
            }
            Pace::Loose { episodes, .. } => {
                self.loose_run = self.accepted / f64::from(episodes);
                // After a failure, one short run is enough to fail again.
                held(measured * CUT, measured, self.failed_holds > 0)
            }
            Pace::Held { base, best, was_short } => {
                let short = run < LONGER * self.loose_run;
                let pace = self.pace().unwrap_or(base);
                let cut = measured.max(pace * DEEPEST_CUT).min(pace) * CUT;
                if (short && was_short) || cut < SUNK * best {
                    self.failed_holds = (self.failed_holds + 1).min(MOST_FAILED_HOLDS);
                    return loose(LOOSE_FACTOR * best, 1);
                }
                self.failed_holds = self.failed_holds.saturating_sub((!short && !was_short).into());
                held(cut, best.max(measured), short)
            }
        }
    }
}

fn doubling(base: f64) -> f64 {
    DOUBLING.0.max(DOUBLING.1 * base)
}
