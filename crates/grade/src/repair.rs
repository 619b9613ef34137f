//! What a model is told of its failed answer.

use probity_domain::{Gate, Grade, Violation};

use crate::truth;

/// The user turn of a repair call. `None` where no fault is one that the model may hear of and could mend.
pub fn repair_feedback(grade: &Grade) -> Option<String> {
    let told = grade.violations.iter().filter(|violation| may_be_told(violation));
    let lines: Vec<_> = told.map(|violation| violation.message.as_str()).collect();
    (!lines.is_empty()).then(|| format!("{}\n\nReply with the corrected JSON only.", lines.join("\n")))
}

fn may_be_told(violation: &Violation) -> bool {
    match violation.gate {
        Gate::Parse => !["oversized", "input_too_long", "input_filtered", "missed_deadline"]
            .contains(&&*violation.reason),
        Gate::Contract => true,
        Gate::Truth => truth::REPAIRABLE.contains(&violation.reason.as_str()),
    }
}
