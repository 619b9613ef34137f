//! `demo`: a month of runs against simulated models, made by the real pipeline under a shifted clock, and
//! one more in progress, beside a simulated app's traffic. It has a database of its own, which goes when it stops.

mod story;
mod traffic;

use std::{net::SocketAddr, time::Duration};

use probity_coordinator::{Coordinator, CoordinatorError};
use probity_domain::{DAY_MS, Millis, Plan, Status};
use probity_report::Report;
use probity_simulator::Simulator;
use probity_store::{Clock, Location, Store};
use probity_traffic::Ingest;
use tokio_util::sync::CancellationToken;

use super::{
    run::worker_for,
    serve::{Port, Service},
};
use crate::{
    arguments::{DEFAULT_LISTEN, LogFormat},
    failure::{Failure, Result},
    local,
    terminal::{self, style},
};

/// Calls are reviewed for events only once they have stopped coming for some seconds.
const REVIEW_DELAY_MS: Millis = 10_000;

pub async fn demo(address: Option<SocketAddr>) -> Result {
    let port = match Port::open(address.unwrap_or(DEFAULT_LISTEN), None).await {
        Err(_) if address.is_none() => Port::open(SocketAddr::new(DEFAULT_LISTEN.ip(), 0), None).await?,
        port => port?,
    };
    let folder = tempfile::Builder::new().prefix("probity-demo").tempdir().map_err(Failure::bad_input)?;
    let (clock, simulator) =
        (Clock::default(), Simulator::start(story::script(story::DAYS)).await.map_err(Failure::bad_input)?);
    let store =
        Store::open(&Location::Sqlite(folder.path().join("demo.db"))).await?.with_clock(clock.clone());
    let mut service = Service::new(store.clone(), port, Default::default())?;

    terminal::note(format!(
        "Probing three {} models over {} days, and grading an app's traffic…\n",
        style::caution("simulated"),
        story::DAYS
    ));
    let ingest = Ingest::new(store.clone(), Default::default());
    let mut app = traffic::App::new(ingest, store.clone(), store.read().await?.now());
    let (coordinator, mut yesterday) = (Coordinator::local(store.clone()), None);
    clock.advance(-story::DAYS * DAY_MS);
    coordinator.apply(&story::plan_of_traffic(&simulator.base_url())).await?;
    for days_ago in (1..=story::DAYS).rev() {
        if story::ran(days_ago) {
            simulator.update(|script| *script = story::script(days_ago));
            yesterday = Some(run_quietly(&coordinator, &story::plan(&simulator.base_url(), days_ago)).await?);
        }
        clock.advance(DAY_MS - REVIEW_DELAY_MS);
        app.catch_up().await?;
        clock.advance(REVIEW_DELAY_MS);
        probity_watch::review_traffic(&store).await?;
    }
    yesterday.iter().try_for_each(|report| terminal::print(&(terminal::result(report) + "\n")))?;

    let plan = story::plan(&simulator.base_url(), 0);
    simulator.update(|script| *script = story::script(0));
    service.coordinator.apply(&plan).await?;
    service.add_worker("demo", 4, plan.endpoints, Default::default()).await?;
    tokio::spawn(app.keep_calling());
    terminal::note("Ctrl-C stops the demo. To probe a real model: probity init");
    service.run(LogFormat::Text).await
}

async fn run_quietly(coordinator: &Coordinator, plan: &Plan) -> Result<Report> {
    let (id, drain) = (coordinator.start(plan).await?, CancellationToken::new());
    let working = tokio::spawn(worker_for(plan, 128).await?.run(local::connect(coordinator), drain.clone()));
    while !working.is_finished() {
        if coordinator.store().read().await?.run(id).await?.is_none_or(|run| run.status != Status::Running) {
            drain.cancel();
        }
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    working.await.map_err(Failure::bad_input)?.map_err(Failure::bad_input)?;
    let transaction = coordinator.store().read().await?;
    let run = transaction.run(id).await?.ok_or(CoordinatorError::UnknownRun(id))?;
    Ok(probity_queries::report(&transaction, &run).await?)
}
