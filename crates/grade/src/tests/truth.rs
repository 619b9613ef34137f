use probity_domain::{Checks, Evidence, Finding, Finish, Grounded, Outcome, Rule};
use serde_json::json;

use super::*;
use crate::{check_path, repair_feedback};

fn expecting(expect: &str) -> Case {
    Case { expect: serde_json::from_str(expect).unwrap(), ..Case::default() }
}

fn sourced(message: &str) -> Case {
    Case { variables: [("message".to_owned(), message.into())].into_iter().collect(), ..Case::default() }
}

fn grounded(field: &str) -> Checks {
    Checks { grounded: vec![Grounded { field: field.into(), source: "message".into() }], ..Checks::default() }
}

fn faults(grade: &Grade) -> String {
    let faults: Vec<_> = grade.violations.iter().map(|it| format!("{} {}", it.reason, it.path)).collect();
    faults.join(", ")
}

#[test]
fn each_expected_field_gets_its_finding() {
    use Finding::*;
    let items = r#"[{"s":"A"},{"s":"B"}]"#;
    #[rustfmt::skip]
    let table = [
        ("a", "310.5", "3.1050e2", Right),
        ("a", "12345678901234567890123", "12345678901234567890124", WrongValue),
        ("a", "1e99999999999999999999", "1", WrongValue),
        ("a", r#""310.50""#, "310.5", Right),
        ("a", r#""310,50""#, "310.5", WrongValue),
        ("a", r#""310,50""#, "310", WrongValue),
        ("a", r#""310.50""#, r#""310.5""#, WrongValue),
        ("a", "7731", r#""7731""#, Right),
        ("a", "7731", r#""07731""#, WrongValue),
        ("a", r#""TRUE""#, "true", Right),
        ("a", "true", "1", WrongValue),
        ("a", r#""[1, {\"b\": 2}]""#, r#"[1.0,{"b":2}]"#, Right),
        ("a", "[1,2]", "[2,1]", WrongValue),
        ("a", r#""e\u0301""#, r#""é""#, Right),
        ("a", r#""Ada""#, r#""ada""#, WrongValue),
        ("a", "null", "null", RightNull),
        ("b", "null", "1", RightNull),
        ("a.b", "null", "null", RightNull),
        ("a", "null", "0", Invented),
        ("a", "null", r#"" Not  Specified ""#, PlaceholderForNull),
        ("a", "null", r#""""#, PlaceholderForNull),
        ("a", "null", "[]", PlaceholderForNull),
        ("a", "1", r#""N/A""#, PlaceholderForValue),
        ("a", r#""none""#, r#""none""#, Right),
        ("a", "1", "null", SilentNull),
        ("a.b", "1", "null", SilentNull),
        ("a", r#"{"b":{"c":1}}"#, r#"{"b":{"c":1},"d":2}"#, Right),
        ("a.\"b.c\"", "1", r#"{"b.c":1}"#, Right),
        ("a[].s", r#"["A","B"]"#, items, Right),
        ("a[].s", r#""[\"A\",\"B\"]""#, items, Right),
        ("a[].s", r#"["B","A"]"#, items, WrongValue),
        ("a[].s", r#"["A"]"#, items, WrongValue),
        ("a[].s", r#""A""#, items, WrongValue),
        ("a[].s", r#""A""#, r#"[{"s":"A"},{"s":"A"}]"#, Right),
        ("a[].s", r#""A""#, "[]", SilentNull),
        ("a[].s", r#"["A"]"#, "null", SilentNull),
        ("a[].s", "[]", "[]", Right),
        ("a[].s", "null", "[]", RightNull),
        ("a[].s", "[null,null]", items, Invented),
        ("a[].s", r#"["A",null]"#, items, WrongValue),
        ("a[1].s", r#""B""#, items, Right),
        ("a[2].s", r#""C""#, items, SilentNull),
    ];
    for (path, expected, found, finding) in table {
        let case = expecting(&format!("{{{}:{expected}}}", json!(path)));
        let grade = judged(&format!(r#"{{"a":{found}}}"#), &Truth::default(), &case);
        let findings: Vec<_> =
            grade.observation.iter().flat_map(|it| &it.fields).map(|it| it.finding).collect();
        assert_eq!(findings, [finding], "{path}: {expected} against {found}");
        let fault = match finding {
            Right | RightNull => String::new(),
            _ => format!("{} {path}", finding.reason()),
        };
        assert_eq!(faults(&grade), fault);
    }
}

#[test]
fn a_wrong_element_is_named_and_marked() {
    let text = r#"{"o":{"items":[{"sku":"A"},{"sku":"X"}]}}"#;
    let grade = judged(text, &Truth::default(), &expecting(r#"{"o":{"items[].sku":["A","B"]}}"#));
    assert_eq!(faults(&grade), "wrong_value o.items[].sku");
    assert_eq!(grade.violations[0].message, r#"o.items[1].sku is "X", but the case expects "B""#);
    assert_eq!(marked(text, &grade.violations[0]), r#""X""#);
}

#[test]
fn gate_c_judges_conformant_answers_only() {
    let (contract, case) = (&contract(json!({"required": ["b"]})), &expecting(r#"{"a":2}"#));
    let (truth, now) = (&Truth::default(), jiff::Timestamp::UNIX_EPOCH);
    let grade = crate::grade(
        &Answer::of(r#"{"a":1}"#),
        &Standard { contract, truth, accept: Wrapping::ALL, case, now },
    );
    assert_eq!(faults(&grade), "required b");
    assert_eq!(grade.observation.unwrap().fields, []);
}

#[test]
fn a_value_is_grounded_only_where_the_source_states_it() {
    let (yes, no, placeholder) = ("", "ungrounded a", "placeholder_ungrounded a");
    #[rustfmt::skip]
    let table = [
        ("null", "", yes),
        ("310.5", "paid 310.50.", yes), ("310.5", "310,50 €", yes), ("310", "310,50 €", no),
        ("31", "310", no), ("310", "310.50", no), ("50", "310.50", no),
        ("1200", "$1,200.00", yes), ("200", "$1,200.00", no), ("1.2", "1,200", no),
        ("1200.5", "1.200,50", yes), ("1200.5", "1\u{a0}200,50", yes), ("1200", "CHF 1’200", yes),
        ("120000", "1,20,000", yes), ("2", "1,2,3", yes), ("2024", "12.03.2024", yes),
        ("7731", "PAY-7731", yes), ("-7731", "PAY-7731", no),
        ("-5", "at −5°", yes), ("5", "at -5°", no), ("-5", "-$5", yes), ("-5", "5", no), ("-5", "(5.00)", yes),
        ("-5", "気温は-5度", yes), ("7731", "订单-7731", yes),
        ("0.5", "add .5 l", yes), ("5", "No.5", yes), ("102", "10²", no), ("1000", "1e3", yes), ("12", "１２", yes),
        (r#""O'Neil - \"A\"""#, "O’Neil\n – “A”", yes), (r#""file""#, "ﬁle", yes),
        (r#""orchard""#, "Orchard", no), (r#""PAY7731""#, "PAY-7731", no),
        (r#""""#, "text", placeholder), (r#""-""#, "a - b", placeholder), (r#""NA""#, "NATIONAL", placeholder),
        (r#""unknown""#, "payer unknown", yes), (r#"["a","z"]"#, "a b", no),
    ];
    let truth = Truth::compile(&grounded("a")).unwrap();
    for (value, source, fault) in table {
        let grade = judged(&format!(r#"{{"a":{value}}}"#), &truth, &sourced(source));
        assert_eq!(faults(&grade), fault, "{value} in {source}");
    }
    assert_eq!(faults(&judged("{}", &truth, &Case::default())), "no_source a");
}

#[test]
fn text_is_not_grounded_by_part_of_a_word_or_a_number() {
    #[rustfmt::skip]
    let table = [
        ("INV-10", "ref INV-1042", false), ("NV-1042", "INV-1042", false), ("INV-10", "INV-1042, INV-10.", true),
        ("Ann", "Annual", false), ("Ann", "Ann's", true), ("Ann", "Ann-Marie", true), ("a-a", "ba-a-a", true),
        ("1042", "INV1042", true), ("ref", "ref1042", true), ("042", "ref1042", false), ("INV-", "INV-1042", true),
        ("$310", "$310.50", false), ("50 EUR", "310,50 EUR", false), ("200", "1,200.00", false),
        ("310.50", "1042,310.50", true), ("INV-1042", "INV-1042,2025-03-04", true), ("2024", "12.03.2024", true),
        ("2025-03-14", "2025-03-14,310.50", true), ("310.50", "03/14/25,310.50", true), ("10:30", "10:30,310", true),
        ("12,500", "100-12,500", true),
        ("Acme", "Acme™", true), ("INV-1042", "INV-1042¹", true), ("102", "10²", false), ("m2", "5 m²", true),
        ("Ann", "Ａｎｎｕａｌ", false), ("10", "１０４２", false), ("Ann", "Ann\u{ad}ual", false),
        ("Jose", "Jose\u{301}", false), ("Иван", "Иванов", false), ("Иван", "— Иван!", true),
        ("राम", "रामायण", false), ("राम", "श्री राम ने", true), ("حمد", "محمد", false), ("١٠", "١٠٤٢", false),
        ("北京", "我在北京工作", true), ("タワー", "東京タワーホテル", true), ("Ann", "担当はAnnです", true),
        ("김철수", "김철수는 왔다", true), ("สมชาย", "คุณสมชายมา", true), ("10", "共1042件", false),
        ("\u{200b}", "a b", false), ("a b", "a\n b", true),
    ];
    let truth = Truth::compile(&grounded("a")).unwrap();
    for (value, source, is_grounded) in table {
        let grade = judged(&json!({"a": value}).to_string(), &truth, &sourced(source));
        assert_eq!(grade.violations.is_empty(), is_grounded, "{value} in {source}");
    }
}

#[test]
fn every_ungrounded_element_is_marked() {
    let text = r#"{"a":[{"s":"x"},{"s":"b"},{"s":"y"}]}"#;
    let grade = judged(text, &Truth::compile(&grounded("a[].s")).unwrap(), &sourced("b"));
    assert_eq!(grade.violations.iter().map(|it| marked(text, it)).collect::<Vec<_>>(), [r#""x""#, r#""y""#]);
}

#[test]
fn a_value_needs_its_own_quote_from_the_source() {
    let evidence = vec![Evidence { value: "[].v".into(), quote: "[].q".into(), source: "message".into() }];
    let truth = Truth::compile(&Checks { evidence, ..Checks::default() }).unwrap();
    for (text, fault) in [
        (r#"[{"v":1,"q":"one  apple"},{"v":null},{"v":null,"q":""}]"#, ""),
        (r#"[{"v":1,"q":"one"},{"v":2}]"#, "no_quote [].v"),
        (r#"[{"v":0,"q":null},{"v":false,"q":" "}]"#, "no_quote [].v, no_quote [].v"),
        (r#"[{"v":1,"q":"ne app"}]"#, ""),
        (r#"[{"v":1,"q":"One apple"}]"#, "quote_not_found [].q"),
        (r#"[{"v":null,"q":"N/A"}]"#, "quote_not_found [].q"),
    ] {
        assert_eq!(faults(&judged(text, &truth, &sourced("one apple"))), fault, "{text}");
    }
}

#[test]
fn a_repair_hears_nothing_that_comes_from_an_expectation() {
    let rule = |name: &str, expression: &str| Rule { name: name.into(), expression: expression.into() };
    let rules = vec![rule("small", "output.a\n  < 0"), rule("faulty", "output.z")];
    let truth = Truth::compile(&Checks { rules, ..grounded("b") }).unwrap();
    let case =
        Case { expect: expecting(r#"{"a":777,"b":"secret","c":"secret","d":null}"#).expect, ..sourced("x") };
    let text = r#"{"a":1,"b":"N/A","d":2}"#;
    let grade = judged(text, &truth, &case);
    assert_eq!(grade.violations.len(), 7);
    assert_eq!(
        repair_feedback(&grade).unwrap(),
        "b is the placeholder \"N/A\", which does not occur in message\n\
         the answer breaks the rule small: output.a < 0\n\nReply with the corrected JSON only."
    );
    let grade = judged(text, &Truth::default(), &case);
    assert_eq!((grade.outcome(), repair_feedback(&grade)), (Outcome::RuleFailed, None));
}

#[test]
fn a_repair_follows_gates_a_and_b_but_not_an_oversized_answer() {
    let contract = contract(json!({"required": ["a"]}));
    let is_told = |answer: Answer| repair_feedback(&grade(&answer, &contract, Wrapping::ALL)).is_some();
    let oversized = Answer { finish: Finish::Oversized, ..Answer::of("{") };
    let answers = [Answer::of("{"), Answer::of("{}"), Answer::of(r#"{"a":1}"#), oversized];
    assert_eq!(answers.map(is_told), [true, true, false, false]);
}

#[test]
fn only_well_formed_paths_pass() {
    for path in ["a", "a.b c", "a[].b", "a[0][]", "[].a", "a.*.b", "\"a.b\".c", "größe"] {
        assert_eq!(check_path(path), Ok(()));
    }
    for path in ["", ".a", "a.", "a..b", "a[", "a]", "a[x]", "a[-1]", "a[]b", "a.[]", "a. b", "\"a"] {
        assert!(check_path(path).is_err(), "{path}");
    }
}
