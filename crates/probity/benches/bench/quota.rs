//! How much of a provider's quota a run uses, and how often it is refused, with no limit configured.

use std::{convert::Infallible, future, path::Path, time::Duration};

use probity_domain::Api;
use probity_report::Report;
use probity_simulator::{Behaviour, Quota, Script, Simulator, Stats, ticket_schema};
use serde_json::json;

use crate::{
    Result,
    processes::{Fleet, http_client, probity},
};

const PROMPT: &str = "Return a ticket as JSON.";
const RIVAL_PROMPT: &str = "This is the other client.";

pub struct Scene {
    pub name: &'static str,
    api: Api,
    quota: Quota,
    trials: u32,
    setting: Setting,
}

#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Alone,
    /// Four workers behind two coordinators on Postgres, in place of one `probity run`.
    Fleet,
    /// Prompts of about 1,000 tokens meet a token bucket of this size, and requests are plentiful.
    LongPrompts {
        token_burst: u64,
    },
    /// Another client takes half the requests.
    Rival,
    /// The limit is halved after this many requests.
    Halved {
        after: u64,
    },
}

pub fn scenes() -> Vec<Scene> {
    let quota = Quota { requests_per_minute: 600, burst: 10, ..Quota::default() };
    let scene = |name, trials| Scene { name, api: Api::Openai, quota, trials, setting: Setting::Alone };
    vec![
        scene("quota/request-limit", 300),
        Scene {
            quota: Quota {
                requests_per_minute: 10_000,
                burst: 10_000,
                tokens_per_minute: Some(600_000),
                ..quota
            },
            setting: Setting::LongPrompts { token_burst: 20_000 },
            ..scene("quota/token-limit", 300)
        },
        Scene { api: Api::Anthropic, ..scene("quota/anthropic-headers", 300) },
        Scene { quota: Quota { headers: false, ..quota }, ..scene("quota/no-headers", 600) },
        Scene { setting: Setting::Rival, ..scene("quota/other-client", 150) },
        Scene { setting: Setting::Halved { after: 150 }, ..scene("quota/halved", 225) },
        Scene {
            quota: Quota { requests_per_minute: 1200, ..quota },
            setting: Setting::Fleet,
            ..scene("quota/fleet", 600)
        },
    ]
}

/// What happened beside the run.
#[derive(Default)]
struct Beside {
    rival_accepted: u64,
    rival_refused: u64,
    /// From the first accepted request.
    halved_at: Option<Duration>,
}

impl Scene {
    pub async fn measure(&self) -> Result<String> {
        let simulator = Simulator::start(self.script()).await?;
        let folder = tempfile::tempdir()?;
        self.write_campaign(folder.path(), &simulator)?;
        let fleet = match self.setting {
            Setting::Fleet => Some(Fleet::start(folder.path(), 2, 4, 8).await?),
            _ => None,
        };
        let place =
            fleet.as_ref().map_or("--concurrency 32".to_owned(), |fleet| format!("--server {}", fleet.url));
        let mut run = probity(folder.path(), &format!("run campaign.json --format json {place}"));
        let mut beside = Beside::default();
        let output = tokio::select! {
            output = run.output() => output?,
            Err(error) = self.interfere(&simulator, &mut beside) => return Err(error),
        };
        let (report, stats): (Report, _) = (serde_json::from_slice(&output.stdout)?, simulator.stats());
        let (accepted, refused) =
            (stats.accepted - beside.rival_accepted, stats.refused - beside.rival_refused);
        let measured = report.cells[0].counts.trials;
        let share = match beside.rival_accepted {
            0 => "the quota".to_owned(),
            taken => format!("what the other client's {taken} requests left"),
        };
        Ok(format!(
            "{:.1}% of {share} used, {refused} of {} requests refused, {} answers thrown away, \
             {measured} of {} trials measured, {}",
            100.0 * self.used(&stats, &beside),
            accepted + refused,
            accepted - measured,
            self.trials,
            report.status,
        ))
    }

    fn script(&self) -> Script {
        let behaviours = vec![
            Behaviour { prompt_contains: Some(RIVAL_PROMPT.into()), ..Behaviour::default() },
            Behaviour { latency_ms: 200, ..Behaviour::default() },
        ];
        Script { behaviours, quota: Some(self.quota), token_burst: self.token_burst(), ..Script::default() }
    }

    fn token_burst(&self) -> Option<u64> {
        match self.setting {
            Setting::LongPrompts { token_burst } => Some(token_burst),
            _ => None,
        }
    }

    fn write_campaign(&self, folder: &Path, simulator: &Simulator) -> Result {
        let base_url = if self.api == Api::Openai { simulator.base_url() } else { simulator.origin() };
        let mut campaign = json!({
            "endpoints": {"sim": {"api": self.api, "base_url": base_url}},
            "models": ["sim:model"],
            "schema": ticket_schema(),
            "prompt": PROMPT,
            "trials": self.trials,
        });
        if self.token_burst().is_some() {
            campaign["prompt"] = json!(format!("{PROMPT} {{{{ message }}}}"));
            let case = |words| json!({"message": "why ".repeat(words)});
            campaign["cases"] = (500..=1500).step_by(250).map(case).collect();
        }
        Ok(std::fs::write(folder.join("campaign.json"), campaign.to_string())?)
    }

    async fn interfere(&self, simulator: &Simulator, beside: &mut Beside) -> Result<Infallible> {
        match self.setting {
            Setting::Rival => return self.take_half(simulator, beside).await,
            Setting::Halved { after } => {
                simulator.wait_for_requests(after).await;
                let halved = Quota { requests_per_minute: self.quota.requests_per_minute / 2, ..self.quota };
                simulator.update(|script| script.quota = Some(halved));
                beside.halved_at = Some(simulator.stats().accepted_span);
            }
            Setting::Alone | Setting::Fleet | Setting::LongPrompts { .. } => {}
        }
        future::pending().await
    }

    /// Calls at half the limit. When refused it waits as told and catches up, so it does get its half.
    async fn take_half(&self, simulator: &Simulator, beside: &mut Beside) -> Result<Infallible> {
        let client = http_client()?;
        let url = format!("{}/chat/completions", simulator.base_url());
        let body = json!({"model": "model", "messages": [{"role": "user", "content": RIVAL_PROMPT}]});
        simulator.wait_for_requests(1).await;
        let mut turns = tokio::time::interval(Duration::from_secs(120) / self.quota.requests_per_minute);
        loop {
            turns.tick().await;
            while let Some(wait) = client.post(&url).json(&body).send().await?.headers().get("retry-after-ms")
            {
                beside.rival_refused += 1;
                tokio::time::sleep(Duration::from_millis(wait.to_str()?.parse()?)).await;
            }
            beside.rival_accepted += 1;
        }
    }

    /// What the run took ÷ what the binding bucket offered it, from the first accepted request to the last.
    fn used(&self, stats: &Stats, beside: &Beside) -> f64 {
        let minutes = |span: Duration| span.as_secs_f64() / 60.0;
        let requests =
            |span| f64::from(self.quota.burst) + f64::from(self.quota.requests_per_minute) * minutes(span);
        let (accepted, span) = (stats.accepted as f64, stats.accepted_span);
        match self.setting {
            Setting::Alone | Setting::Fleet => stats.quota_used(&self.quota),
            Setting::LongPrompts { token_burst } => {
                let refilled = self.quota.tokens_per_minute.unwrap_or(0) as f64 * minutes(span);
                stats.charged_tokens as f64 / (token_burst as f64 + refilled)
            }
            Setting::Rival => {
                let taken = beside.rival_accepted as f64;
                (accepted - taken) / (requests(span) - taken)
            }
            Setting::Halved { .. } => {
                accepted / requests(span - (span - beside.halved_at.unwrap_or(span)) / 2)
            }
        }
    }
}
