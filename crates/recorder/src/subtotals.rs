//! What one trial adds to its cell's slices and required fields.

use probity_domain::{
    CaseTraits, FaultKind, Gate, Grade, Outcome, Slicing, Subtotal, Subtotals, TrialResult,
};

/// How a trial came about.
#[derive(Clone, Copy)]
pub struct Draw {
    pub after_deadline: bool,
    pub is_repeat: bool,
}

/// Returns the slices that it fell in, each as its variable's position and its value.
pub fn add(
    subtotals: &mut Subtotals,
    case: &CaseTraits,
    result: &TrialResult,
    draw: Draw,
) -> Vec<(usize, String)> {
    let grade = if let TrialResult::Measured(grade) = result { Some(grade) } else { None };
    let passed = grade.map(|grade| grade.outcome() == Outcome::Passed);
    if let Some(passed) = passed.filter(|_| draw.is_repeat) {
        subtotals.repeats.trials += 1;
        subtotals.repeats.passed += u64::from(passed);
    }
    for field in subtotals.fields.iter_mut().filter(|field| case.labels(&field.path)) {
        match grade.map(|grade| is_right(grade, &field.path)) {
            None => count(&mut field.total, None, draw),
            Some(None) => {}
            Some(right) => count(&mut field.total, right, draw),
        }
    }
    let slices = subtotals.slices_of(case).into_iter().map(|(variable, value, total)| {
        count(total, passed, draw);
        (variable, value.to_owned())
    });
    let slices: Vec<_> = slices.collect();
    for (position, value) in &slices {
        let variable = &mut subtotals.variables[*position];
        if variable.name == Subtotal::KEYWORD
            && let Some(total) = variable.slices.get_mut(value)
        {
            count_keyword(total, value, result);
        }
    }
    slices
}

/// An answer that fails in another way says nothing of the keyword.
fn count_keyword(total: &mut Subtotal, value: &str, result: &TrialResult) {
    let keyword = value.split([':', ' ']).next().unwrap_or_default();
    total.broke +=
        u64::from(result.violations().iter().any(|it| it.gate == Gate::Contract && it.reason == keyword));
    total.rejected += u64::from(result.fault().is_some_and(|fault| fault.kind == FaultKind::Rejected));
}

/// An answer that never came as far as this field's label has it wrong. `None` where a pass did not compare it.
fn is_right(grade: &Grade, field: &str) -> Option<bool> {
    let results = grade.observation.iter().flat_map(|observation| &observation.fields);
    let mut results = results.filter(|result| Slicing::covers(field, &result.path)).peekable();
    if results.peek().is_none() {
        return (grade.outcome() != Outcome::Passed).then_some(false);
    }
    // Of two calls that are due, one may be right and the other not made.
    let lacks_a_call = grade.violations.iter().any(|violation| {
        violation.gate == Gate::Truth
            && matches!(violation.reason.as_str(), "missing_call" | "wrong_tool")
            && Slicing::covers(&violation.path, field)
    });
    Some(!lacks_a_call && results.all(|result| result.finding.is_right()))
}

/// `passed` is `None` for an unmeasured trial.
fn count(total: &mut Subtotal, passed: Option<bool>, draw: Draw) {
    let Some(passed) = passed else { return total.unmeasured += 1 };
    total.trials += 1;
    total.passed += u64::from(passed);
    total.redrawn += u64::from(passed && draw.after_deadline);
    total.repeats.trials += u64::from(draw.is_repeat);
    total.repeats.passed += u64::from(passed && draw.is_repeat);
}
