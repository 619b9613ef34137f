//! Where one cell stands, and whether that is changing.

use jiff::Timestamp;
use probity_domain::{text, timestamp};

use crate::{Point, course::Shift};

pub struct Standing {
    pub title: String,
    pub model: String,
    pub schema: String,
    pub prompt: String,
    /// The point that its verdict is from or, with none, its latest.
    pub latest: Point,
    /// A later run could not measure it.
    pub is_stale: bool,
    /// `Best` or `Worst`, where no other cell ties with it.
    pub place: Option<&'static str>,
    pub points: Vec<Point>,
    pub movement: Movement,
}

impl Standing {
    pub(crate) fn is_current(&self) -> bool {
        self.latest.verdict.is_some() && !self.is_stale
    }
}

pub struct Movement {
    pub direction: Direction,
    pub words: String,
    /// When the change began.
    pub began: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Falling,
    Rising,
    Level,
    Unknown,
}

/// `looks` are the runs or periods that a `shift` was looked for in.
pub(crate) fn movement(shift: Option<&Shift>, looks: u64) -> Movement {
    let (direction, words) = match shift {
        Some(Shift { before, since, edited, .. }) => {
            let (direction, verb) = if since.rate() < before.rate() {
                (Direction::Falling, "fell")
            } else {
                (Direction::Rising, "rose")
            };
            let [was, is] = [before, since].map(|sample| text::percent(sample.passed, sample.trials));
            let parts: Vec<_> = edited.iter().map(|part| part.name()).collect();
            let cause = if parts.is_empty() {
                String::new()
            } else {
                format!(" when the {} changed", parts.join(" and "))
            };
            (direction, format!("Rate {verb} from {was} to {is}{cause}"))
        }
        None if looks >= 2 => (Direction::Level, "No clear change".to_owned()),
        None => (Direction::Unknown, "No history yet".to_owned()),
    };
    Movement { direction, words, began: shift.map(|shift| timestamp(shift.began)) }
}
