//! The pace of a provider that refuses calls without saying what its limit is.
//!
//! Its bucket is empty at each refusal, so the calls that it took between two episodes of refusals
//! measure its rate. The pace is cut to just under that, once for each episode, and then grows.

use probity_domain::Ticket;
use serde::{Deserialize, Serialize};

const CUT: f64 = 0.95;
/// The first measurement includes whatever burst the bucket held at the start.
const FIRST_CUT: f64 = 0.5;
/// Answers after which the pace has doubled. Growth is cubic: slow near the known limit, then quick.
const DOUBLING: f64 = 150.0;
/// Some providers refuse a share of calls at any pace. Cuts stop at a third of the best measured pace,
/// a floor that halves in this time.
const FLOOR_HALF_LIFE_S: f64 = 120.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Inferred {
    /// Calls a second just after the latest cut.
    base: Option<f64>,
    answers: u64,
    /// The first refused call of the latest episode, or the very first call.
    anchor: Option<Ticket>,
    refused: u64,
    /// Calls up to this one were granted before the latest cut could slow them.
    cut_through: u64,
    floor: f64,
    /// The longest that the provider has kept a call waiting since the latest cut.
    longest_wait: f64,
}

impl Inferred {
    pub fn pace(&self) -> Option<f64> {
        let progress = self.answers as f64 / DOUBLING;
        self.base.map(|base| base * (1.0 + 0.25 * progress + 0.75 * progress.powi(3)))
    }

    pub fn granted(&mut self, serial: u64, at: f64) {
        self.anchor.get_or_insert(Ticket { at, serial, tokens: 0 });
    }

    pub fn answered(&mut self) {
        self.answers += 1;
    }

    pub fn refused(&mut self, ticket: Ticket, wait: f64, granted: u64) {
        self.longest_wait = self.longest_wait.max(wait);
        let anchor = self.anchor.unwrap_or(ticket);
        let accepted = ticket.serial.saturating_sub(anchor.serial).saturating_sub(self.refused);
        if ticket.serial <= self.cut_through || accepted == 0 {
            self.refused += 1;
            return;
        }
        let elapsed = (ticket.at - anchor.at).max(0.01);
        let measured = accepted as f64 / elapsed;
        let pace = match self.pace() {
            None => measured * FIRST_CUT,
            Some(pace) => {
                self.floor = (self.floor * 0.5f64.powf(elapsed / FLOOR_HALF_LIFE_S)).max(measured / 3.0);
                // One call for each wait that the provider asks for is never too many.
                (measured * CUT).max(self.floor).max(1.0 / self.longest_wait).min(pace * CUT)
            }
        };
        *self = Self {
            base: Some(pace.max(1.0 / 60.0)),
            answers: 0,
            anchor: Some(ticket),
            refused: 1,
            cut_through: granted,
            floor: self.floor,
            longest_wait: wait,
        };
    }
}
