use serde_json::json;

use super::Project;

fn project(rest: &str) -> Project {
    let prompt = json!(format!("JSON in {{{{ lang }}}}: {rest}"));
    Project::new(&format!("prompt: {prompt}\ncases: [{{id: a, lang: de, message: Hi, raw_text: x}}]"))
}

#[test]
fn a_placeholder_of_another_tool_is_refused() {
    for rest in [
        "{message}",
        "{ message }",
        "${message}",
        "$message",
        "%(message)s",
        "{message!r}",
        "{message.body}",
        "{Raw Text}",
        "{lang}",
        "{schema}",
        "{% raw %}{{message}}{% endraw %}",
        "{%- raw -%}{message}{%- endraw %}",
        r#"{"a": "{message}"}"#,
    ] {
        project(rest).assert_refused("probe.yaml:1", "would be sent as it is");
    }
}

#[test]
fn literal_braces_keep_working() {
    for rest in [
        r#"{"message": "text", "$schema": {}}"#,
        "{message: string}",
        "{message, lang}",
        "{other}",
        "$5 and 5%",
        "{ id }",
        "{% raw %}{{ lang }} {{ other }}{% endraw %}",
        "{# {message} #}",
        "{{ '{' }}message}",
        "${{ message }}",
        "{{ 'a {message}' | replace('{message}', message) }}",
    ] {
        assert_eq!(project(rest).load().warnings, [""; 0], "{rest}");
    }
}

#[test]
fn a_prompt_that_hides_the_input_of_labelled_cases_is_refused() {
    Project::new("prompt: Go\ncases: [{text: a, expect: {n: 1}}, {text: b, expect: {n: 2}}]")
        .assert_refused("probe.yaml:1", "as in `{{ text }}`");
}
