//! What Probity itself costs for each trial, beside a bare Python loop, and whether that grows with the plan.

use std::{path::Path, time::Instant};

use probity_simulator::{Script, Simulator};

use crate::{
    Result,
    processes::{PROMPT, Usage, probity, write_campaign},
};

const TRIALS: u32 = 30_000;

async fn instant_provider(folder: &Path) -> Result<Simulator> {
    let simulator = Simulator::start(Script::default()).await?;
    write_campaign(folder, &simulator)?;
    Ok(simulator)
}

fn run(trials: u32) -> String {
    format!("run campaign.json --concurrency 64 --trials {trials}")
}

pub async fn cpu() -> Result<String> {
    let folder = tempfile::tempdir()?;
    let simulator = instant_provider(folder.path()).await?;
    let ours = Usage::of(folder.path(), &run(TRIALS)).await?;
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/bench/bare_loop.py");
    let arguments = ["python3", script, &simulator.base_url(), PROMPT, &TRIALS.to_string()];
    let python = Usage::of_program(folder.path(), arguments).await?;
    let each = |usage: &Usage| usage.cpu_s * 1000.0 / f64::from(TRIALS);
    Ok(format!(
        "Probity {:.3} ms of CPU a trial, at {:.0} trials a second; Python {:.3} ms",
        each(&ours),
        f64::from(TRIALS) / ours.wall_s,
        each(&python)
    ))
}

pub async fn memory() -> Result<String> {
    let mut figures = Vec::new();
    for trials in [10_000, 1_000_000] {
        let folder = tempfile::tempdir()?;
        let _simulator = instant_provider(folder.path()).await?;
        let usage = Usage::of(folder.path(), &run(trials)).await?;
        figures.push(format!("{trials} trials in {:.1} s and {:.0} MB", usage.wall_s, usage.peak_mb));
    }
    Ok(figures.join("; "))
}

pub async fn first_call() -> Result<String> {
    let folder = tempfile::tempdir()?;
    let simulator = instant_provider(folder.path()).await?;
    let (start, _run) = (Instant::now(), probity(folder.path(), &run(10_000_000)).spawn()?);
    simulator.wait_for_requests(1).await;
    Ok(format!("{} ms into a plan of 10,000,000 trials", start.elapsed().as_millis()))
}
