//! A run's cases by its cells, one case's page, and which model to use.

use probity_simulator::{Behaviour, Script};
use serde_json::{Value, json};

use crate::{
    database::{Database, on_both_databases},
    project::{Project, column, project_on},
    site::Site,
};

const CASES: usize = 300;

/// Case N is labelled N. `large` misses case 7 alone. `small` misses that too, each multiple of 50 and, once it is
/// `broken`, each multiple of 3 but for 150, which it then has right.
fn script(broken: bool) -> Script {
    let behaviour = |model: &str, number: usize| {
        let is_wrong = number == 7
            || model == "small"
                && (number.is_multiple_of(50) || broken && number.is_multiple_of(3))
                && !(broken && number == 150);
        let answer = json!({"total": number + usize::from(is_wrong), "lang": language(number)});
        Behaviour {
            model: Some(model.to_owned()),
            prompt_contains: Some(format!("<{number}>")),
            outputs: vec![answer.to_string()],
            ..Behaviour::default()
        }
    };
    let behaviours = ["large", "small"]
        .into_iter()
        .flat_map(|model| (0..CASES).map(move |number| behaviour(model, number)));
    Script { behaviours: behaviours.collect(), ..Script::default() }
}

fn language(number: usize) -> &'static str {
    if number.is_multiple_of(3) { "de" } else { "en" }
}

fn write_campaign(project: &Project, trials: usize) {
    let case = |number| json!({"id": format!("c{number}"), "text": format!("Ärger <{number}>"), "lang": language(number), "expect": {"total": number}});
    project.write("cases.jsonl", (0..CASES).map(|number| format!("{}\n", case(number))).collect::<String>());
    project.campaign(&format!(
        "name: totals\nmodels: [{{id: 'sim:large', price: {{input: 9, output: 9}}}}, {{id: 'sim:small', price: {{input: 1, output: 1}}}}]\n\
         schema: {{type: object, properties: {{total: {{type: number}}, lang: {{type: string}}}}}}\nprompt: '{{{{ text }}}}'\n\
         cases: cases.jsonl\nby: [lang]\nrequire: 0.9\ntrials: {trials}"
    ));
}

/// A run before `small` broke, and one after it.
pub async fn two_runs(database: &Database) -> (Project, [String; 2]) {
    let project = project_on(database, script(false)).await;
    write_campaign(&project, CASES);
    let before =
        project.probity("run campaign.yaml --format json --concurrency 64").await.exiting(0).run_id();
    project.simulator.update(|own| *own = script(true));
    let after = project.probity("run campaign.yaml --format json --concurrency 64").await.exiting(1).run_id();
    (project, [before, after])
}

on_both_databases! {
    async fn the_grid_filters_sorts_and_downloads_and_says_what_broke(database: Database) {
        let (project, [before, after]) = two_runs(&database).await;
        let site = Site::start(&project, "serve").await;
        let grid = async |run: &str, query: &str| site.json(&format!("/api/v1/runs/{run}/cases?{query}")).await;
        let ids = async |run: &str, query: &str| column(&grid(run, query).await["rows"], "id");

        let all = grid(&before, "").await;
        assert_eq!(json!([all["measured"], all["fail_everywhere"], all["models_disagree"]]), json!([300, 1, 6]));
        assert_eq!(all["rows"][1], json!({"id": "c0", "input": "Ärger <0> · de", "squares": [{"passed": 1, "trials": 1}, {"passed": 0, "trials": 1}]}));
        let table = [
            ("show=failing", json!(["c7", "c0", "c50", "c100", "c150", "c200", "c250"])),
            ("show=failing&order=models_disagree", json!(["c0", "c50", "c100", "c150", "c200", "c250", "c7"])),
            ("show=failing&cell=0", json!(["c7"])),
            ("show=failing&slice=lang%3Dde", json!(["c0", "c150"])),
            ("field=total&cell=0", json!(["c7"])),
            ("field=lang", json!([])),
            ("reason=truth:wrong_value:total&text=%C3%A4rger+%3C2", json!(["c200", "c250"])),
            ("id=c299&id=c128&order=listed", json!(["c128", "c299"])),
        ];
        for (query, expected) in table {
            assert_eq!(ids(&before, query).await, expected, "{query}");
        }
        let german = grid(&before, "slice=lang%3Dde").await["columns"].take();
        assert_eq!([column(&german, "passed"), column(&german, "trials")], [json!([100, 98]), json!([100, 100])]);
        assert_eq!(ids(&before, "order=listed&page=6").await[49], "c299");
        assert_eq!(ids(&after, &format!("against={before}&show=fixed")).await, json!(["c150"]));

        let broke = format!("/api/v1/runs/{after}/cases/export?against={before}&show=broke");
        let lines: Vec<Value> = site.get(&broke).await.1.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert_eq!((lines.len(), &lines[0]), (98, &json!({"id": "c3", "text": "Ärger <3>", "lang": "de", "expect": {"total": 3}})));
        project.write("cases.jsonl", site.get(&broke).await.1);
        assert_eq!(project.probity("check campaign.yaml --format json").await.exiting(0).json()["cases"], 98);

        let page = site.get(&format!("/runs/{after}/case?id=c3")).await.1.replace("<!>", "");
        let row = r#"total</th><td class="expected"><code>3</code></td><td class=""><code>3</code></td><td class="wrong">"#;
        assert!(page.contains(row) && page.contains(&format!("/runs/{before}/case?id=c3")), "{page}");
        for (query, help) in [("slice=lang%3Dfr", "lang=de"), ("show=broke", "against"), ("cell=2", "0 to 1"), ("against=zzzzzzzz", "no run")] {
            let (status, body) = site.get(&format!("/api/v1/runs/{after}/cases?{query}")).await;
            assert!(status == 400 && body.contains(help), "{query}: {body}");
        }

        let compared = async |run: &str| site.get(&format!("/compare?first={after}&second={run}")).await.1;
        let fewer = project.probity("run campaign.yaml --trials 98 --format json").await.run_id();
        assert!(compared(&fewer).await.contains("Of the 98 cases that both runs measured."));
        project.write("cases.jsonl", json!({"text": "Other <1>", "lang": "en", "expect": {"total": 2}}).to_string());
        let unrelated = project.probity("run campaign.yaml --trials 40 --format json").await.run_id();
        assert!(!compared(&unrelated).await.contains("No case broke"));
    }

    async fn trends_show_cost_latency_and_a_fields_accuracy_as_the_reports_do(database: Database) {
        let (project, [_, after]) = two_runs(&database).await;
        let site = Site::start(&project, "serve").await;
        let small = site.json(&format!("/api/v1/runs/{after}")).await["cells"][1].take();
        let point = async |gate: &str| site.json(&format!("/api/v1/trends?model=sim:small&gate={gate}")).await["series"][0]["points"][1].take();

        assert_eq!(point("cost").await["amount"].as_f64(), small["cost_per_pass"].as_f64().map(|cost| cost * 1e3));
        assert_eq!(point("latency").await["amount"].as_f64(), small["latency_ms"]["p50"].as_f64());
        let (field, total) = (point("field").await, &small["fields"][0]);
        assert_eq!([&field["count"], &field["of"], &field["lower"]], [&json!(196), &total["checked"], &total["lower"]]);
    }
}

#[tokio::test]
async fn repeats_add_up_in_a_square_and_a_log_has_a_row_for_each_id() {
    let project = Project::new(script(false), "").await;
    write_campaign(&project, 2 * CASES);
    let probe = project.probity("run campaign.yaml --format json --concurrency 64").await.run_id();
    let line = |id: &str, model: &str, total: u8| {
        format!("{}\n", json!({"id": id, "model": model, "output": json!({"total": total}).to_string()}))
    };
    project.write(
        "log.jsonl",
        [line("c1", "a", 1), line("c2", "a", 9), line("c2", "b", 2), line("c1", "b", 1)].concat(),
    );
    let audit = project.probity("audit log.jsonl --campaign campaign.yaml --format json").await.run_id();
    let site = Site::start(&project, "serve").await;

    let repeated = site.json(&format!("/api/v1/runs/{probe}/cases?id=c50")).await;
    assert_eq!(
        repeated["rows"][0]["squares"],
        json!([{"passed": 2, "trials": 2}, {"passed": 0, "trials": 2}])
    );
    let logged = site.json(&format!("/api/v1/runs/{audit}/cases?field=total")).await;
    assert_eq!(
        json!([
            logged["measured"],
            column(&logged["rows"], "id"),
            column(&logged["rows"][0]["squares"], "passed")
        ]),
        json!([2, ["c2"], [1, 0]])
    );
    assert_eq!(site.get(&format!("/runs/{audit}/case?id=c2")).await.0, 200);
}

#[tokio::test]
async fn a_period_is_one_file_with_its_events_trends_and_cost_and_a_runs_file_opens_with_its_events() {
    let database = Database::sqlite();
    let (project, [before, after]) = two_runs(&database).await;
    let report = async |arguments: &str| project.probity(&format!("report {arguments}")).await;

    let period = report("--campaign totals --since 7d --format json").await.exiting(0).json();
    assert_eq!(
        json!([column(&period["events"], "type"), column(&period["cells"], "misses_require")]),
        json!([["regression"], [true, false]])
    );
    let mut paid = 0.0;
    for run in [&before, &after] {
        paid += report(&format!("{run} --format json")).await.json()["cells"][0]["cost"].as_f64().unwrap();
    }
    assert!(
        period["costs"][0]["calls"] == 600
            && (period["costs"][0]["cost"].as_f64().unwrap() - paid).abs() < 1e-9,
        "{period}"
    );

    let file = report("--campaign totals --format html").await.exiting(0).stdout;
    assert!(["sim:small fell from", "<svg role=\"group\"", "Total"].iter().all(|part| file.contains(part)));
    assert!(["<script", "<link", "src=", "href="].iter().all(|outside| !file.contains(outside)));
    let of_run = report(&format!("{after} --format html")).await.stdout;
    assert!(of_run.find("sim:small fell from").unwrap() < of_run.find("Best is").unwrap());
    assert!(report("--campaign totals").await.exiting(0).stdout.contains("1 of 2 cells"));
    assert!(report("--campaign typo").await.exiting(2).stderr.contains("`totals`"));
}
