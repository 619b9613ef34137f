use probity_domain::{Finish, Outcome};
use serde_json::json;

use super::*;

const GOOD: &str = r#"{"n": 1, "s": "ok"}"#;

fn object() -> Contract {
    contract(json!({"type": "object", "properties": {"n": {"const": 1}}, "required": ["n"]}))
}

/// The wrapping, the first reason, or both.
fn summary(grade: &Grade) -> String {
    let reason = grade.violations.first().map(|violation| violation.reason.as_str());
    grade.wrapping.map(Wrapping::name).into_iter().chain(reason).collect::<Vec<_>>().join(" ")
}

/// `@` stands for a conforming object.
fn check(contract: &Contract, cases: &[(&str, &str)]) {
    let results = cases
        .iter()
        .map(|(wanted, text)| (*wanted, summary(&graded(text.replace('@', GOOD), contract)), text));
    let wrong: Vec<_> = results.filter(|(wanted, got, _)| wanted != got).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn leading_reasoning_is_dropped_and_a_tag_in_a_string_is_text() {
    check(
        &object(),
        &[
            ("bare", "\u{feff}\u{a0}<think></think>\r\n@\u{2028}"),
            ("bare", "<think>a</think>\n<think>{\"n\": 2}</think>@"),
            ("bare", "{\"n\": 2} is wrong</think>@"),
            ("bare", "one</think>two</think>@"),
            ("bare", "<think>start with {\"n\": [ and a 3\" bolt</think>@"),
            ("bare", "<think>maybe {\"s\": \"o</think>@"),
            ("bare", "maybe {\"s\": \"o</think>\n@"),
            ("bare", "<think>\n```json\n{\"n\":\n</think>@"),
            ("bare", "<think>{\"n\": 2, \"s\": \"</think>\"} no</think>@"),
            ("bare", "<think>a</think>{\"n\": 1, \"s\": \"</think> <think>\"}"),
            ("fenced", "<think>{\"n\": 2}</think>```json\n@\n```"),
            ("fenced", "```json\n{\"n\": 1, \"s\": \"a \\\" </think> {}\"}\n```"),
            ("fenced", "<think>a</think>\n```\n{\"</think>\": 0, \"n\": 1}\n```"),
            ("prose", "Here: {\"n\": 1, \"s\": [\"<think>\", \"</think>\"]} Done."),
            ("prose", "hm</think>Here: {\"n\": 1, \"s\": \"</think>\"}"),
            ("prose", "I wrote no <think> block: @"),
            ("prose", "@\n<think>Was that right?</think>"),
            ("prose", "<think>a</think>@ I left out the </think> tag."),
            ("unclosed_reasoning", "<think>@"),
            ("unclosed_reasoning", "Sure. <think>```json\n@\n```"),
            ("unclosed_reasoning", "<think>a</think><think>@"),
            ("empty", "<think>@</think>\n"),
            ("no_json", "<think>@</think>I cannot say."),
            ("invalid_json", "{\"x\": NaN, \"s\": \"</think>\", \"y\": @}"),
            ("invalid_json", "{'s': '</think>', 'y': @}"),
            ("invalid_json", "{\"s\": \"</think> {}"),
        ],
    );
}

#[test]
fn a_draft_in_any_models_reasoning_is_never_the_answer() {
    // An opener, what follows the reasoning, and what follows the answer.
    let markups = [
        ("<thinking>", "</thinking>", ""),
        ("<Thinking>\n", "\n</think>\n\n", ""),
        ("<thought>", "</thought>", ""),
        ("<reasoning step=\"1\">", "</reasoning>", ""),
        ("<scratch_pad>", "</scratch_pad>", ""),
        ("<seed:think>", "</seed:think>", ""),
        ("<ifm|think_fast>", "</ifm|think_fast>", ""),
        ("[THINK]", "[/THINK]", ""),
        ("◁think▷", "◁/think▷", ""),
        (
            "<|channel|>analysis<|message|>",
            "<|end|><|start|>assistant<|channel|>final<|message|>",
            "<|return|>",
        ),
        (
            "<|start|>assistant<|channel|>analysis<|message|>",
            "<|channel|>final <|constrain|>json<|message|>",
            "",
        ),
        ("<|channel|>analysis<|message|>", "<|end|>", ""),
        ("analysisWe need ", "assistantfinal", ""),
        ("<|channel>thought\n", "<channel|>", ""),
        ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"),
        ("<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>", "<|end_of_solution|>"),
        ("<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>", "<|close|>response<|sep|>"),
        ("<|inner_prefix|>", "<|inner_suffix|>", ""),
        (" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>", "<|eot|>"),
        ("Here are my reasoning steps:\n", "\n[BEGIN FINAL RESPONSE]\n", "\n[END FINAL RESPONSE]"),
    ];
    for (opener, closer, ending) in markups {
        check(
            &object(),
            &[
                ("bare", &format!("{opener}Try {{\"n\": 2}}. No.{closer}@{ending}")),
                ("bare const", &format!("{opener}Try @. No.{closer}{{\"n\": 2}}{ending}")),
                ("empty", &format!("{opener}Try @.{closer}{ending}")),
                ("unclosed_reasoning", &format!("{opener}Try @. Or else")),
            ],
        );
    }
    check(
        &object(),
        &[
            ("bare", "Here is my thought process: {\"n\": 2}? No. Here is my response: @"),
            ("prose", "Here is my thought process: it is one. So: @"),
            ("bare", "<thinking>a<reflection>{\"n\": 2}</reflection> @ b</thinking>@"),
            ("prose", "@\n<reflection>Not {\"n\": 2}.</reflection>"),
            ("prose", "@\n<thinking>Or {\"n\": 2}"),
            ("prose", "@<|end|>"),
            ("prose", "<answer>@</answer>"),
            ("prose", "<thinking/>@"),
            ("prose", "Here: {\"n\": 1, \"s\": \"<|channel|>analysis [THINK] </thinking>\"}"),
        ],
    );
}

#[test]
fn each_tool_calls_arguments_are_exactly_one_value() {
    let table: [(&str, &[&str]); 14] = [
        ("bare", &[" @\n"]),
        ("bare", &["@", "@"]),
        ("bare type", &["\"{}\""]),
        ("invalid_json", &["@@"]),
        ("invalid_json", &["@}"]),
        ("invalid_json", &["@</tool_call>"]),
        ("invalid_json", &["```json\n@\n```"]),
        ("invalid_json", &["<think></think>@"]),
        ("invalid_json", &["\u{feff}@"]),
        ("invalid_json", &["@", "{\"n\": "]),
        ("invalid_json", &["{\"n\": 1, \"s\":", "@}"]),
        ("empty", &["@", ""]),
        ("ambiguous", &["@", "{\"n\": 2}"]),
        ("duplicate_key", &["@", "{\"n\": 1, \"n\": 1}"]),
    ];
    for (wanted, calls) in table {
        let mut answer = Answer::default();
        calls.iter().for_each(|call| answer.add_tool_call(None, true, call.replace('@', GOOD).as_bytes()));
        assert_eq!(summary(&grade(&answer, &object(), Wrapping::ALL)), wanted, "{calls:?}");
    }
}

#[test]
fn fences_are_known_in_every_spelling() {
    check(
        &object(),
        &[
            ("fenced", "~~~json\n@\n~~~"),
            ("fenced", "\u{feff}~~~\n@\n~~~"),
            ("fenced", "````markdown\n```json\n@\n```\n````"),
            ("fenced", "```json@```"),
            ("fenced", "Here: ```json @ ``` Done."),
            ("fenced", "Here: ```JSON\r\n@\r\n```\r\n"),
            ("fenced", "``` json\n@"),
            ("fenced", "1. Result\n   ```json\n   @\n   ```"),
            ("fenced", "```json\n// the record\n@\n```"),
            ("fenced", "```sh\nls\n```\n```json\n@\n```"),
            ("fenced", "```json\n{\"n\": 1\n```\nAgain:\n```json\n@\n```"),
            ("prose", "```python\nprint(x[0], row[\"n\"], '```')\n```\nSo: @"),
            ("prose", "```c\nif (x) { puts(\"{\");\n```\r\n@"),
            ("prose", "Run ```ls``` to get @"),
            ("prose", "No ``` fence, as asked: @"),
            ("prose", "It is `@`, ~~not~~ more."),
        ],
    );
}

#[test]
fn marks_in_prose_hide_no_answer() {
    check(
        &object(),
        &[
            ("prose", "See [1], [1, 2], [[3]], [^1], [4-6] and [Smith, 2020]: @ [7]"),
            ("prose", "[docs](http://x/y) [1](http://x)\n- [ ] one\n- [x] two\n@"),
            ("prose", "It's the 3\" one, and they're 5' long: @ That's it."),
            ("prose", "In [the user's 3\" bin] and {it's here}: @"),
            ("prose", "Sorry :-[ here: @ :-]"),
            ("prose", "Sorry :[\n@"),
            ("prose", "Sorry :{ Result: @ :}"),
            ("prose", "In the range [0, 5): @"),
            ("prose", "It starts with \"{\" as asked: @ and ends with \"}\"."),
            ("prose", "One { is all it takes. @"),
            ("prose", "For {{ name }} and ${x}: @"),
            ("prose", "@}"),
            ("prose", "] } @"),
            ("no_json", "See [1] and [Smith, 2020] for {bin}."),
        ],
    );
}

#[test]
fn only_different_candidates_are_ambiguous() {
    check(
        &object(),
        &[
            ("prose", "@\n@"),
            ("prose", "@ or {\"s\":\"\\u006fk\",\"n\":1.0}"),
            ("fenced", "@, that is:\n```json\n@\n```"),
            ("prose", "@\n{\"n\": 2, \"s\": \"cut"),
            ("prose", "{\"n\": 2,} Sorry: @"),
            ("ambiguous", "@{\"n\": 2}"),
            ("ambiguous", "@ or [@]"),
            ("ambiguous", "{\"n\": 9007199254740992} {\"n\": 9007199254740993}"),
            ("duplicate_key", "@ {\"n\": 1, \"n\": 1, \"s\": \"ok\"}"),
        ],
    );
}

#[test]
fn nothing_is_salvaged_from_an_outer_span() {
    check(
        &object(),
        &[
            ("fenced type", "```json\n[@]\n```"),
            ("fenced type", "```json\n[1, 2]\n```"),
            ("prose type", "Here: [@, @]"),
            ("invalid_json", "[@, {\"n\""),
            ("invalid_json", "Here :[ @, {\"n\""),
            ("invalid_json", "[1, 2, @"),
            ("invalid_json", "[NaN, @"),
            ("invalid_json", "{\"a\": @,}"),
            ("invalid_json", "{'a': '}', 'it's': @}"),
            ("invalid_json", "{a: @"),
            ("invalid_json", "{“a”: @"),
            ("invalid_json", "{ // note\n\"a\": @"),
            ("invalid_json", "{@}"),
            ("invalid_json", "{\"a\": \"say \"x\" or \"}\" now\", \"b\": @}"),
            ("invalid_json", "{\"a\": [1, 2}, \"b\": @}"),
            ("invalid_json", "```json\n{\"a\": \"Try:\n```\n@\n```\n\"}\n```"),
            ("no_json", "{ the answer is @ }"),
        ],
    );
}

#[test]
fn the_root_type_decides_what_can_be_an_answer() {
    let objects = [
        json!({"$ref": "#/$defs/a", "$defs": {"a": {"allOf": [{}, {"type": "object"}]}}}),
        json!({"$ref": "#a", "$defs": {"a": {"$anchor": "a", "type": ["object", "null"]}}}),
        json!({"anyOf": [{"type": "object"}, {"type": "null"}]}),
        json!({"properties": {"n": {}}}),
        json!({"anyOf": [{"type": "object"}, false]}),
    ];
    for schema in objects {
        check(&contract(schema), &[("prose", "By [1]: @")]);
    }
    check(
        &contract(json!({"type": "array"})),
        &[
            ("prose", "The list is [1, 2]."),
            ("prose", "None: []"),
            ("prose", "- [ ] see [1](http://x): [@]"),
            ("ambiguous", "[1] or [2]"),
        ],
    );
    check(
        &contract(json!({"enum": ["keep", "a </think> [1]", true, 1.5]})),
        &[
            ("fenced", "By [1]:\n```json\n\"keep\"\n```"),
            ("fenced", "```json\n\"a </think> [1]\"\n```"),
            ("fenced", "```true```"),
            ("fenced", "```\n1.5"),
            ("bare", "<think>\"x</think>\"keep\""),
            ("ambiguous", "```\ntrue\n```\n```\n1.5\n```"),
            ("no_json", "I would say \"keep\"."),
        ],
    );
    check(&object(), &[("prose", "It printed\n```\n42\n```\nso @")]);
}

#[test]
fn json_that_readers_disagree_on_fails() {
    check(
        &object(),
        &[
            ("duplicate_key", r#"{"n": 1, "\u006e": 1}"#),
            ("duplicate_key", r#"Here: {"n": 1, "a": [{"b": @, "b": 1}]}"#),
            ("invalid_unicode", r#"{"n": 1, "s": "\ud83d"}"#),
            ("invalid_unicode", r#"{"n": 1, "\udce6\ud83d": 0}"#),
            ("invalid_unicode", r#"{"n": 1, "s": "\ud83d\u0041"}"#),
            ("bare", r#"{"n": 1, "s": "\\ud83d", "x": [-0, 1e1000, 1E-1000]}"#),
            ("number_too_large", r#"{"n": 1e999999999999999999999}"#),
            ("number_too_large", r#"{"n": 1e-1001}"#),
            ("number_too_large", &"9".repeat(1001)),
            ("number_too_large", &format!("[{}1e1]", "1e1000,".repeat(1000))),
            ("invalid_json", r#"{"n": 01}"#),
            ("bare const", r#"{"n": {"$serde_json::private::Number": "1"}}"#),
            ("bare const", r#"{"n": {"$serde_json::private::RawValue": "1"}}"#),
        ],
    );
    assert_eq!(summary(&graded(*b"{\"n\": 1, \"s\": \"\xed\xa0\xbd\"}", &object())), "invalid_unicode");
}

#[test]
fn nesting_and_size_have_exact_limits() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let padded = |length: usize| " ".repeat(length - 1) + "1";
    check(
        &contract(json!({"items": {"$ref": "#"}})),
        &[
            ("bare", &nested(128)),
            ("too_deep", &nested(129)),
            ("too_deep", &format!("@ {}", nested(129))),
            ("bare", &padded(Answer::MAX_BYTES)),
            ("oversized", &padded(Answer::MAX_BYTES + 1)),
        ],
    );
}

#[test]
fn the_longest_runaway_answers_fail_at_gate_a() {
    for unit in
        ["{", "[", "\"", "`", "<think>", "</think>", "{a} ", "<", "<|end|>", "Here is my thought process:"]
    {
        let grade = graded(unit.repeat(Answer::MAX_BYTES / unit.len()), &object());
        assert_eq!(grade.outcome(), Outcome::ParseFailed, "{unit}");
    }
}

#[test]
fn a_length_finish_only_names_a_cause_and_other_finishes_always_fail() {
    let cases = [
        (Finish::Length, GOOD, "bare"),
        (Finish::Length, "{\"n\": 2}", "bare const"),
        (Finish::Length, "", "truncated"),
        (Finish::Length, "<think>hm", "truncated"),
        (Finish::Length, "```json\n{\"n\": tr", "truncated"),
        (Finish::Length, "{\"s\": \"\\ud83d\\u", "truncated"),
        (Finish::Length, "{\"n\": 1,} and so", "invalid_json"),
        (Finish::Length, "First try: {\"n\": 1}. No, let me", "truncated"),
        (Finish::Length, "Okay, the user wants JSON.\n```json\n{\"n\": 1}\n```\nThat looks", "truncated"),
        (Finish::Length, "{\"n\": 1}\nWait, the total", "truncated"),
        (Finish::Length, "Here it is: {\"n\": 1}\nLet me know if the user", "prose"),
        (Finish::Length, "hm</think>Let me answer: {\"n\": 1} and", "prose"),
        (Finish::Stop, "Let me think. It is {\"n\": 1}.", "prose"),
        (Finish::AnswerInReasoning, "Done.", "answer_in_reasoning"),
        (Finish::AnswerInReasoning, "1", "bare type"),
        (Finish::Refusal, GOOD, "refusal"),
        (Finish::GenerationFailed, GOOD, "generation_failed"),
        (Finish::NoToolCall, GOOD, "no_tool_call"),
        (Finish::Oversized, GOOD, "oversized"),
    ];
    for (finish, text, wanted) in cases {
        assert_eq!(
            summary(&grade(&Answer { finish, ..Answer::of(text) }, &object(), Wrapping::ALL)),
            wanted,
            "{text}"
        );
    }
}

#[test]
fn a_wrapping_that_is_not_accepted_fails_but_is_recorded() {
    let grade = grade(&Answer::of(format!("```\n{GOOD}\n```")), &object(), &[Wrapping::Bare]);
    assert_eq!((grade.outcome(), summary(&grade).as_str()), (Outcome::ParseFailed, "fenced wrapping"));
}

#[test]
fn a_parse_failure_names_and_marks_its_place() {
    let cases = [
        ("é\n{\"é\": NaN}", "", "NaN", "expected a JSON value at line 2, column 7, but found `NaN`"),
        ("{\"s\": \"é", "", "é", "expected a closing quote at line 1, column 9, but the text ends there"),
        (
            r#"{"a": [0, {"b": 1, "b": 2}]}"#,
            "a[].b",
            "\"b\"",
            "a[1].b is given twice, but a key must be unique",
        ),
        (
            "{} {\"n\": 1}",
            "",
            "{\"n\": 1}",
            "a second, different JSON value starts at line 1, column 4, but only one is wanted",
        ),
    ];
    for (text, path, mark, message) in cases {
        let violation = &graded(text, &object()).violations[0];
        assert_eq!((&*violation.path, marked(text, violation), &*violation.message), (path, mark, message));
    }
}
