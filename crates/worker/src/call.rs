//! The way of one grant: fetch its plan, case and files, wait for its turn, call, grade.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use probity_domain::{
    Attachment, CallFacts, CallResult, Case, Completion, Derived, Endpoint, Fault, FaultKind, Grant, Message,
    Prompt, RateSignals, Role,
};
use probity_provider::{Reply, Request};
use probity_validator::Validators;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::{
    callee::Callee,
    documents::{Documents, FetchError, ReadyPlan},
    grading::graded,
    pacer::Pacer,
};

/// Before a lease is given back because the coordinator sent no plan or case.
const FETCH_PAUSE: Duration = Duration::from_secs(1);

/// What a worker's calls share.
pub(crate) struct Caller {
    /// By endpoint name.
    pub clients: HashMap<String, Callee>,
    pub validators: Validators,
    pub documents: Documents,
    /// By endpoint name and model.
    pub pacers: Mutex<HashMap<(String, String), Arc<Pacer>>>,
    pub drain: CancellationToken,
}

impl Caller {
    /// `None` if no call was made, and the lease is to be given back.
    pub async fn call(
        self: Arc<Self>,
        grant: Grant,
        start: Instant,
        dropped: CancellationToken,
    ) -> Option<Completion> {
        let unmeasured = |kind, message: &str| Completion {
            lease: grant.lease,
            result: CallResult::Unmeasured(Fault::new(kind, message)),
            facts: CallFacts::default(),
            signals: RateSignals::default(),
            derived: Derived::default(),
        };
        let rejected = |message: String| unmeasured(FaultKind::Rejected, &message);
        let (ready, case, prompt) = match self.drain.run_until_cancelled(self.fetch(&grant)).await? {
            Ok(fetched) => fetched,
            Err(FetchError::Unusable(cause)) => {
                return Some(rejected(format!("a worker cannot use this plan: {cause}")));
            }
            Err(FetchError::Unavailable) => {
                sleep(FETCH_PAUSE).await;
                return None;
            }
        };
        let plan = &ready.plan;
        let cell = plan.cell(grant.cell as usize);
        let model = &plan.models[cell.model];
        let schema = plan.sent_form(cell).unwrap_or(&plan.schemas[cell.schema].document);
        // The address and the key are always this worker's own, and never the plan's.
        let Endpoint { name: endpoint, timeout, max_silence, .. } = plan.endpoint_of(cell.model);
        let client = self.clients.get(endpoint)?;
        let pacer = self.pacer(endpoint, &model.id);
        if !self.drain.run_until_cancelled(pacer.admit(start)).await? {
            return None;
        }
        let call = async {
            match client {
                Callee::App(app) => {
                    Box::pin(app.call(*timeout, model, &plan.schemas[cell.schema], &case, &prompt)).await
                }
                Callee::Provider(client) => {
                    let request = Request { model, schema, prompt: &prompt, repairs: &grant.repairs };
                    Ok(client.call_within(*timeout, *max_silence, &request).await)
                }
            }
        };
        let Reply { result, facts, signals } = match dropped.run_until_cancelled(call).await {
            Some(Ok(reply)) => reply,
            Some(Err(cause)) => return Some(rejected(cause)),
            None => return Some(unmeasured(FaultKind::Dropped, "the call was given up, to free its slot")),
        };
        pacer.tune(&signals);
        let (result, derived) = match result {
            Ok(answer) => graded(ready.clone(), self.validators.clone(), case, &grant, answer).await,
            Err(fault) => (CallResult::Unmeasured(fault), Derived::default()),
        };
        Some(Completion { lease: grant.lease, result, facts, signals, derived })
    }

    async fn fetch(&self, grant: &Grant) -> Result<(Arc<ReadyPlan>, Arc<Case>, Prompt), FetchError> {
        let ready = self.documents.plan(&grant.plan).await?;
        let mut case = self.documents.case(&ready.plan.cases, grant.case).await?;
        let cell = ready.plan.cell(grant.cell as usize);
        if let Some(perturbation) = &grant.perturbation {
            case = probity_grade::perturbed(&case, perturbation).into();
        }
        let endpoint = &ready.plan.endpoint_of(cell.model).name;
        let mut prompt = match self.clients.get(endpoint) {
            // An app is sent no prompt, but may be sent any of the case's files.
            Some(Callee::App(_)) => {
                let files = Attachment::all_in(case.variables.values()).into_iter().map(Into::into);
                Prompt { messages: vec![Message::with(Role::User, files.collect())], ..Prompt::default() }
            }
            _ if ready.plan.prompts[cell.prompt].is_absent() => {
                return Err(FetchError::Unusable(format!(
                    "the campaign has no prompt, and `{endpoint}` is not an app"
                )));
            }
            _ => ready.templates[cell.prompt]
                .render(&ready.plan.schemas[cell.schema], &case)
                .map_err(|error| FetchError::Unusable(error.to_string()))?,
        };
        self.documents.attach(&mut prompt).await?;
        Ok((ready, case, prompt))
    }

    fn pacer(&self, endpoint: &str, model: &str) -> Arc<Pacer> {
        let mut pacers = self.pacers.lock().unwrap_or_else(PoisonError::into_inner);
        pacers.entry((endpoint.to_owned(), model.to_owned())).or_default().clone()
    }
}
