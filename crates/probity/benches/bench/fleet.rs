//! How much one coordinator on Postgres keeps in flight.

use std::time::{Duration, Instant};

use probity_simulator::{Behaviour, Script, Simulator};

use crate::{
    Result,
    processes::{Fleet, probity, write_campaign},
};

/// A run starts with one call and widens with each answer, so it takes this many answers' time to fill.
const WARM_UP_ROUNDS: u64 = 8;
const WINDOW: Duration = Duration::from_secs(20);

/// The calls a second, once they are steady.
async fn throughput(workers: usize, concurrency: u32, latency_ms: u64) -> Result<f64> {
    // Jitter keeps the calls from moving in one wave. The mean stays `latency_ms`.
    let behaviour =
        Behaviour { latency_ms: latency_ms * 4 / 5, jitter_ms: latency_ms * 2 / 5, ..Behaviour::default() };
    let simulator = Simulator::start(Script { behaviours: vec![behaviour], ..Script::default() }).await?;
    let folder = tempfile::tempdir()?;
    write_campaign(folder.path(), &simulator)?;
    let fleet = Fleet::start(folder.path(), 1, workers, concurrency).await?;
    let _run = probity(folder.path(), &format!("run campaign.json --trials 10000000 --server {}", fleet.url))
        .spawn()?;
    tokio::time::sleep(Duration::from_millis(5_000 + WARM_UP_ROUNDS * latency_ms)).await;
    let (start, before) = (Instant::now(), simulator.stats().requests);
    tokio::time::sleep(WINDOW).await;
    Ok((simulator.stats().requests - before) as f64 / start.elapsed().as_secs_f64())
}

pub async fn busy() -> Result<String> {
    let calls = throughput(100, 50, 5_000).await?;
    Ok(format!(
        "{calls:.0} trials a second, so {:.0} of 5,000 slots on 100 workers are in a call",
        calls * 5.0
    ))
}

pub async fn ceiling() -> Result<String> {
    Ok(format!("{:.0} trials a second from an instant provider", throughput(4, 500, 0).await?))
}
