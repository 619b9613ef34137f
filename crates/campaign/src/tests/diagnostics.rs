use probity_domain::text::is_active;

use super::{Project, shown};

fn refusal(project: &Project) -> String {
    let error = project.try_load().unwrap_err();
    format!("{}{error:?}", shown(&error))
}

#[test]
fn an_error_shows_the_place_and_the_fix() {
    let project = Project::new("name: x\n\nbudget: {cals: 5}");
    let text = shown(&project.try_load().unwrap_err()).replace(&*project.folder.path().to_string_lossy(), "");
    let expected = [
        "× unknown key `cals`",
        "╭─[/probe.yaml:3:10]",
        "3 │ budget: {cals: 5}",
        "·          ──┬─",
        "·            ╰── here",
        "╰────",
        "help: did you mean `calls`?",
    ];
    assert_eq!(text.trim().lines().map(str::trim).collect::<Vec<_>>(), expected);
}

#[test]
fn a_pasted_key_is_never_echoed() {
    for entry in [
        "{api_key: hunter2}",
        "{key: 'hunter2'}",
        "{rmp: 1, apiKey: hunter2}",
        "{key_env: hunter2-x}",
        "{key_env: gsk_hunter2hunter2}",
        "{keyenv: sk-hunter2hunter2}",
        "{base_url: 'https://me:hunter2@lab/v1'}",
        "{base_url: 'me:hunter2@lab/v1'}",
        "{base_url: 'https://lab/v1?api-key=hunter2'}",
        "{sk-hunter2hunter2: 1}",
        "\n    rmp: 1\n    key: hunter2",
        "\n    key: \"hunter2",
    ] {
        let text = refusal(&Project::new(&format!("endpoints:\n  openai: {entry}")));
        assert!(!text.contains("hunter2"), "{text}");
    }
    for project in [
        Project::new("models: [{id: 'ollama:m', params: {api_key: hunter2}}]"),
        Project::new("").variable("OLLAMA_HOST", "http://me:hunter2@box"),
    ] {
        assert!(!refusal(&project).contains("hunter2"));
    }
}

#[test]
fn an_error_is_short_and_free_of_control_characters() {
    let long = "é".repeat(500_000);
    for project in [
        Project::new("\"\\e[2J\\u202e\": 1"),
        Project::new("trials: x\x1b[2J\u{9b}"),
        Project::new("cases: c.csv").file("c.csv", "a,b\n\x1b[2J,\u{202e},x\n"),
        Project::new(&format!("trials: {long}")),
        Project::new("schema: s.json").file("s.json", format!(r#"{{"title":"{long}","type":"{long}"}}"#)),
    ] {
        let text = shown(&project.try_load().unwrap_err());
        assert!(text.len() < 3000 && !text.replace('\n', "").contains(is_active), "{text:?}");
    }
}
