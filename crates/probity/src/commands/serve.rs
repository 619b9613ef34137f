//! `serve`: a coordinator with its dashboard, and workers of its own.

use std::{net::SocketAddr, time::Duration};

use probity_coordinator::Coordinator;
use probity_domain::Endpoint;
use probity_server::{Server, Tls, Tokens};
use probity_store::Store;
use probity_traffic::Ingest;
use probity_validator::Validators;
use probity_watch::Webhook;
use probity_worker::{Worker, WorkerError};
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;

use crate::{
    arguments::{LogFormat, Serve, env},
    failure::{Exit, Failure, Result},
    local,
    target::Database,
    terminal::{self, Interrupts, style},
};

const DATABASE_GRACE: Duration = Duration::from_secs(2);

pub async fn serve(database: &Database, options: Serve, logs: LogFormat) -> Result {
    let endpoints = probity_campaign::worker_endpoints(
        options.endpoints.as_deref(),
        options.listen.ip().is_loopback(),
        &env,
    )?;
    let validators = probity_campaign::worker_validators(&options.validators)?;
    probity_provider::install_tls();
    let tls = match options.tls_cert.zip(options.tls_key) {
        None => None,
        Some((certificate, key)) => {
            let unusable = |error| {
                Failure::bad_input(format!(
                    "cannot use {} with {}: {error}",
                    certificate.display(),
                    key.display()
                ))
            };
            Some(Tls::from_pem_file(&certificate, &key).await.map_err(unusable)?)
        }
    };
    let webhook = options
        .webhook
        .filter(|url| !url.is_empty())
        .map(|url| Webhook::new(&url, env("PROBITY_WEBHOOK_SECRET").as_deref()));
    let webhook = webhook.transpose().map_err(Failure::bad_input)?;
    let port = Port::open(options.listen, tls).await?;
    let mut service = Service::new(database.open_or_create().await?, port, validators.clone())?;
    for number in 1..=options.workers {
        service
            .add_worker(
                &format!("embedded-{number}"),
                options.work.concurrency(),
                endpoints.clone(),
                validators.clone(),
            )
            .await?;
    }
    if let Some(webhook) = webhook {
        let site = options
            .public_url
            .map_or_else(|| service.port.url(), |url| Ok(url.as_str().trim_end_matches('/').to_owned()))?;
        tokio::spawn(webhook.keep_delivering(service.coordinator.store().clone(), site));
    }
    service.run(logs).await
}

/// A bound port, and what guards it.
pub struct Port {
    listener: TcpListener,
    tokens: Tokens,
    tls: Option<Tls>,
}

impl Port {
    fn url(&self) -> Result<String> {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        Ok(format!("{scheme}://{}", self.listener.local_addr().map_err(Failure::bad_input)?))
    }

    pub async fn open(address: SocketAddr, tls: Option<Tls>) -> Result<Self> {
        let tokens = Tokens::from_env(&env).map_err(Failure::bad_input)?;
        if tokens.is_empty() && !address.ip().is_loopback() {
            return Err(Failure::bad_input(format!(
                "anyone who can reach {address} could read answers and spend your keys. \
                 Set PROBITY_ADMIN_TOKEN, PROBITY_WORKER_TOKEN and PROBITY_VIEWER_TOKEN first"
            )));
        }
        Ok(Self { listener: bind(address).await?, tokens, tls })
    }
}

pub async fn bind(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address)
        .await
        .map_err(|error| Failure::bad_input(format!("cannot listen on {address}: {error}")))
}

pub struct Service {
    pub coordinator: Coordinator,
    ingest: Ingest,
    port: Port,
    interrupts: Interrupts,
    draining: CancellationToken,
    workers: JoinSet<std::result::Result<(), WorkerError>>,
}

impl Service {
    pub fn new(store: Store, port: Port, validators: Validators) -> Result<Self> {
        let ingest = Ingest::new(store.clone(), validators);
        let (coordinator, interrupts) = (Coordinator::shared(store), Interrupts::listen()?);
        Ok(Self {
            coordinator,
            ingest,
            port,
            interrupts,
            draining: CancellationToken::new(),
            workers: JoinSet::new(),
        })
    }

    pub async fn add_worker(
        &mut self,
        name: &str,
        concurrency: u32,
        endpoints: Vec<Endpoint>,
        validators: Validators,
    ) -> Result<()> {
        let worker = Worker::new(name, concurrency, endpoints, &env).map_err(Failure::bad_input)?;
        let worker = worker.validating_with(validators).signed_in().await.map_err(Failure::bad_input)?;
        self.workers.spawn(worker.run(local::connect(&self.coordinator), self.draining.clone()));
        Ok(())
    }

    /// Prints the dashboard's address, and serves until it is interrupted.
    pub async fn run(mut self, logs: LogFormat) -> Result {
        let (url, Port { listener, tokens, tls }) = (self.port.url()?, self.port);
        tokio::spawn(self.ingest.clone().keep_up());
        let server = Server {
            coordinator: self.coordinator.clone(),
            ingest: self.ingest,
            tokens,
            tls,
            draining: self.draining.clone(),
        };
        let stop = CancellationToken::new();
        let mut serving =
            tokio::spawn(server.serve(listener.into_std().map_err(Failure::bad_input)?, stop.clone()));
        tracing::info!(url, "serving");
        terminal::print(&match logs {
            LogFormat::Text => format!("Dashboard: {}\n", style::strong(url)),
            LogFormat::Json => format!("{}\n", serde_json::json!({"dashboard": url})),
        })?;
        tokio::select! {
            () = self.interrupts.next() => {}
            Some(Ok(Err(error))) = self.workers.join_next() => return Err(Failure::Message(Exit::Incomplete, error.to_string())),
            ended = &mut serving => return Err(Failure::Message(Exit::Incomplete, format!("the server stopped: {ended:?}"))),
        }
        tracing::info!("stopping");
        self.draining.cancel();
        tokio::select! {
            _ = self.workers.join_all() => {}
            () = self.interrupts.next() => {}
        }
        stop.cancel();
        let _ = serving.await;
        let _ = tokio::time::timeout(DATABASE_GRACE, self.coordinator.store().close()).await;
        Ok(Exit::Done)
    }
}
