//! Some days of runs, for the dashboard to show.

use probity_domain::DAY_MS;
use probity_domain::{Plan, PromptVersion, RunId};

use crate::{
    database::Database,
    desk::{self, Desk, fail, pass},
};

/// Daily runs of prompts `v1` and `v2`, oldest first, on days 0, 1, 2, 3, 6, 7 and 8. `v1` is edited on
/// day 2. Every tenth answer to `v2` fails, and from day 7 every second. Day 3 runs out of budget.
pub async fn history(database: &Database) -> Vec<RunId> {
    let plan = |day: i64| {
        let prompt = |name: &str, user: &str| PromptVersion {
            name: name.into(),
            system: None,
            user: user.into(),
            ..PromptVersion::default()
        };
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
            desk.clock.advance((day - today) * DAY_MS);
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
