//! How much live traffic one server grades, in what memory and disk, and what that costs a probe run.

#[path = "../../tests/suite/spans.rs"]
mod spans;

use std::{
    cell::Cell,
    fs,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, TryStreamExt, future::try_join_all, stream};
use serde_json::json;
use spans::Spans;
use sqlx::{AnyConnection, Connection};

use crate::{
    Result, pace,
    processes::{Project, Usage, http_client, postgres, serve},
};

const SPANS_A_SECOND: u64 = 5_000;
const FAILING_PERCENT: u64 = 3;
/// The defaults of an SDK and of the Collector.
const SDK_BATCH: u64 = 512;
const COLLECTOR_BATCH: u64 = 8_192;
/// With the 20 s in which a pace is taken, the steady traffic lasts 30 s.
const WARM_UP: Duration = Duration::from_secs(10);
const STEADY_SECONDS: u64 = 30;
const FLOOD: Duration = Duration::from_secs(15);

pub async fn measure(on_postgres: bool) -> Result<String> {
    let project = Project::new(200).await?;
    let file = project.path().join("probity.db").display().to_string();
    let location = if on_postgres { postgres().await? } else { file.clone() };
    let (server, url) = serve(project.path(), &location).await?;
    let server = Process(server.id().ok_or("the server has stopped")?);
    sqlx::any::install_default_drivers();
    let mut database =
        AnyConnection::connect(&if on_postgres { location } else { format!("sqlite://{file}") }).await?;

    let mut sender = Sender::to(&url)?;
    fs::write(project.path().join("traffic.json"), sender.spans.campaign().to_string())?;
    Usage::of(project.path(), &format!("apply traffic.json --server {url}")).await?;
    let mut worker = project.worker(&url, 64)?;
    project.apply(&url, json!({"name": "probe", "trials": 10_000_000})).await?;
    let probe_pace = || pace::after(WARM_UP, || project.simulator.stats().requests);
    let alone = probe_pace().await;

    let (start, cpu_before) = (Instant::now(), server.cpu_seconds()?);
    let (taken, beside) = tokio::join!(sender.steadily(), probe_pace());
    let cores = (server.cpu_seconds()? - cpu_before) / start.elapsed().as_secs_f64();
    let steady = format!(
        "offered {SPANS_A_SECOND} spans of {} bytes a second, it takes {:.0}, with {cores:.2} cores and {:.0} MB; \
         a probe run makes {alone:.0} trials a second alone and {beside:.0} beside them, {:.0}%",
        sender.spans.span(0).len(),
        taken?,
        server.peak_mb()?,
        100.0 * beside / alone,
    );
    worker.kill().await?;

    sender.spans.failing = 0;
    let (sent_before, disk_before) = (sender.next.get(), disk_bytes(&mut database, on_postgres).await?);
    let most = sender.flood(8, SDK_BATCH).await?;
    let (grown, peak) = (disk_bytes(&mut database, on_postgres).await? - disk_before, server.peak_mb()?);
    let each = grown as f64 / (sender.next.get() - sent_before) as f64;
    let in_large_batches = sender.flood(4, COLLECTOR_BATCH).await?;

    let counted = "SELECT CAST(SUM(trials) AS BIGINT) FROM probity_hours";
    let counted: i64 = sqlx::query_scalar(counted).fetch_one(&mut database).await?;
    if counted.cast_unsigned() != sender.next.get() {
        return Err(format!("{} calls were acknowledged, and {counted} counted", sender.next.get()).into());
    }
    Ok(format!(
        "{steady}. At most it takes {most:.0} a second, in {peak:.0} MB, and a passing call adds {each:.0} bytes of \
         disk. In batches of {COLLECTOR_BATCH} it takes {in_large_batches:.0}, in {:.0} MB. \
         {} batches had to be sent again",
        server.peak_mb()?,
        sender.refusals.get(),
    ))
}

struct Sender {
    client: reqwest::Client,
    url: String,
    spans: Spans,
    /// The number of the next span.
    next: Cell<u64>,
    refusals: Cell<u64>,
}

impl Sender {
    fn to(server: &str) -> Result<Self> {
        Ok(Self {
            client: http_client()?,
            url: format!("{server}/v1/traces"),
            spans: Spans::of("checkout", FAILING_PERCENT),
            next: Cell::new(0),
            refusals: Cell::new(0),
        })
    }

    /// Batches leave by the clock, while fewer than 32 are unanswered. Returns the spans taken a second.
    async fn steadily(&self) -> Result<f64> {
        let (start, batches) = (Instant::now(), STEADY_SECONDS * SPANS_A_SECOND / SDK_BATCH);
        let sends = stream::iter(0..batches).map(async |batch| {
            let due = start + Duration::from_secs(batch * SDK_BATCH) / SPANS_A_SECOND as u32;
            tokio::time::sleep_until(due.into()).await;
            // A server that has fallen behind is not offered the rest.
            if start.elapsed().as_secs() < STEADY_SECONDS { self.send(SDK_BATCH).await } else { Ok(()) }
        });
        sends.buffer_unordered(32).try_collect::<()>().await?;
        Ok(self.next.get() as f64 / start.elapsed().as_secs_f64())
    }

    /// Each connection sends its next batch as soon as one is taken. Returns the spans taken a second.
    async fn flood(&self, connections: u32, batch: u64) -> Result<f64> {
        let (start, first) = (Instant::now(), self.next.get());
        let connection = async |_| {
            while start.elapsed() < FLOOD {
                self.send(batch).await?;
            }
            Result::Ok(())
        };
        try_join_all((0..connections).map(connection)).await?;
        Ok((self.next.get() - first) as f64 / start.elapsed().as_secs_f64())
    }

    /// As an exporter does: again, after the wait that it is told.
    async fn send(&self, spans: u64) -> Result {
        let first = self.next.replace(self.next.get() + spans);
        let body = axum::body::Bytes::from(self.spans.request(first..first + spans));
        loop {
            let request = self.client.post(&self.url).header("content-type", "application/x-protobuf");
            let response = request.body(body.clone()).send().await?;
            let Some(wait) = response.headers().get("retry-after") else {
                let complaint = response.text().await?;
                return if complaint.is_empty() { Ok(()) } else { Err(complaint.into()) };
            };
            self.refusals.set(self.refusals.get() + 1);
            tokio::time::sleep(Duration::from_secs(wait.to_str()?.parse()?)).await;
        }
    }
}

/// Without the write-ahead log, which is reused. On Postgres, dead rows count until they are vacuumed.
async fn disk_bytes(database: &mut AnyConnection, on_postgres: bool) -> Result<i64> {
    let query = match on_postgres {
        true => "SELECT pg_database_size(current_database())",
        false => "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
    };
    Ok(sqlx::query_scalar(query).fetch_one(database).await?)
}

/// A running process, as Linux describes it.
struct Process(u32);

impl Process {
    fn cpu_seconds(&self) -> Result<f64> {
        const TICKS_A_SECOND: f64 = 100.0;
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0))?;
        let fields = Vec::from_iter(stat.split(' '));
        Ok((fields[13].parse::<f64>()? + fields[14].parse::<f64>()?) / TICKS_A_SECOND)
    }

    fn peak_mb(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0))?;
        let kib = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1).ok_or("no VmHWM")?;
        Ok(kib.parse::<f64>()? * 1024.0 / 1e6)
    }
}
