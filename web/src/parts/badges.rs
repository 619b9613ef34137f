//! Each badge has words, and a sign of its own shape, so that none depends on colour.

use leptos::prelude::*;
use probity_domain::{EventKind, Outcome, RunKind, Status, Verdict};
use probity_report::{Judgement, Rating};

use crate::html::{Html, Rendered};

fn badge(tone: &str, sign: &'static str, words: String, hint: Option<String>) -> Html {
    view! { <span class=format!("badge {tone}") title=hint><span aria-hidden="true">{sign}</span> {words}</span> }.rendered()
}

pub fn tone(verdict: Option<Verdict>) -> &'static str {
    match verdict {
        Some(Verdict::Ship) => "good",
        Some(Verdict::Repair) => "fair",
        Some(Verdict::ShrinkSchema) => "poor",
        Some(Verdict::WrongModel) => "bad",
        None => "plain",
    }
}

pub fn rating_words(rating: Rating) -> String {
    match rating.verdict() {
        Some(Verdict::Ship) => "Ready to ship".to_owned(),
        Some(Verdict::Repair) => "Needs a repair call".to_owned(),
        Some(Verdict::ShrinkSchema) => "Shrink the schema".to_owned(),
        Some(Verdict::WrongModel) => "Wrong model".to_owned(),
        None => rating.label()[..1].to_uppercase() + &rating.label()[1..],
    }
}

pub fn rating(rating: Rating) -> Html {
    let Some(known) = rating.verdict() else { return badge("plain", "○", rating_words(rating), None) };
    let sign = match known {
        Verdict::Ship => "✓",
        Verdict::Repair => "↻",
        Verdict::ShrinkSchema => "▲",
        Verdict::WrongModel => "✕",
    };
    let so_far = rating.is_provisional().then(
        || view! { <span class="muted small" title="More trials may change this verdict">"so far"</span> },
    );
    let badge =
        badge(tone(Some(known)), sign, rating_words(rating), Some(format!("{known}: {}", known.advice())));
    view! { <span class="verdict">{badge} {so_far}</span> }.rendered()
}

pub fn status(status: Status) -> Html {
    let (tone, sign, words) = match status {
        Status::Running => ("fair pulse", "●", "Running"),
        Status::Complete => ("plain", "✓", "Complete"),
        Status::Incomplete => ("poor", "◐", "Incomplete"),
        Status::Cancelled => ("plain", "■", "Cancelled"),
    };
    badge(tone, sign, words.to_owned(), None)
}

pub fn outcome_words(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Passed => "Passed",
        Outcome::ParseFailed => "No usable JSON",
        Outcome::ContractFailed => "Broke the schema",
        Outcome::RuleFailed => "Valid but wrong",
        Outcome::Unmeasured => "Unmeasured",
    }
}

pub fn outcome(outcome: Outcome) -> Html {
    let (tone, sign) = match outcome {
        Outcome::Passed => ("good", "✓"),
        Outcome::Unmeasured => ("plain", "○"),
        _ => ("bad", "✕"),
    };
    badge(tone, sign, outcome_words(outcome).to_owned(), None)
}

pub fn requirement(meets: Option<bool>, require: Option<f64>) -> Option<Html> {
    Some(match (meets?, require?) {
        (true, require) => badge("good", "✓", format!("Meets {require}"), None),
        (false, require) => badge("bad", "✕", format!("Misses {require}"), None),
    })
}

pub fn liveness(alive: bool) -> Html {
    if alive {
        badge("good", "●", "Alive".to_owned(), None)
    } else {
        badge("poor", "○", "Silent".to_owned(), None)
    }
}

pub fn event(kind: EventKind) -> Html {
    let (tone, sign) = match kind {
        EventKind::Regression => ("bad", "↘"),
        EventKind::BelowRequired => ("bad", "✕"),
        EventKind::Recovery => ("good", "↗"),
        EventKind::ProviderChanged => ("fair", "⇄"),
        EventKind::ShapeDrift => ("poor", "▲"),
        EventKind::ProbeFailing => ("poor", "○"),
    };
    badge(tone, sign, kind.words(), None)
}

pub fn judgement_tone(judgement: Judgement) -> &'static str {
    match judgement {
        Judgement::Better => "good",
        Judgement::Worse => "bad",
        Judgement::TooClose => "plain",
    }
}

pub fn judgement(judgement: Judgement) -> Html {
    let sign = match judgement {
        Judgement::Better => "↗",
        Judgement::Worse => "↘",
        Judgement::TooClose => "≈",
    };
    badge(judgement_tone(judgement), sign, judgement.words().to_owned(), None)
}

pub fn kind(kind: RunKind) -> Option<Html> {
    (kind != RunKind::Probe).then(|| view! { <span class="tag">{kind.name()}</span> }.rendered())
}

pub fn simulated(simulated: bool) -> Option<Html> {
    simulated.then(|| view! { <span class="tag">"Simulated"</span> }.rendered())
}
