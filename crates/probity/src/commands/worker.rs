//! `worker`: makes a server's calls from wherever the keys and the models are.

use std::time::Duration;

use axum::{Router, routing::get};
use probity_worker::{Link, Worker};
use tokio_util::sync::CancellationToken;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};

use super::serve::bind;
use crate::{
    arguments::{RemoteWorker, env},
    failure::{Exit, Failure, Result},
    target::{Address, CONNECT_TIMEOUT},
    terminal::Interrupts,
};

/// Pings find a frozen coordinator or a dead connection well before a lease runs out.
const PING_EVERY: Duration = Duration::from_secs(2);
const PING_PATIENCE: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(90);
/// A ping on the bulk connection waits behind all that is being sent. Heartbeats keep the leases meanwhile.
const BULK_PING_PATIENCE: Duration = Duration::from_secs(120);
const BULK_REQUEST_TIMEOUT: Duration = Duration::from_secs(600);

pub async fn worker(address: &Address, options: RemoteWorker) -> Result {
    let endpoints = probity_campaign::worker_endpoints(options.endpoints.as_deref(), false, &env)?;
    if endpoints.is_empty() {
        return Err(Failure::bad_input(
            "this worker has no endpoint: set a provider's key, such as OPENAI_API_KEY, or pass --endpoints FILE",
        ));
    }
    let name = options.name.unwrap_or_else(|| gethostname::gethostname().to_string_lossy().into_owned());
    for endpoint in &endpoints {
        tracing::info!(
            endpoint = endpoint.name,
            address = endpoint.destination(),
            key_env = endpoint.key_env,
            identity = endpoint.identity.map(|identity| identity.name()),
            "offering"
        );
    }
    let bearer = address.bearer.as_ref().and_then(|bearer| bearer.as_bytes().try_into().ok());
    let worker = Worker::new(&name, options.work.concurrency(), endpoints, &env)
        .map_err(Failure::bad_input)?
        .validating_with(probity_campaign::worker_validators(&options.validators)?)
        .authorised_by(bearer);
    let worker = worker.signed_in().await.map_err(Failure::bad_input)?;
    let (link, mut interrupts, drain) = (link(address)?, Interrupts::listen()?, CancellationToken::new());
    if let Some(health) = options.health {
        let routes = Router::new().route("/healthz", get(async || "ok\n"));
        tokio::spawn(axum::serve(bind(health).await?, routes).into_future());
    }
    let interrupted_twice = async {
        interrupts.next().await;
        tracing::info!("finishing the calls under way; another signal drops them");
        drain.cancel();
        interrupts.next().await;
    };
    tokio::select! {
        ended = worker.run(link, drain.clone()) => {
            ended.map(|()| Exit::Done).map_err(|error| Failure::bad_input(format!("{} refused this worker: {error}", address.origin())))
        }
        () = interrupted_twice => Ok(Exit::Incomplete),
    }
}

/// It connects when it is first used, and again whenever it must.
fn link(address: &Address) -> Result<Link> {
    let mut endpoint = Endpoint::from_shared(address.origin().to_owned()).map_err(Failure::bad_input)?;
    if address.url.scheme() == "https" {
        let tls = match &address.authority {
            Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
            None => ClientTlsConfig::new().with_native_roots(),
        };
        endpoint = endpoint
            .tls_config(tls)
            .map_err(|error| Failure::bad_input(format!("cannot set up TLS: {error:?}")))?;
    }
    let endpoint = endpoint.connect_timeout(CONNECT_TIMEOUT).http2_keep_alive_interval(PING_EVERY);
    Ok(Link {
        control: endpoint.clone().keep_alive_timeout(PING_PATIENCE).timeout(REQUEST_TIMEOUT).connect_lazy(),
        bulk: endpoint.keep_alive_timeout(BULK_PING_PATIENCE).timeout(BULK_REQUEST_TIMEOUT).connect_lazy(),
    })
}
