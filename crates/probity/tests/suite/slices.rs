//! Slices, bounds on slices and fields, and doubtful labels.

use probity_simulator::{Behaviour, Script};
use probity_stats::wilson;
use serde_json::{Value, json};

use crate::{
    canned::{completion, error, reply},
    database::on_both_databases,
    project::{Project, column, project_on},
    site::Site,
};

const SCHEMA: &str = "schema: {properties: {total: {type: number}, vendor: {type: string}, lines: {type: array}}, required: [total]}";
const BOTH_MODELS: &str =
    "[{id: 'sim:cheap', price: {input: 1, output: 1}}, {id: 'sim:dear', price: {input: 9, output: 9}}]";
const RIGHT: &str = r#"{"total": 12}"#;

/// Each rule is a model or `*`, a word of the prompt, and the answer. Any other answer is [`RIGHT`].
fn answering(rules: &[(&str, &str, &str)]) -> Script {
    let behaviour = |(model, word, output): &(&str, &str, &str)| Behaviour {
        model: (*model != "*").then(|| model.to_string()),
        prompt_contains: Some(word.to_string()),
        outputs: vec![output.to_string()],
        ..Behaviour::default()
    };
    Script {
        behaviours: rules.iter().chain(&[("*", "", RIGHT)]).map(behaviour).collect(),
        ..Script::default()
    }
}

/// Each group is a number of cases, their language and a word for their text.
fn write_cases(project: &Project, groups: &[(usize, &str, &str)]) {
    let cases = groups.iter().flat_map(|(count, lang, word)| vec![(lang, word); *count]).enumerate();
    let rows = cases.map(|(number, (lang, word))| {
        format!("c{number},{lang},{},a {word} bill {number},12\n", ["scan", "mail"][number % 2])
    });
    project.write("cases.csv", "id,lang,type,text,expect.total\n".to_owned() + &rows.collect::<String>());
}

fn write_campaign(project: &Project, models: &str, more: &str) {
    project.campaign(&format!(
        "models: {models}\n{SCHEMA}\nprompt: 'As JSON: {{{{ text }}}}'\ncases: cases.csv\n{more}"
    ));
}

/// `sim:cheap` passes 347 of 360, and 24 of 36 in German. `sim:dear` passes all.
fn write_german_trouble(project: &Project, more: &str) {
    let wrong = r#"{"total": 1.2}"#;
    project.simulator.update(|script| *script = answering(&[("cheap", "hard", wrong)]));
    write_cases(project, &[(12, "de", "hard"), (24, "de", "plain"), (1, "en", "hard"), (323, "en", "plain")]);
    write_campaign(project, BOTH_MODELS, more);
}

async fn reported(project: &Project, command: &str, code: i32) -> Value {
    project.probity(&format!("{command} --format json")).await.exiting(code).json()
}

/// On one line, however the terminal wraps it.
async fn shown(project: &Project, command: &str) -> String {
    project.probity(command).await.stdout.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no `{words}` in:\n{text}");
}

on_both_databases! {
    async fn a_model_that_misses_one_slice_misses_everywhere_and_is_not_the_cheapest(database: Database) {
        let mut project = project_on(&database, Script::default()).await;
        write_german_trouble(&project, "by: [lang, type]\nrequire: {lower: 0.85, each: lang}");
        let site = Site::start(&project, "serve --workers 0").await;
        project.env.push(("PROBITY_SERVER", site.url.clone()));
        let _worker = project.spawn("worker --endpoints campaign.yaml");
        let report = reported(&project, "run campaign.yaml", 1).await;
        let (cheap, bounds, run) = (&report["cells"][1], wilson(24, 36), report["run"].as_str().unwrap());
        assert_eq!((column(&report["cells"], "meets_require"), &cheap["passed"]), (json!([true, false]), &json!(347)));
        let german = json!({"by": "lang", "value": "de", "trials": 36, "passed": 24, "lower": bounds.lower, "upper": bounds.upper, "meets_require": false});
        assert_eq!(cheap["slices"][0], german);
        assert_eq!((column(&cheap["slices"], "value"), column(&cheap["slices"], "passed")), (json!(["de", "en", "mail", "scan"]), json!([24, 323, 174, 173])));

        let shortfall = "the required 0.85 for lang = de: 24 of 36, lower bound 0.50";
        for command in ["report", "report --format markdown", "report --format junit", "compare", "compare --format markdown"] {
            assert_has(&shown(&project, command).await, shortfall);
        }
        assert_has(&shown(&project, "report").await, "the only cell that is shown to meet the required 0.85 for each lang");
        assert_has(&site.get(&format!("/runs/{run}")).await.1, "Lower bound 0.94, but misses 0.85 in a slice");
        assert_has(&shown(&project, "report --detail").await, "lang = de 24 / 36 0.50–0.798 misses 0.85, clearly weaker");
        let comparison = reported(&project, "compare", 0).await;
        assert!(comparison["cheapest"].as_str().unwrap().starts_with("sim:dear"));
        assert_eq!(comparison["cautions"], json!([format!("sim:cheap costs less, but misses {shortfall}.")]));
        assert_has(&site.get(&format!("/runs/{run}")).await.1, "Misses 0.85 in a slice");
        assert_has(&site.get(&format!("/compare?first={run}")).await.1, "24 / 36");
        let overview = site.get("/").await.1;
        assert_has(&overview, "Misses 0.85 in a slice");
        assert_has(&overview, "1 of 2 cells keeps its contract");

        let regraded = reported(&project, &format!("regrade {run} --campaign campaign.yaml"), 1).await;
        assert_eq!(regraded["cells"][1]["slices"], cheap["slices"]);
        project.write("log.jsonl", project.probity(&format!("export {run}")).await.stdout);
        let audited = reported(&project, "audit log.jsonl --campaign campaign.yaml", 1).await;
        assert_eq!((&audited["cells"][1]["slices"], &audited["cells"][1]["weak_slices"]), (&cheap["slices"], &cheap["weak_slices"]));
        reported(&project, "audit log.jsonl --campaign campaign.yaml --require 0.5", 0).await;
    }

    async fn repeats_of_one_hard_case_make_no_weak_slice_and_many_hard_cases_do(database: Database) {
        let project = project_on(&database, answering(&[("*", "hard", "No.")])).await;
        for (hard, weak) in [(1, json!([])), (5, json!(["de"]))] {
            write_cases(&project, &[(hard, "de", "hard"), (5 - hard, "de", "plain"), (15, "en", "plain")]);
            write_campaign(&project, "[sim:m]", "trials: 200");
            let probed = reported(&project, "run campaign.yaml", 0).await;
            project.write("log.jsonl", project.probity("export").await.stdout);
            for report in [probed, reported(&project, "audit log.jsonl --campaign campaign.yaml", 0).await] {
                assert_eq!(column(&report["cells"][0]["weak_slices"], "value"), weak);
            }
        }
    }

    async fn answers_that_never_reach_a_field_count_against_it_where_it_is_labelled(database: Database) {
        let project = project_on(&database, answering(&[("*", "hard", "No."), ("*", "odd", r#"{"total": 12, "vendor": "B"}"#)])).await;
        let case = |word: &str, expect: Value| format!("{}\n", json!({"text": word, "expect": expect}));
        let cases = [
            case("plain", json!({"total": 12})).repeat(30),
            case("odd", json!({"total": 12, "vendor": "A"})).repeat(5),
            case("hard", json!({"total": 12})).repeat(5),
            case("hard", json!({"vendor": "A"})).repeat(10),
        ];
        project.write("cases.jsonl", cases.concat());
        project.campaign(&format!("models: [sim:m]\n{SCHEMA}\nprompt: '{{{{ text }}}}'\ncases: cases.jsonl\nrequire: {{lower: 0.4, fields: {{total: 0.85}}}}"));
        let probed = reported(&project, "run campaign.yaml", 1).await;
        let regraded = reported(&project, &format!("regrade {} --campaign campaign.yaml", probed["run"].as_str().unwrap()), 1).await;
        for report in [probed, regraded] {
            let (among_conformant, held) = (&report["cells"][0]["fields"][1], &report["cells"][0]["required_fields"][0]);
            assert_eq!(json!([among_conformant["path"], among_conformant["right"], among_conformant["checked"]]), json!(["total", 35, 35]));
            assert_eq!(json!([held["passed"], held["trials"], held["meets_require"]]), json!([35, 40, false]));
            assert_has(report["summary"].as_str().unwrap(), "the required 0.85 for the field total: 35 of 40, lower bound 0.74");
        }
        assert_has(&shown(&project, "report --format html").await, "Misses 0.85 in a field");
    }

    async fn a_label_is_doubtful_only_where_every_answer_gives_one_other_value(database: Database) {
        let project = project_on(&database, answering(&[
            ("cheap", "slip", r#"{"total": 21.0, "vendor": "x"}"#),
            ("dear", "slip", r#"{"total": 21, "vendor": "y"}"#),
            ("cheap", "split", r#"{"total": 5}"#),
            ("cheap", "lonely", "No."),
            ("dear", "lonely", r#"{"total": 5}"#),
            ("*", "list", r#"{"total": 12, "lines": [{"n": 1}, {"n": 3}]}"#),
        ])).await;
        let cases = "cases:
  - {id: slip, text: slip, expect: {total: 12, vendor: z}}
  - {id: split, text: split, expect: {total: 12}}
  - {id: lonely, text: lonely, expect: {total: 12}}
  - {id: lists, text: list, expect: {lines: [{n: 1}, {n: 2}]}}";
        // The third model calls what the first does, so two models agree on `split`, and one contradicts them.
        let models = "[sim:cheap, sim:dear, {id: 'sim:cheap', name: twin}]";
        project.campaign(&format!("models: {models}\n{SCHEMA}\nprompt: '{{{{ text }}}}'\n{cases}\ntrials: 8"));
        let probed = reported(&project, "run campaign.yaml", 0).await;
        let (run, trial) = (probed["run"].as_str().unwrap(), &probed["doubtful_labels"][0]["example_trial"]);
        assert_has(&shown(&project, "report --detail").await, "case lists, lines[1].n: 3 from all 3 models, but the label is 2");
        assert_has(&shown(&project, "report --format markdown").await, "| slip | total | all 3 models |");
        let site = Site::start(&project, "serve").await;
        assert_has(&site.get(&format!("/runs/{run}")).await.1, &format!("/trials/{trial}\">Trial {trial}"));
        assert_eq!(site.json(&format!("/api/v1/runs/{run}/trials/{trial}")).await["case"], "slip");

        project.write("log.jsonl", project.probity("export").await.stdout);
        for command in [format!("report {run}"), format!("regrade {run} --campaign campaign.yaml"), "audit log.jsonl --campaign campaign.yaml".into()] {
            let doubtful_labels = reported(&project, &command, 0).await["doubtful_labels"].take();
            let found = ["case", "path", "label", "models", "answers"].map(|field| column(&doubtful_labels, field));
            assert_eq!(json!(found), json!([["slip", "lists"], ["total", "lines[1].n"], ["12", "2"], [3, 3], [6, 6]]), "{command}");
        }
    }
}

#[tokio::test]
async fn a_weak_slice_is_named_unasked_also_beside_the_cheapest_model() {
    let project = Project::new(Script::default(), "").await;
    write_german_trouble(&project, "require: 0.85");
    let report = reported(&project, "run campaign.yaml", 0).await;
    let weakness = "is clearly weaker for lang = de: 24 of 36, against 323 of 324 elsewhere";
    assert_eq!(report["notices"], json!([format!("sim:cheap {weakness}.")]));
    assert_eq!((&report["cells"][1]["slices"], &report["doubtful_labels"]), (&json!([]), &json!([])));
    assert_has(&shown(&project, "compare").await, &format!("passed answers, but it {weakness}"));
}

#[tokio::test]
async fn a_cell_stops_early_only_once_every_slice_is_clear_or_one_is_lost() {
    let project = Project::new(answering(&[("cheap", "hard", "No.")]), "").await;
    write_cases(&project, &[(1, "de", "hard"), (9, "en", "plain")]);
    write_campaign(
        &project,
        BOTH_MODELS,
        "trials: 2000\nstop_early: true\nrequire: {lower: 0.7, each: lang}",
    );
    let first = reported(&project, "run campaign.yaml", 1).await;
    let resumed = reported(&project, &format!("resume {}", first["run"].as_str().unwrap()), 1).await;
    for report in [first, resumed] {
        let cell = |model: &str| {
            report["cells"].as_array().unwrap().iter().find(|cell| cell["model"] == model).unwrap()
        };
        let (dear, cheap) = (cell("sim:dear"), cell("sim:cheap"));
        assert_eq!(
            json!([
                dear["stopped_early"],
                dear["meets_require"],
                cheap["stopped_early"],
                cheap["meets_require"]
            ]),
            json!([true, true, true, false])
        );
        assert!(
            dear["slices"][0]["lower"].as_f64().unwrap() >= 0.7 && dear["trials"].as_u64().unwrap() < 200,
            "{dear}"
        );
        assert!(
            cheap["slices"][0]["upper"].as_f64().unwrap() < 0.7 && cheap["trials"].as_u64().unwrap() < 100,
            "{cheap}"
        );
    }
}

#[tokio::test]
async fn an_outage_that_falls_on_one_slice_leaves_the_run_incomplete_until_it_is_resumed() {
    let script = Script { faults: vec![reply("hard", 400, error("Try later."))], ..answering(&[]) };
    let project = Project::new(script, "").await;
    write_cases(&project, &[(3, "de", "hard"), (17, "de", "plain"), (180, "en", "plain")]);
    write_campaign(&project, "[sim:m]", "require: {lower: 0.8, each: lang}");
    let report = reported(&project, "run campaign.yaml", 3).await;
    assert_eq!(report["require_met"], false);
    assert_has(&report["notices"].to_string(), "3 of 20 trials for lang = de went unmeasured");
    project.simulator.update(|script| script.faults.clear());
    let resumed = reported(&project, &format!("resume {}", report["run"].as_str().unwrap()), 0).await;
    assert_eq!(column(&resumed["cells"][0]["slices"], "passed"), json!([20, 180]));
}

#[tokio::test]
async fn inputs_that_are_too_long_count_against_their_slice_once() {
    let too_long = json!({"error": {"message": "Too long.", "code": "context_length_exceeded"}});
    let project =
        Project::new(Script { faults: vec![reply("hard", 400, too_long)], ..answering(&[]) }, "").await;
    write_cases(&project, &[(9, "de", "hard"), (2, "en", "plain")]);
    write_campaign(&project, "[sim:m]", "trials: 11\nrequire: {lower: 0.1, each: lang}");
    let slices =
        reported(&project, "run campaign.yaml --concurrency 1", 1).await["cells"][0]["slices"].take();
    assert_eq!((column(&slices, "passed"), column(&slices, "trials")), (json!([0, 2]), json!([9, 2])));
}

#[tokio::test]
async fn a_log_cannot_pass_each_by_lacking_the_variable_or_having_too_many_values() {
    let project = Project::new(Script::default(), "").await;
    project.campaign(&format!("{SCHEMA}\nrequire: {{lower: 0.1, each: lang}}"));
    let log = |variables: fn(u32) -> Value| {
        let line = |number| {
            let mut line = variables(number);
            line["output"] = RIGHT.into();
            format!("{line}\n")
        };
        project.write("log.jsonl", (0..60).map(line).collect::<String>());
    };
    let audit = "audit log.jsonl --campaign campaign.yaml";
    log(|_| json!({"language": "de"}));
    assert_has(&project.probity(audit).await.exiting(2).stderr, "`lang`");
    log(|number| json!({"lang": number}));
    assert_has(&reported(&project, audit, 1).await["notices"].to_string(), "lang has over 50 values");
    log(|number| json!({"Lang": (number < 20).then_some("de")}));
    let slices = reported(&project, audit, 0).await["cells"][0]["slices"].take();
    assert_eq!((column(&slices, "value"), column(&slices, "trials")), (json!([null, "de"]), json!([40, 20])));
}

#[tokio::test]
async fn a_call_that_is_not_made_counts_against_its_argument_and_tool_labels_can_be_doubtful() {
    let calling = |word, tool: &str, arguments: &str| {
        let call = json!({"id": "1", "type": "function", "function": {"name": tool, "arguments": arguments}});
        reply(word, 200, completion(json!({"tool_calls": [call]}), "tool_calls"))
    };
    let faults = vec![
        calling("plain", "refund", r#"{"amount": 5}"#),
        calling("slip", "refund", r#"{"amount": 50}"#),
        calling("other", "escalate", "{}"),
    ];
    let project = Project::new(Script { faults, ..Script::default() }, "").await;
    let case = |word| {
        format!("  - {{id: {word}, text: {word}, expect: {{tool: refund, arguments: {{amount: 5}}}}}}\n")
    };
    project.campaign(&format!(
        "models: [sim:a, sim:b]\nprompt: '{{{{ text }}}}'\ntrials: 6\nrequire: {{lower: 0, fields: {{refund.amount: 0.5}}}}
tools:
  - {{name: refund, parameters: {{type: object, properties: {{amount: {{type: number}}}}}}}}
  - {{name: escalate, parameters: {{type: object}}}}
cases:\n{}",
        ["plain", "slip", "other"].map(case).concat()
    ));
    let report = reported(&project, "run campaign.yaml", 1).await;
    let held = &report["cells"][0]["required_fields"][0];
    assert_eq!(json!([held["passed"], held["trials"]]), json!([2, 6]));
    let found = ["path", "value", "label"].map(|field| column(&report["doubtful_labels"], field));
    assert_eq!(json!(found), json!([["refund.amount", "tool"], ["50", "\"escalate\""], ["5", "\"refund\""]]));
}
