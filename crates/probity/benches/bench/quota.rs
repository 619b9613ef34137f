//! How much of a provider's quota a run uses, and how often it is refused, with no limit configured.

use std::process::Stdio;

use probity_domain::Report;
use probity_simulator::{Behaviour, Quota, Script, Simulator, ticket_schema};
use serde_json::json;
use tokio::process::Command;

use crate::Result;

pub struct Scene {
    pub name: &'static str,
    quota: Quota,
    trials: u32,
}

pub fn scenes() -> Vec<Scene> {
    let quota = Quota { requests_per_minute: 600, burst: 10, ..Quota::default() };
    vec![
        Scene { name: "quota/request-limit", quota, trials: 300 },
        Scene { name: "quota/no-headers", quota: Quota { headers: false, ..quota }, trials: 600 },
    ]
}

impl Scene {
    pub async fn measure(&self) -> Result<String> {
        let behaviours = vec![Behaviour { latency_ms: 200, ..Behaviour::default() }];
        let simulator =
            Simulator::start(Script { behaviours, quota: Some(self.quota), ..Script::default() }).await?;
        let folder = tempfile::tempdir()?;
        let campaign = json!({
            "endpoints": {"sim": {"base_url": simulator.base_url()}},
            "models": ["sim:model"],
            "schema": ticket_schema(),
            "prompt": "Return a ticket as JSON.",
            "trials": self.trials,
        });
        std::fs::write(folder.path().join("campaign.json"), campaign.to_string())?;
        let mut run = Command::new(env!("CARGO_BIN_EXE_probity"));
        run.args(["run", "campaign.json", "--concurrency", "32", "--format", "json"])
            .env_remove("PROBITY_DB");
        let output = run.current_dir(&folder).stdin(Stdio::null()).output().await?;
        let (report, stats): (Report, _) = (serde_json::from_slice(&output.stdout)?, simulator.stats());
        Ok(format!(
            "{:.1}% of the quota used, {} of {} requests refused, {} answers thrown away, {}",
            100.0 * stats.quota_used(&self.quota),
            stats.refused,
            stats.requests,
            stats.accepted - report.cells[0].counts.trials,
            report.status,
        ))
    }
}
