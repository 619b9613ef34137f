//! What the pages say is wrong, and their states at the edges.

use probity_domain::{DAY_MS, FaultKind, Plan, PromptVersion, Schedule};
use probity_simulator::Script;
use reqwest::Method;
use serde_json::json;

use crate::{
    database::Database,
    desk::{self, Desk, fault, pass},
    history::history,
    project::{Project, project_on, until},
    site::Site,
};

async fn site_on(database: &Database) -> Site {
    Site::start(&project_on(database, Script::default()).await, "serve --workers 0").await
}

#[tokio::test]
async fn the_fallen_campaign_comes_first_among_thirty_and_is_found_by_name() {
    let database = Database::sqlite();
    let runs = history(&database).await;
    let mut desk = Desk::start(&database, &Plan { name: "steady-0".into(), ..desk::plan(2) }).await;
    desk.clock.advance(9 * DAY_MS);
    for number in 1..30 {
        desk.work(|grant, _| pass(grant)).await;
        desk.run = desk
            .coordinator
            .start(&Plan { name: format!("steady-{number}"), ..desk::plan(2) })
            .await
            .unwrap();
    }
    desk.work(|grant, _| pass(grant)).await;

    let overview = probity_queries::overview(&desk.coordinator.store().read().await.unwrap()).await;
    let overview = overview.unwrap();
    assert_eq!((overview.campaigns.len(), overview.campaigns[0].campaign.as_str()), (31, "default"));
    let [concern] = &overview.concerns[..] else { panic!("{} concerns", overview.concerns.len()) };
    assert_eq!(concern.text, "lab:model · v2: Rate fell from 90% to 50%.");
    assert_eq!(
        (concern.earlier, concern.event.as_ref().map(|event| event.run)),
        (Some(runs[4]), Some(runs[5]))
    );

    let site = site_on(&database).await;
    let found = site.get("/?search=STEADY-2").await.1;
    assert!(
        found.contains("steady-29")
            && !found.contains("steady-19")
            && found.contains("Nothing needs attention")
    );
    let page = site.get("/campaign?name=default").await.1;
    assert!(page.contains("Changed the prompt.") && page.contains("Got worse"), "{page}");
}

#[tokio::test]
async fn a_wrong_key_and_a_stuck_canary_show_on_schedules_and_the_overview() {
    let database = Database::sqlite();
    let hour = std::time::Duration::from_secs(3_600);
    let plan = Plan { schedule: Some(Schedule::Every(24 * hour)), watch: Some(hour), ..desk::plan(4) };
    let mut desk = Desk::start(&database, &Plan { name: "other".into(), ..desk::plan(1) }).await;
    desk.work(|grant, _| pass(grant)).await;
    desk.share().await;
    desk.run = desk.coordinator.apply(&plan).await.unwrap().unwrap();
    let store = desk.coordinator.store().clone();
    let applied =
        async || probity_queries::applied_campaigns(&store.read().await.unwrap()).await.unwrap().remove(0);
    assert!(applied().await.running);

    let denied = fault(FaultKind::Authentication);
    desk.work(|grant, _| denied(grant)).await;
    assert!(applied().await.trouble.unwrap().text.contains("Check the key"));
    desk.clock.advance(3_600_000);
    desk.lease(0).await;
    until(async || !store.read().await.unwrap().running(None).await.unwrap().is_empty()).await;
    desk.clock.advance(180_000);
    assert!(applied().await.canary_trouble.unwrap().text.starts_with("The last canary is stuck."));
    let concerns = probity_queries::overview(&store.read().await.unwrap()).await.unwrap().concerns;
    assert_eq!(
        Vec::from_iter(concerns.iter().map(|concern| format!("{:?}", concern.kind))),
        ["Unmeasured", "Canary"]
    );
}

#[tokio::test]
async fn a_cell_that_is_stale_or_removed_is_so_in_trends_and_in_a_period_too() {
    let database = Database::sqlite();
    let kept = Plan { require: Some(0.5), ..desk::plan(20) };
    let mut first = kept.clone();
    first.prompts.push(PromptVersion::new("dropped", "JSON, please."));
    let mut desk = Desk::start(&database, &first).await;
    desk.work(|grant, _| pass(grant)).await;
    desk.clock.advance(DAY_MS);
    desk.run = desk.coordinator.start(&kept).await.unwrap();
    desk.work(|grant, _| fault(FaultKind::Authentication)(grant)).await;

    let (period, _) =
        probity_queries::period(&desk.store.read().await.unwrap(), &Default::default()).await.unwrap();
    assert!(
        period
            .summary
            .contains("0 of 1 cell had been shown to keep the contract, and 1 could not be measured.")
    );
    assert_eq!(Vec::from_iter(period.cell_rows().iter().map(|row| &row[4])), ["stale", "no longer measured"]);
    let trend = site_on(&database).await.get("/trends?prompt=default").await.1;
    assert!(trend.contains("Stale") && !trend.contains("Meets 0.5"), "{trend}");
}

#[tokio::test]
async fn a_cell_that_was_only_half_measured_needs_attention_and_the_worst_miss_is_named() {
    let mut plan = Plan { require: Some(0.9), ..desk::plan(40) };
    plan.prompts.extend(["half", "bad"].map(|name| PromptVersion::new(name, name)));
    let database = Database::sqlite();
    let desk = Desk::start(&database, &plan).await;
    let mut calls = [0; 3];
    desk.work(|grant, _| {
        let cell = grant.cell as usize;
        calls[cell] += 1;
        match (cell, calls[cell]) {
            (0, 40) | (2, _) => desk::fail(grant),
            (1, call) if call % 2 == 0 => fault(FaultKind::Unreadable)(grant),
            _ => pass(grant),
        }
    })
    .await;
    let concerns = probity_queries::overview(&desk.store.read().await.unwrap()).await.unwrap().concerns;
    assert_eq!(
        Vec::from_iter(concerns.iter().map(|concern| &concern.text)),
        [
            "lab:model · half: 20 of 40 trials went unmeasured, which is over 5%.",
            "lab:model · bad: With a lower bound of 0.00, it misses 0.9. The same goes for 1 other cell."
        ]
    );
}

#[tokio::test]
async fn of_campaigns_with_the_same_trouble_the_lowest_bound_comes_first() {
    let database = Database::sqlite();
    let plan = |name: &str| Plan { name: name.into(), require: Some(0.9), ..desk::plan(20) };
    let mut desk = Desk::start(&database, &plan("older-and-worse")).await;
    desk.work(|grant, _| desk::fail(grant)).await;
    desk.clock.advance(60_000);
    desk.run = desk.coordinator.start(&plan("newer")).await.unwrap();
    desk.work(|grant, _| if grant.lease.trial < 5 { desk::fail(grant) } else { pass(grant) }).await;
    let overview = probity_queries::overview(&desk.store.read().await.unwrap()).await.unwrap();
    assert_eq!(
        Vec::from_iter(overview.campaigns.iter().map(|it| &it.campaign)),
        ["older-and-worse", "newer"]
    );
}

#[tokio::test]
async fn a_worker_that_was_restarted_is_listed_once() {
    let database = Database::sqlite();
    let mut desk = Desk::start(&database, &desk::plan(1)).await;
    desk.share().await;
    let store = desk.coordinator.store();
    let old = store.read().await.unwrap().workers(None).await.unwrap().remove(0).profile;
    desk.clock.advance(1_000);
    desk.coordinator
        .join(&probity_domain::WorkerProfile { id: "restarted".into(), concurrency: 77, ..old })
        .await
        .unwrap();
    let fleet =
        probity_queries::fleet(&store.read().await.unwrap(), probity_queries::FleetOf::Server).await.unwrap();
    assert_eq!((fleet.workers.len(), fleet.slots()), (1, 77));
}

#[tokio::test]
async fn a_trend_marks_an_event_on_its_first_point_and_keeps_its_choices_and_its_form() {
    let database = Database::sqlite();
    history(&database).await;
    let site = site_on(&database).await;
    let first = async |from: &str| {
        site.json(&format!("/api/v1/trends?prompt=v2&from={from}")).await["series"][0]["points"][0]["events"]
            .take()
    };
    assert_eq!([first("2027-01-22").await, first("2027-01-23").await], [json!(["regression"]), json!([])]);

    let switched = site
        .request(Method::GET, "/trends?campaign=default&prompt=v2&prompt=v9&gate=parsed&switched=true")
        .send()
        .await
        .unwrap();
    assert_eq!(switched.headers()["location"], "/trends?campaign=default&prompt=v2&gate=parsed");
    let (status, page) = site.get("/trends?from=2027-01-22&to=2026-01-01").await;
    assert!(status == 200 && page.contains("From is after To") && page.contains("type=\"date\""));
    let zoned = site
        .request(Method::GET, "/runs")
        .header("cookie", "probity_zone=Asia/Kolkata")
        .send()
        .await
        .unwrap();
    assert!(zoned.text().await.unwrap().contains(":30 IST"));
}

#[tokio::test]
async fn no_page_is_empty_or_the_frameworks_own() {
    let project = Project::new(Script::default(), "trials: 2").await;
    let site = Site::start(&project, "serve").await;
    assert!(site.get("/compare").await.1.contains("No runs yet"));
    let id = project.probity("run campaign.yaml --format json").await.run_id();
    assert!(!site.get("/runs?limit=1").await.1.contains("Older"));

    let table = [
        (Method::GET, format!("/runs/{id}/rerun"), 405),
        (Method::DELETE, "/api/v1/runs".to_owned(), 405),
        (Method::GET, "/runs/%FF".to_owned(), 400),
        (Method::GET, "/events/x/compare".to_owned(), 400),
        (Method::POST, "/schedules".to_owned(), 415),
    ];
    for (method, path, status) in table {
        let response = site.request(method, &path).send().await.unwrap();
        assert_eq!(response.status(), status, "{path}");
        let body = response.text().await.unwrap();
        assert!(body.contains("<h1>This ") || body.starts_with("{\"error\":\"This "), "{path}: {body}");
    }
}

#[tokio::test]
async fn text_that_moves_from_system_to_user_is_a_difference() {
    let project = Project::new(Script::default(), "").await;
    project.campaign("models: [sim:m]\nschema: ticket.schema.json\nprompts: {a: {system: Be brief., user: Go.}, b: \"Be brief.\\n\\nGo.\"}");
    project.probity("run campaign.yaml").await.exiting(0);
    let diff =
        project.probity("compare --format json").await.json()["differences"][0]["prompt_diff"].to_string();
    assert!(diff.contains("system:") && diff.contains("user:"), "{diff}");
}
