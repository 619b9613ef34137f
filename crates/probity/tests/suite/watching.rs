//! A provider's change, from the canary to the webhook, with real processes.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
    routing::post,
};
use probity_coordinator::Coordinator;
use probity_domain::DAY_MS;
use probity_domain::Plan;
use probity_simulator::Script;
use serde_json::{Value, json};

use crate::{
    database::{Database, on_both_databases},
    desk::{self, Desk, pass},
    project::{column, project_on, until},
    site::Site,
};

const SECRET: &str = "whsec_c2lnbmluZy1rZXktZm9yLWEtdGVzdA==";

#[derive(Default)]
struct Inbox {
    is_open: bool,
    refused: usize,
    bodies: Vec<Value>,
}

/// Takes only signed messages, and none until it is opened.
async fn receiver() -> (String, Arc<Mutex<Inbox>>) {
    let inbox = Arc::new(Mutex::new(Inbox::default()));
    let shared = inbox.clone();
    let receive = async move |headers: HeaderMap, body: String| {
        standardwebhooks::Webhook::new(SECRET).unwrap().verify(body.as_bytes(), &headers).unwrap();
        let mut inbox = shared.lock().unwrap();
        if !inbox.is_open {
            inbox.refused += 1;
            return StatusCode::SERVICE_UNAVAILABLE;
        }
        inbox.bodies.push(serde_json::from_str(&body).unwrap());
        StatusCode::OK
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/", post(receive))).into_future());
    (url, inbox)
}

on_both_databases! {
    async fn a_new_version_brings_one_run_and_two_alerts_that_survive_a_restart(database: Database) {
        let mut project = project_on(&database, Script::default()).await;
        project.campaign("models: [sim:model]\nschema: ticket.schema.json\nprompt: Return a ticket as JSON.\ntrials: 60\nwatch: 1s");
        let (url, inbox) = receiver().await;
        project.env.push(("PROBITY_WEBHOOK_SECRET", SECRET.into()));
        let serve = format!("serve --endpoints campaign.yaml --webhook {url}");
        let (first, second) = (Site::start(&project, &serve).await, Site::start(&project, &serve).await);
        project.probity(&format!("apply campaign.yaml --server {}", first.url)).await.exiting(0);
        let statuses = async |site: &Site| column(&site.json("/api/v1/runs").await, "status");
        until(async || statuses(&second).await == json!(["complete"])).await;

        project.simulator.update(|script| {
            script.behaviours[0].served_model = Some("model-2".into());
            script.behaviours[0].pass_rate = 0.4;
        });
        until(async || statuses(&first).await == json!(["complete", "complete"])).await;
        project.simulator.wait_for_requests(project.simulator.stats().requests + 2).await;
        until(async || inbox.lock().unwrap().refused >= 2).await;
        tokio::join!(first.stop(), second.stop());

        inbox.lock().unwrap().is_open = true;
        let site = Site::start(&project, &serve).await;
        until(async || inbox.lock().unwrap().bodies.len() >= 2).await;
        assert_eq!(statuses(&site).await, json!(["complete", "complete"]));
        assert_eq!(column(&site.json("/api/v1/events").await, "type"), json!(["regression", "provider_changed"]));
        let mut bodies = inbox.lock().unwrap().bodies.clone();
        bodies.sort_by_key(|body| body["id"].as_u64());
        assert_eq!(column(&json!(bodies), "type"), json!(["provider_changed", "regression"]));
        assert!(bodies[0]["text"].as_str().unwrap().contains("now served by model-2, not model."), "{bodies:?}");
        let page = async |body: &Value| site.get(&format!("/runs/{}", body["run"].as_str().unwrap())).await.1;
        let (canary, fallen) = (page(&bodies[0]).await, page(&bodies[1]).await);
        assert!(canary.contains("now served by model-2") && !canary.contains("Wrong model"), "{canary}");
        assert!(fallen.contains("regression") && !fallen.contains("now served by"), "{fallen}");
        let chart = site.get("/trends").await.1;
        assert!(chart.contains("provider changed, regression"), "{chart}");

        let gauges = async || site.get("/metrics").await.1;
        let before = gauges().await;
        assert!(before.contains("probity_lower_bound{") && before.contains("type=\"regression\""), "{before}");
        project.probity("schedules remove campaign").await.exiting(0);
        let after = gauges().await;
        assert!(!after.contains("campaign=\"campaign\""), "{after}");
        project.probity("run campaign.yaml").await.exiting(0);
        assert!(gauges().await.contains("probity_lower_bound{"));
    }
}

#[tokio::test]
async fn a_canary_that_is_turned_away_brings_a_probe_failing_event() {
    let project = crate::project::Project::new(Script::default(), "watch: 1s").await;
    let site = Site::start(&project, "serve --endpoints campaign.yaml").await;
    project.probity(&format!("apply campaign.yaml --server {}", site.url)).await.exiting(0);
    until(async || column(&site.json("/api/v1/runs").await, "status") == json!(["complete"])).await;
    project.simulator.update(|script| script.key = Some("rotated".into()));
    until(async || column(&site.json("/api/v1/events").await, "type") == json!(["probe_failing"])).await;
}

#[tokio::test]
async fn a_campaign_that_is_no_longer_run_keeps_its_metrics_only_if_it_is_applied() {
    let (database, plan) = (Database::sqlite(), desk::plan(5));
    let mut desk = Desk::start(&database, &Plan { name: "other".into(), ..plan.clone() }).await;
    desk.work(|grant, _| pass(grant)).await;
    let now = database.open().await.read().await.unwrap().now();
    desk.clock.advance(now - 8 * DAY_MS - desk.store.read().await.unwrap().now());
    desk.run = desk.coordinator.start(&plan).await.unwrap();
    desk.work(|grant, _| pass(grant)).await;

    let site = Site::start(&project_on(&database, Script::default()).await, "serve --workers 0").await;
    let is_reported =
        async || site.get("/metrics").await.1.contains("probity_lower_bound{campaign=\"default\"");
    assert!(!is_reported().await);
    Coordinator::shared(desk.store.clone()).apply(&plan).await.unwrap();
    assert!(is_reported().await);
}
