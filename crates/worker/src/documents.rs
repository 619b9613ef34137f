//! The plans, cases and files that trials need. Each is fetched when its first trial comes, and kept while it is used.

use std::{
    collections::HashMap,
    error::Error,
    hash::Hash,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use probity_domain::{Case, CaseSet, Plan, Prompt};
use probity_grade::{Contract, Truth};
use probity_prompt::Template;
use probity_proto::{CaseId, Document, FileId, PlanId};
use tokio::{sync::OnceCell, time::Instant};
use tonic::{Code, Response, Status};

use crate::{coordinator::Coordinator, grading_time::GradingTime};

const KEPT_UNUSED: Duration = Duration::from_secs(60);
/// As JSON, which is a fraction of what they take once parsed.
const CASE_BYTES_KEPT: usize = 2 << 20;
const FILE_BYTES_KEPT: usize = 16 << 20;

/// A plan with its schemas and templates compiled.
pub(crate) struct ReadyPlan {
    pub plan: Plan,
    pub contracts: Vec<Contract>,
    pub truth: Truth,
    pub templates: Vec<Template>,
    pub grading_time: GradingTime,
}

pub(crate) enum FetchError {
    /// It may come on another try.
    Unavailable,
    Unusable(String),
}

pub(crate) struct Documents {
    coordinator: Coordinator,
    plans: Cache<String, ReadyPlan>,
    cases: Cache<(String, u32), Case>,
    files: Cache<String, Vec<u8>>,
}

impl Documents {
    pub fn new(coordinator: Coordinator) -> Self {
        Self {
            coordinator,
            plans: Cache::new(usize::MAX),
            cases: Cache::new(CASE_BYTES_KEPT),
            files: Cache::new(FILE_BYTES_KEPT),
        }
    }

    pub async fn plan(&self, id: &str) -> Result<Arc<ReadyPlan>, FetchError> {
        let fetch = async { self.coordinator.clone().get_plan(PlanId { id: id.to_owned() }).await };
        self.plans.get(id.to_owned(), fetch, |json| compile(&json)).await
    }

    pub async fn case(&self, set: &CaseSet, position: u32) -> Result<Arc<Case>, FetchError> {
        if set.is_implied() {
            return Ok(Arc::default());
        }
        let fetch =
            async { self.coordinator.clone().get_case(CaseId { set: set.id.clone(), position }).await };
        self.cases.get((set.id.clone(), position), fetch, |json| Ok(serde_json::from_slice(&json)?)).await
    }

    /// Gives the prompt's files their bytes.
    pub async fn attach(&self, prompt: &mut Prompt) -> Result<(), FetchError> {
        for attached in prompt.files_mut() {
            let hash = &attached.file.hash;
            let fetch = async { self.coordinator.clone().get_file(FileId { hash: hash.clone() }).await };
            attached.data = self.files.get(hash.clone(), fetch, Ok).await?;
        }
        Ok(())
    }
}

fn compile(json: &[u8]) -> Result<ReadyPlan, Box<dyn Error>> {
    let plan: Plan = serde_json::from_slice(json)?;
    let contracts = plan.schemas.iter().map(Contract::compile).collect::<Result<_, _>>()?;
    let templates = plan.prompts.iter().map(Template::compile).collect::<Result<_, _>>()?;
    let truth = Truth::compile(&plan.checks)?;
    Ok(ReadyPlan { plan, contracts, truth, templates, grading_time: GradingTime::default() })
}

/// Calls that want one document at the same time share its fetch.
struct Cache<K, V> {
    /// What does not fit is not kept. Pushing others out would lose all of them, as cases come round in turn.
    room: usize,
    state: Mutex<CacheState<K, V>>,
}

struct CacheState<K, V> {
    entries: HashMap<K, Entry<V>>,
    bytes: usize,
    swept_at: Instant,
}

struct Entry<V> {
    value: Arc<OnceCell<Arc<V>>>,
    bytes: usize,
    used_at: Instant,
}

impl<K: Clone + Eq + Hash, V> Cache<K, V> {
    fn new(room: usize) -> Self {
        Self {
            room,
            state: Mutex::new(CacheState { entries: HashMap::new(), bytes: 0, swept_at: Instant::now() }),
        }
    }

    async fn get(
        &self,
        key: K,
        fetch: impl Future<Output = Result<Response<Document>, Status>>,
        read: impl Fn(Vec<u8>) -> Result<V, Box<dyn Error>>,
    ) -> Result<Arc<V>, FetchError> {
        let value = self.entry(key.clone());
        let load = async || {
            // Boxed, since it is large and seldom needed.
            let bytes = match Box::pin(fetch).await {
                Ok(document) => document.into_inner().bytes,
                Err(status) if status.code() == Code::NotFound => {
                    return Err(FetchError::Unusable(status.message().to_owned()));
                }
                Err(_) => return Err(FetchError::Unavailable),
            };
            self.account_for(&key, bytes.len());
            read(bytes).map(Arc::new).map_err(|error| FetchError::Unusable(error.to_string()))
        };
        value.get_or_try_init(load).await.cloned()
    }

    fn entry(&self, key: K) -> Arc<OnceCell<Arc<V>>> {
        let (mut state, now) = (self.lock(), Instant::now());
        let entry = state.entries.entry(key).or_insert_with(|| Entry {
            value: Arc::default(),
            bytes: 0,
            used_at: now,
        });
        entry.used_at = now;
        let value = entry.value.clone();
        if now - state.swept_at > KEPT_UNUSED {
            state.entries.retain(|_, entry| now - entry.used_at < KEPT_UNUSED);
            state.bytes = state.entries.values().map(|entry| entry.bytes).sum();
            state.swept_at = now;
        }
        value
    }

    fn account_for(&self, key: &K, bytes: usize) {
        let state = &mut *self.lock();
        if state.bytes + bytes > self.room {
            state.entries.remove(key);
        } else if let Some(entry) = state.entries.get_mut(key) {
            entry.bytes = bytes;
            state.bytes += bytes;
        }
    }

    fn lock(&self) -> MutexGuard<'_, CacheState<K, V>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
