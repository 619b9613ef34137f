//! Where an answer is graded. Waking another thread costs more than a usual answer does, but a hostile one
//! can take seconds, and heartbeats and the timing of other calls must go on meanwhile.

use std::{sync::Arc, time::Instant};

use probity_domain::{
    Answer, CallResult, Case, Cell, Derived, Fault, FaultKind, Grant, PromptVersion, timestamp,
};
use probity_grade::Standard;
use probity_prompt::BodyTemplate;
use probity_validator::Validators;

use crate::documents::ReadyPlan;

pub(crate) async fn graded(
    ready: Arc<ReadyPlan>,
    validators: Validators,
    case: Arc<Case>,
    grant: &Grant,
    answer: Answer,
) -> (CallResult, Derived) {
    let (cell, now) = (ready.plan.cell(grant.cell as usize), timestamp(grant.time));
    let (schema, perturbation) = (cell.schema, grant.perturbation.clone());
    // Later passes over the cases would ask the same again, and pass for more evidence than they are.
    let derives = !ready.plan.perturb.is_empty()
        && grant.repairs.is_empty()
        && perturbation.is_none()
        && grant.lease.trial / (ready.plan.cell_count() as u64) < ready.plan.cases.count;
    let is_quick = ready.plan.schemas[schema].code.is_none()
        && ready.plan.perturb.is_empty()
        && ready.grading_time.promises_quick(answer.text.len());
    let grade = move || {
        let (ReadyPlan { plan, contracts, truth, grading_time, .. }, started) = (&*ready, Instant::now());
        let contract = &contracts[schema];
        let standard = Standard { contract, truth, accept: &plan.accept, case: &case, now };
        let grade = match perturbation {
            Some(perturbation) => Ok(probity_grade::grade_perturbed(&answer, &standard, &perturbation)),
            None => validators.grade(plan.schemas[schema].code.as_ref(), &answer, &standard),
        };
        grading_time.note(started.elapsed());
        let derived = match derives {
            true => probity_grade::derive(
                &answer,
                &standard,
                &plan.perturb,
                &shown_variables(&ready, cell, &case),
            ),
            false => Derived::default(),
        };
        (grade.map_or_else(CallResult::Unmeasured, |grade| CallResult::Measured(answer, grade)), derived)
    };
    let lost = |error| {
        let fault = Fault::new(FaultKind::WorkerLost, format!("grading failed: {error}"));
        (CallResult::Unmeasured(fault), Derived::default())
    };
    if is_quick { grade() } else { tokio::task::spawn_blocking(grade).await.unwrap_or_else(lost) }
}

/// Those of the case's variables that reach the model.
fn shown_variables(ready: &ReadyPlan, cell: Cell, case: &Case) -> Vec<String> {
    let mut used = ready.templates[cell.prompt].variables();
    used.extend(ready.plan.prompts[cell.prompt].continued.then(|| PromptVersion::MESSAGES.to_owned()));
    if let Some(app) = &ready.plan.endpoint_of(cell.model).app {
        let body = app.body.as_ref().and_then(|body| BodyTemplate::compile(Some(body)).ok());
        used = body.map_or_else(|| case.variables.keys().cloned().collect(), |body| body.variables());
    }
    used.into_iter().filter(|name| case.variables.contains_key(name)).collect()
}
