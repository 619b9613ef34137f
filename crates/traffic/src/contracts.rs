//! Which contracts a live call is held to: those of the campaigns that match it, or else its own.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};

use probity_audit::LiveGrader;
use probity_campaign::Grading;
use probity_domain::{
    ArrivalResult, Feed, Keep, Millis, Plan, RunKind, SchemaVersion, Traffic, fingerprint, graded_revision,
    text::one_line,
};
use probity_logs::{Entry, LiveReader, Origin, plain_name};
use probity_store::{Applied, Store, Transaction};
use probity_validator::Validators;
use tokio::sync::OnceCell;

use crate::{IngestError, Result};

/// Of services times names of contracts.
const MAX_OWN_CONTRACTS: usize = 1_000;

/// A campaign, ready to grade.
pub(crate) struct Contract {
    plan: Plan,
    /// The cause, if it cannot be compiled here.
    pub grader: std::result::Result<Mutex<LiveGrader>, String>,
    /// One for each schema.
    pub feeds: Vec<Arc<Feed>>,
}

/// By campaign, by the name of the contract that a call carries, and by what is kept.
type OwnContracts = Mutex<HashMap<(String, String, String), Arc<Contract>>>;

pub(crate) struct Contracts {
    validators: Validators,
    /// By the plan's id.
    compiled: Mutex<HashMap<String, Arc<Contract>>>,
    own: Arc<OwnContracts>,
    has_learnt_models: OnceCell<()>,
}

/// The applied campaigns as they are at one moment.
pub(crate) struct Router {
    pub now: Millis,
    applied: Vec<Applied>,
    campaigns: Vec<Arc<Contract>>,
    /// The request has named its one campaign.
    takes_all: bool,
    own: Arc<OwnContracts>,
}

impl Contracts {
    pub fn new(validators: Validators) -> Self {
        Self {
            validators,
            compiled: Mutex::default(),
            own: Arc::default(),
            has_learnt_models: OnceCell::new(),
        }
    }

    pub fn obstacle(&self, plan: &Plan) -> Option<String> {
        let code = self.validators.lacking(&plan.schemas)?;
        Some(format!(
            "`{}` must run to judge traffic, and a server never runs code that a campaign sent: start `probity \
             serve` with `--validators FILE`; the campaign file will do",
            one_line(&code.name, 200)
        ))
    }

    pub async fn router(&self, store: &Store, reader: &LiveReader) -> Result<Router> {
        let transaction = store.read().await?;
        self.has_learnt_models.get_or_try_init(|| learn_models(&transaction, reader)).await?;
        let (applied, mut campaigns) = (transaction.all_applied().await?, Vec::new());
        for applied in applied.iter().filter(|applied| applied.timing.traffic.is_some()) {
            campaigns.push(self.of_plan(&transaction, &applied.plan).await?);
        }
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        compiled.retain(|plan, _| applied.iter().any(|applied| applied.plan == *plan));
        Ok(Router { now: transaction.now(), applied, campaigns, takes_all: false, own: self.own.clone() })
    }

    /// Sends every call to one campaign.
    pub async fn only(&self, store: &Store, router: Router, name: &str) -> Result<Router> {
        let applied = router.applied.iter().find(|applied| applied.name == name);
        let applied = applied.ok_or_else(|| IngestError::UnknownCampaign(one_line(name, 200)))?;
        let contract = self.of_plan(&store.read().await?, &applied.plan).await?;
        contract.grader.as_ref().map_err(|cause| IngestError::Refused(cause.clone()))?;
        Ok(Router { campaigns: vec![contract], takes_all: true, ..router })
    }

    async fn of_plan(&self, transaction: &Transaction, id: &str) -> Result<Arc<Contract>> {
        let compiled = || self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(contract) = compiled().get(id) {
            return Ok(contract.clone());
        }
        let plan = transaction.plan(id).await?;
        let obstacle = self.obstacle(&plan);
        let mut contract = Contract::compile(plan, self.validators.clone());
        contract.grader = obstacle.map_or(contract.grader, Err);
        Ok(compiled().entry(id.to_owned()).or_insert(Arc::new(contract)).clone())
    }
}

async fn learn_models(transaction: &Transaction, reader: &LiveReader) -> Result<()> {
    let arrivals = transaction.arrivals().await?;
    for graded in arrivals.iter().rev().filter(|arrival| arrival.result == ArrivalResult::Graded) {
        reader.learn(&graded.service, &graded.model);
    }
    Ok(())
}

impl Contract {
    fn compile(plan: Plan, validators: Validators) -> Self {
        let grader = LiveGrader::compile(Grading::of_traffic(&plan, validators));
        // Other calls have another rate, so an edit of `traffic` starts a new series as one of cases does.
        let calls = fingerprint(&plan.traffic);
        let feed = |schema: usize| {
            let revision =
                graded_revision("traffic", &plan.schemas[schema], &calls, &plan.accept, &plan.checks);
            let keep = Some(plan.keep.unwrap_or_default());
            Arc::new(Feed { kind: RunKind::Traffic, plan: plan.of_feed(schema), revision, keep })
        };
        let feeds = (0..plan.schemas.len()).map(feed).collect();
        Self { grader: grader.map(Mutex::new).map_err(|error| error.to_string()), feeds, plan }
    }

    pub fn campaign(&self) -> &str {
        &self.plan.name
    }

    fn misfits(&self, entry: &Entry) -> Vec<&str> {
        self.plan.traffic.iter().flat_map(|traffic| traffic.misfits(|key| values(entry, key))).collect()
    }

    fn may_take(&self, service: &str) -> bool {
        self.plan.traffic.as_ref().is_some_and(|traffic| traffic.allows(Traffic::SERVICE, service))
    }

    /// It leaves the contract to each call.
    fn has_none_of_its_own(&self) -> bool {
        self.plan.schemas.iter().all(SchemaVersion::is_absent)
    }
}

impl Router {
    /// Or why there is none.
    pub fn contracts_of(&self, entry: &Entry) -> std::result::Result<Vec<Arc<Contract>>, String> {
        let matches = |contract: &&Arc<Contract>| self.takes_all || contract.misfits(entry).is_empty();
        let matching = Vec::from_iter(self.campaigns.iter().filter(matches));
        let (open, mut contracts): (Vec<_>, Vec<_>) =
            matching.into_iter().cloned().partition(|contract| contract.has_none_of_its_own());
        let service = values(entry, Traffic::SERVICE).first().copied();
        match entry.contract_name() {
            Some(name) if open.is_empty() && contracts.is_empty() => {
                let campaign = one_line(service.unwrap_or("unknown"), 120);
                let keep = self.strictest_keep(service.unwrap_or_default());
                contracts.push(self.own_contract(&campaign, None, &name, keep)?);
            }
            Some(name) => {
                for contract in open {
                    let keep = contract.plan.keep.unwrap_or_default();
                    contracts.push(self.own_contract(
                        contract.campaign(),
                        Some(&contract.plan),
                        &name,
                        keep,
                    )?);
                }
            }
            None if contracts.is_empty() => return Err(self.why_unmatched(entry, open.first())),
            None => {}
        }
        Ok(contracts)
    }

    /// Among the campaigns that a call of this service may belong to. It holds for the service's other calls too.
    pub fn strictest_keep(&self, service: &str) -> Keep {
        let taking = self.campaigns.iter().filter(|contract| contract.may_take(service));
        let namesake = self.applied.iter().filter(|applied| applied.name == service);
        let keeps =
            taking.map(|contract| contract.plan.keep).chain(namesake.map(|applied| applied.timing.keep));
        keeps.map(Option::unwrap_or_default).min().unwrap_or_default()
    }

    /// Calls with one name for their schema share a series, as a schema may be made anew for each call.
    fn own_contract(
        &self,
        campaign: &str,
        applied: Option<&Plan>,
        name: &str,
        keep: Keep,
    ) -> std::result::Result<Arc<Contract>, String> {
        let name = one_line(name, 120);
        let settings = fingerprint(&(
            keep,
            applied.map(|plan| (&plan.traffic, plan.require, &plan.checks, &plan.accept)),
        ));
        let key = (campaign.to_owned(), name.clone(), settings);
        let mut own = self.own.lock().unwrap_or_else(PoisonError::into_inner);
        if own.len() >= MAX_OWN_CONTRACTS && !own.contains_key(&key) {
            return Err(format!(
                "calls carry over {MAX_OWN_CONTRACTS} differently named contracts; give these a campaign"
            ));
        }
        let compile = || {
            let Grading { schemas, accept, checks, .. } = Grading::own_contracts(campaign);
            let mut plan =
                applied.cloned().unwrap_or_else(|| Plan::grading(campaign, schemas, accept, checks));
            (plan.schemas[0].name, plan.keep) = (name, Some(keep));
            Arc::new(Contract::compile(plan, Validators::default()))
        };
        Ok(own.entry(key).or_insert_with(compile).clone())
    }

    fn why_unmatched(&self, entry: &Entry, open: Option<&Arc<Contract>>) -> String {
        if let Some(contract) = open {
            return format!(
                "`{}` has no `schema` or `tools`, and neither has the logged request",
                contract.campaign()
            );
        }
        let misfits = self.campaigns.iter().map(|contract| (contract, contract.misfits(entry)));
        let nearest = misfits.min_by_key(|(_, keys)| (keys.contains(&Traffic::SERVICE), keys.len()));
        let Some((contract, key)) = nearest.and_then(|(contract, keys)| Some((contract, *keys.first()?)))
        else {
            return "no applied campaign has `traffic`, and the logged request has no schema or tools"
                .to_owned();
        };
        let wanted = contract.plan.traffic.iter().flat_map(|traffic| &traffic.0[key]);
        let wanted = Vec::from_iter(wanted.map(|pattern| format!("`{pattern}`"))).join(" or ");
        let own = values(entry, key)
            .first()
            .map_or("none".to_owned(), |value| format!("`{}`", one_line(value, 80)));
        format!(
            "`{}` takes the {key} {}, and this call has {own}",
            contract.campaign(),
            one_line(&wanted, 200)
        )
    }
}

/// What a key of `traffic` is held against. A plain record's keys stand in for attributes.
pub(crate) fn values<'a>(entry: &'a Entry, key: &str) -> Vec<&'a str> {
    let of_origin = |name| Vec::from_iter(entry.origin.values(name));
    let mut values = match key {
        Traffic::SERVICE => of_origin(Origin::SERVICE),
        Traffic::SPAN => of_origin(Origin::SPAN),
        Traffic::PROMPT => Vec::from_iter(entry.prompt.as_deref()),
        Traffic::MODEL => {
            let names = entry.model.as_deref().into_iter().chain(of_origin(Origin::REQUESTED_MODEL));
            names.flat_map(|name| [name, plain_name(name)]).collect()
        }
        _ => of_origin(key),
    };
    values.extend(entry.variables.get(key).and_then(|value| value.as_str()));
    values
}
