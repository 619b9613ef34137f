//! A running `probity serve` or `probity demo`, and a history for it to show.

use probity_domain::{Plan, PromptVersion, RunId};
use reqwest::{Method, RequestBuilder, redirect::Policy};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::Child,
    task::JoinHandle,
};

use crate::{
    database::Database,
    desk::{self, Desk, fail, pass},
    project::{Ended, Project, signal},
};

pub struct Site {
    pub url: String,
    process: Child,
    /// Read as it comes, or a full pipe would block the server.
    log: JoinHandle<String>,
}

impl Site {
    /// `command` is `serve` or `demo`, with any options. It listens on a free port.
    pub async fn start(project: &Project, command: &str) -> Self {
        Self::of(project.spawn(&format!("{command} --listen 127.0.0.1:0"))).await
    }

    pub async fn of(mut process: Child) -> Self {
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        while let Some(line) = lines.next_line().await.unwrap() {
            if let Some(url) = line.find("http").map(|start| line[start..].trim_end_matches(['"', '}'])) {
                let mut stderr = process.stderr.take().unwrap();
                let log = tokio::spawn(async move {
                    let mut log = String::new();
                    stderr.read_to_string(&mut log).await.map(|_| log).unwrap()
                });
                return Self { url: url.to_owned(), process, log };
            }
        }
        panic!("the server did not start: {:?}", Ended::of(process).await)
    }

    pub async fn stop(self) -> Ended {
        signal(&self.process, "TERM").await;
        Ended { stderr: self.log.await.unwrap(), ..Ended::of(self.process).await.exiting(0) }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        probity_provider::install_tls();
        let client = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(Policy::none())
            .build()
            .unwrap();
        client.request(method, format!("{}{path}", self.url))
    }

    pub async fn get(&self, path: &str) -> (u16, String) {
        let response = self.request(Method::GET, path).send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    }

    pub async fn json(&self, path: &str) -> Value {
        let (status, body) = self.get(path).await;
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }
}

/// Daily runs of prompts `v1` and `v2`, oldest first, on days 0, 1, 2, 3, 6, 7 and 8. `v1` is edited on
/// day 2. Every tenth answer to `v2` fails, and from day 7 every second. Day 3 runs out of budget.
pub async fn history(database: &Database) -> Vec<RunId> {
    let plan = |day: i64| {
        let prompt =
            |name: &str, user: &str| PromptVersion { name: name.into(), system: None, user: user.into() };
        let mut plan = Plan {
            prompts: vec![prompt("v1", if day < 2 { "Old" } else { "New" }), prompt("v2", "Go")],
            ..desk::plan(80)
        };
        plan.budget.calls = (day == 3).then_some(20);
        plan
    };
    let (mut desk, mut runs, mut today) = (Desk::start(database, &plan(0)).await, Vec::new(), 0);
    for day in [0, 1, 2, 3, 6, 7, 8] {
        if day > 0 {
            desk.clock.advance((day - today) * 86_400_000);
            desk.run = desk.coordinator.start(&plan(day)).await.unwrap();
        }
        let every = if day < 7 { 10 } else { 2 };
        desk.work(|grant, _| {
            if grant.cell == 1 && grant.lease.trial / 2 % every == 0 { fail(grant) } else { pass(grant) }
        })
        .await;
        runs.push(desk.run);
        today = day;
    }
    runs
}
