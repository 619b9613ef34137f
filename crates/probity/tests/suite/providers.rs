//! Every API through the real binary: what the model did counts against it, and nothing else does.

use std::collections::BTreeMap;

use probity_simulator::{Behaviour, Failure, Quota, Script};
use serde_json::{Value, json};

use crate::project::{Ended, Project};

const KEY: &str = "the-right-key";
const WRONG_KEY: &str = "a-mistyped-key";

const APIS: [(&str, &[&str]); 5] = [
    ("openai", &["prompt", "json", "schema", "tool"]),
    ("responses", &["prompt", "json", "schema", "tool"]),
    ("anthropic", &["prompt", "schema", "tool"]),
    ("gemini", &["prompt", "json", "schema", "tool"]),
    ("bedrock", &["prompt", "schema", "tool"]),
];

#[tokio::test]
async fn each_api_in_each_of_its_modes_gives_the_scripted_counts() {
    // A model's name, how it always fails, its parsed and passed trials, and the reason to report.
    let models = [
        ("right", None, [2, 2], None),
        ("extra", Some(Failure::ExtraField), [2, 0], Some("additionalProperties")),
        ("cut", Some(Failure::Truncated), [0, 0], Some("truncated")),
        ("unwilling", Some(Failure::Refusal), [0, 0], Some("refusal")),
        ("unable", Some(Failure::GenerationFailed), [0, 0], Some("generation_failed")),
    ];
    let behaviours = models.map(|(name, failure, ..)| Behaviour {
        model: Some(name.into()),
        pass_rate: if failure.is_some() { 0.0 } else { 1.0 },
        failures: failure.into_iter().map(|failure| (failure, 1.0)).collect(),
        // Read as part of the answer, this would make it ambiguous.
        reasoning: Some(r#"A draft: {"ticket_id": "none"}"#.into()),
        ..Behaviour::default()
    });
    let project = project(Script { behaviours: behaviours.into(), ..Script::default() }).await;
    let (mut listed, mut expected) = (Vec::new(), BTreeMap::new());
    for (api, modes) in APIS {
        for mode in modes {
            for (model, _, [parsed, passed], reason) in models {
                let name = format!("{api}-{mode}-{model}");
                listed.push(json!({"id": format!("{api}-sim:{model}"), "name": name, "mode": mode}));
                expected.insert(name, json!([2, parsed, passed, 0, reason]));
            }
        }
    }
    let endpoints = APIS.map(|(api, _)| (format!("{api}-sim"), endpoint(&project, api, "KEY")));
    write_campaign(&project, Value::from_iter(endpoints), listed.into(), 2);

    let cells = cells(&project.probity("run campaign.json --format json").await.exiting(0));
    let wrong = expected.iter().filter_map(|(name, expected)| {
        let cell = &cells[name];
        let reason = &cell["failures"][0]["reason"];
        let found = json!([cell["trials"], cell["parsed"], cell["passed"], cell["unmeasured"], reason]);
        (found != *expected).then(|| format!("{name}: {found}, not {expected}"))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
    let stats = project.simulator.stats();
    assert_eq!((stats.requests, stats.faulted), (2 * expected.len() as u64, 0));
}

#[tokio::test]
async fn a_bad_key_stops_its_own_endpoint_at_once_and_no_other() {
    for (api, _) in APIS {
        let project = project(Script::default()).await;
        let endpoints =
            json!({"good": endpoint(&project, api, "KEY"), "bad": endpoint(&project, api, "WRONG_KEY")});
        write_campaign(&project, endpoints, json!(["bad:model", "good:model"]), 10);
        let ended = project.probity("run campaign.json --format json").await.exiting(3);
        let cells = cells(&ended);
        let (good, bad) = (&cells["good:model"], &cells["bad:model"]);
        assert_eq!(
            json!([good["passed"], good["stopped"], bad["trials"], bad["verdict"], bad["stopped"]["kind"]]),
            json!([10, null, 0, null, "authentication"]),
            "{api}"
        );
        assert_eq!(project.simulator.stats().faulted, 1, "{api}");
        assert!(!format!("{ended:?}").contains(WRONG_KEY), "{api}: {ended:?}");
    }
}

#[tokio::test]
async fn a_limit_halved_in_mid_run_loses_no_trial() {
    let runs = APIS.map(async |(api, _)| {
        let quota = Quota { requests_per_minute: 2400, burst: 10, ..Quota::default() };
        let behaviours = vec![Behaviour { pass_rate: 0.7, ..Behaviour::default() }];
        let project = project(Script { behaviours, quota: Some(quota), ..Script::default() }).await;
        write_campaign(&project, json!({"sim": endpoint(&project, api, "KEY")}), json!(["sim:model"]), 30);
        let simulator = &project.simulator;
        simulator.hold_after(10);
        let run = Ended::of(project.spawn("run campaign.json --format json"));
        let halving = async {
            simulator.wait_for_requests(11).await;
            let halved = Quota { requests_per_minute: 1200, burst: 5, ..quota };
            simulator.update(|script| script.quota = Some(halved));
            simulator.release();
            std::future::pending().await
        };
        let ended = tokio::select! { ended = run => ended, never = halving => never };
        let (cell, stats) = (&cells(&ended.exiting(0))["sim:model"], simulator.stats());
        assert_eq!(
            json!([cell["trials"], cell["passed"], cell["unmeasured"], stats.accepted]),
            json!([30, stats.passed, 0, 30]),
            "{api}"
        );
    });
    futures_util::future::join_all(runs).await;
}

#[tokio::test]
async fn rotating_fingerprints_are_each_counted() {
    let behaviours = vec![Behaviour { fingerprints: vec!["a".into(), "b".into()], ..Behaviour::default() }];
    let project = Project::new(Script { behaviours, ..Script::default() }, "trials: 5").await;
    let ended = project.probity("run campaign.yaml --format json").await.exiting(0);
    assert_eq!(
        cells(&ended)["sim:model"]["served"],
        json!([{"model": "model", "fingerprint": "a", "count": 3}, {"model": "model", "fingerprint": "b", "count": 2}])
    );
}

async fn project(script: Script) -> Project {
    let mut project = Project::new(Script { key: Some(KEY.into()), ..script }, "").await;
    project.env = vec![("KEY", KEY.into()), ("WRONG_KEY", WRONG_KEY.into())];
    project
}

fn endpoint(project: &Project, api: &str, key_env: &str) -> Value {
    let base_url = match api {
        "openai" | "responses" => project.simulator.base_url(),
        _ => project.simulator.origin(),
    };
    json!({"api": api, "base_url": base_url, "key_env": key_env})
}

fn write_campaign(project: &Project, endpoints: Value, models: Value, trials: u32) {
    let campaign = json!({
        "endpoints": endpoints,
        "models": models,
        "schema": "ticket.schema.json",
        "prompt": "Return a ticket as JSON.",
        "trials": trials,
    });
    project.write("campaign.json", campaign.to_string());
}

/// By the name of their model.
fn cells(ended: &Ended) -> BTreeMap<String, Value> {
    let named = |cell: &Value| (cell["model"].as_str().unwrap().to_owned(), cell.clone());
    ended.json()["cells"].as_array().unwrap().iter().map(named).collect()
}
