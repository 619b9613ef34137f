//! Many cells, large plans and wide answers.

use std::{sync::atomic::Ordering, time::Duration};

use futures_util::future::try_join_all;
use serde_json::{Map, Value, json};
use sqlx::{AnyConnection, Connection, Executor};

use crate::{
    Result, pace,
    processes::{Project, Usage, http_client, postgres, serve},
    proxy::counted,
};

pub async fn cells() -> Result<String> {
    const TRIALS: u32 = 100_000;
    let mut figures = Vec::new();
    for side in [1, 10] {
        let project = Project::new(0).await?;
        let versions =
            |value: Value| Map::from_iter((0..side).map(|number| (format!("v{number}"), value.clone())));
        project.write_campaign(json!({
            "models": Vec::from_iter((0..side).map(|number| format!("sim:model-{number}"))),
            "schema": null, "schemas": versions(probity_simulator::ticket_schema()),
            "prompt": null, "prompts": versions(crate::processes::PROMPT.into()),
            "trials": TRIALS / (side * side * side),
        }))?;
        let usage = Usage::of(project.path(), "run campaign.json --concurrency 64").await?;
        figures.push(usage.cpu_s * 1000.0 / f64::from(TRIALS));
    }
    Ok(format!(
        "{:.3} ms of CPU a trial at 1 cell, {:.3} ms at 1,000: {:.2} times",
        figures[0],
        figures[1],
        figures[1] / figures[0]
    ))
}

/// A campaign's keys for so many cases of 3.5 kB, which differ from those of any other name.
fn documents(project: &Project, name: &str, cases: u32, trials: u32) -> Result<Value> {
    let case = |number| json!({"text": format!("{name} {number} {}", "word ".repeat(700))});
    project.write_lines("cases.jsonl", (0..cases).map(case))?;
    Ok(
        json!({"name": name, "prompt": "A ticket as JSON for: {{ text }}", "cases": "cases.jsonl", "trials": trials}),
    )
}

pub async fn plans() -> Result<String> {
    let mut figures = Vec::new();
    for runs in [16, 17, 34] {
        let project = Project::new(0).await?;
        let (_server, url) = serve(project.path(), "probity.db").await?;
        for number in 0..runs {
            project.apply(&url, documents(&project, &format!("run-{number}"), 1_000, 1_000)?).await?;
        }
        let (url, bytes) = counted(&url).await?;
        let _worker = project.worker(&url, 64)?;
        project.simulator.wait_for_requests(runs * 1_000).await;
        figures.push(format!("{runs} runs fetch {:.0} MB", bytes.load(Ordering::Relaxed) as f64 / 1e6));
    }
    Ok(figures.join(", "))
}

pub async fn readers() -> Result<String> {
    let (project, client) = (Project::new(100).await?, http_client()?);
    let (_server, url) = serve(project.path(), &postgres().await?).await?;
    let _worker = project.worker(&url, 8)?;
    project.apply(&url, documents(&project, "documents", 10_000, 100_000)?).await?;
    let runs: Value = client.get(format!("{url}/api/v1/runs")).send().await?.json().await?;
    let trials = format!("{url}/runs/{}/trials", runs[0]["run"].as_str().ok_or("no run")?);
    let pace = || pace::after(Duration::from_secs(2), || project.simulator.stats().requests);
    let alone = pace().await;
    let read = async |_| {
        for trial in (0..500).cycle() {
            client.get(format!("{trials}/{trial}")).send().await?.error_for_status()?.bytes().await?;
        }
        Result::Ok(())
    };
    tokio::select! {
        failed = try_join_all((0..20).map(read)) => failed.map(|_| String::new()),
        beside = pace() => Ok(format!("{alone:.0} trials a second alone, {beside:.0} beside 20 readers who never pause")),
    }
}

pub async fn pruned() -> Result<String> {
    let project = Project::new(0).await?;
    let fields = || (0..300).map(|number| format!("optional_field_{number}"));
    let properties = Map::from_iter(fields().map(|name| (name, json!({"type": "integer"}))));
    project.write_campaign(json!({"schema": {"type": "object", "properties": properties}}))?;
    let answer = || Value::from_iter(fields().filter(|_| rand::random()).map(|name| (name, 1)));
    project.write_lines("log.jsonl", (0..20_000).map(|_| json!({"output": answer().to_string()})))?;
    for command in ["audit log.jsonl --campaign campaign.json", "prune --older-than 0d"] {
        Usage::of(project.path(), &format!("{command} --db probity.db")).await?;
    }
    sqlx::any::install_default_drivers();
    let file = project.path().join("probity.db");
    let mut connection = AnyConnection::connect(&format!("sqlite://{}", file.display())).await?;
    connection.execute("VACUUM").await?;
    connection.close().await?;
    Ok(format!("{:.1} MB", file.metadata()?.len() as f64 / 1e6))
}
