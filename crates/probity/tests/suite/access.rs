//! The tokens of a server's environment. `isolation` tries every route.

use crate::{
    chromium::Chromium,
    project::{Ended, Project, signal},
    senders::{Receipt, Wire},
    site::Site,
};
use probity_proto::{self as proto, work_client::WorkClient};
use probity_simulator::Script;
use reqwest::Method;
use tonic::Code;

const CALLERS: [Option<&str>; 6] = [
    None,
    Some("wrong"),
    Some("viewer-secret-token"),
    Some("worker-secret-token"),
    Some("admin-secret-token"),
    Some("ingest-secret-token"),
];

/// A project with two finished runs, the id of the later, and with the server's tokens set.
async fn guarded() -> (Project, String) {
    let mut project = Project::new(Script::default(), "").await;
    project.probity("run campaign.yaml").await;
    let id = project.probity("run campaign.yaml --format json").await.run_id();
    let tokens =
        ["PROBITY_VIEWER_TOKEN", "PROBITY_WORKER_TOKEN", "PROBITY_ADMIN_TOKEN", "PROBITY_INGEST_TOKEN"]
            .into_iter()
            .zip(CALLERS.into_iter().skip(2).flatten());
    project.env.extend(tokens.map(|(variable, token)| (variable, token.to_owned())));
    (project, id)
}

#[tokio::test]
async fn otlp_takes_the_ingest_or_admin_token_and_the_ingest_token_signs_nobody_in() {
    let (project, _) = guarded().await;
    let site = Site::start(&project, "serve --workers 0").await;
    for (wire, signal) in
        Wire::ALL.into_iter().flat_map(|wire| ["traces", "logs", "metrics"].map(|signal| (wire, signal)))
    {
        let mut answers = Vec::new();
        for token in CALLERS {
            let request = wire.request(&site, signal, if wire == Wire::Json { "{}" } else { "" }.into());
            answers.push(
                wire.send(token.into_iter().fold(request, |request, token| request.bearer_auth(token))).await,
            );
        }
        for receipt in &answers[..2] {
            receipt.assert_refused(wire, 401, Code::Unauthenticated, "OTEL_EXPORTER_OTLP_HEADERS");
        }
        for receipt in &answers[2..4] {
            receipt.assert_refused(wire, 403, Code::PermissionDenied, "ingest token");
        }
        assert_eq!(answers[4..], [Receipt::TAKEN; 2]);
    }
    for (token, status) in [("ingest", 401), ("viewer", 303)] {
        let form = site
            .request(Method::POST, "/sign-in")
            .header("content-type", "application/x-www-form-urlencoded");
        assert_eq!(form.body(format!("token={token}-secret-token")).send().await.unwrap().status(), status);
    }
}

#[tokio::test]
async fn oversized_requests_are_refused() {
    let project = Project::new(Script::default(), "").await;
    let site = Site::start(&project, "serve --workers 0").await;
    let form =
        site.request(Method::POST, "/sign-in").header("content-type", "application/x-www-form-urlencoded");
    assert_eq!(form.body("a".repeat(70_000)).send().await.unwrap().status(), 413);
    let checkin = proto::Checkin { worker: "w".repeat(proto::MAX_CHECKIN_BYTES), ..Default::default() };
    let refusal = WorkClient::connect(site.url.clone()).await.unwrap().exchange(checkin).await.unwrap_err();
    assert_eq!(refusal.code(), Code::OutOfRange);
}

#[tokio::test]
async fn the_server_will_not_listen_beyond_loopback_without_tokens() {
    let mut project = Project::new(Script::default(), "").await;
    assert!(
        project.probity("serve --listen 0.0.0.0:0").await.exiting(2).stderr.contains("PROBITY_ADMIN_TOKEN")
    );
    project.env.push(("PROBITY_ADMIN_TOKEN", "x".into()));
    assert!(
        project.probity("serve --listen 127.0.0.1:0").await.exiting(2).stderr.contains("shorter than 16")
    );
}

#[tokio::test]
async fn a_fleet_works_over_tls_and_shows_no_key_or_token_anywhere() {
    let (mut project, _) = guarded().await;
    let key = "sk-provider-0123456789";
    project.simulator.update(|script| script.key = Some(key.into()));
    let signed = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    project.write("cert.pem", signed.cert.pem());
    project.write("key.pem", signed.signing_key.serialize_pem());
    project.write(
        "endpoints.yaml",
        format!("endpoints: {{lab: {{base_url: '{}', key_env: LAB_KEY}}}}", project.simulator.base_url()),
    );
    project.write("named.yaml", "models: [lab:model]\nschema: ticket.schema.json\nprompt: Go");
    project.env.extend([("PROBITY_LOG", "debug".into()), ("PROBITY_LOG_FORMAT", "json".into())]);
    let site = Site::start(&project, "serve --workers 0 --tls-cert cert.pem --tls-key key.pem").await;
    project.env = vec![("PROBITY_SERVER", site.url.clone()), ("PROBITY_TOKEN", "viewer-secret-token".into())];
    project.probity("runs").await.exiting(2);
    let plain = project.probity(&format!("runs --server {}", site.url.replace("https", "http"))).await;
    assert!(plain.stderr.contains("write https://"), "{}", plain.stderr);
    project.env.push(("PROBITY_TLS_CA", "cert.pem".into()));
    assert!(
        project.probity("worker --endpoints campaign.yaml").await.exiting(2).stderr.contains("worker token")
    );
    assert!(project.probity("run named.yaml").await.exiting(2).stderr.contains("admin token"));

    project.env.extend([("PROBITY_TOKEN", "worker-secret-token".into()), ("LAB_KEY", key.into())]);
    let worker = project.spawn("worker --endpoints endpoints.yaml");
    project.env.pop();
    project.env.push(("PROBITY_TOKEN", "admin-secret-token".into()));
    let report = project.probity("run named.yaml").await.exiting(0).stdout;
    assert!(report.contains("20 of 20 conformed"));
    signal(&worker, "TERM").await;
    let (worker, server) = (Ended::of(worker).await.exiting(0).stderr, site.stop().await.stderr);
    assert!(
        server.contains("a worker joined")
            && server.lines().all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok())
    );
    let stored =
        String::from_utf8_lossy(&std::fs::read(project.path(".probity/probity.db")).unwrap()).into_owned();
    assert!(
        stored.contains("LAB_KEY")
            && [report, worker, server, stored]
                .iter()
                .all(|text| !text.contains(key) && !text.contains("-secret"))
    );
}

#[tokio::test]
#[ignore = "needs Chromium: run scripts/test"]
async fn signing_in_leads_on_to_the_page_and_a_viewer_cannot_act() {
    let (project, id) = guarded().await;
    let site = Site::start(&project, "serve").await;
    let browser = Chromium::open(&format!("{}/runs/{id}", site.url)).await;
    let sign_in = async |token: &str, then: &str| {
        browser.find("#token").await.send_keys(token).await.unwrap();
        browser.click("#sign-in").await;
        browser.find(then).await;
    };
    sign_in("worker-secret-token", "[role=alert]").await;
    sign_in("viewer-secret-token", ".ranking").await;
    assert!(browser.texts("#rerun").await.is_empty());
    assert!(!browser.evaluate("document.cookie").await.to_string().contains("session"));
    browser.client.goto(&format!("{}/sign-in?next=/runs/{id}", site.url)).await.unwrap();
    sign_in("admin-secret-token", "#rerun").await;

    browser.client.goto(&format!("{}/sign-in?next=//other.example", site.url)).await.unwrap();
    assert_eq!(browser.evaluate("document.querySelector('[name=next]').value").await, "/");
    let cookie = format!(
        "probity_session={}",
        browser.client.get_named_cookie("probity_session").await.unwrap().value()
    );
    let rerun = async |site: &Site| {
        let request = site.request(Method::POST, &format!("/api/v1/runs/{id}/rerun"));
        request.header("cookie", &cookie).send().await.unwrap().status()
    };
    assert_ne!(rerun(&site).await, 401);
    browser.client.set_window_size(375, 800).await.unwrap();
    for path in ["/", "/no-such-page", "/runs"] {
        browser.client.goto(&format!("{}{path}", site.url)).await.unwrap();
        assert_eq!(browser.texts(".top #sign-out").await, ["Sign out"], "{path}");
        assert_eq!(
            browser
                .evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")
                .await,
            0
        );
    }
    browser.click("#sign-out").await;
    crate::project::until(async || browser.texts("#sign-out").await.is_empty()).await;
    browser.client.goto(&site.url).await.unwrap();
    assert_eq!(browser.texts("h1").await, ["Sign in"]);

    assert_eq!(rerun(&site).await, 401);
    let log = site.stop().await.stderr;
    assert!(log.contains("a sign-in was refused address=127.0.0.1"), "{log}");
    assert_eq!(rerun(&Site::start(&project, "serve").await).await, 401);
}
