//! `compare`, baselines and the reports for CI.

use probity_simulator::Script;
use serde_json::json;

use crate::{project::Project, running::seventeen_of_twenty};

#[tokio::test]
async fn a_gate_fails_on_a_clear_fall_and_not_on_a_close_one() {
    let project = Project::new(Script::default(), "").await;
    project.probity("run campaign.yaml --baseline latest").await.exiting(2);
    assert_eq!(project.simulator.stats().requests, 0);
    let baseline = project.probity("run campaign.yaml --format json").await.exiting(0);
    project.write("baseline.json", &baseline.stdout);
    let first = baseline.json()["run"].as_str().unwrap().to_owned();

    project.simulator.update(|script| *script = seventeen_of_twenty());
    let close = project.probity("run campaign.yaml --baseline latest --format json").await.exiting(0).json();
    let difference = &close["baseline"]["differences"][0];
    assert_eq!(json!([difference["verdict"], difference["second"]["passed"]]), json!(["too_close", 17]));
    assert!(difference["trials_to_tell"].as_u64().unwrap() > 20);

    project.simulator.update(|script| script.behaviours[0].outputs = vec!["<b>No</b> | never".into()]);
    let junit = project.probity("run campaign.yaml --baseline baseline.json --format junit").await.exiting(1);
    assert!(junit.stdout.contains("<failure") && !junit.stdout.contains("<b>"), "{}", junit.stdout);
    let last = project.probity("report --format json").await.json()["run"].as_str().unwrap().to_owned();
    let worse = project
        .probity(&format!("compare {first} {last} --fail-if-worse --format markdown"))
        .await
        .exiting(1);
    assert!(worse.stdout.contains("worse"), "{}", worse.stdout);
    let better = project
        .probity(&format!("compare {last} {first} --fail-if-worse --format json"))
        .await
        .exiting(0)
        .json();
    assert_eq!(
        json!([better["differences"][0]["verdict"], better["differences"][0]["difference"]]),
        json!(["better", 1.0])
    );
}

#[tokio::test]
async fn a_gate_is_not_passed_by_losing_a_cell() {
    let project = Project::new(Script::default(), "").await;
    let probing = |models| {
        project.campaign(&format!("models: [{models}]\nschema: ticket.schema.json\nprompt: Return JSON."))
    };
    probing("sim:a, sim:b");
    project.probity("run campaign.yaml").await.exiting(0);
    probing("sim:a, sim:z");
    let junit = project.probity("run campaign.yaml --baseline latest --format junit").await.exiting(3).stdout;
    assert!(junit.contains("sim:b is not in run"), "{junit}");
    probing("sim:a, sim:z, sim:new");
    let html = project.probity("run campaign.yaml --baseline latest --format html").await.exiting(0).stdout;
    assert!(html.contains("sim:new is not in run"));
}
