use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};
use serde_json::json;

use super::*;
use crate::{extract::extract, parser::parse};

const PIECES: &[&str] = &[
    "{", "}", "[", "]", "\"", "'", "\\", ":", ",", " ", "\n", "```", "~~~", "json", "<think>", "</think>",
    "\"a\"", "\"a\":", "1", "0", "-", ".", "e", "true", "null", "é", "📦", "\\u", "d83d", "\u{feff}", "{}",
    "[1]", "\0",
];

fn tricky_text() -> impl Strategy<Value = String> {
    vec(select(PIECES), 0..12).prop_map(|pieces| pieces.concat())
}

fn values() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        any::<Option<bool>>().prop_map(|value| json!(value)),
        any::<i128>().prop_map(|value| json!(value)),
        any::<f64>().prop_map(|value| json!(value)),
        any::<String>().prop_map(Value::from),
        tricky_text().prop_map(Value::from),
    ];
    scalar.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            vec((tricky_text(), inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_value_is_found_again_in_any_wrapping(value in values(), pretty: bool, reasoning: bool) {
        let root = contract(json!(true)).root();
        let json = if pretty { format!("{value:#}") } else { value.to_string() };
        let mut texts = vec![(json.clone(), Wrapping::Bare), (format!("So:\n```json\n{json}\n```"), Wrapping::Fenced)];
        if value.is_object() || value.is_array() {
            texts.push((format!("It's {json}, I think."), Wrapping::Prose));
        }
        for (text, wrapping) in texts {
            let text = if reasoning { format!("<think>{{\"a\": [</think>\n{text}") } else { text };
            let found = extract(&Answer::of(&*text), root).ok().map(|(document, wrapping)| (document.value, wrapping));
            prop_assert_eq!(found, Some((value.clone(), wrapping)), "{}", text);
        }
    }

    #[test]
    fn no_part_of_a_cut_off_object_is_an_answer(value in values(), cut: prop::sample::Index) {
        let text = json!({"a": value}).to_string().into_bytes();
        prop_assert_eq!(graded(&text[..cut.index(text.len())], &contract(json!(true))).wrapping, None);
    }

    #[test]
    fn the_parser_agrees_with_serde_json(value in values(), piece in select(PIECES), place: prop::sample::Index) {
        let mut text = value.to_string().into_bytes();
        let at = place.index(text.len());
        text.splice(at..=at, piece.bytes());
        let ours = parse(&text, 0).ok().filter(|parsed| text[parsed.end..].trim_ascii().is_empty());
        if ours.as_ref().is_none_or(|parsed| parsed.flaw.is_none()) {
            prop_assert_eq!(ours.map(|parsed| parsed.document.value), serde_json::from_slice::<Value>(&text).ok());
        }
    }

    #[test]
    fn spans_lie_in_the_text_on_character_boundaries(before in tricky_text(), value in values(), after in tricky_text()) {
        let contract = contract(json!({"items": {"type": "null"}, "additionalProperties": false, "required": ["a"]}));
        for text in [format!("{before}{value}{after}"), format!("{before}{after}")] {
            for span in graded(&*text, &contract).violations.iter().filter_map(|violation| violation.span) {
                prop_assert!(text.get(span.start as usize..span.end as usize).is_some_and(|part| !part.is_empty()));
            }
        }
    }

    #[test]
    fn arbitrary_bytes_get_a_grade(parts in vec((tricky_text(), vec(any::<u8>(), 0..4)), 0..6)) {
        let text: Vec<u8> = parts.into_iter().flat_map(|(text, bytes)| text.into_bytes().into_iter().chain(bytes)).collect();
        let grade = graded(&*text, &contract(json!(false)));
        prop_assert_eq!(grade.violations.len(), 1);
        prop_assert!(grade.violations[0].span.is_none_or(|span| span.end as usize <= text.len()));
    }
}
