use probity_simulator::Script;

use crate::project::Project;

#[tokio::test]
async fn a_mistake_in_the_campaign_exits_2_with_its_place_and_fix_before_any_call() {
    let project = Project::new(Script::default(), "").await;
    project.write("broken.json", "{\n  \"type\": \"objekt\"\n}");
    let table = [
        ("sim:m", "ticket.schema.json", "Go\ntrails: 5", "campaign.yaml:4", "`trials`"),
        ("sim:m", "broken.json", "Go", "broken.json:2", "objekt"),
        ("sim:m", "absent.json", "Go", "campaign.yaml:2", "absent.json"),
        ("sim:m", "ticket.schema.json", "Go {{ message }}", "campaign.yaml:3", "message"),
        ("sim:m", "ticket.schema.json", "Go\nrequire: 0.95", "campaign.yaml:4", "73"),
        ("openai:m", "ticket.schema.json", "Go", "campaign.yaml:1", "export OPENAI_API_KEY"),
    ];
    for (model, schema, prompt, place, fix) in table {
        project.campaign(&format!("models: [{model}]\nschema: {schema}\nprompt: {prompt}"));
        let ended = project.probity("run campaign.yaml").await.exiting(2);
        assert!(
            ended.stderr.contains(place) && ended.stderr.contains(fix) && ended.stdout.is_empty(),
            "{ended:?}"
        );
    }
    assert!(project.simulator.stats().requests == 0 && !project.path(".probity").exists());
}

#[tokio::test]
async fn a_wrong_key_costs_one_call_gives_one_message_and_is_kept_nowhere() {
    let mut project =
        Project::new(Script { key: Some("the-right-key-0123".into()), ..Script::default() }, "").await;
    let wrong = "sk-wrong-9876543210";
    project.env = vec![("OPENAI_BASE_URL", project.simulator.base_url()), ("OPENAI_API_KEY", wrong.into())];
    project.campaign("models: [openai:m]\nschema: ticket.schema.json\nprompts: {v1: One, v2: Two}");
    let ended = project.probity("run campaign.yaml").await.exiting(3);
    let shown = ended.stdout + &ended.stderr;
    assert_eq!((shown.matches("HTTP 401").count(), project.simulator.stats().requests), (1, 1), "{shown}");
    let stored =
        String::from_utf8_lossy(&std::fs::read(project.path(".probity/probity.db")).unwrap()).into_owned();
    assert!(stored.contains("HTTP 401") && !stored.contains(wrong) && !shown.contains(wrong));
}

#[tokio::test]
async fn a_missing_run_or_an_unusable_database_exits_2() {
    let project = Project::new(Script::default(), "").await;
    project.write("notes.txt", "These are notes, and they are long enough to be read as a header.".repeat(9));
    let table = [
        ("report", "no runs"),
        ("report nonsense!", "eight letters"),
        ("run campaign.yaml --db notes.txt", "not a database"),
        ("run campaign.yaml --db mysql://me:secret@localhost/db", "postgres://"),
        ("run campaign.yaml --concurrency 0", "concurrency"),
    ];
    for (arguments, message) in table {
        let stderr = project.probity(arguments).await.exiting(2).stderr;
        assert!(stderr.contains(message) && !stderr.contains("secret"), "{stderr}");
    }
    assert!(project.simulator.stats().requests == 0 && !project.path(".probity").exists());
}
