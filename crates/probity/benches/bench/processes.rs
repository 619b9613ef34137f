//! The binary under test, as real processes.

use std::{path::Path, process::Stdio};

use probity_simulator::{Behaviour, Script, Simulator, ticket_schema};
use serde_json::{Map, Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
};

use crate::Result;

pub const PROMPT: &str = "Return a support ticket as JSON.";

/// `campaign.json`, with one cell.
pub fn write_campaign(folder: &Path, simulator: &Simulator) -> Result {
    write_changed_campaign(folder, simulator, json!({}))
}

/// A null in `changes` removes its key.
fn write_changed_campaign(folder: &Path, simulator: &Simulator, changes: Value) -> Result {
    let mut campaign: Map<_, _> = serde_json::from_value(json!({
        "endpoints": {"sim": {"base_url": simulator.base_url()}},
        "models": ["sim:model"],
        "schema": ticket_schema(),
        "prompt": PROMPT,
    }))?;
    campaign.extend(serde_json::from_value::<Map<_, _>>(changes)?);
    campaign.retain(|_, value| !value.is_null());
    Ok(std::fs::write(folder.join("campaign.json"), serde_json::to_string(&campaign)?)?)
}

/// A folder with `campaign.json`, and the simulator that it calls.
pub struct Project {
    folder: TempDir,
    pub simulator: Simulator,
}

impl Project {
    pub async fn new(latency_ms: u64) -> Result<Self> {
        let behaviours = vec![Behaviour { latency_ms, ..Behaviour::default() }];
        let simulator = Simulator::start(Script { behaviours, ..Script::default() }).await?;
        let project = Self { folder: tempfile::tempdir()?, simulator };
        project.write_campaign(json!({})).map(|()| project)
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write_campaign(&self, changes: Value) -> Result {
        write_changed_campaign(self.path(), &self.simulator, changes)
    }

    pub fn write_lines(&self, name: &str, lines: impl Iterator<Item = Value>) -> Result {
        Ok(std::fs::write(
            self.path().join(name),
            String::from_iter(lines.map(|line| line.to_string() + "\n")),
        )?)
    }

    pub async fn apply(&self, url: &str, changes: Value) -> Result {
        self.write_campaign(changes)?;
        Usage::of(self.path(), &format!("apply campaign.json --server {url}")).await.map(drop)
    }

    pub fn worker(&self, url: &str, concurrency: u32) -> Result<Child> {
        // A copy, as the campaign may be rewritten while the worker starts.
        std::fs::copy(self.path().join("campaign.json"), self.path().join("endpoints.json"))?;
        let arguments =
            format!("worker --server {url} --endpoints endpoints.json --concurrency {concurrency}");
        Ok(probity(self.path(), &arguments).spawn()?)
    }
}

/// `arguments` are split at spaces. The process ends when it is dropped.
pub fn probity(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_probity"));
    command
        .args(arguments.split(' '))
        .current_dir(folder)
        .env_clear()
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    command
}

pub fn http_client() -> Result<reqwest::Client> {
    probity_provider::install_tls();
    Ok(reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?)
}

/// The URL of a new, empty database.
pub async fn postgres() -> Result<String> {
    let server =
        std::env::var("PROBITY_TEST_POSTGRES").map_err(|_| "this needs PostgreSQL: run scripts/bench")?;
    let (name, mut url) = (format!("bench_{}", rand::random::<u32>()), url::Url::parse(&server)?);
    sqlx::any::install_default_drivers();
    AnyConnection::connect(&server).await?.execute(AssertSqlSafe(format!("CREATE DATABASE {name}"))).await?;
    url.set_path(&name);
    Ok(url.into())
}

/// A coordinator with no workers of its own, and its URL.
pub async fn serve(folder: &Path, database: &str) -> Result<(Child, String)> {
    let mut server = probity(folder, &format!("serve --workers 0 --listen 127.0.0.1:0 --db {database}"))
        .stdout(Stdio::piped())
        .spawn()?;
    let line = BufReader::new(server.stdout.take().ok_or("no output")?).lines().next_line().await?;
    Ok((server, line.ok_or("the server did not start")?.replace("Dashboard: ", "")))
}

pub struct Fleet {
    pub url: String,
    _processes: Vec<Child>,
}

impl Fleet {
    /// The workers offer the endpoints of `campaign.json`, and are spread over the coordinators.
    pub async fn start(folder: &Path, coordinators: usize, workers: usize, concurrency: u32) -> Result<Self> {
        let database = postgres().await?;
        let servers =
            futures_util::future::try_join_all((0..coordinators).map(|_| serve(folder, &database))).await?;
        let (mut processes, urls): (Vec<_>, Vec<_>) = servers.into_iter().unzip();
        for url in urls.iter().cycle().take(workers) {
            processes.push(
                probity(
                    folder,
                    &format!("worker --server {url} --endpoints campaign.json --concurrency {concurrency}"),
                )
                .spawn()?,
            );
        }
        Ok(Self { url: urls[0].clone(), _processes: processes })
    }
}

/// What one command took, as GNU `time` reports it.
pub struct Usage {
    pub wall_s: f64,
    pub cpu_s: f64,
    pub peak_mb: f64,
}

impl Usage {
    pub async fn of(folder: &Path, arguments: &str) -> Result<Self> {
        Self::of_program(folder, [env!("CARGO_BIN_EXE_probity")].into_iter().chain(arguments.split(' ')))
            .await
    }

    pub async fn of_program(folder: &Path, words: impl IntoIterator<Item = &str>) -> Result<Self> {
        let mut command = Command::new("time");
        command
            .args(["--format", "%e %M %U %S"])
            .args(words)
            .env_remove("PROBITY_DB")
            .env_remove("PROBITY_SERVER");
        let output = command.current_dir(folder).stdin(Stdio::null()).output().await?;
        let stderr = String::from_utf8(output.stderr)?;
        let figures = stderr.lines().last().filter(|_| output.status.success()).ok_or(stderr.clone())?;
        let figures = figures.split(' ').map(str::parse).collect::<std::result::Result<Vec<f64>, _>>()?;
        Ok(Self { wall_s: figures[0], cpu_s: figures[2] + figures[3], peak_mb: figures[1] * 1024.0 / 1e6 })
    }
}
