//! The running simulator, and the way of a request through it.

use std::{
    io,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use rand::RngExt;
use tokio::{sync::watch, time::Instant};

use crate::{
    Behaviour, Recorded, Script, Stats,
    api::{self, Api, Completion, Denial, Incoming, add_headers},
    bucket::Verdict,
    fault,
    ledger::Ledger,
    listener::Listener,
    output::{self, Intent},
    question::Question,
    stream::StreamRequest,
};

const MAX_REQUEST_BYTES: usize = 64 << 20;

/// Serves on the current Tokio runtime. Dropping it frees its port and cuts its connections.
pub struct Simulator {
    provider: Arc<Provider>,
    listener: Listener,
}

impl Simulator {
    /// On a free port.
    pub async fn start(script: Script) -> io::Result<Self> {
        Self::start_on(0, script).await
    }

    pub async fn start_on(port: u16, script: Script) -> io::Result<Self> {
        let listener = Listener::bind(port)?;
        let provider = Arc::new(Provider {
            ledger: Mutex::default(),
            started: Instant::now(),
            received: watch::Sender::new(0),
            held_after: watch::Sender::new(u64::MAX),
            stop: watch::Sender::new(false),
        });
        provider.ledger().script = Arc::new(script);
        let router = Router::new()
            .fallback(serve)
            .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
            .with_state(provider.clone());
        tokio::spawn(
            axum::serve(listener.clone(), router).with_graceful_shutdown(provider.stopped()).into_future(),
        );
        Ok(Self { provider, listener })
    }

    /// The address as OpenAI's SDK takes it, ending in `/v1`.
    pub fn base_url(&self) -> String {
        format!("{}/v1", self.origin())
    }

    /// The address as the SDKs of Anthropic, Gemini and Bedrock take it, with no path.
    pub fn origin(&self) -> String {
        format!("http://{}", self.listener.address)
    }

    /// Applies to later requests. Counts and buckets carry on; changed fault rules count from zero.
    pub fn update(&self, change: impl FnOnce(&mut Script)) {
        self.provider.ledger().update(change);
    }

    pub fn stats(&self) -> Stats {
        self.provider.ledger().stats
    }

    /// The latest 1,000, oldest first.
    pub fn requests(&self) -> Vec<Recorded> {
        self.provider.ledger().recorded()
    }

    /// Until this many have arrived since the start, answered or not.
    pub async fn wait_for_requests(&self, count: u64) {
        until(self.provider.received.subscribe(), |received| *received >= count).await;
    }

    /// Requests after the first `count` since the start hang until [`release`](Self::release).
    pub fn hold_after(&self, count: u64) {
        self.provider.held_after.send_replace(count);
    }

    pub fn release(&self) {
        self.hold_after(u64::MAX);
    }
}

impl Drop for Simulator {
    fn drop(&mut self) {
        self.listener.close();
        self.provider.stop.send_replace(true);
    }
}

struct Provider {
    ledger: Mutex<Ledger>,
    started: Instant,
    received: watch::Sender<u64>,
    held_after: watch::Sender<u64>,
    stop: watch::Sender<bool>,
}

async fn serve(
    State(provider): State<Arc<Provider>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let path = uri.path_and_query().map(ToString::to_string).unwrap_or_default();
    let number = provider.ledger().receive(method, path, headers.clone(), body.clone());
    let _in_flight = InFlight(&provider);
    provider.received.send_modify(|received| *received += 1);
    let stream = StreamRequest::of(&uri, &body);
    let path = stream.as_ref().map_or(uri.path(), |stream| &stream.unstreamed_path);
    let Some(api) = api::at(path) else {
        provider.ledger().stats.faulted += 1;
        return (StatusCode::NOT_FOUND, "No such path").into_response();
    };
    let reply = async {
        until(provider.held_after.subscribe(), |held_after| number <= *held_after).await;
        let request = Incoming { path, headers: &headers, body: &body };
        provider.reply(api, number, &request, stream.as_ref()).await.unwrap_or_else(|denial| {
            provider.ledger().stats.faulted += 1;
            api.denial(&denial)
        })
    };
    let mut reply = tokio::select! {
        biased;
        () = provider.stopped() => fault::dropped_connection(),
        reply = reply => reply,
    };
    if let Some(name) = api.request_id_header() {
        reply.headers_mut().entry(name).or_insert(number.into());
    }
    reply
}

impl Provider {
    async fn reply(
        &self,
        api: &dyn Api,
        number: u64,
        request: &Incoming<'_>,
        stream: Option<&StreamRequest>,
    ) -> Result<Response, Denial> {
        let script = Arc::clone(&self.ledger().script);
        let key = api.key(request.headers);
        if script.key.is_some() && script.key.as_deref() != key {
            return Err(Denial::WrongKey(key.unwrap_or("(none)").to_owned()));
        }
        let question = api.question(request)?;
        let due = self.ledger().due_fault(&question);
        if let Some(fault) = due {
            return Ok(fault::act_out(&fault, api, self.stopped()).await);
        }
        let place = (script.behaviours.iter().position(|behaviour| takes(behaviour, &question)))
            .ok_or_else(|| Denial::UnknownModel(question.model.clone()))?;
        // The clock is read under the lock, so the buckets never see it run backwards.
        let admission = self.ledger().admit(&question, self.started.elapsed());
        let disclosed = admission.filter(|_| script.quota.is_some_and(|quota| quota.headers));
        // Written before the latency passes, since a reset may be a time of day.
        let quota_headers = disclosed.map(|admission| api.quota_headers(&admission));
        let mut reply = match admission.map(|admission| admission.verdict) {
            None | Some(Verdict::Accepted) => self.answer(api, number, &script, place, &question).await,
            Some(Verdict::Wait(_)) => api.denial(&Denial::Throttled(disclosed)),
            Some(Verdict::NeverFits) => api.denial(&Denial::TooLarge),
        };
        if let Some(stream) = stream.filter(|_| reply.status().is_success()) {
            reply = stream.answer(reply, &script.behaviours[place].streaming, number, self.stopped()).await;
        }
        add_headers(&mut reply, quota_headers.unwrap_or_default());
        Ok(reply)
    }

    async fn answer(
        &self,
        api: &dyn Api,
        number: u64,
        script: &Script,
        place: usize,
        question: &Question,
    ) -> Response {
        let behaviour = &script.behaviours[place];
        let jitter_ms = output::generator(&[script.seed, number]).random_range(0..=behaviour.jitter_ms);
        let latency = Duration::from_millis(behaviour.latency_ms.saturating_add(jitter_ms));
        // Even a sleep of zero waits for the timer's next tick.
        if !latency.is_zero() {
            tokio::time::sleep(latency).await;
        }
        // Drawn after the wait, so that a caller who hangs up takes no answer out of the sequence.
        let answered = self.ledger().take_turn(place, question.is_repair);
        let sequence = if question.is_repair { !(place as u64) } else { place as u64 };
        let mut rng = output::generator(&[script.seed, sequence, answered]);
        let output = output::draw(behaviour, answered, question, &mut rng);
        self.ledger().stats.passed += u64::from(output.intent == Intent::Pass);
        let rotated = (answered.checked_rem(behaviour.fingerprints.len() as u64))
            .map(|turn| &behaviour.fingerprints[turn as usize]);
        api.completion(&Completion {
            number,
            question,
            output: &output,
            served_model: behaviour.served_model.as_ref().unwrap_or(&question.model),
            reasoning: behaviour.reasoning.as_deref(),
            fingerprint: rotated.or(behaviour.fingerprint.as_ref()).map(String::as_str),
            reply_id: behaviour.reply_id.as_deref(),
        })
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn stopped(&self) -> impl Future<Output = ()> + use<> {
        let stop = self.stop.subscribe();
        async { until(stop, |stop| *stop).await }
    }
}

fn takes(behaviour: &Behaviour, question: &Question) -> bool {
    behaviour.model.as_ref().is_none_or(|model| *model == question.model)
        && behaviour.prompt_contains.as_ref().is_none_or(|text| question.prompt.contains(text))
}

async fn until<T>(mut watched: watch::Receiver<T>, condition: impl FnMut(&T) -> bool) {
    // An error means that the simulator is gone, which ends any wait.
    let _ = watched.wait_for(condition).await;
}

/// Counts a request out however it ends, as when its caller hangs up.
struct InFlight<'a>(&'a Provider);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.ledger().in_flight -= 1;
    }
}
