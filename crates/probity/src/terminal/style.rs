//! Colour only repeats what the words say.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use probity_domain::{Status, Verdict};

fn painted(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn strong(text: impl Display) -> String {
    painted(Style::new().bold(), text)
}

pub fn faint(text: impl Display) -> String {
    painted(Style::new().dimmed(), text)
}

pub fn good(text: impl Display) -> String {
    painted(AnsiColor::Green.on_default(), text)
}

pub fn caution(text: impl Display) -> String {
    painted(AnsiColor::Yellow.on_default(), text)
}

pub fn bad(text: impl Display) -> String {
    painted(AnsiColor::Red.on_default(), text)
}

pub fn by_verdict(verdict: Option<Verdict>, text: impl Display) -> String {
    match verdict {
        Some(Verdict::Ship) => good(text),
        Some(Verdict::Repair) => painted(AnsiColor::Cyan.on_default(), text),
        Some(Verdict::ShrinkSchema) => caution(text),
        Some(Verdict::WrongModel) => bad(text),
        None => faint(text),
    }
}

pub fn status(status: Status) -> String {
    match status {
        Status::Complete => good(status),
        Status::Running => strong(status),
        Status::Incomplete | Status::Cancelled => caution(status),
    }
}
