//! `serve`: a coordinator with its dashboard, and workers of its own.

use std::{net::SocketAddr, time::Duration};

use probity_coordinator::Coordinator;
use probity_domain::Endpoint;
use probity_store::Store;
use probity_worker::Worker;
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;

use super::{database::Database, env};
use crate::{
    arguments::Serve,
    failure::{Exit, Failure, Result},
    local,
    terminal::{self, Interrupts, style},
};

/// How long open connections may delay the exit, once the workers have drained.
const CLOSING_GRACE: Duration = Duration::from_secs(3);

pub async fn serve(database: &Database, options: Serve) -> Result {
    let endpoints = probity_campaign::worker_endpoints(options.endpoints.as_deref(), &env)?;
    let listener = listen(options.listen).await?;
    let mut server = Server::new(database.open_or_create().await?, listener)?;
    for number in 1..=options.workers {
        server.add_worker(&format!("embedded-{number}"), options.work.concurrency, endpoints.clone())?;
    }
    server.run().await
}

pub async fn listen(address: SocketAddr) -> Result<TcpListener> {
    if !address.ip().is_loopback() {
        return Err(Failure::bad_input(format!(
            "{address} is not a loopback address, and anyone who could reach it could start runs"
        )));
    }
    let failed = |error| {
        Failure::bad_input(format!("cannot listen on {address}: {error}. Choose another with --listen"))
    };
    TcpListener::bind(address).await.map_err(failed)
}

pub struct Server {
    pub coordinator: Coordinator,
    listener: TcpListener,
    interrupts: Interrupts,
    drain: CancellationToken,
    workers: JoinSet<std::result::Result<(), probity_worker::WorkerError>>,
}

impl Server {
    pub fn new(store: Store, listener: TcpListener) -> Result<Self> {
        let (coordinator, interrupts) = (Coordinator::shared(store), Interrupts::listen()?);
        Ok(Self {
            coordinator,
            listener,
            interrupts,
            drain: CancellationToken::new(),
            workers: JoinSet::new(),
        })
    }

    pub fn add_worker(&mut self, name: &str, concurrency: u32, endpoints: Vec<Endpoint>) -> Result<()> {
        let worker = Worker::new(name, concurrency, endpoints, &env).map_err(Failure::bad_input)?;
        self.workers.spawn(worker.run(local::connect(&self.coordinator), self.drain.clone()));
        Ok(())
    }

    /// Prints the dashboard's address, and serves until it is interrupted.
    pub async fn run(mut self) -> Result {
        let address = self.listener.local_addr().map_err(Failure::bad_input)?;
        let stop = CancellationToken::new();
        let serving =
            tokio::spawn(probity_server::serve(self.listener, self.coordinator.clone(), stop.clone()));
        terminal::print(&format!("Dashboard: {}\n", style::strong(format!("http://{address}"))))?;
        tokio::select! {
            () = self.interrupts.next() => {}
            Some(Ok(Err(error))) = self.workers.join_next() => return Err(Failure::Message(Exit::Incomplete, error.to_string())),
        }
        self.drain.cancel();
        tokio::select! {
            _ = self.workers.join_all() => {}
            () = self.interrupts.next() => {}
        }
        stop.cancel();
        let _ = tokio::time::timeout(CLOSING_GRACE, serving).await;
        let _ = tokio::time::timeout(CLOSING_GRACE, self.coordinator.store().close()).await;
        Ok(Exit::Done)
    }
}
