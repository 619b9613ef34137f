//! The way of one grant: wait for its turn, call, grade.

use std::sync::Arc;

use probity_domain::{
    Answer, CallFacts, CallResult, Completion, Fault, FaultKind, Grant, Lease, RateSignals, timestamp,
};
use probity_grade::Standard;
use probity_provider::{Client, Reply, Request};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{pacer::Pacer, plans::ReadyPlan};

pub(crate) struct Call {
    pub grant: Grant,
    pub start: Instant,
    pub ready: Arc<ReadyPlan>,
    pub client: Client,
    pub pacer: Arc<Pacer>,
    pub drain: CancellationToken,
}

impl Call {
    /// `None` if no call was made, because the worker is draining or the provider has asked for a pause.
    pub async fn make(self) -> Option<Completion> {
        let admitted = self.drain.run_until_cancelled(self.pacer.admit(self.start)).await?;
        if !admitted {
            return None;
        }
        let ReadyPlan { plan, templates, .. } = &*self.ready;
        let cell = plan.cell(self.grant.cell as usize);
        let schema = &plan.schemas[cell.schema].document;
        let prompt = match templates[cell.prompt].render(schema, &plan.cases[self.grant.case as usize]) {
            Ok(prompt) => prompt,
            Err(error) => {
                let fault =
                    Fault::new(FaultKind::Rejected, format!("the prompt cannot be rendered: {error}"));
                return Some(without_a_call(self.grant.lease, fault));
            }
        };
        let request = Request {
            model: &plan.models[cell.model],
            schema,
            prompt: &prompt,
            repairs: &self.grant.repairs,
        };
        let Reply { result, facts, signals } = self.client.call(&request).await;
        self.pacer.tune(&signals);
        let result = match result {
            Ok(answer) => graded(self.ready.clone(), cell.schema, &self.grant, answer).await,
            Err(fault) => CallResult::Unmeasured(fault),
        };
        Some(Completion { lease: self.grant.lease, result, facts, signals })
    }
}

pub(crate) fn without_a_call(lease: Lease, fault: Fault) -> Completion {
    Completion {
        lease,
        result: CallResult::Unmeasured(fault),
        facts: CallFacts::default(),
        signals: RateSignals::default(),
    }
}

/// Off the async threads: a hostile answer can take seconds, and heartbeats must go on meanwhile.
async fn graded(ready: Arc<ReadyPlan>, schema: usize, grant: &Grant, answer: Answer) -> CallResult {
    let (case, now) = (grant.case as usize, timestamp(grant.time));
    let grading = tokio::task::spawn_blocking(move || {
        let ReadyPlan { plan, contracts, truth, .. } = &*ready;
        let standard = Standard {
            contract: &contracts[schema],
            truth,
            accept: &plan.accept,
            case: &plan.cases[case],
            now,
        };
        let grade = probity_grade::grade(&answer, &standard);
        CallResult::Measured(answer, grade)
    });
    let lost =
        |error| CallResult::Unmeasured(Fault::new(FaultKind::WorkerLost, format!("grading failed: {error}")));
    grading.await.unwrap_or_else(lost)
}
