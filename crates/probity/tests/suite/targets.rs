//! A command acts on the campaign, database or server that it was given, or on none.

use probity_simulator::Script;

use crate::{project::Project, site::Site};

#[tokio::test]
async fn a_mistyped_campaign_is_named_and_never_listed_as_empty() {
    let project = Project::new(Script::default(), "").await;
    let refuses = async |place: &str, help: &str| {
        for command in ["events", "runs"] {
            let told = project.probity(&format!("{command} --campaign typo{place}")).await.exiting(2).stderr;
            assert!(told.contains(&format!("no campaign `typo`. {help}")), "{told}");
        }
    };
    refuses("", "There are no runs yet").await;
    project.probity("run campaign.yaml").await.exiting(0);
    refuses("", "Try `campaign`").await;
    let site = Site::start(&project, "serve").await;
    refuses(&format!(" --server {}", site.url), "Try `campaign`").await;
    assert!(project.probity("events --campaign campaign").await.exiting(0).stderr.contains("No events"));
}

#[tokio::test]
async fn a_command_that_names_a_server_never_takes_the_local_database_for_it() {
    let mut project = Project::new(Script::default(), "").await;
    let id = project.probity("run campaign.yaml --format json").await.run_id();
    let site = Site::start(&project, "serve --db server.db").await;
    project.write("log.jsonl", r#"{"output": "No."}"#);
    let audit = "audit log.jsonl --schema ticket.schema.json";
    let acts_on_the_server = async |project: &Project, flag: &str| {
        project.probity(&format!("{audit}{flag}")).await.exiting(0);
        let regrade = project.probity(&format!("regrade {id} --schema ticket.schema.json{flag}")).await;
        assert!(regrade.exiting(2).stderr.contains("There is no run"));
        let pruned = project.probity(&format!("prune --older-than 0d{flag}")).await.exiting(0).stdout;
        assert!(pruned.contains("1 trial in 1 run"), "{pruned}");
    };
    acts_on_the_server(&project, &format!(" --server {}", site.url)).await;
    project.probity(&format!("--db other.db runs --server {}", site.url)).await.exiting(2);
    project.env.extend([("PROBITY_SERVER", site.url.clone()), ("PROBITY_DB", ".probity/probity.db".into())]);
    acts_on_the_server(&project, "").await;
    assert_eq!(site.json("/api/v1/runs").await.as_array().unwrap().len(), 2);
    assert_eq!(project.probity("export --db .probity/probity.db").await.lines().len(), 20);

    let audit = project.probity(&format!("{audit} --db .probity/probity.db")).await.exiting(0);
    assert!(audit.stderr.contains("--failed --db .probity/probity.db"), "{}", audit.stderr);
}

#[tokio::test]
async fn a_mistyped_place_is_named_as_the_cause() {
    let project = Project::new(Script::default(), "").await;
    let site = Site::start(&project, "serve").await;
    let secure = format!("runs --server {}", site.url.replace("http", "https"));
    for (command, cause) in [
        ("runs --db typo.db", "typo.db does not exist"),
        ("report --db typo.db", "typo.db does not exist"),
        (&secure, "write http://"),
    ] {
        let told = project.probity(command).await.stderr;
        assert!(told.contains(cause), "{command}: {told}");
    }
}
