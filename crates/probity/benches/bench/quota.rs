//! How much of a provider's quota a run uses, and how often it is refused, with no limit configured.

use probity_domain::Report;
use probity_simulator::{Behaviour, Quota, Script, Simulator, ticket_schema};
use serde_json::json;

use crate::{
    Result,
    processes::{Fleet, probity},
};

pub struct Scene {
    pub name: &'static str,
    quota: Quota,
    trials: u32,
    /// Four workers behind two coordinators on Postgres, in place of one `probity run`.
    fleet: bool,
}

pub fn scenes() -> Vec<Scene> {
    let quota = Quota { requests_per_minute: 600, burst: 10, ..Quota::default() };
    vec![
        Scene { name: "quota/request-limit", quota, trials: 300, fleet: false },
        Scene {
            name: "quota/no-headers",
            quota: Quota { headers: false, ..quota },
            trials: 600,
            fleet: false,
        },
        Scene {
            name: "quota/fleet",
            quota: Quota { requests_per_minute: 1200, ..quota },
            trials: 600,
            fleet: true,
        },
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
        let fleet = if self.fleet { Some(Fleet::start(folder.path(), 2, 4, 8).await?) } else { None };
        let place =
            fleet.as_ref().map_or("--concurrency 32".to_owned(), |fleet| format!("--server {}", fleet.url));
        let output =
            probity(folder.path(), &format!("run campaign.json --format json {place}")).output().await?;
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
