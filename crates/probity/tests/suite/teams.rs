//! Two teams on one server, through the real binary: their campaigns, tokens, alerts and record.

use probity_simulator::{Behaviour, Script};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{
    company::{Company, OPERATOR},
    database::on_both_databases,
    inbox::Inbox,
    project::{Ended, Project, column, project_on, until},
    site::Site,
};

async fn with_token(project: &Project, site: &Site, token: &str, arguments: &str) -> Ended {
    let mut command = project.command(env!("CARGO_BIN_EXE_probity"));
    Ended::of(
        command
            .env("PROBITY_SERVER", &site.url)
            .env("PROBITY_TOKEN", token)
            .args(arguments.split(' '))
            .spawn()
            .unwrap(),
    )
    .await
}

fn script(rate_of_search: f64) -> Script {
    let search =
        Behaviour { model: Some("search".into()), pass_rate: rate_of_search, ..Behaviour::default() };
    Script { behaviours: vec![search, Behaviour::default()], ..Script::default() }
}

on_both_databases! {
    async fn two_projects_apply_one_name_and_each_has_its_own_alerts_and_budget(database: Database) {
        let (mut project, inbox) = (project_on(&database, script(1.0)).await, Inbox::open().await);
        project.write("settings.yaml", format!("projects:
  search:
    webhooks: {{chat: {{format: slack, url_env: SEARCH_CHAT}}}}
  billing:
    budget: {{calls: 150}}
    webhooks: {{chat: {{url: '{}'}}}}", inbox.url("billing")));
        project.env.extend([("PROBITY_ADMIN_TOKEN", OPERATOR.into()), ("SEARCH_CHAT", inbox.url("search")), ("PROBITY_WEBHOOK", inbox.url("default"))]);
        let serve = "serve --endpoints campaign.yaml --settings settings.yaml";
        let (first, second) = (Site::start(&project, serve).await, Site::start(&project, serve).await);
        let probity = async |token: &str, arguments: &str| with_token(&project, &first, token, arguments).await;
        let mut tokens = Vec::new();
        for team in ["search", "billing"] {
            project.write(&format!("{team}/extract.yaml"), format!("models: [sim:{team}]\nschema: ../ticket.schema.json\nprompt: Go\ntrials: 60"));
            tokens.push(probity(OPERATOR, &format!("tokens add ci --project {team} --role runner")).await.exiting(0).stdout);
            probity(tokens.last().unwrap(), &format!("apply {team}/extract.yaml")).await.exiting(0);
        }
        let runs = async |token: &str| with_token(&project, &second, token, "runs --format json").await.exiting(0).json();
        for round in 1..=3 {
            for token in &tokens {
                until(async || column(&runs(token).await, "finished_at").as_array().unwrap().iter().filter(|time| time.is_string()).count() == round).await;
            }
            project.simulator.update(|own| own.behaviours = script(0.3).behaviours);
            for token in tokens.iter().filter(|_| round < 3) {
                probity(token, "schedules run extract").await.exiting(0);
            }
        }

        assert_eq!([column(&runs(&tokens[0]).await, "trials"), column(&runs(&tokens[1]).await, "trials")], [json!([60, 60, 60]), json!([30, 60, 60])]);
        assert_eq!(project.simulator.stats().requests, 180 + 150);
        let stopped = probity(&tokens[1], "run billing/extract.yaml").await.exiting(3);
        assert!(stopped.stdout.contains("monthly budget ran out after 0 of 60"), "{}", stopped.stdout);
        until(async || !inbox.bodies("search").is_empty() && !inbox.bodies("billing").is_empty()).await;
        let alerts = json!(inbox.bodies("search")).to_string();
        assert!(alerts.contains("regression in search") && alerts.contains("/p/search/runs/") && !alerts.contains("billing"), "{alerts}");
        assert_eq!(json!([column(&json!(inbox.bodies("billing")), "type"), inbox.bodies("default")]), json!([["budget_spent"], []]));
        let spending = probity(OPERATOR, "projects --format json").await.json();
        assert_eq!(json!([column(&spending, "name"), column(&column(&spending, "spent"), "calls")]), json!([["billing", "default", "search"], [150, 0, 180]]));

        probity(OPERATOR, "webhooks test chat --project billing").await.exiting(0);
        assert_eq!(inbox.bodies("billing")[1]["type"], "test");
        inbox.refuse("search", Some(404));
        assert!(probity(OPERATOR, "webhooks test chat --project search").await.exiting(2).stderr.contains("HTTP 404"));
        project.simulator.update(|own| own.behaviours = script(1.0).behaviours);
        probity(&tokens[0], "run search/extract.yaml").await.exiting(0);
        let events = async || second.request(Method::GET, "/events").bearer_auth(tokens[0].trim()).send().await.unwrap().text().await.unwrap();
        until(async || events().await.contains("did not get through: HTTP 404")).await;
        let log = first.stop().await.stderr + &second.stop().await.stderr;
        assert!(!log.contains(&inbox.url("search")) && !log.contains(tokens[0].trim()), "{log}");
    }

    async fn a_token_ends_at_once_on_every_coordinator_with_its_sessions_and_all_is_on_the_record(database: Database) {
        let first = Company::start(&database).await;
        let second = Company::on(project_on(&database, Script::default()).await, first.store.clone(), first.clock.clone());
        first.probity(OPERATOR, "projects add Search").await.exiting(0);
        let admin = first.add_token("search", "admin").await;
        let add = async |options: &str| first.probity(&admin, &format!("tokens add {options}")).await;
        let [ci, brief, old] = [add("ci --role runner").await, add("brief --role viewer --expires 2h").await, add("old --role viewer").await].map(|made| made.exiting(0).stdout.trim().to_owned());
        for (options, words) in [("ci --role viewer", "already"), ("a/b --role viewer", "name has"), ("w --role worker", "--all-projects"), ("x --role admin --all-projects", "server's own admin")] {
            assert!(add(options).await.exiting(2).stderr.contains(words), "{options}");
        }
        first.probity(&ci, "apply campaign.yaml").await.exiting(0);
        let run = first.json(&ci, "/api/v1/runs").await[0]["run"].as_str().unwrap().to_owned();
        first.probity(&ci, &format!("cancel {run}")).await.exiting(0);
        first.probity(&admin, "schedules remove campaign").await.exiting(0);
        assert!(first.get(&ci, &format!("/runs/{run}")).await.1.contains("by token ci"));

        let form = crate::site::request(&first.url, Method::POST, "/sign-in").header("content-type", "application/x-www-form-urlencoded");
        let signed_in = form.body(format!("token={ci}")).send().await.unwrap();
        let cookie = signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
        let statuses = async || {
            let with_cookie = crate::site::request(&second.url, Method::GET, "/runs").header("cookie", cookie).send().await.unwrap().status().as_u16();
            [with_cookie, second.get(&ci, "/runs").await.0, second.get(&brief, "/runs").await.0, second.get(&old, "/runs").await.0]
        };
        assert_eq!(statuses().await, [200; 4]);
        until(async || column(&first.json(&admin, "/api/v1/tokens").await, "used_at").as_array().unwrap().iter().all(Value::is_string)).await;
        first.probity(&admin, "tokens revoke ci").await.exiting(0);
        first.probity(&admin, "tokens expire old --in 3h").await.exiting(0);
        assert_eq!(statuses().await, [401, 401, 200, 200]);
        first.clock.advance(2 * probity_domain::HOUR_MS);
        assert_eq!(statuses().await, [401, 401, 401, 200]);
        first.probity(&admin, "tokens expire old").await.exiting(0);
        assert_eq!(statuses().await, [401; 4]);

        let record = first.probity(&admin, "activity --format json").await.exiting(0).json();
        let lines = Vec::from_iter(record.as_array().unwrap().iter().rev().map(|entry| format!("{} {}", entry["author"], entry["action"]).replace('"', "")));
        let by_admin = |action| format!("token search-admin {action}");
        let expected = ["PROBITY_ADMIN_TOKEN set_project".to_owned(), "PROBITY_ADMIN_TOKEN add_token".to_owned()].into_iter()
            .chain(["add_token"; 3].map(by_admin)).chain(["token ci apply", "token ci cancel"].map(str::to_owned))
            .chain(["remove", "revoke_token", "expire_token", "expire_token"].map(by_admin));
        assert_eq!(lines, Vec::from_iter(expected));
        assert_eq!(database.number(&format!("SELECT COUNT(*) FROM tokens WHERE hash LIKE '%{}%'", &admin[8..])).await, 0);
    }
}

#[tokio::test]
async fn one_person_sees_no_project_and_a_command_on_a_database_can_still_pick_one() {
    let mut project = Project::new(Script::default(), "").await;
    assert!(
        project
            .probity("run campaign.yaml --project team")
            .await
            .exiting(2)
            .stderr
            .contains("there is no project `team`")
    );
    let report = project.probity("run campaign.yaml").await.exiting(0);
    let site = Site::start(&project, "serve").await;
    for text in [
        report.stdout,
        report.stderr,
        site.get("/").await.1,
        site.get("/metrics").await.1.replace("project's", ""),
    ] {
        assert!(!text.to_lowercase().contains("project"), "{text}");
    }

    for (options, cause) in [
        ("a/b", "letters"),
        ("team --budget 1,5", "no commas"),
        ("team --budget=-1", "0 or more"),
        ("team --budget-calls lots", "whole number"),
        ("default", "already"),
    ] {
        assert!(
            project.probity(&format!("projects add {options}")).await.exiting(2).stderr.contains(cause),
            "{options}"
        );
    }
    project
        .probity("projects add team --budget 250eur --budget-tokens 1,000,000 --endpoints a,b")
        .await
        .exiting(0);
    let changed = project
        .probity("projects set team --budget-tokens none --endpoints ANY --format json")
        .await
        .exiting(0)
        .json();
    assert_eq!(
        changed["allowance"],
        json!({"endpoints": null, "budget": {"cost": 250.0, "currency": "EUR", "calls": null, "tokens": null}})
    );
    project.campaign("models: [sim:model]\nschema: ticket.schema.json\nprompt: Go\nbudget: {calls: 5}");
    let cut = project.probity("run campaign.yaml --project team").await.exiting(3);
    assert!((cut.stdout + &cut.stderr).contains("--renew-budget --project team"));
    project.env.push(("PROBITY_PROJECT", "team".into()));
    assert_eq!(column(&project.probity("runs --format json").await.json(), "trials"), json!([5]));
    assert!(site.get("/").await.1.contains("href=\"/p/team/\""));
}

#[tokio::test]
async fn settings_that_cannot_work_stop_the_server_with_the_cause() {
    let project = Project::new(Script::default(), "").await;
    for (settings, cause) in [
        ("project: {}", "unknown key `project`"),
        ("projects:\n  a:\n    budget:\n", "`budget` has no value"),
        ("projects:\n  a:\n    endpoints:\n", "`endpoints` has no value"),
        ("projects: {a: {groups: {devs: reader}}}", "`devs` must be one of"),
        ("sign_in: {client_secret: hunter2}", "PROBITY_OIDC_SECRET"),
        ("projects: {a: {webhooks: {w: {url_env: 'http://127.0.0.1/hunter2', x: 1}}}}", "unknown key `x`"),
        ("projects: {a b: {}}", "a project's name"),
        ("projects: {a: {groups: {devs: viewer}}}", "`groups` need `sign_in`"),
        (
            "projects: {a: {webhooks: {w: {format: slack, url_env: 'http://127.0.0.1/hunter2'}}}}",
            "project a, webhook w: `url_env` must name a variable",
        ),
        ("projects: {a: {webhooks: {w: {format: pagerduty}}}}", "routing key"),
        ("projects: {a: {webhooks: {w: {url: 'http://127.0.0.1/', events: [fall]}}}}", "`fall` is no event"),
        ("sign_in: {issuer: 'http://login.example', client_id: c}", "must be an https URL"),
    ] {
        project.write("settings.yaml", settings);
        let stderr =
            project.probity("serve --listen 127.0.0.1:0 --settings settings.yaml").await.exiting(2).stderr;
        assert!(Vec::from_iter(stderr.split_whitespace()).join(" ").contains(cause), "{stderr}");
        assert!(!stderr.contains("hunter2"), "{stderr}");
    }
}
