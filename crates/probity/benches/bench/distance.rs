//! Many runs, campaigns and lines, with Postgres across a network.

use std::time::{Duration, Instant};

use serde_json::json;
use sqlx::{AnyConnection, Connection};
use tokio::time::sleep;

use crate::{
    Result, pace,
    processes::{Project, Usage, http_client, postgres, serve},
    proxy::distant,
};

const CAMPAIGNS: u64 = 400;

pub async fn runs() -> Result<String> {
    let (project, database) = (Project::new(1_000).await?, postgres().await?);
    let (_server, url) = serve(project.path(), &distant(&database, 20).await?).await?;
    let _worker = project.worker(&url, 64)?;
    for number in 0..50 {
        project.apply(&url, json!({"name": format!("run-{number}"), "trials": 10_000})).await?;
    }
    let pace = pace::after(Duration::from_secs(5), || project.simulator.stats().requests).await;
    Ok(format!("{pace:.1} trials a second, where 64 slots with answers of 1 s allow 64"))
}

pub async fn campaigns() -> Result<String> {
    let (project, database) = (Project::new(0).await?, postgres().await?);
    let tick = jiff::Timestamp::from_second((jiff::Timestamp::now().as_second() + 45) / 60 * 60 + 60)?;
    let schedule = tick.strftime("%M * * * *").to_string();
    // Applying starts a first run, which is not what is measured.
    let (near, url) = serve(project.path(), &database).await?;
    let worker = project.worker(&url, 64)?;
    for number in 0..CAMPAIGNS {
        project
            .apply(&url, json!({"name": format!("campaign-{number}"), "trials": 2, "schedule": schedule}))
            .await?;
    }
    wait_for_runs(&database, CAMPAIGNS).await?;
    drop((near, worker));

    let (_server, url) = serve(project.path(), &distant(&database, 20).await?).await?;
    let (_worker, before) = (project.worker(&url, 64)?, project.simulator.stats().requests);
    sleep(tick.duration_since(jiff::Timestamp::now()).try_into()?).await;
    let start = Instant::now();
    project.simulator.wait_for_requests(before + 1).await;
    let first = start.elapsed().as_secs_f64();
    wait_for_runs(&database, 2 * CAMPAIGNS).await?;
    let mut figures = format!(
        "first call {first:.1} s after the tick, all complete after {:.0} s",
        start.elapsed().as_secs_f64()
    );
    for path in ["/", "/metrics"] {
        let start = Instant::now();
        http_client()?.get(format!("{url}{path}")).send().await?.error_for_status()?.bytes().await?;
        figures += &format!("; {path} takes {:.2} s", start.elapsed().as_secs_f64());
    }
    Ok(figures)
}

async fn wait_for_runs(database: &str, count: u64) -> Result {
    let mut connection = AnyConnection::connect(database).await?;
    let sql = "SELECT COUNT(*) FROM probity_runs WHERE status = 'complete'";
    while sqlx::query_scalar::<_, i64>(sql).fetch_one(&mut connection).await? < count as i64 {
        sleep(Duration::from_millis(200)).await;
    }
    Ok(())
}

pub async fn audit() -> Result<String> {
    let (project, database) = (Project::new(0).await?, postgres().await?);
    let line = |line: u64| json!({"model": format!("model-{}", line % 50), "time": 1_760_000_000 + line * 1_577, "output": "{}"});
    project.write_lines("log.jsonl", (0..20_000).map(line))?;
    let arguments = format!("audit log.jsonl --campaign campaign.json --db {}", distant(&database, 2).await?);
    let (mut connection, mut longest_ms) = (AnyConnection::connect(&database).await?, 0);
    let sampling = async {
        let sql = "SELECT CAST(COALESCE(EXTRACT(EPOCH FROM MAX(clock_timestamp() - xact_start)), 0) * 1000 AS BIGINT)
                   FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'";
        while let Ok(age) = sqlx::query_scalar::<_, i64>(sql).fetch_one(&mut connection).await {
            longest_ms = longest_ms.max(age);
            sleep(Duration::from_millis(10)).await;
        }
    };
    let usage = tokio::select! {
        usage = Usage::of(project.path(), &arguments) => usage?,
        () = sampling => return Err("the database has gone".into()),
    };
    Ok(format!("{:.1} s in all; the longest transaction took {longest_ms} ms", usage.wall_s))
}
