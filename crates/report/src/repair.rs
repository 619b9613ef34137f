//! What repair calls added, what they cost, and whether that pays.

use probity_domain::{Outline, RunCell, Verdict, text};

use crate::{RepairAttempt, RepairGain};

pub(crate) fn gain(outline: &Outline, cell: &RunCell) -> RepairGain {
    let (counts, mut rescued) = (cell.counts, 0);
    let attempts = (1..).zip(&cell.progress.repairs).map(|(attempt, count)| {
        rescued += count.rescued;
        let bounds = counts.method.bounds(counts.passed + rescued, counts.trials);
        RepairAttempt {
            attempt,
            attempted: count.answered,
            rescued: count.rescued,
            unmeasured: count.unmeasured,
            rate: (counts.passed + rescued) as f64 / counts.trials as f64,
            lower: bounds.lower,
            upper: bounds.upper,
            tokens: count.usage,
            time_ms: count.latency_ms,
            cost: count.cost,
        }
    });
    let attempts: Vec<_> = attempts.collect();
    RepairGain {
        attempted: attempts.first().map_or(0, |first| first.attempted),
        rescued,
        escalated: counts.trials - counts.passed - rescued,
        advice: (cell.repairs_allowed(outline) > 0 && counts.is_evidence()).then(|| advice(cell, &attempts)),
        attempts,
    }
}

/// It pays if it earns a better verdict or rescues half of what it is tried on, and not under a quarter.
fn advice(cell: &RunCell, attempts: &[RepairAttempt]) -> String {
    let (Some(first), Some(last)) = (attempts.first().filter(|first| first.attempted > 0), attempts.last())
    else {
        let untried = match cell.counts.passed == cell.counts.trials {
            true => "No answer needed a repair.",
            false if cell.progress.is_app => "An app gets no repair call.",
            false if attempts.is_empty() && cell.progress.repairing == 0 => {
                "No failure was of a kind that the model may be told of."
            }
            false => "No repair call has been answered.",
        };
        return untried.to_owned();
    };
    let (before, rescued) =
        (cell.counts.bounds().lower, attempts.iter().map(|attempt| attempt.rescued).sum::<u64>());
    let judgement = if Verdict::band(last.lower) > Verdict::band(before) || rescued * 2 >= first.attempted {
        "Repair pays"
    } else if rescued * 4 < first.attempted {
        "Repair does not pay"
    } else {
        "Repair pays only a little"
    };
    let shown = |lower| text::rate(lower, &Verdict::marks(None));
    let effect = (rescued > 0)
        .then(|| format!(", raising the lower bound from {} to {}", shown(before), shown(last.lower)));
    let extra: u64 = attempts.iter().map(|attempt| attempt.tokens.total()).sum();
    let price = (extra > 0).then(|| {
        format!(
            ", for {} more tokens",
            text::percent(extra, cell.progress.spend.usage.total().saturating_sub(extra))
        )
    });
    let second = (last.attempt > 1
        && last.rescued * 4 < last.attempted
        && Verdict::band(last.lower) == Verdict::band(first.lower))
    .then_some(" The second call is not worth making.");
    let (effect, price, tried) =
        (effect.unwrap_or_default(), price.unwrap_or_default(), text::count(first.attempted, "failure"));
    format!(
        "{judgement}: it rescued {} of {tried}{effect}{price}.{}",
        text::thousands(rescued),
        second.unwrap_or_default()
    )
}
