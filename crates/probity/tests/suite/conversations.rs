//! Tools, files and recorded requests through the real binary.

use probity_simulator::{Behaviour, Script};
use serde_json::{Value, json};

use crate::{
    database::on_both_databases,
    project::{Project, column, project_on},
    site::Site,
};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x02\0\0\0\x03";
const PNG_BASE64: &str = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAAD";
const APIS: [&str; 5] = ["openai", "responses", "anthropic", "gemini", "bedrock"];

fn tools() -> Value {
    json!([{"name": "refund", "parameters": {"type": "object", "properties": {"amount": {"type": "number"}}}}, {"name": "search"}])
}

fn replying(outputs: &[Value]) -> Script {
    let outputs = outputs.iter().map(Value::to_string).collect();
    Script { behaviours: vec![Behaviour { outputs, ..Behaviour::default() }], ..Script::default() }
}

fn write_campaign(project: &Project, api: &str, mut campaign: Value) {
    let is_versioned = matches!(api, "openai" | "responses");
    let base_url = if is_versioned { project.simulator.base_url() } else { project.simulator.origin() };
    campaign["endpoints"] = json!({"sim": {"api": api, "base_url": base_url}});
    project.write("campaign.json", campaign.to_string());
}

#[tokio::test]
async fn tool_use_is_counted_alike_in_every_api_streamed_or_not_and_again_from_its_export() {
    let (refund, search) = (
        |amount: Value| json!({"name": "refund", "arguments": {"amount": amount}}),
        json!({"name": "search", "arguments": {}}),
    );
    let replies = [
        json!([{"text": "On it."}, search, refund(json!(12.5))]),
        json!([refund(json!(13)), search]),
        json!([refund(json!("12.5")), search]),
        json!([search, search]),
        json!([{"text": "Which order?"}]),
        json!([{"text": "<tool_call>refund</tool_call>"}]),
    ];
    let expect = json!([{"tool": "refund", "arguments": {"amount": 12.5}}, {"tool": "search"}]);
    let check = |report: Value, what: &str| {
        let cell = &report["cells"][0];
        assert_eq!(
            json!([cell["trials"], cell["parsed"], cell["conformant"], cell["passed"]]),
            json!([6, 5, 4, 1]),
            "{what}"
        );
        let steps = ["called_when_due", "right_tool", "valid_arguments", "right_arguments"]
            .map(|step| &cell["tools"][step]);
        assert_eq!(
            json!(steps.map(|step| [&step["count"], &step["of"]])),
            json!([[4, 6], [3, 4], [3, 4], [1, 2]]),
            "{what}"
        );
        let confused = cell["tools"]["confusions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["called"] == "search")
            .unwrap();
        assert_eq!(
            json!([confused["expected"], confused["share"]["count"], confused["share"]["of"]]),
            json!(["refund", 1, 6])
        );
    };
    for (api, stream) in APIS.into_iter().flat_map(|api| [(api, false), (api, true)]) {
        let project = Project::new(replying(&replies), "").await;
        let cases = json!([{"id": "both", "text": "Refund 12.50", "expect": expect}]);
        let campaign = json!({"models": [{"id": "sim:m", "stream": stream}], "tools": tools(), "prompt": "{{ text }}", "cases": cases, "trials": 6});
        write_campaign(&project, api, campaign);
        let ended = project.probity("run campaign.json --format json").await.exiting(0);
        check(ended.json(), api);
        if api == "openai" && !stream {
            project.write("log.jsonl", project.probity("export").await.stdout);
            for command in ["audit log.jsonl".to_owned(), format!("regrade {}", ended.run_id())] {
                check(
                    project
                        .probity(&format!("{command} --campaign campaign.json --format json"))
                        .await
                        .exiting(0)
                        .json(),
                    &command,
                );
            }
            project.write("open.json", "{\"type\": \"object\"}");
            let refused =
                project.probity(&format!("regrade {} --schema open.json", ended.run_id())).await.exiting(2);
            assert!(refused.stderr.contains("graded tool calls"), "{}", refused.stderr);
            for command in ["report --detail", "report --format markdown"] {
                assert!(project.probity(command).await.stdout.contains("search in place of refund: 1 of 6"));
            }
        }
    }
}

#[tokio::test]
async fn each_recorded_request_is_asked_as_it_was_and_held_to_its_own_contract_in_every_api() {
    let asking = |key: &str| {
        let format = json!({"type": "json_schema", "json_schema": {"name": "mine", "schema": {"type": "object", "required": [key]}}});
        json!({"custom_id": key, "body": {"messages": [{"role": "user", "content": "Go"}], "response_format": format}})
    };
    let calling = json!({"id": "call", "messages": [{"role": "user", "content": "Go"}], "tools": tools(), "expect": {"tool": "refund", "arguments": {"amount": 2}}});
    for api in APIS {
        let project = Project::new(replying(&[json!({"amount": 1})]), "").await;
        project.write("requests.jsonl", format!("{}\n{}\n{calling}\n", asking("amount"), asking("total")));
        write_campaign(
            &project,
            api,
            json!({"models": ["sim:m"], "requests": "requests.jsonl", "trials": 3}),
        );
        let run = project.probity("run campaign.json --format json").await.exiting(0).run_id();
        let refused = project.probity(&format!("regrade {run} --schema ticket.schema.json")).await.exiting(2);
        assert!(refused.stderr.contains("brought its own contract"), "{}", refused.stderr);
        let mut trials = project.probity("export").await.lines();
        trials.sort_by_key(|trial| trial["case"].to_string());
        assert_eq!(
            column(&trials.into(), "outcome"),
            json!(["passed", "rule_failed", "contract_failed"]),
            "{api}"
        );
        let bodies: String =
            project.simulator.requests().iter().map(|request| request.body.to_string()).collect();
        assert_eq!(
            (bodies.matches("total").count(), bodies.contains(r#""strict":true"#)),
            (1, false),
            "{bodies}"
        );
        assert_eq!(bodies.contains("mine"), !matches!(api, "anthropic" | "gemini"), "{bodies}");
    }
}

on_both_databases! {
    async fn a_fleet_sends_an_image_that_only_the_client_could_read_and_shows_it(database: Database) {
        let mut project = project_on(&database, Script::default()).await;
        project.write("scan.png", PNG);
        project.campaign("models: [sim:model]\nschema: ticket.schema.json\nprompt: 'Read {{ scan }}'\ncases: [{scan: {file: scan.png}}]\ntrials: 2");
        let site = Site::start(&project, "serve --workers 0").await;
        project.env.push(("PROBITY_SERVER", site.url.clone()));
        project.probity("apply campaign.yaml").await.exiting(0);
        std::fs::remove_file(project.path("scan.png")).unwrap();
        let _worker = project.spawn("worker --endpoints campaign.yaml");
        let ended = project.probity("resume --format json").await.exiting(0);
        assert_eq!(ended.json()["cells"][0]["passed"], 2);
        let content = &project.simulator.requests()[0].body["messages"][0]["content"];
        assert_eq!(content[1]["image_url"]["url"], format!("data:image/png;base64,{PNG_BASE64}"));

        let address = format!("/api/v1/files/{}", probity_domain::Attachment::hash_of(PNG));
        assert!(site.get(&format!("/runs/{}/trials/0", ended.run_id())).await.1.contains(&format!(r#"<img src="{address}""#)));
        assert!(site.get(&address).await.1.contains("IHDR"));
    }
}

#[tokio::test]
async fn downloaded_cases_with_an_image_run_where_it_is_stored_and_are_refused_elsewhere() {
    let project = Project::new(crate::failed_cases::answering(&["No."]), "").await;
    project.write("scan.png", PNG);
    let start = "models: [sim:model]\nschema: ticket.schema.json\nprompt: 'Read {{ scan }}'\ntrials: 1";
    project.campaign(&format!("{start}\ncases: [{{scan: {{file: scan.png}}}}]"));
    project.probity("run campaign.yaml").await.exiting(0);
    project.write("failed.jsonl", project.probity("export --as-cases").await.exiting(0).stdout);
    project.campaign(&format!("{start}\ncases: failed.jsonl"));
    project.probity("run campaign.yaml").await.exiting(0);
    let refusal = project.probity("run campaign.yaml --db other.db").await.exiting(2).stderr;
    assert!(
        refusal.contains("`scan.png` is named only by its hash") && project.simulator.requests().len() == 2,
        "{refusal}"
    );
}

#[tokio::test]
async fn a_submitted_plan_cannot_make_a_server_read_a_file_or_fetch_an_address() {
    let project = Project::new(Script::default(), "").await;
    project.write("secret.txt", "hidden words");
    let site = Site::start(&project, "serve --endpoints campaign.yaml").await;
    let mut plan =
        probity_campaign::load(&project.path("campaign.yaml"), &Default::default(), &|_| None).unwrap().plan;
    plan.trials = 1;
    let unsent = json!({"$file": {"hash": "0".repeat(64), "format": "png", "bytes": 1, "pixels": 1, "name": "secret.txt"}});
    let elsewhere = json!({"type": "image_url", "image_url": {"url": format!("{}/secret.png", project.simulator.origin())}});
    for (content, status) in [
        (json!([unsent]), 400),
        (json!([elsewhere]), 400),
        (json!([{"file": "secret.txt"}, "file://secret.txt"]), 201),
    ] {
        plan.prompts[0].messages = vec![json!({"role": "user", "content": content})];
        let sent = site.request(reqwest::Method::POST, "/api/v1/runs").json(&plan).send().await;
        assert_eq!(sent.unwrap().status(), status, "{content}");
    }
    project.probity(&format!("resume --server {}", site.url)).await.exiting(0);
    let [request] = &project.simulator.requests()[..] else { panic!("not one request") };
    assert!(
        request.body.to_string().contains("file://secret.txt")
            && !request.body.to_string().contains("hidden")
    );
}

#[tokio::test]
async fn a_regrade_under_a_schema_alone_keeps_the_match_of_the_labels_that_it_keeps() {
    let project = Project::new(replying(&[json!({"vendor": "ACME"})]), "").await;
    project.write("vendor.json", r#"{"properties": {"vendor": {"type": "string"}}}"#);
    project.campaign("models: [sim:m]\nschema: vendor.json\nprompt: '{{ text }}'\ncases: [{text: a, expect: {vendor: Acme}}]\nmatch: {vendor: ignore_case}\ntrials: 1");
    let run = project.probity("run campaign.yaml --format json").await.exiting(0).run_id();
    let again =
        project.probity(&format!("regrade {run} --schema vendor.json --format json")).await.exiting(0);
    assert_eq!(again.json()["cells"][0]["passed"], 1);
}
